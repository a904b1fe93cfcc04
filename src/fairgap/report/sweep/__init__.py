"""The report of a sweep: the same topics, over its settings."""
