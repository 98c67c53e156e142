"""Denoising by gradient ascent on the posterior, for weights that only model clean images."""

from collections.abc import Callable

import torch
from torch import Tensor

from priors.base import Sigma
from priors.wavelet import WaveletPrior

PRIOR_WEIGHT = 0.4
"""At 1, the ascent converges to the posterior mode, which is oversmoothed."""
MAX_STEP_RATIO = 0.3
"""A pixel's largest first step, in units of sigma: the initial estimate is already within the noise of the result."""
SECOND_MOMENT_RATE = 0.2
"""The squared gradient is averaged over about five steps, which covers the four scan directions."""
INITIAL_DENOISER = WaveletPrior(p=0.7, gain=2.35, growth=0.35, decay=0.6)
"""The calibration of conf/prior/wavelet.yaml."""


def denoise_by_ascent(
    planes: Tensor, sigma: Sigma, compute_score: Callable[[Tensor, int], Tensor], step_count: int
) -> Tensor:
    """Return the weighted mean of the iterates of ascent on `PRIOR_WEIGHT` log p(x) − ‖x − planes‖² / 2σ².

    The ascent starts from a wavelet estimate and stops early, since the mode is oversmoothed. Step sizes adapt per
    pixel, as in RMSProp, because the score spans orders of magnitude. `compute_score` takes x and the step index.
    """
    x = INITIAL_DENOISER.denoise(planes[:, None], sigma)[:, 0]
    second_moment = torch.zeros_like(x)
    weighted_sum = torch.zeros_like(x)
    for k in range(step_count):
        gradient = PRIOR_WEIGHT * compute_score(x, k) + (planes - x) / sigma**2
        second_moment = torch.lerp(second_moment, gradient.square(), max(1 / (k + 1), SECOND_MOMENT_RATE))
        gradient_rms = second_moment.clamp(min=torch.finfo(x.dtype).tiny).sqrt()  # the root has no derivative at 0
        max_step = MAX_STEP_RATIO * sigma * (1 - k / step_count)
        x = x + gradient / (gradient_rms / max_step + 1 / sigma**2)
        weighted_sum += (k + 1) * x
    return weighted_sum / (step_count * (step_count + 1) / 2)
