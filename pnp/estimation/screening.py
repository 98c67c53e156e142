"""Detect invalid measurements: missing values, saturated values and outliers."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from pnp.config.noise import NoiseRequest
from pnp.estimation.indirect_outliers import detect_indirect_outliers
from pnp.estimation.nodata import detect_nodata_values, find_point_sources, find_unexplained_values
from pnp.estimation.noise_sample import is_clipped_at_maximum
from pnp.estimation.outliers import detect_impulses
from pnp.noise.base import Noise, compute_noise_std
from pnp.noise.gaussian import Gaussian
from pnp.noise.impulse import Impulse
from pnp.operators.abilities import ConvolutionOperator, ImageDomainOperator
from pnp.operators.base import Operator
from pnp.operators.holdout import has_dense_random_rows
from pnp.operators.real_view import RealViewOperator
from priors.errors import InputError
from priors.numerics.smoothing import fill_by_phase, get_mosaic_phases
from solvers.operator import get_measurement_mask

MAX_NOISE_Z_SCORE = 4
"""Stated noise exceeds this many standard deviations once in 16,000 pixels."""


@dataclass(frozen=True)
class InvalidMeasurementCounts:
    """The number of invalid measurements in each category."""

    missing: int = 0
    """NaN, or a no-data marker such as -9999."""
    saturated: int = 0
    wrong: int = 0
    """Outliers."""

    def __str__(self) -> str:
        return ", ".join(f"{count} {name}" for name, count in vars(self).items() if count)


@dataclass(frozen=True)
class ScreeningResult:
    """Masks in the shape of y, each of which is `None` where it would have no effect, and the counts."""

    valid_mask: Tensor | None
    """The measurements that enter the data fidelity."""
    saturated_mask: Tensor | None
    """The saturated pixels of a blurred image, which are among those kept."""
    counts: InvalidMeasurementCounts
    bound_signs: Tensor | None = None
    """`MeasurementBounds.signs` of the clipped indirect measurements, which are not among those kept."""


def screen_measurements(op: Operator, y: Tensor, request: NoiseRequest, has_scale: bool) -> ScreeningResult:
    """Return the invalid entries of `y`, the measurements of one image by the real operator `op`.

    NaN is always excluded. Other invalid values are detected if `request.options.outliers` is true, or by default
    unless the data are fully described: as noiseless, or by both Gaussian noise and a scale (`has_scale`).
    """
    stated_noise = request.model if request.given is None else None
    is_described = isinstance(stated_noise, Gaussian) and (has_scale or not np.any(stated_noise.sigma))
    should_detect = not is_described if request.options.outliers is None else request.options.outliers
    if not should_detect and not y.sum().isnan():
        return ScreeningResult(None, None, InvalidMeasurementCounts())
    values = y[0].numpy(force=True)
    is_measured = np.broadcast_to(get_measurement_mask(op).value.numpy(), y.shape)[0]
    is_missing = np.isnan(values)
    if not (is_measured & ~is_missing).any():
        raise InputError("every entry of y is NaN or masked; give at least one measurement")
    if should_detect:
        is_missing |= _detect_nodata_markers(op, values, is_measured & ~is_missing)
    is_excluded = _extend_to_complex_pairs(op, is_missing)
    is_outlier = is_saturated = np.zeros(values.shape, bool)
    bound_signs = None
    if should_detect:
        is_known = is_measured & ~is_excluded
        if _has_pixel_like_measurements(op):
            is_outlier = _detect_outliers(op, values, is_known, request)
            is_saturated = _detect_saturation(values, is_known & ~is_outlier)
        else:
            is_outlier, signs = _screen_indirect_measurements(op, values, is_known)
            if isinstance(request.model, Impulse):  # a repeated extreme value is then salt or pepper, not a bound
                is_outlier, signs = is_outlier | (signs != 0), 0 * signs
            is_saturated = signs != 0
            is_excluded = is_excluded | is_saturated
            bound_signs = torch.from_numpy(signs)[None].to(y.device) if is_saturated.any() else None
        is_excluded = is_excluded | is_outlier
    has_clipped_blur = isinstance(op, ConvolutionOperator) and is_saturated.any()
    return ScreeningResult(
        valid_mask=torch.from_numpy(~is_excluded)[None] if is_excluded.any() else None,
        saturated_mask=torch.from_numpy(is_saturated)[None].to(y.device) if has_clipped_blur else None,
        counts=InvalidMeasurementCounts(
            *(int(np.count_nonzero(mask)) for mask in (is_missing, is_saturated, is_outlier))
        ),
        bound_signs=bound_signs,
    )


def _has_pixel_like_measurements(op: Operator) -> bool:
    """Return whether a constant region of the image can give many equal measurements.

    A clipped value is then the best estimate of itself, whereas a clipped sum of many pixels is only a bound.
    Only real 2-D operators declare themselves as `ImageDomainOperator`, so in another space the rows are probed.
    """
    return isinstance(op, ImageDomainOperator) if op.input_space.is_real_2d else not has_dense_random_rows(op)


def _extend_to_complex_pairs(op: Operator, mask: np.ndarray) -> np.ndarray:
    """Return `mask` with both parts of a complex measurement set if either is, since NaN converts to NaN + 0j."""
    has_pairs = isinstance(op, RealViewOperator) and op.op.output.is_complex
    return mask | mask[..., ::-1] if has_pairs else mask


def _detect_nodata_markers(op: Operator, values: np.ndarray, is_known: np.ndarray) -> np.ndarray:
    is_extreme = np.zeros_like(is_known)
    is_extreme[is_known] = detect_nodata_values(values[is_known])
    if is_extreme.any() and _has_pixel_like_measurements(op) and not op.has_complex_input:
        is_extreme &= ~find_point_sources(values, is_known, is_extreme)
    if isinstance(op, ImageDomainOperator):
        return is_extreme
    return find_unexplained_values(op, values, is_known, is_extreme)


def _detect_saturation(values: np.ndarray, is_known: np.ndarray) -> np.ndarray:
    """Return the mask of the known values at their maximum, if that is a clipping level."""
    known_values = values[is_known]
    if not is_clipped_at_maximum(known_values):
        return np.zeros_like(is_known)
    return is_known & (values == known_values.max())


def _detect_outliers(op: Operator, values: np.ndarray, is_known: np.ndarray, request: NoiseRequest) -> np.ndarray:
    """Return the mask of the outliers among pixel-like measurements."""
    is_declared = isinstance(request.model, Impulse)
    if isinstance(op, ImageDomainOperator):
        is_outlier = _detect_pixel_outliers(values, is_known, op.mosaic, is_declared)
        if request.model and request.given is None and is_outlier.any():
            is_outlier &= _exceeds_noise(request.model, values, is_known & ~is_outlier, op.mosaic)
        return is_outlier
    if not is_declared:
        return np.zeros(values.shape, bool)
    if values.ndim != 4 or op.has_complex_input:
        raise InputError(
            f"noise=impulse requires measurements that form a real image or volume, but y has shape "
            f"{values.shape[1:]} for {op.input_space}; set the outliers to NaN, or use noise.fidelity=huber"
        )
    slices_shape = (-1, *values.shape[-2:])
    is_outlier = _detect_pixel_outliers(values.reshape(slices_shape), is_known.reshape(slices_shape), 1, is_declared)
    return is_outlier.reshape(values.shape)


def _interpolate_unknown(values: np.ndarray, is_known: np.ndarray, period: int) -> np.ndarray:
    zero_filled = torch.from_numpy(np.where(is_known, values, 0))
    return fill_by_phase(zero_filled[None], torch.tensor(is_known)[None], period)[0].numpy()


def _exceeds_noise(noise: Noise, values: np.ndarray, is_inlier: np.ndarray, period: int) -> np.ndarray:
    """Return where a pixel differs from its interpolant by over `MAX_NOISE_Z_SCORE` standard deviations of `noise`."""
    interpolated = _interpolate_unknown(values, is_inlier, period)
    noise_std = compute_noise_std(noise, torch.from_numpy(interpolated)[None])[0].numpy()
    return np.abs(values - interpolated) > MAX_NOISE_Z_SCORE * noise_std


def _detect_pixel_outliers(values: np.ndarray, is_known: np.ndarray, period: int, is_declared: bool) -> np.ndarray:
    """Return `detect_impulses` of each mosaic phase of the `(planes, H, W)` array `values`."""
    if not is_known.all():
        values = _interpolate_unknown(values, is_known, period)
    is_outlier = np.zeros(values.shape, bool)
    for phase in get_mosaic_phases(values, period):
        is_outlier[phase] = detect_impulses(values[phase], is_declared)
    return is_outlier & is_known


def _screen_indirect_measurements(
    op: Operator, values: np.ndarray, is_known: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mask of the outliers, and `MeasurementBounds.signs`. A minimum of 0 is no light, not clipping."""
    is_at_minimum = _detect_saturation(-values, is_known) & (values != 0)
    is_at_maximum = _detect_saturation(values, is_known)
    is_unclipped = is_known & ~is_at_minimum & ~is_at_maximum
    is_zero = is_unclipped & ~_extend_to_complex_pairs(op, values != 0)
    return detect_indirect_outliers(op, values, is_unclipped, is_zero), is_at_maximum.astype(np.int8) - is_at_minimum
