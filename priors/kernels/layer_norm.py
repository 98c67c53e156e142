"""Layer normalization over the channels of each pixel on the CPU, without a learned scale or shift."""

import numpy as np
import torch
from numba import prange
from torch import Tensor

from priors.kernels.compilation import compile_parallel_kernel


@compile_parallel_kernel
def _normalize_rows(pixels: np.ndarray, out: np.ndarray, epsilon: float) -> None:
    channel_count = pixels.shape[1]
    inverse_count = np.float32(1 / channel_count)
    for n in prange(len(pixels)):
        total = np.float32(0)
        sum_of_squares = np.float32(0)
        for c in range(channel_count):
            total += pixels[n, c]
        mean = total * inverse_count
        for c in range(channel_count):
            sum_of_squares += (pixels[n, c] - mean) * (pixels[n, c] - mean)
        inverse_std = np.float32(1) / np.sqrt(sum_of_squares * inverse_count + epsilon)
        for c in range(channel_count):
            out[n, c] = (pixels[n, c] - mean) * inverse_std


def normalize_channels(x: Tensor, epsilon: float) -> Tensor:
    """Return (x − mean) / √(variance + epsilon) over the channel axis of float32 `(batch, channels, H, W)` features."""
    pixels = x.permute(0, 2, 3, 1).contiguous()
    out = torch.empty_like(pixels)
    _normalize_rows(pixels.flatten(0, 2).numpy(), out.flatten(0, 2).numpy(), np.float32(epsilon))
    return out.permute(0, 3, 1, 2)
