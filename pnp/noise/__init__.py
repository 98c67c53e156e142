"""Noise models: the distribution of the measurements y given the noiseless measurements A x."""
