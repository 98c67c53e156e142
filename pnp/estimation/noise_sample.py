"""Select the pixels of an image that are informative about its noise. Arrays have shape `(channels, H, W)`."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

TILES_PER_AXIS, TILE_SIZE = 4, 160
"""A large image is sampled by a grid of tiles, which bounds the run time."""
TILE_ALIGNMENT = 16
"""Tiles start at multiples of this, which preserves the phase of a color mosaic and of JPEG's blocks."""
BLOCK_SIZE = 8
"""A constant block of this side is padding, an annotation or a clipped highlight: noise never produces one."""
MAX_COARSE_STEP_COUNT = 32
"""Data with at most this many quantization steps across their range are photon counts, whose zeros are not clipped."""
MIN_CLIPPING_COUNT_RATIO = 3
"""Threshold on count(extreme value) / count(adjacent value), above which the histogram has a clipping peak."""
MAX_CLIPPED_FRACTION = 0.25
"""Clipping truncates the noise, so a pixel with this fraction of clipped neighbors is excluded."""
MIN_INFORMATIVE_FRACTION = 0.1
"""If the exclusions leave less than this, the image is synthetic, and its constant regions do show its noise."""
MIN_LOCAL_COVERAGE = 0.75
"""A missing pixel is interpolated if this fraction of the surrounding block is measured."""


@dataclass(frozen=True)
class NoiseSample:
    """Measurements normalized to [0, 1], as `offset + scale * planes`, and the mask of the informative ones."""

    planes: np.ndarray
    mask: np.ndarray
    is_available: np.ndarray
    """Which pixels are measured or reliably interpolated. Unlike `mask`, it includes clipped and constant regions."""
    offset: float
    scale: float
    period: int = 1
    """The period of the color mosaic, in pixels."""
    is_scattered: bool = False
    """Whether so many pixels are missing that complete patches are rare."""
    interpolated_fraction: float = 0.0
    """The fraction of the pixels in `mask` that were interpolated, which lowers the apparent sigma by as much."""

    @property
    def value_range(self) -> tuple[float, float]:
        """The minimum and the maximum of the measurements."""
        return self.offset, self.offset + self.scale

    def select_channel(self, index: int) -> NoiseSample:
        """Return the sample of one channel."""
        channel = slice(index, index + 1)
        return replace(
            self, planes=self.planes[channel], mask=self.mask[channel], is_available=self.is_available[channel]
        )


def sample_tiles(planes: np.ndarray) -> np.ndarray:
    """Return evenly spaced tiles of `planes`, concatenated. The estimators treat the seams as edges."""
    for axis in (1, 2):
        size = planes.shape[axis]
        if size > TILES_PER_AXIS * TILE_SIZE:
            starts = np.linspace(0, size - TILE_SIZE, TILES_PER_AXIS).astype(int) // TILE_ALIGNMENT * TILE_ALIGNMENT
            planes = planes.take((starts[:, None] + np.arange(TILE_SIZE)).ravel(), axis)
    return planes


def build_noise_sample(
    planes: np.ndarray, interpolated: np.ndarray, is_measured: np.ndarray, period: int
) -> NoiseSample:
    """Return the normalized sample, whose mask excludes clipped and constant regions.

    Args:
        planes: the measurements.
        interpolated: `planes` with the missing pixels interpolated.
        is_measured: the mask of the pixels that are not missing.
        period: the period of the color mosaic.
    """
    offset = float(planes[is_measured].min())
    scale = float(planes[is_measured].max()) - offset or 1.0
    is_available = is_measured
    is_scattered = False
    if not is_measured.all():
        block = (0, BLOCK_SIZE, BLOCK_SIZE)
        is_covered = ndimage.uniform_filter(is_measured.astype(np.float32), block) >= MIN_LOCAL_COVERAGE
        is_scattered = ndimage.minimum_filter(is_covered, block).mean() < 0.5 * is_measured.mean()
        is_available = is_measured if is_scattered else is_covered
    values = ((planes if is_scattered else interpolated) - offset) / scale
    values = np.where(is_available | is_measured, values, 0).astype(np.float32)
    is_excluded = _find_clipped_regions(values, is_measured) | _find_constant_regions(values, is_measured, period)
    is_informative = is_available & ~is_excluded
    mask = is_informative if is_informative.sum() >= MIN_INFORMATIVE_FRACTION * is_available.sum() else is_available
    interpolated_fraction = float((is_available & ~is_measured).sum() / is_available.sum())
    return NoiseSample(values, mask, is_available, offset, scale, period, is_scattered, interpolated_fraction)


def is_clipped_at_maximum(values: np.ndarray) -> bool:
    """Return whether the maximum of `values` is so much more frequent than the next value that it is a clipping level.

    The test does not apply to coarse quantization, for which the result is False.
    """
    maximum = values.max()
    others = values[values < maximum]
    if not others.size:
        return False
    next_value = others.max()
    is_coarsely_quantized = (
        maximum - next_value >= (maximum - values.min()) / MAX_COARSE_STEP_COUNT > 0
        and len(np.unique(subsample_values(values))) <= MAX_COARSE_STEP_COUNT + 1
    )
    if is_coarsely_quantized:
        return False
    return values.size - others.size > MIN_CLIPPING_COUNT_RATIO * np.count_nonzero(others == next_value)


def subsample_values(values: np.ndarray, count: int = 5000) -> np.ndarray:
    """Return about `count` of `values`, flattened. The stride is odd, to avoid aliasing with an even row length."""
    return values.ravel()[:: values.size // count | 1]


def _find_clipped_regions(planes: np.ndarray, is_measured: np.ndarray) -> np.ndarray:
    """Return the mask of the pixels in whose 5x5 neighborhood at least `MAX_CLIPPED_FRACTION` is clipped."""
    values = planes[is_measured]
    is_clipped = np.zeros(planes.shape, bool)
    if is_clipped_at_maximum(values):
        is_clipped |= is_measured & (planes == values.max())
    if is_clipped_at_maximum(-values) and not _has_low_counts(values):
        is_clipped |= is_measured & (planes == values.min())
    if not is_clipped.any():
        return is_clipped
    clipped_fraction = ndimage.uniform_filter(is_clipped.astype(np.float32), (0, 5, 5))
    return clipped_fraction >= MAX_CLIPPED_FRACTION * is_measured.mean()


def _has_low_counts(values: np.ndarray) -> bool:
    """Return whether the nonzero successors of zeros are mostly one quantization step. Clipped data vary more."""
    successors = values[1:][(values[:-1] == 0) & (values[1:] > 0)]
    return bool(successors.size and np.median(successors) == values[values > 0].min())


def _find_constant_regions(planes: np.ndarray, is_measured: np.ndarray, period: int) -> np.ndarray:
    """Return the mask of the constant blocks, dilated by one pixel to cover their edges."""
    is_constant = np.zeros(planes.shape, bool)
    origin = planes[:, :-period, :-period]
    below, right = planes[:, period:, :-period], planes[:, :-period, period:]
    is_constant[:, :-period, :-period] = (origin == below) & (origin == right)
    is_constant &= is_measured
    if not is_constant.any():
        return is_constant
    eroded = ndimage.minimum_filter(is_constant, (0, BLOCK_SIZE - 1, BLOCK_SIZE - 1))
    return ndimage.maximum_filter(eroded, (0, BLOCK_SIZE + 1, BLOCK_SIZE + 1)) if eroded.any() else eroded
