"""Estimate the parameter of Rician noise or speckle from the white noise that remains after variance stabilization."""

import math
from collections.abc import Callable

from scipy.optimize import brentq
from scipy.special import polygamma
from torch import Tensor

from pnp.noise.base import Noise
from pnp.noise.gaussian import Gaussian
from pnp.noise.rician import Rician
from pnp.noise.speckle import Speckle, compute_log_intensity
from priors.numerics.smoothing import apply_box_filter

type SigmaEstimator = Callable[[Tensor], float]
"""From a pointwise function of the measurements to the standard deviation of its white noise."""

FLOAT32_EPSILON = 2**-23
MAX_FIXED_POINT_ITERATIONS = 5
FIXED_POINT_TOLERANCE = 0.01
"""The relative change of sigma at which the iteration stops. It is below the error of the estimate."""
BACKGROUND_RADIUS = 3
"""A pixel is classified as background by its neighbors within this radius."""
MAX_Z_SCORE = 3
"""The bound of both tests for background, in standard errors."""
MIN_BACKGROUND_COUNT = 300
"""This many pixels determine sigma to 3%. Fewer do not improve on the fixed point."""
MAX_BACKGROUND_RATIO = 1.25
"""The fixed point is accurate to this ratio. A background that exceeds it is a dark region with a weak signal."""


def fit_rician_noise(y: Tensor, estimate_sigma: SigmaEstimator) -> Rician:
    """Return the model whose stabilizer g gives unit noise: the fixed point of sigma ← sigma · std(g(y)) (Foi 2011).

    The bias in dark regions is sensitive to 1% of sigma, so a background without signal refines the estimate.
    """
    sigma = estimate_sigma(y) if y.any() else 0.0
    for _ in range(MAX_FIXED_POINT_ITERATIONS):
        if sigma <= FLOAT32_EPSILON * float(y.abs().max()):
            return Rician(0.0)
        ratio = estimate_sigma(Rician(sigma).curve(y).forward(y))
        sigma *= ratio
        if abs(ratio - 1) < FIXED_POINT_TOLERANCE:
            break
    return Rician(_refine_on_background(y, sigma))


def _refine_on_background(y: Tensor, sigma: float) -> float:
    """Return the maximum-likelihood estimate √(mean y² / 2) from the background, or `sigma` if there is none.

    Without signal, y² is exponential with mean 2 sigma². A pixel is selected if the mean of y² over its neighbors is
    consistent with that, which leaves its own noise unbiased. The selection is accepted if it has the moment ratio
    E y⁴ / (E y²)² = 2, whose standard error is 2 / √n. Exact zeros are missing or masked pixels.
    """
    power = y.double().square()
    is_measured = (power > 0).double()
    window_size = (2 * BACKGROUND_RADIUS + 1) ** (y.ndim - 2)
    neighbor_sum, neighbor_count = (
        window_size * apply_box_filter(x, BACKGROUND_RADIUS) - x for x in (power, is_measured)
    )
    max_sum = 2 * (neighbor_count + MAX_Z_SCORE * neighbor_count.clamp(min=0).sqrt())
    estimate = sigma
    for _ in range(MAX_FIXED_POINT_ITERATIONS):
        background = power[(power > 0) & (neighbor_sum < estimate**2 * max_sum)]
        if len(background) < MIN_BACKGROUND_COUNT:
            return sigma
        estimate = float(background.mean() / 2) ** 0.5
    moment_ratio = float(background.square().mean() / background.mean() ** 2)
    is_rayleigh = abs(moment_ratio - 2) < MAX_Z_SCORE * 2 / len(background) ** 0.5
    return estimate if is_rayleigh and estimate < MAX_BACKGROUND_RATIO * sigma else sigma


def fit_speckle_noise(y: Tensor, estimate_sigma: SigmaEstimator) -> Noise:
    """Return the model for which ψ′(looks) is the noise variance of log y, or no noise if that is below rounding."""
    variance = estimate_sigma(compute_log_intensity(y)) ** 2
    if variance <= FLOAT32_EPSILON**2:
        return Gaussian(0.0)
    # 1 / L < ψ′(L) < 1 / L + 1 / L², so these bounds bracket the root with a margin of 2.
    lower, upper = 0.5 / variance, (1 + math.sqrt(1 + 4 * variance)) / variance
    return Speckle(brentq(lambda looks: polygamma(1, looks) - variance, lower, upper))
