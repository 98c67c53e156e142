"""Input features of the learned estimators that do not depend on the gain and the offset of an image."""

import torch
import torch.nn.functional as F
from torch import Tensor


def compute_high_pass(images: Tensor) -> Tensor:
    """Return `(batch, channels, H, W)` `images` minus their 3x3 binomial mean, with reflected borders."""
    padded = F.pad(images, (1, 1, 1, 1), "reflect")
    rows = (padded[..., :-2, :] + padded[..., 2:, :]).add_(padded[..., 1:-1, :], alpha=2)
    return images - (rows[..., :-2] + rows[..., 2:]).add_(rows[..., 1:-1], alpha=2).div_(16)


def compute_detail_scale(detail: Tensor) -> Tensor:
    """Return (mean √|detail|)² of each image, with shape `(batch, 1, 1, 1)`.

    A few very bright pixels barely move this power mean. Unlike a median, it is positive unless `detail` is all zero.
    """
    return detail.abs().sqrt_().mean((1, 2, 3), keepdim=True).square().clamp(min=torch.finfo().eps)


def compress_values(values: Tensor) -> Tensor:
    """Return sign(v) log(1 + |v|)."""
    return values.abs().log1p_().copysign_(values)


def normalize_range(images: Tensor) -> tuple[Tensor, Tensor]:
    """Return `images` mapped to [0, 1] as float32, and the range of each, with shape `(batch, 1, 1, 1)`."""
    minimum = images.amin((1, 2, 3), keepdim=True)
    span = images.amax((1, 2, 3), keepdim=True) - minimum
    return ((images - minimum) / span.clamp(min=torch.finfo(span.dtype).tiny)).float(), span
