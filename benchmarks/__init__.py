"""Benchmarks of speed, memory and quality beyond `pnp compare`. Run `python -m benchmarks` in the repository root."""
