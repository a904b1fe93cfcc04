"""Training classifiers and scoring rows with them."""
