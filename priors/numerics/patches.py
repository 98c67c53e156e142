"""Overlapping patches: extraction, and aggregation of per-patch results into an image."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

PATCHES_PER_CHUNK = 4096
"""The number of patches that are processed at once, which bounds the memory."""


class PatchGrid:
    """A jittered grid of `size` x `size` patches of `(N, H, W)` planes: one per cell of `stride` x `stride` pixels.

    The patches cover every pixel. A grid that is resampled in each iteration is almost as accurate as the set of
    all patches (Parameswaran et al. 2019).

    Attributes:
        corners: the flat index of each patch's top-left pixel in the padded planes.
        offsets: the flat index of each pixel of a patch, relative to its corner.
    """

    def __init__(self, planes: Tensor, size: int, stride: int, seed: int) -> None:
        self.size = size
        self.unpadded_shape = planes.shape[1:]
        plane_count, height, width = self.pad_planes(planes).shape
        rows, columns = (torch.arange(1 - stride, length - size + stride, stride) for length in (height, width))
        generator = torch.Generator().manual_seed(seed)
        jitter = torch.randint(stride, (2, plane_count, len(rows), len(columns)), generator=generator)
        top = (rows[:, None] + jitter[0]).clamp(0, height - size)
        left = (columns + jitter[1]).clamp(0, width - size)
        plane_indices = torch.arange(plane_count)[:, None, None]
        self.corners = ((plane_indices * height + top) * width + left).flatten().to(planes.device)
        self.offsets = (torch.arange(size)[:, None] * width + torch.arange(size)).flatten().to(planes.device)

    def pad_planes(self, planes: Tensor) -> Tensor:
        """Return `planes`, contiguous and padded by replication to at least one patch."""
        height, width = self.unpadded_shape
        return F.pad(planes, (0, max(self.size - width, 0), 0, max(self.size - height, 0)), "replicate").contiguous()

    def extract_patches(self, padded: Tensor, corners: Tensor) -> Tensor:
        """Return the `(len(corners), size²)` patches of the padded planes."""
        pixels = padded.view(-1)
        if padded.requires_grad:  # the gradient of the strided view would allocate every window of the image
            return pixels[corners[:, None] + self.offsets]
        width = padded.shape[2]
        window_count = len(pixels) - (self.size - 1) * (width + 1)
        windows = pixels.as_strided((window_count, self.size, self.size), (1, width, 1))
        return windows[corners].flatten(1)

    def _accumulate_patches(self, planes: Tensor, function: Callable[[Tensor], Tensor]) -> tuple[Tensor, Tensor]:
        """Return, per pixel, the sum of `function(patches)` over the covering patches, and their count."""
        padded = self.pad_planes(planes)
        total = padded.new_zeros(padded.numel())
        count = torch.zeros_like(total)
        for corners in self.corners.split(PATCHES_PER_CHUNK):
            index = (corners[:, None] + self.offsets).flatten()
            total.scatter_add_(0, index, function(self.extract_patches(padded, corners)).flatten())
            count.scatter_add_(0, index, padded.new_ones(1).expand(len(index)))
        height, width = self.unpadded_shape
        return total.view_as(padded)[:, :height, :width], count.view_as(padded)[:, :height, :width]

    def average_estimates(self, planes: Tensor, estimate: Callable[[Tensor], Tensor]) -> Tensor:
        """Return the planes in which each pixel is the mean of `estimate(patches)` over the covering patches."""
        total, count = self._accumulate_patches(planes, estimate)
        return total / count

    def accumulate_scores(self, planes: Tensor, score: Callable[[Tensor], Tensor]) -> Tensor:
        """Return the per-pixel sum of `score(patches)`, divided by the mean number of patches that cover a pixel."""
        total, count = self._accumulate_patches(planes, score)
        return total / count.mean()
