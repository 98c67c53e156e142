"""Estimate the gain, the dark level and the read noise of Poisson-Gaussian noise from one image.

The noise level function is variance = gain (intensity − root), with root = dark − sigma² / gain.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from scipy import ndimage

from pnp.estimation.noise_level_function import NoiseLevelFunction, fit_noise_level_function
from pnp.estimation.noise_sample import NoiseSample, subsample_values
from pnp.estimation.noise_spectrum import NoisePrediction, predict_noise
from pnp.estimation.white_noise import compute_rms, estimate_channel_sigmas, estimate_nugget_sigma
from pnp.noise.poisson import Poisson

SNAP_TOLERANCE = 0.2
"""An estimate within this relative distance of a natural value, such as the step of integer counts, is set to it."""
MIN_STABILIZED_SIGMA, MAX_STABILIZED_SIGMA = 0.6, 2.0
"""The Anscombe transform gives Poisson noise a sigma of 1. Less shows that texture was fitted, and more that the noise
is strongly correlated."""
MIN_MOSAIC_STABILIZED_SIGMA = 0.85
"""The pixels of a mosaic's plane are not adjacent, so no crosstalk lowers their closed-form estimate."""
MIN_STABLE_COUNT = 4
"""Below this mean count, the Anscombe transform gives a sigma under 1."""
ANSCOMBE_SLOPE = (2 * (11 / 8) ** 0.5 - 2 * (3 / 8) ** 0.5) ** 2
"""The squared increment of the Anscombe transform from a count of 0 to 1."""
MIN_BRIGHT_FRACTION = 0.25
"""If less of the image exceeds `MIN_STABLE_COUNT`, the closed-form estimates of the stabilized noise do not apply."""


class PoissonFit(NamedTuple):
    """A detected model, and the 90% interval of the noise relative to the model's, if the network ran."""

    model: Poisson
    relative_interval: np.ndarray | None = None


def detect_poisson_noise(sample: NoiseSample, has_fine_texture: bool) -> PoissonFit | None:
    """Return the fit if the variance rises significantly with intensity and the Anscombe transform stabilizes it.

    A color image gets one gain per channel if they differ. `has_fine_texture` is as in `estimate_channel_sigmas`.
    """
    if step := _find_sparse_count_step(sample):
        return PoissonFit(Poisson(step * sample.scale, 0.0, sample.offset))
    level_function = fit_noise_level_function(sample)
    if not level_function or not level_function.is_significant:
        return None
    model = _build_model(sample, level_function, {})
    y = torch.from_numpy(sample.planes)[None].double() * sample.scale + sample.offset
    stabilized = replace(sample, planes=model.curve(y).forward(y)[0].float().numpy())
    coverage, local_sum = (
        ndimage.uniform_filter(sample.mask * values, (0, 7, 7))
        for values in (np.float32(1), stabilized.planes**2 / 4 - 3 / 8)
    )
    counts = local_sum / coverage.clip(1e-6)
    bright = replace(stabilized, mask=sample.mask & (counts > MIN_STABLE_COUNT))
    is_bright = bright.mask.sum((1, 2)).min() >= MIN_BRIGHT_FRACTION * sample.mask[0].sum()
    sigmas = estimate_channel_sigmas(bright, has_fine_texture) if is_bright else np.ones(1)
    if sample.is_scattered:  # local planes underfit texture, so the slope is too large and only the root is kept
        nugget_sigma = estimate_nugget_sigma(bright) if is_bright else None
        if nugget_sigma is not None and nugget_sigma < MIN_STABILIZED_SIGMA:
            return None
        slope = model.gain / sample.scale * compute_rms(sigmas.clip(0.7, 1)) ** 2
        return PoissonFit(_build_model(sample, replace(level_function, slope=slope), {}) if is_bright else model)
    if sample.period > 1 and sigmas.max() < MIN_MOSAIC_STABILIZED_SIGMA:
        return None
    # At a mean count λ, the stabilized variance is within 1% of 1 − exp(−ANSCOMBE_SLOPE λ).
    expected_sigma = float(np.mean(-np.expm1(-ANSCOMBE_SLOPE * counts[sample.mask].clip(1e-6)))) ** 0.5
    prediction = predict_noise(replace(stabilized, planes=stabilized.planes / expected_sigma))
    return _confirm_model(model, sigmas, prediction)


def _confirm_model(model: Poisson, sigmas: np.ndarray, prediction: NoisePrediction | None) -> PoissonFit | None:
    """Return the fit, or None if the stabilized noise is far from 1, by the channels' `sigmas` or by `prediction`.

    Crosstalk between pixels lowers the high-frequency variance that was fitted, so the lower bound may raise the gain.
    """
    _, bound, median, _ = prediction.compute_white_sigmas() if prediction else np.ones(4)
    if min(median, sigmas.max()) < MIN_STABILIZED_SIGMA or bound > MAX_STABILIZED_SIGMA:
        return None
    factor = max(float(bound), 1)
    gain = model.gain * factor**2
    gains = gain if len(sigmas) == 1 else tuple((gain * sigmas.clip(0.2) ** 2).tolist())
    interval = prediction.compute_interval() / factor if prediction else None
    return PoissonFit(replace(model, gain=gains, sigma=model.sigma * factor), interval)


def _find_sparse_count_step(sample: NoiseSample) -> float | None:
    """Return the step of integer counts whose mean is under 1, which are too few to show a slope, or else None.

    Such counts reach 2, and half the mean squared difference of adjacent ones equals their mean.
    """
    step = _find_count_step(sample)
    mean = float(sample.planes.mean())
    if not step or not mean < step < 0.75:
        return None
    dispersion = np.square(np.diff(sample.planes)).mean() / 2 / (step * mean)
    return step if abs(dispersion - 1) < SNAP_TOLERANCE else None


def fit_poisson_noise(sample: NoiseSample, given: dict[str, float], has_fine_texture: bool) -> Poisson | None:
    """Return the model with the `given` parameters fixed and the others fitted, or None if no noise is found."""
    if {"gain", "sigma", "dark"} <= given.keys():
        return Poisson(**given)
    known_slope = float(np.mean(given["gain"])) / sample.scale if "gain" in given else None
    level_function = fit_noise_level_function(sample, known_slope)
    if not known_slope and not (level_function and level_function.is_significant):
        level_function = _fit_through_dark_level(sample, given, has_fine_texture)
    return _build_model(sample, level_function, given) if level_function else None


def _fit_through_dark_level(
    sample: NoiseSample, given: dict[str, float], has_fine_texture: bool
) -> NoiseLevelFunction | None:
    """Return the function with gain = (variance − sigma²) / (mean − dark), for an image too uniform to show a slope."""
    read_variance = (given.get("sigma", 0.0) / sample.scale) ** 2
    shot_variance = compute_rms(estimate_channel_sigmas(sample, has_fine_texture)) ** 2 - read_variance
    dark = (given.get("dark", 0.0) - sample.offset) / sample.scale
    mean_intensity = float(sample.planes[sample.mask].mean())
    if shot_variance <= 0 or mean_intensity <= dark:
        return None
    slope = shot_variance / (mean_intensity - dark)
    return NoiseLevelFunction(slope, dark - read_variance / slope, False, mean_intensity)


def _build_model(sample: NoiseSample, level_function: NoiseLevelFunction, given: dict[str, float]) -> Poisson:
    """Return the model in the measurements' units, with the root split into a dark level and read noise."""
    slope, sample_root, mean_intensity = level_function.slope, level_function.root, level_function.mean_intensity
    step = _find_count_step(sample)
    is_step_gain = step and abs(slope / step - 1) < SNAP_TOLERANCE
    if step and is_step_gain and abs(sample_root) < max(step, SNAP_TOLERANCE * mean_intensity):
        slope, sample_root = step, 0.0  # integer counts whose minimum is 0
    gain = slope * sample.scale
    root = sample.offset + sample_root * sample.scale
    if "sigma" in given:
        dark = root + given["sigma"] ** 2 / gain
        is_negligible = abs(dark) < SNAP_TOLERANCE * (mean_intensity - sample_root) * sample.scale
        return replace(Poisson(gain, dark=0.0 if is_negligible else dark), **given)
    # Read noise and dark level are not identifiable. Assume dark = 0, unless the data are too negative for read noise.
    is_read_noise = (
        root < 0 and sample.offset > -6 * (-gain * root) ** 0.5 and mean_intensity * sample.scale > -sample.offset
    )
    dark = given.get("dark", 0.0 if is_read_noise else root)
    return replace(Poisson(gain, (gain * max(dark - root, 0)) ** 0.5, dark), **given)


def _find_count_step(sample: NoiseSample) -> float | None:
    """Return the spacing of the lowest values if it is uniform, as for integer counts without read noise."""
    steps = np.diff(np.unique(subsample_values(sample.planes[sample.mask]))[:6])
    # Counts that were scaled and then rounded to 8 bits have steps that differ by one unit.
    return float(steps.mean()) if len(steps) and np.ptp(steps) <= SNAP_TOLERANCE * steps.mean() else None
