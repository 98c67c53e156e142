"""Preprocessing of a measured or drawn point spread function: polarity, transparency and background subtraction."""

import numpy as np
from scipy import ndimage

from pnp.io.images import LoadedImage
from priors.errors import InputError

MIN_SIDE_LENGTH = 7
"""A smaller kernel has no room for a background. It is assumed to be exact, and is left unchanged."""
MIN_BRIGHT_BORDER_FRACTION, BRIGHT_RANGE_FRACTION = 0.8, 0.1
"""The kernel is dark on light if the first fraction of its border lies within the second of its range from its peak."""
MIN_BACKGROUND_FRACTION = 0.3
"""A value that this fraction of all pixels has, to within their noise, is the background."""
MIN_ASYMPTOTE_RATIO = 0.7
"""A tail whose asymptote is this fraction of its outermost value lies on a background. A power-law tail extrapolates
to 0.5, and a Gaussian to 0."""
MIN_PEAK_SNR = 15
"""The peak over the background, in standard deviations of its noise. Speckle that fills the frame stays below."""
NEGLIGIBLE_BACKGROUND_FRACTION = 1e-3
"""Relative to the kernel's sum."""
MIN_CHANNEL_SUM_RATIO = 0.05
"""A channel below this fraction of the largest sum was not illuminated, as with a laser, so one kernel is used."""


def preprocess_kernel(image: LoadedImage, background: float | None) -> tuple[np.ndarray, list[str]]:
    """Return the kernel and a description of each correction. A given `background` replaces the estimated one."""
    kernel = np.atleast_3d(image.pixels).astype(np.float64)
    corrections = []
    if image.alpha is not None and image.alpha.min() < image.alpha.max():
        is_dark_foreground = kernel[image.alpha > 0].max() < 0.5 * min(kernel.max(), 1) or not kernel.any()
        kernel = image.alpha[..., None] * (1 - kernel if is_dark_foreground else kernel)
        corrections.append("transparent pixels set to zero")
    if background is not None:
        if background >= kernel.max() > 0:
            raise InputError(f"task.background={background:g} is above the kernel; write it as {background:g}/65535")
        kernel = kernel - background
    elif min(kernel.shape[:2]) >= MIN_SIDE_LENGTH:
        if _is_dark_on_light(kernel.mean(2)):
            kernel = kernel.max((0, 1)) - kernel
            corrections.append("inverted, as it is dark on light")
        peak = kernel.max()
        planes, backgrounds = zip(*map(_subtract_background, np.moveaxis(kernel, 2, 0)), strict=True)
        if not np.array_equal(kernel, corrected := np.dstack(planes)):
            kernel = corrected
            corrections.append(
                f"a background of {max(backgrounds) / peak:.2%} of its peak removed (task.background=0 keeps it)"
            )
    sums = kernel.sum((0, 1))
    if len(sums) == 3 and sums.min() < MIN_CHANNEL_SUM_RATIO * sums.max():
        return kernel.sum(2), [*corrections, "converted to grayscale, as not every channel is illuminated"]
    return kernel, corrections + ["one for each channel"] * (len(sums) == 3)


def _get_border_pixels(plane: np.ndarray) -> np.ndarray:
    return np.concatenate([plane[0], plane[-1], plane[1:-1, 0], plane[1:-1, -1]])


def _is_dark_on_light(plane: np.ndarray) -> bool:
    threshold = plane.max() - BRIGHT_RANGE_FRACTION * np.ptp(plane)
    return bool(np.mean(_get_border_pixels(plane) > threshold) >= MIN_BRIGHT_BORDER_FRACTION)


def _subtract_background(plane: np.ndarray) -> tuple[np.ndarray, float]:
    """Return `plane` without its background and the background's noise, and the background value."""
    border = _get_border_pixels(plane)
    border_median = float(np.median(border))
    noise_std = float(np.median(np.abs(np.diff(border, 2)))) / (0.6745 * 6**0.5)  # the MAD of second differences
    if plane.max() - border_median <= MIN_PEAK_SNR * noise_std:
        return plane, 0.0
    tolerance = 3 * noise_std + 1e-6 * np.ptp(plane)
    is_near_median = np.abs(plane - border_median) <= tolerance
    ring_medians = _compute_ring_medians(plane)
    if (
        is_near_median.mean() >= MIN_BACKGROUND_FRACTION
        and np.ptp(ring_medians[:2]) <= tolerance / 2
        and np.mean(plane < border_median - tolerance) < 0.02
    ):
        is_background = is_near_median & ~_estimate_support(plane - border_median, noise_std)
        background = float(plane[is_background].mean()) if noise_std else border_median
    else:
        background = _extrapolate_asymptote(ring_medians, noise_std)
    is_negligible = abs(background) * plane.size < NEGLIGIBLE_BACKGROUND_FRACTION * plane.sum() and plane.min() >= 0
    if not background or is_negligible:
        return plane, 0.0
    signal = plane - background
    is_noisy = plane.min() < background - 1e-6 * np.ptp(plane) and noise_std > 0
    return signal * _estimate_support(signal, noise_std) if is_noisy else signal.clip(0), background


def _compute_ring_medians(plane: np.ndarray) -> list[float]:
    """Return the medians of three rings, from the corners inward, at equal steps of the squared radius."""
    vertical, horizontal = (np.linspace(-1, 1, size) ** 2 / 2 for size in plane.shape)
    squared_radius = vertical[:, None] + horizontal
    return [float(np.median(plane[np.abs(squared_radius - center) <= 0.12])) for center in (0.88, 0.64, 0.4)]


def _extrapolate_asymptote(ring_medians: list[float], noise_std: float) -> float:
    """Return the limit of the radial profile by Aitken's extrapolation, or 0 if the profile keeps decreasing."""
    outer, middle, inner = ring_medians
    outer_step, inner_step = middle - outer, inner - middle
    if outer_step < -noise_std or inner_step <= outer_step:
        return 0.0
    asymptote = outer - max(outer_step, 0) ** 2 / (inner_step - outer_step)
    return asymptote if asymptote >= MIN_ASYMPTOTE_RATIO * outer > 0 else 0.0


def _estimate_support(signal: np.ndarray, noise_std: float) -> np.ndarray:
    """Return the mask of pixels whose 3x3 mean exceeds 4 standard errors, dilated by one pixel."""
    return ndimage.binary_dilation(ndimage.uniform_filter(signal, 3, mode="constant") > 4 * noise_std / 3)
