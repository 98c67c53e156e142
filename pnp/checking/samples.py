"""Test images. Each call returns a new tensor, because a faulty component may modify its input."""

from functools import cache

import numpy as np
import skimage.data
import skimage.transform
import torch
from torch import Tensor

SIGMA = 0.1
"""About 25/255, the usual noise standard deviation of denoising benchmarks."""
IMAGE_SIZE = 32
"""A power of two, so that a component which supports no other sizes fails only the rule on sizes."""
IMAGE_SHAPE = (IMAGE_SIZE, IMAGE_SIZE)


@cache
def _load_camera_crop() -> np.ndarray:
    """Return the photographer's head and camera, a crop with edges, flat regions and some texture."""
    return skimage.data.camera()[90:186, 180:276] / 255


def make_test_image(shape: tuple[int, ...] = IMAGE_SHAPE, channels: int = 1) -> Tensor:
    """Return a photograph in [0, 1], as a float32 tensor `(1, channels, *shape)`.

    For one spatial axis it is the middle row. For three, it shifts by one pixel per slice.
    """
    plane_shape = shape[-2:] if len(shape) > 1 else (IMAGE_SIZE, *shape)
    image = torch.from_numpy(skimage.transform.resize(_load_camera_crop(), plane_shape)).float()
    if len(shape) == 1:
        image = image[IMAGE_SIZE // 2]
    elif len(shape) == 3:
        image = torch.stack([image.roll(index, -1) for index in range(shape[0])])
    return torch.stack([image ** (1 + index / 2) for index in range(channels)])[None]


def draw_white_noise(like: Tensor, seed: int = 0) -> Tensor:
    """Return standard normal noise with the shape and dtype of `like`."""
    return torch.randn(like.shape, dtype=like.dtype, generator=torch.Generator().manual_seed(seed))


def add_noise(x: Tensor, sigma: Tensor | float = SIGMA) -> Tensor:
    """Return `x` plus Gaussian noise of standard deviation `sigma`, from a fixed seed."""
    return x + sigma * draw_white_noise(x)


def make_heterogeneous_batch(shape: tuple[int, ...] = IMAGE_SHAPE, channels: int = 1) -> Tensor:
    """Return two images that differ in mean, variance and maximum, and so converge at different iterations."""
    x = make_test_image(shape, channels)
    return torch.cat([add_noise(x, SIGMA / 2), 0.2 * x.flip(-1)])


def compute_psnr(estimate: Tensor, truth: Tensor) -> float:
    """Return the PSNR in dB, for a peak value of 1."""
    return float(-10 * (estimate - truth).square().mean().log10())
