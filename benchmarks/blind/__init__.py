"""The group-blind correction beside other group-blind methods, on public data."""
