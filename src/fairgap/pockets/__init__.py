"""Finding pockets of error on some rows, and confirming them on others."""
