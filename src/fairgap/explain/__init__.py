"""What lies behind a gap: the part that other columns explain, and each one's share."""
