"""Invertible changes of variables that reduce a problem to white noise on an image in [0, 1]."""
