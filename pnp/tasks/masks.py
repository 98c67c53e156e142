"""Inference of a mask's polarity, whether white or black marks the holes, from the damaged image."""

import numpy as np
from scipy import ndimage

from priors.errors import InputError

WINDOW_SIZE = 7
"""Of the local means. Even a region of 5% of the pixels has one or two neighbors per window."""
MIN_EXPLAINED_VARIANCE = 0.15
"""If neighbors explain a smaller fraction of a region's variance, it holds noise or a fill value, not image content."""
MAX_FILL_VARIATION = 0.02
"""Relative to the image's range. A region that varies less, as a fill does after JPEG, is constant."""
MAX_SIDE_LENGTH = 1500
"""A larger image is subsampled."""


def is_mask_inverted(white: np.ndarray, image: np.ndarray) -> bool:
    """Return True if the boolean mask `white` marks the holes of `image`. Raise InputError if that is ambiguous."""
    stride = -(-max(white.shape) // MAX_SIDE_LENGTH)
    white = white[::stride, ::stride]
    if white.all() or not white.any():
        return False
    grayscale = np.nan_to_num(np.atleast_3d(image)[::stride, ::stride]).mean(2, dtype=np.float64)
    is_white_blank, is_black_blank = _lacks_image_content(grayscale, white), _lacks_image_content(grayscale, ~white)
    if is_black_blank and not is_white_blank:
        return False
    is_inverted = is_white_blank and not is_black_blank
    known = ~white if is_inverted else white
    if known.mean() >= 0.5 or _is_uniformly_scattered(known):
        return is_inverted
    raise InputError(
        f"the image does not show which side of the mask is damaged, and {white.mean():.1%} of the mask is white; "
        "add task.known=black if white marks the holes, or task.known=white"
    )


def _lacks_image_content(grayscale: np.ndarray, region: np.ndarray) -> bool:
    """Return True if the pixels in the boolean `region` are constant or spatially uncorrelated."""
    values = grayscale[region]
    if np.quantile(np.abs(values - np.median(values)), 0.9) <= MAX_FILL_VARIATION * np.ptp(grayscale) >= values.std():
        return True
    centered = (grayscale - values.mean()) * region
    neighbor_counts = WINDOW_SIZE**2 * ndimage.uniform_filter(1.0 * region, WINDOW_SIZE, mode="constant") - 1
    neighbor_sums = WINDOW_SIZE**2 * ndimage.uniform_filter(centered, WINDOW_SIZE, mode="constant") - centered
    has_neighbors = region & (neighbor_counts > 0.5)
    if not has_neighbors.any():
        return False
    covariance = (centered[has_neighbors] * neighbor_sums[has_neighbors] / neighbor_counts[has_neighbors]).mean()
    return bool(covariance < MIN_EXPLAINED_VARIANCE * values.var())


def _is_uniformly_scattered(region: np.ndarray) -> bool:
    """Return True if nearly every pixel is as close to `region` as it would be to a random set of equal density."""
    return bool(np.quantile(ndimage.distance_transform_edt(~region), 0.95) <= 1.5 / region.mean() ** 0.5)
