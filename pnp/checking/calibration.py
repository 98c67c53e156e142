"""The check that a denoiser removes noise, and interprets `sigma` as its standard deviation."""

import math
from contextlib import suppress

import torch
from torch import Tensor

from pnp.checking.assertions import compute_relative_error
from pnp.checking.rules import CheckFailure, CheckWarning
from pnp.checking.samples import SIGMA, add_noise, compute_psnr, make_test_image
from priors.base import Prior

CALIBRATION_SHAPES = {2: (96, 96), 3: (16, 48, 48)}
"""By number of spatial axes. They are large enough for a PSNR with low variance."""
NEAR_SIGMA_FACTORS = (0.5, 1, 2)
FAR_SIGMA_FACTORS = (1 / 255, 1 / 16, 1 / 4, 4, 16, 255)
"""Multiples of the true sigma. They cover a variance mistaken for a standard deviation, and the 8-bit scale."""
MIN_CALIBRATED_GAIN_DB = 3.0
"""The minimum PSNR gain of a well calibrated prior."""
MIN_VISIBLE_GAIN_DB = 0.5
MIN_SIGNIFICANT_GAIN_DB = 0.01
"""A smaller gain is rounding error."""
MAX_MISCALIBRATION_LOSS_DB = 2.0
"""A denoiser with no visible gain has the wrong units if it gains this much more at another sigma."""


def require_calibration(prior: Prior, spatial_dims: int) -> None:
    """Require that `prior.denoise` raises the PSNR, and by more at the true sigma than at half or twice that."""
    x = make_test_image(CALIBRATION_SHAPES[spatial_dims])
    y = add_noise(x)
    results = {factor: prior.denoise(y.clone(), factor * SIGMA) for factor in NEAR_SIGMA_FACTORS}
    gains = _compute_psnr_gains(results, x, y)
    if gains[1] > max(gains[0.5], gains[2], MIN_CALIBRATED_GAIN_DB):
        return
    for factor in FAR_SIGMA_FACTORS:
        with suppress(Exception):  # no solver passes such a sigma, so the prior need not support it
            results[factor] = prior.denoise(y.clone(), factor * SIGMA)
    _reject_common_mistakes(results, x, y)
    _report_miscalibration(_compute_psnr_gains(results, x, y))


def _compute_psnr_gains(results: dict[float, Tensor], x: Tensor, y: Tensor) -> dict[float, float]:
    """Return, by sigma factor, the PSNR gain of each finite result over the noisy image `y`."""
    noisy_psnr = compute_psnr(y, x)
    return {
        factor: compute_psnr(result, x) - noisy_psnr for factor, result in results.items() if result.isfinite().all()
    }


def _reject_common_mistakes(results: dict[float, Tensor], x: Tensor, y: Tensor) -> None:
    nominal_result, noisy_psnr = results[1], compute_psnr(y, x)
    if all(compute_relative_error(result, y) < 1e-6 for result in results.values()):
        raise CheckFailure("denoise returns its input unchanged", "Return the denoised image.")
    if compute_psnr(y - nominal_result, x) > noisy_psnr:
        raise CheckFailure("denoise returns the noise, not the image", "Return `x - noise`.")
    if compute_psnr(nominal_result / 255, x) > noisy_psnr:
        raise CheckFailure("denoise returns an image in 0..255", "Images are in 0..1. Divide the result by 255.")
    if all(torch.equal(result, nominal_result) for result in results.values()):
        raise CheckFailure(
            "denoise ignores sigma: it returns the same image for every value",
            "Solvers control a prior through sigma. Smooth more as sigma grows, and not at all as it approaches 0.",
        )


def _report_miscalibration(gains: dict[float, float]) -> None:
    """Raise CheckWarning if the prior is usable at the true sigma, and CheckFailure if it is not."""
    nominal_gain = gains.get(1, -math.inf)
    best_factor = max(gains, key=lambda factor: gains[factor])
    best_gain = gains[best_factor]
    message = f"at noise sigma={SIGMA}, denoise changes the PSNR by {nominal_gain:+.1f} dB"
    if best_gain < MIN_SIGNIFICANT_GAIN_DB:
        raise CheckFailure(
            f"{message}, so it does not improve the image",
            "No other sigma helps either. Check its signs, that its filters sum to 1, and that it shifts nothing.",
        )
    if best_factor == 1:
        raise CheckWarning(f"{message}, which is less than any built-in prior gains", "Expect weak results from it.")
    message += f", but by {best_gain:+.1f} dB if it is called with sigma={best_factor * SIGMA:.3g}"
    scaling_fix = f"Multiply sigma by about {best_factor:.3g} inside denoise, or let `pnp tune` find the factor."
    if nominal_gain >= MIN_VISIBLE_GAIN_DB or (
        nominal_gain >= MIN_SIGNIFICANT_GAIN_DB and best_gain < nominal_gain + MAX_MISCALIBRATION_LOSS_DB
    ):
        raise CheckWarning(message, scaling_fix)
    units = "sigma is the standard deviation of the noise in an image with values in 0..1"
    if best_factor == 255:
        suggested_fix = f"{units}, so use `255 * sigma` inside denoise."
        raise CheckFailure(f"it seems to expect sigma in 0..255: {message}", suggested_fix)
    raise CheckFailure(f"it is far too {'weak' if best_factor > 1 else 'strong'}: {message}", f"{units}. {scaling_fix}")
