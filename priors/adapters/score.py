"""The score, ∇ log p, of any prior."""

from torch import Tensor

from priors.base import Prior, Sigma, SupportsScore
from priors.numerics.batches import broadcast_per_image


def compute_score(prior: Prior, x: Tensor, sigma: Sigma) -> Tensor:
    """Return `prior.score` if it is defined, and otherwise Tweedie's formula, (denoise(x, σ) − x) / σ²."""
    if isinstance(prior, SupportsScore):
        return prior.score(x, sigma)
    variance = broadcast_per_image(sigma, x) ** 2 if isinstance(sigma, Tensor) and sigma.ndim else sigma**2
    return (prior.denoise(x, sigma) - x) / variance
