"""Settings: their schema, defaults, and composition with Hydra."""
