"""Wall time and peak memory of whole programs."""
