"""Adapters that extend a prior to more inputs, or make a prior of a grayscale model, patch model or denoiser."""
