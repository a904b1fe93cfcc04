"""Policies: rules and models as files that decide on new rows."""
