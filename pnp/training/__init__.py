"""The training loop, and training on a solver's iterates."""
