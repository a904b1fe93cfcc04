"""Summarising the cells of a sweep against the truth."""
