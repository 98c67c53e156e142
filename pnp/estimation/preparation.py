"""Build an observation from a user's measurements: validate them, and estimate what was not stated."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pnp.arrays.tensors import to_array
from pnp.arrays.validation import validate_device, validate_positive
from pnp.config.noise import NoiseRequest
from pnp.estimation.noise_model import fit_noise_model
from pnp.estimation.observation import MeasurementBounds, Observation
from pnp.estimation.saturation import has_scene_above_saturation
from pnp.estimation.screening import InvalidMeasurementCounts, screen_measurements
from pnp.estimation.units import Units, estimate_deblurred_units, estimate_units
from pnp.estimation.volume_noise import fit_volume_photon_noise
from pnp.noise.base import Noise
from pnp.noise.gaussian import Gaussian
from pnp.noise.impulse import MAX_OUTLIER_FRACTION, Impulse
from pnp.noise.poisson import Poisson
from pnp.operators import Identity, Operator
from pnp.operators.abilities import ConvolutionOperator, ImageDomainOperator, SupportsPreprocessing
from pnp.operators.real_view import RealViewOperator
from pnp.operators.restriction import restrict_measurements
from pnp.operators.validation import validate_operator
from priors.errors import InputError
from solvers.operator import count_measurements

FLOAT32_MAGNITUDE_RANGE = (1e-8, 1e8)
"""Outside this range, the noise variance would underflow or overflow float32."""
FLOAT32_MAX_OFFSET_RATIO = 100
"""Data on an offset of this many times their range would keep only five digits in float32."""
MIN_IMPULSE_FRACTION = 0.002
"""From this fraction of outliers, otherwise white noise is reported as `impulse`."""


@dataclass(frozen=True)
class PreparedData:
    """An observation, and how it was derived from the user's array."""

    observation: Observation
    untrusted: InvalidMeasurementCounts
    is_noise_estimated: bool
    """Whether the magnitude of the noise is an estimate."""
    scale: float
    """The image value that counts as white."""
    is_replicated_grayscale: bool = False
    """Whether the user's three channels were equal, so that the observation has one."""

    def to_user_array(self, x: Tensor) -> np.ndarray:
        """Return the solver's image `x` as an array with the user's channels, and complex if the image is."""
        x = self.observation.op.decode_image(x)
        return to_array(x.expand(-1, 3, *x.shape[2:]) if self.is_replicated_grayscale else x)


def prepare_data(
    y: Any,
    op: Operator,
    request: NoiseRequest,
    scale: float | None,
    device: str = "cpu",
    nonnegative: bool = False,
    seed: int = 0,
) -> PreparedData:
    """Validate the operator and the measurements, and estimate the noise and the units where they are not stated."""
    y = op.preprocess_measurements(y) if isinstance(op, SupportsPreprocessing) else y
    is_complex = isinstance(op, Operator) and op.input_space.is_complex
    op = validate_operator(op, op.parse_measurements(y).shape[1] if is_complex else 1)
    measurements = _select_precision(op.parse_measurements(y))
    validate_device(device)
    if nonnegative and op.has_complex_input:
        raise InputError("nonnegative=True is for real images, but the operator's input_space is complex; omit it")
    is_replicated = _has_equal_channels(op, measurements) and not np.ndim(getattr(request.model, "sigma", 0))
    units = None if scale is None else Units(0.0, validate_positive(scale, "scale"))
    data = build_observation(op, measurements[:, :1] if is_replicated else measurements, request, units)
    max_magnitude = float(data.observation.y.abs().max())
    _validate_noise_magnitude(max_magnitude, request)
    if units and isinstance(op, ImageDomainOperator):
        _validate_scale(max_magnitude, units.span)
    observation = replace(data.observation, nonnegative=nonnegative, device=device, seed=seed)
    return replace(data, observation=observation, is_replicated_grayscale=is_replicated)


@torch.no_grad()
def build_observation(op: Operator, y: Tensor, request: NoiseRequest, units: Units | None) -> PreparedData:
    """Remove the invalid measurements, and estimate the noise of the others, and their `units` if those are `None`."""
    screening = screen_measurements(op, y, request, has_scale=units is not None)
    observation = Observation(
        op,
        y,
        Gaussian(),
        has_stated_units=units is not None,
        is_denoising=isinstance(op.op if isinstance(op, RealViewOperator) else op, Identity),
        saturation_level=None if screening.saturated_mask is None else float(y[screening.saturated_mask].min()),
        bounds=None if screening.bound_signs is None else MeasurementBounds(op, y.nan_to_num(), screening.bound_signs),
        fidelity=request.options.fidelity,
    )
    if screening.valid_mask is not None:
        valid_mask = _merge_equal_channels(screening.valid_mask)
        y = torch.where(valid_mask.to(y.device), y, 0)
        observation = replace(observation, op=restrict_measurements(op, valid_mask), y=y)
    observation = replace(observation, units=units or estimate_units(observation.op, y))
    outlier_fraction = screening.counts.wrong / count_measurements(op, y)
    noise = fit_volume_photon_noise(observation, request) or fit_noise_model(observation, request)
    noise = _add_impulse_fraction(noise, request, outlier_fraction)
    observation = replace(observation, noise=noise)
    counts = screening.counts
    is_clipped = observation.saturation_level is not None
    if is_clipped and isinstance(op, ConvolutionOperator) and not has_scene_above_saturation(observation, op.kernel):
        observation, counts = replace(observation, saturation_level=None), replace(counts, saturated=0)
    if units is None and isinstance(op, ConvolutionOperator):
        sigma = observation.compute_rms_sigma()
        observation = replace(observation, units=estimate_deblurred_units(observation.op, y, observation.units, sigma))
    scale = units.span if units else observation.units.white
    return PreparedData(observation, counts, request.is_estimated, scale)


def _add_impulse_fraction(noise: Noise, request: NoiseRequest, outlier_fraction: float) -> Noise:
    """Return `noise` as impulse noise with the measured `outlier_fraction`, if that was requested or detected."""
    is_requested = isinstance(noise, Impulse) and request.given is not None
    is_detected = request.model is None and outlier_fraction >= MIN_IMPULSE_FRACTION
    if isinstance(noise, Impulse | Gaussian) and (is_requested or is_detected):
        impulse = Impulse(min(outlier_fraction, MAX_OUTLIER_FRACTION), noise.sigma)
        return impulse.with_sigma_interval(*noise.sigma_interval) if noise.sigma_interval else impulse
    return noise


def _has_equal_channels(op: Operator, y: Tensor) -> bool:
    return y.shape[1] == 3 and not op.channels and torch.equal(*y.nan_to_num().aminmax(dim=1))


def _merge_equal_channels(mask: Tensor) -> Tensor:
    """Return one mask for all channels if they agree, so that the operator still measures the channels identically."""
    return mask[:, :1] if (mask == mask[:, :1]).all() else mask


def _select_precision(y: Tensor) -> Tensor:
    """Return `y` in float32 if that represents it well, and else in float64."""
    low, high = float(np.nanmin(y.numpy())), float(np.nanmax(y.numpy()))
    magnitude = max(abs(low), abs(high))
    is_in_range = FLOAT32_MAGNITUDE_RANGE[0] < magnitude < FLOAT32_MAGNITUDE_RANGE[1]
    fits_float32 = is_in_range and magnitude < FLOAT32_MAX_OFFSET_RATIO * (high - low)
    return y.float() if fits_float32 or low == high == 0 else y.double()


def _validate_scale(max_magnitude: float, scale: float) -> None:
    """Raise InputError if `scale` is an 8- or 16-bit maximum while the data lie in [0, 1], or the reverse."""
    if (scale >= 255 and 0 < max_magnitude < 2) or (scale <= 1 and max_magnitude > 100):
        raise InputError(
            f"scale={scale:g}, but the measurements reach {max_magnitude:.4g}; give white in their units, or omit scale"
        )


def _validate_noise_magnitude(max_magnitude: float, request: NoiseRequest) -> None:
    """Raise InputError for noise that was stated in 8- or 16-bit units while the data were read as [0, 1]."""
    for name in ("sigma", "gain"):
        is_stated = request.given is None or name in request.given
        value = float(np.min(getattr(request.model, name, 0))) if is_stated else 0
        if value > max_magnitude > 0 and (name == "sigma" or isinstance(request.model, Poisson)):
            raise InputError(
                f"{name}={value:g} is more than the largest measurement, {max_magnitude:.3g}; it is in the units of "
                f"the data, so did you mean {value:g}/255, or {value:g}/65535 for 16 bits?"
            )
