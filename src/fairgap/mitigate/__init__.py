"""Fitting decision policies and comparing them."""
