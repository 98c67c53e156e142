"""Select and fit the noise model of image-domain measurements."""

from dataclasses import replace
from functools import cached_property
from itertools import cycle

import numpy as np
import torch

from pnp.estimation.blur_residual import estimate_spectral_floor
from pnp.estimation.camera_noise import fit_camera_noise
from pnp.estimation.noise_sample import build_noise_sample, sample_tiles
from pnp.estimation.noise_spectrum import DENOISING_BANDS, UPPER, NoisePrediction, predict_noise
from pnp.estimation.observation import Observation
from pnp.estimation.poisson_noise import detect_poisson_noise, fit_poisson_noise
from pnp.estimation.white_noise import compute_rms, estimate_channel_sigmas
from pnp.noise.base import Noise, compute_noise_std
from pnp.noise.camera import Camera
from pnp.noise.gaussian import Gaussian
from pnp.noise.impulse import Impulse
from pnp.noise.poisson import Poisson
from pnp.operators.abilities import ConvolutionOperator, ImageDomainOperator
from priors.numerics.smoothing import fill_by_phase

MAX_CAMERA_EXCESS = 2.5
"""The factor by which a camera fit, which includes JPEG's quantization error, may exceed the network's upper limit."""
MIN_SPECTRAL_FLOOR_RATIO = 1.3
"""A blurred image's spectral floor replaces a Poisson or per-channel model whose sigma it exceeds by this ratio."""


class ImageNoiseEstimator:
    """Fit noise models to a sample of tiles of `observation`, whose operator without masks is `base_operator`."""

    def __init__(self, observation: Observation, base_operator: ImageDomainOperator) -> None:
        self.observation = observation
        self.base_operator = base_operator
        planes = sample_tiles(observation.y[0].numpy(force=True))
        is_measured = sample_tiles(observation.get_mask()[0].numpy(force=True))
        period = base_operator.mosaic
        self.interpolated = torch.from_numpy(planes)[None]
        if not is_measured.all():
            self.interpolated = fill_by_phase(self.interpolated, torch.tensor(is_measured)[None], period)
        self.sample = build_noise_sample(planes, self.interpolated[0].numpy(), is_measured | ~is_measured.any(), period)

    @property
    def _has_fine_texture(self) -> bool:
        """Whether the image's highest frequencies reach the measurements, where they could be mistaken for noise."""
        return not isinstance(self.base_operator, ConvolutionOperator) and self.base_operator.mosaic == 1

    @cached_property
    def prediction(self) -> NoisePrediction | None:
        """The noise network's prediction, or None if the image is too small, has too many gaps, or is blurred.

        A blur leaves no fine texture to protect, and deconvolution amplifies any noise that a lower bound omits.
        """
        return None if isinstance(self.base_operator, ConvolutionOperator) else predict_noise(self.sample)

    @cached_property
    def closed_form_sigmas(self) -> np.ndarray:
        """The closed-form estimate of white noise in the sample, for each channel if they differ."""
        return estimate_channel_sigmas(self.sample, self._has_fine_texture)

    def fit_model(self, model: Noise | None, given: dict[str, float]) -> Noise:
        """Return a model of the type of `model`, with the `given` parameters fixed and the others fitted.

        If `model` is None, the type is selected too. If the data do not support the type, the result is white noise.
        """
        if model is None:
            return self._select_model()
        if isinstance(model, Poisson):
            fitted = fit_poisson_noise(self.sample, given, self.observation.is_denoising)
            return fitted or (model if "gain" in given else self._fit_effective_white_noise())
        if "sigma" in given:
            return model
        if isinstance(model, Camera) and (fit := fit_camera_noise(self.sample, compute_rms(self.closed_form_sigmas))):
            return self._attach_interval(replace(fit.model, **given))
        if isinstance(model, Impulse):
            return self._attach_interval(replace(model, sigma=self._fit_effective_white_noise().sigma))
        return self._attach_interval(self._fit_effective_white_noise())

    def _select_model(self) -> Noise:
        """Return Poisson or white noise, unless camera noise or a blurred image's spectral floor is larger."""
        model = self._detect_poisson_noise() or self._attach_interval(self._fit_white_noise())
        if not isinstance(self.base_operator, ConvolutionOperator):
            return self._detect_camera_noise(model) or model
        floor = self._estimate_spectral_floor()
        has_scalar_sigma = isinstance(model, Gaussian) and not np.ndim(model.sigma)
        is_floor_larger = floor > (1 if has_scalar_sigma else MIN_SPECTRAL_FLOOR_RATIO) * self._compute_rms_sigma(model)
        return Gaussian(floor) if is_floor_larger else model

    def _detect_poisson_noise(self) -> Noise | None:
        fit = detect_poisson_noise(self.sample, self.observation.is_denoising)
        if not fit or fit.relative_interval is None:
            return fit.model if fit else None
        interval = self._compute_rms_sigma(fit.model) * _widen_interval(fit.relative_interval, 1)
        return fit.model.with_sigma_interval(*interval)

    def _detect_camera_noise(self, alternative: Noise) -> Noise | None:
        """Return the closed-form fit, scaled by the network's evidence, if it is significant against `alternative`."""
        if not (self._has_fine_texture and self.prediction):
            return None
        white_sigma = compute_rms(self.closed_form_sigmas)
        weight = self.prediction.compute_correlation_weight(white_sigma)
        if isinstance(alternative, Poisson):
            white_sigma = self._compute_rms_sigma(alternative) / self.sample.scale
        fit = fit_camera_noise(self.sample, white_sigma) if weight else None
        if not fit:
            return None
        upper_limit = len(self.sample.planes) ** 0.5 * self.prediction.sigmas[UPPER, 0, DENOISING_BANDS].max()
        weight = min(weight, MAX_CAMERA_EXCESS * float(upper_limit) / fit.mid_band_sigma)
        if not (weight and fit.is_significant(white_sigma / weight)):
            return None
        return self._attach_interval(replace(fit.model, sigma=weight * fit.model.sigma))

    def _fit_white_noise(self, min_sigma: float = 0.0) -> Gaussian:
        sigmas = self.closed_form_sigmas
        if self.prediction:
            rms = compute_rms(sigmas)
            sigmas = self.prediction.bound_sigma(rms) * (sigmas / rms if rms else np.ones(1))
        sigmas = np.maximum(self.sample.scale * sigmas, min_sigma)
        return Gaussian(sigmas.item() if sigmas.size == 1 else tuple(sigmas.tolist()))

    def _compute_rms_sigma(self, model: Noise) -> float:
        return compute_rms(compute_noise_std(model, self.interpolated[..., ::4, ::4].double()).numpy())

    def _attach_interval(self, model: Noise) -> Noise:
        if not self.prediction:
            return model
        interval = self.sample.scale * self.prediction.compute_interval()
        return model.with_sigma_interval(*_widen_interval(interval, self._compute_rms_sigma(model)))

    def _fit_effective_white_noise(self) -> Gaussian:
        """Return white noise that also covers the kernel error of a blurred image."""
        return self._fit_white_noise(self._estimate_spectral_floor())

    def _estimate_spectral_floor(self) -> float:
        """Return the median of `estimate_spectral_floor` over the channels, or 0 where it does not apply."""
        if not isinstance(self.base_operator, ConvolutionOperator):
            return 0.0
        if self.observation.censored_mask is not None or not self.observation.get_mask().all():
            return 0.0  # missing or saturated pixels add power at the kernel's zeros, however they are imputed
        scale = self.sample.scale
        planes = self.observation.y[0].numpy(force=True)
        kernels = cycle(np.moveaxis(np.atleast_3d(self.base_operator.kernel), 2, 0))
        return scale * float(np.median(list(map(estimate_spectral_floor, planes / scale, kernels, strict=False))))


def _widen_interval(interval: np.ndarray, value: float) -> np.ndarray:
    """Return the smallest interval that contains both `interval` and `value`."""
    return np.array([min(interval[0], value), max(interval[1], value)])
