"""The contract of a scene generator, and the array functions that the generators share."""

from collections.abc import Callable

import numpy as np

IMAGE_SIZE = 128

type SceneGenerator = Callable[[np.random.Generator], np.ndarray]
"""Returns an image in [0, 1] of shape `(IMAGE_SIZE, IMAGE_SIZE)` or `(IMAGE_SIZE, IMAGE_SIZE, 3)`."""


def normalize_range(image: np.ndarray) -> np.ndarray:
    """Return `image` with its minimum mapped to 0 and its maximum to 1."""
    return (image - image.min()) / np.ptp(image)


def downsample_image(image: np.ndarray, factor: int) -> np.ndarray:
    """Return the means of the complete `factor` x `factor` blocks of `image`."""
    height, width = (size // factor for size in image.shape[:2])
    blocks = image[: height * factor, : width * factor].reshape(height, factor, width, factor, *image.shape[2:])
    return blocks.mean((1, 3))


def crop_image(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a square of `IMAGE_SIZE` pixels at a random position in `image`."""
    top, left = (rng.integers(size - IMAGE_SIZE + 1) for size in image.shape[:2])
    return image[top : top + IMAGE_SIZE, left : left + IMAGE_SIZE]


def build_coordinates(oversampling: int = 1) -> np.ndarray:
    """Return the row and column coordinates of `oversampling`² samples per pixel, in pixels from the image center."""
    return (np.indices((IMAGE_SIZE * oversampling,) * 2) + 0.5) / oversampling - IMAGE_SIZE / 2


def sample_smooth_field(rng: np.random.Generator, oversampling: int = 1) -> np.ndarray:
    """Return a sum of plane waves with periods of 50 to 200 pixels, in [0, 1]."""
    rows, columns = build_coordinates(oversampling)
    field = np.zeros(rows.shape)
    for angle, phase in rng.uniform(0, 2 * np.pi, (6, 2)):
        field += np.cos(2 * np.pi * (rows * np.cos(angle) + columns * np.sin(angle)) / rng.uniform(50, 200) + phase)
    return normalize_range(field)
