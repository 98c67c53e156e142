"""Select the noise model of an observation, and estimate the parameters that the user did not give."""

from dataclasses import replace
from functools import cache

import numpy as np
import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor

from pnp.config.noise import NoiseRequest
from pnp.estimation.image_noise import ImageNoiseEstimator
from pnp.estimation.measurement_noise import estimate_measurement_sigma
from pnp.estimation.observation import Observation
from pnp.estimation.stabilized_noise import fit_rician_noise, fit_speckle_noise
from pnp.estimation.units import estimate_mean_intensity, estimate_units
from pnp.noise.base import Noise, SupportsFit
from pnp.noise.camera import Camera
from pnp.noise.gaussian import Gaussian
from pnp.noise.impulse import Impulse
from pnp.noise.poisson import Poisson
from pnp.noise.rician import Rician
from pnp.noise.speckle import Speckle
from pnp.operators import Operator
from pnp.operators.abilities import ConvolutionOperator, ImageDomainOperator
from pnp.operators.restriction import get_base_operator
from pnp.operators.sampling import samples_pixels
from priors.errors import InputError

QUANTIZATION_SAMPLE_SIZE = 2**12
"""This many values reveal the quantization step of a file."""
MIN_QUANTIZATION_STEP_COUNT = 16
"""Fewer distinct values may be the colors of a graphic."""
MIN_QUANTIZATION_STEP = 1e-5
"""Relative to the range. Smaller steps are floating-point rounding."""

_get_threadpool_controller = cache(ThreadpoolController)


def fit_noise_model(observation: Observation, request: NoiseRequest) -> Noise:
    """Return the model of `request`, completed from the data. `observation.noise` is ignored."""
    model = request.model
    op = observation.op
    base_operator = get_base_operator(op)
    if model:
        _validate_noise_support(model, op)
    if isinstance(model, Rician | Speckle):
        return _fit_stabilized_noise(observation, model, request.is_estimated)
    if model and request.given is None:
        model = model.fit(observation.y) if isinstance(model, SupportsFit) else model
    elif isinstance(base_operator, ImageDomainOperator):
        given = {name: getattr(model, name) for name in request.given or ()}
        # The matrix products are small, and idle BLAS threads would spin on the cores that torch needs next.
        with _get_threadpool_controller().limit(limits=1, user_api="blas"):
            model = ImageNoiseEstimator(observation, base_operator).fit_model(model, given)
    elif not model or request.is_estimated:
        model = _fit_indirect_noise(observation, model)
    if isinstance(base_operator, ConvolutionOperator) and isinstance(model, Gaussian):
        model = _include_quantization_noise(model, observation)
    if isinstance(base_operator, ImageDomainOperator):
        return model
    return adapt_noise_to_operator(model, op, estimate_mean_intensity(op, observation.y))


def adapt_noise_to_operator(noise: Noise, op: Operator, mean_intensity: float) -> Noise:
    """Return the noise in the measurements by `op` of an image of `mean_intensity`, under the detector model `noise`.

    A signed pattern is measured as the difference of two photon counts, whose noise is nearly Gaussian.
    """
    _validate_noise_support(noise, op)
    if isinstance(noise, Poisson) and not isinstance(get_base_operator(op), ImageDomainOperator) and _is_signed(op):
        return noise.build_differential_noise(op.gain**2 * mean_intensity)
    return noise


def _validate_noise_support(noise: Noise, op: Operator) -> None:
    """Raise InputError if the measurements of `op` cannot have noise of this type."""
    if isinstance(noise, Camera) and not isinstance(get_base_operator(op), ImageDomainOperator):
        raise InputError(
            "noise=camera requires measurements that are a real 2-D image; use noise=gaussian or noise=poisson"
        )
    if isinstance(noise, Poisson) and op.input_space.is_complex:
        raise InputError(f"noise=poisson requires a real intensity, not {op.input_space}; use noise=gaussian")
    is_image = isinstance(get_base_operator(op), ImageDomainOperator) or samples_pixels(op)
    if isinstance(noise, Rician | Speckle) and not is_image:
        raise InputError(
            f"noise={noise.name} requires measurements that are a real 2-D image, or a real volume under pnp.Identity "
            "or pnp.Mask; use noise=gaussian"
        )


def _fit_stabilized_noise(observation: Observation, model: Rician | Speckle, is_estimated: bool) -> Noise:
    """Return `model`, with its parameter fitted if `is_estimated`. Raise InputError for negative intensities."""
    op, y, mask = observation.op, observation.y, observation.get_mask()
    if isinstance(model, Speckle) and y.min() < 0:
        raise InputError(
            f"noise=speckle requires non-negative intensities, but y reaches {float(y.min()):.3g}; convert decibels "
            "to intensities, and set no-data values to NaN"
        )

    def estimate_sigma(values: Tensor) -> float:
        values = values * mask
        transformed = replace(observation, y=values, units=estimate_units(op, values), saturation_level=None)
        white_noise = fit_noise_model(transformed, NoiseRequest(Gaussian()))
        return replace(transformed, noise=white_noise).compute_rms_sigma()

    if not is_estimated:
        return model
    return (fit_rician_noise if isinstance(model, Rician) else fit_speckle_noise)(y, estimate_sigma)


def _include_quantization_noise(noise: Gaussian, observation: Observation) -> Gaussian:
    """Return `noise` with sigma ≥ step / √12 if y is uniformly quantized, since deblurring amplifies that error."""
    y = observation.y
    steps = np.diff(np.unique(y.flatten()[:: y.numel() // QUANTIZATION_SAMPLE_SIZE + 1].numpy(force=True)))
    if np.ndim(noise.sigma) or len(steps) < MIN_QUANTIZATION_STEP_COUNT:
        return noise
    is_uniform = steps.min() >= MIN_QUANTIZATION_STEP * steps.sum() and np.median(steps) < 1.01 * steps.min()
    return Gaussian(max(noise.sigma, float(steps.min()) / 12**0.5)) if is_uniform else noise


def _is_signed(op: Operator) -> bool:
    """Return whether the impulse response of `op` has negative entries."""
    impulse = torch.zeros(op.domain)
    impulse[tuple(size // 3 for size in op.domain)] = 1
    response = op.forward(impulse.expand(1, op.channels or 1, *op.domain).clone())
    return bool(response.min() < -1e-3 * response.abs().max())


def _fit_indirect_noise(observation: Observation, model: Noise | None) -> Noise:
    """Return a model of the type of `model` from one estimated sigma.

    Sums of many pixels have nearly equal means, so they determine no noise level function. A Poisson model gets
    gain = (sigma² − read noise²) / (mean y − dark).
    """
    op, y, units = observation.op, observation.y, observation.units
    sigma = units.span * estimate_measurement_sigma(op, units.normalize_measurements(op, y).cpu()) if y.any() else 0.0
    if isinstance(model, Impulse):
        return replace(model, sigma=sigma)
    if isinstance(model, Poisson) and not _is_signed(op):
        mean_signal = float(y[observation.get_mask()].mean()) - model.dark
        if mean_signal > 0 and sigma > model.sigma:
            return replace(model, gain=(sigma**2 - model.sigma**2) / mean_signal)
    return Gaussian(sigma)
