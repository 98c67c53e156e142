"""Estimate what the user did not state: invalid measurements, the intensity range and the noise model."""
