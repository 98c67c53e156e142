"""RIDE for images with white noise of any sigma, whose density is that of clean images convolved with a Gaussian.

The parameters lie on a Bézier curve over log sigma, whose control points are the model's `knots`.
"""

import math

import torch
from torch import Tensor, nn

from priors.base import Sigma
from priors.ride.model import Ride
from priors.training.networks import substitute_members

MIN_SIGMA, MAX_SIGMA = 1 / 255, 0.5
"""The ends of the curve: 8-bit quantization, and noise that hides all detail. Only the whitening extrapolates."""


def build_model_at_sigma(model: Ride, sigma: Sigma) -> Ride:
    """Return the model of images with noise `sigma`. It is differentiable with respect to `sigma` and the knots."""
    sigma = model.whiten_out.new_zeros(()) + sigma
    tensors = _interpolate_parameters(model, sigma) | _compute_noisy_whitening(model, sigma)
    return substitute_members(model, {**tensors, model.knots: nn.ModuleList()})


def _interpolate_parameters(model: Ride, sigma: Tensor) -> dict[Tensor, Tensor]:
    """Map each parameter to Σₖ C(n, k) tᵏ (1 − t)ⁿ⁻ᵏ knotₖ, where t is log sigma rescaled to [0, 1]."""
    t = ((sigma / MIN_SIGMA).log() / math.log(MAX_SIGMA / MIN_SIGMA)).clamp(0, 1)
    degree = len(model.knots) - 1
    bernstein = torch.stack([math.comb(degree, k) * t**k * (1 - t) ** (degree - k) for k in range(degree + 1)])
    parameters = dict(model.named_parameters())
    knots = [dict(knot.named_parameters()) for knot in model.knots]
    return {parameters[name]: torch.stack([knot[name] for knot in knots], -1) @ bernstein for name in knots[0]}


def _compute_noisy_whitening(model: Ride, sigma: Tensor) -> dict[Tensor, Tensor]:
    """Map each whitening buffer to its value under noise, in closed form: noise adds σ² I to a window's covariance."""
    gains, axes = torch.linalg.eigh(model.whiten_in)
    shrinkage = axes * (1 + (sigma * gains).square()).rsqrt() @ axes.T
    predictor = shrinkage @ model.predictor
    lost_explained_variance = model.predictor.square().sum() - predictor.square().sum()
    variance = model.whiten_out**-2 + sigma**2 + lost_explained_variance
    return {
        model.whiten_in: shrinkage @ model.whiten_in,
        model.predictor: predictor,
        model.whiten_out: variance.rsqrt(),
    }
