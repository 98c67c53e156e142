"""The preprocessing that is applied before every metric: alignment, border cropping and clipping."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.ndimage import shift

from pnp.metrics.measures import psnr
from pnp.metrics.metric import MetricFunction
from priors.errors import InputError


@dataclass(frozen=True)
class ScoringProtocol:
    """Evaluate metrics with peak 1, the estimate clipped to [0, 1], and `border` pixels cropped from every edge.

    With `align` > 0, the estimate is first translated by the shift of up to `align` pixels that maximizes the PSNR,
    in quarter-pixel steps.
    """

    border: int = 0
    align: int = 0

    def __str__(self) -> str:
        """Stored rows are grouped by this text, so a change of wording would keep runs from merging."""
        alignment = f", best shift within {self.align} px" if self.align else ""
        return f"peak 1, estimate clipped to 0..1, border {self.border} px{alignment}; SSIM in 7x7 windows"

    def _crop_border(self, image: np.ndarray) -> np.ndarray:
        height, width = image.shape[:2]
        if not 0 <= 2 * self.border < min(height, width):
            raise InputError(
                f"border={self.border} is invalid for an image of shape {(height, width)}; "
                f"use a value from 0 to {(min(height, width) - 1) // 2}"
            )
        return image[self.border : height - self.border, self.border : width - self.border]

    def align_estimate(self, estimate: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """Return `estimate` registered to `truth`: an exhaustive integer search, then a bilinear subpixel search."""
        if not self.align:
            return estimate
        integer_shifts = product(range(-self.align, self.align + 1), repeat=2)
        row, column = max(
            integer_shifts, key=lambda offset: self.compute_psnr(np.roll(estimate, offset, (0, 1)), truth)
        )
        candidates = (
            shift(estimate, (row + row_offset, column + column_offset, 0)[: estimate.ndim], order=1, mode="nearest")
            for row_offset, column_offset in product(np.arange(-3, 4) / 4, repeat=2)
        )
        return max(candidates, key=lambda candidate: self.compute_psnr(candidate, truth))

    def compute_score(self, metric: MetricFunction, estimate: np.ndarray, truth: np.ndarray) -> float:
        """Return `metric(estimate, truth)` after cropping and clipping. `metric` gets copies, which it may modify."""
        score = metric(self._crop_border(estimate).clip(0, 1), self._crop_border(truth).copy())
        return float(score.item() if hasattr(score, "item") else score)  # an array or a tensor of one element

    def compute_psnr(self, estimate: np.ndarray, truth: np.ndarray) -> float:
        """Return the PSNR in dB under this protocol."""
        return self.compute_score(psnr, estimate, truth)
