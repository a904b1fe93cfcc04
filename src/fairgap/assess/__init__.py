"""The conclusions of an audit, as data."""
