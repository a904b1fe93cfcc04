"""Findings in words, figures and the page."""
