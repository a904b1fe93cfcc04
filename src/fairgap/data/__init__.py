"""The rows of an audit: generated or read, cleaned, and split."""
