"""A Gaussian mixture on vectors, and its posterior under white Gaussian noise."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from priors.base import Sigma
from priors.numerics.devices import supports_cpu_kernels

if TYPE_CHECKING:
    from priors.kernels.gmm import CompiledPosterior

OUTER_PRODUCT_ROW_COUNT = 4096
"""Rows whose outer products are in memory at once."""


@dataclass(frozen=True)
class Mixture:
    """p(x) = Σₖ πₖ N(x; μₖ, Σₖ), with Σₖ = Uₖ diag(λₖ) Uₖᵀ. The field names are the keys of a weights file.

    Args:
        shares: the mixing proportions π, `(K,)`.
        means: μ, `(K, d)`.
        axes: the eigenvectors U in columns, `(K, d, d)`.
        variances: the eigenvalues λ in decreasing order, `(K, d)`.
    """

    shares: Tensor
    means: Tensor
    axes: Tensor
    variances: Tensor

    @classmethod
    def from_covariances(cls, proportions: Tensor, means: Tensor, covariances: Tensor, ridge: float) -> Mixture:
        """Return the mixture with Σₖ = `covariances[k]` + `ridge` I."""
        variances, axes = torch.linalg.eigh(covariances.double())
        return cls(proportions, means, axes.flip(-1), variances.flip(-1).clamp(min=0) + ridge).cast_like(means)

    def cast_like(self, like: Tensor) -> Mixture:
        """Return the mixture in the dtype and on the device of `like`."""
        return Mixture(*(value.to(like) for value in vars(self).values()))

    def compose_matrices(self, eigenvalues: Tensor) -> Tensor:
        """Return the `(K, d, d)` matrices Uₖ diag(`eigenvalues[k]`) Uₖᵀ."""
        return self.axes * eigenvalues[:, None] @ self.axes.mT


class Posterior:
    """Inference for x = clean + N(0, σ² I), whose density is the mixture with precisions Λₖ = (Σₖ + σ² I)⁻¹.

    Every method takes `(n, d)` rows `x`.
    """

    def __init__(self, mixture: Mixture, sigma: Sigma = 0.0) -> None:
        self.sigma = sigma
        variances = mixture.variances + sigma**2
        self.precisions = mixture.compose_matrices(1 / variances)
        self.weighted_means = (mixture.means[:, None] @ self.precisions)[:, 0]
        normalizer = (2 * math.pi * variances).log().sum(1) + (self.weighted_means * mixture.means).sum(1)
        self.log_constants = mixture.shares.log() - 0.5 * normalizer

    @cached_property
    def _compiled_posterior(self) -> CompiledPosterior:
        from priors.kernels.gmm import CompiledPosterior

        return CompiledPosterior(self.precisions, self.weighted_means, self.log_constants)

    def log_joint(self, x: Tensor) -> Tensor:
        """Return log p(x, k) as `(n, K)`."""
        if supports_cpu_kernels(x, self.log_constants):
            return self._compiled_posterior.compute_log_joint(x)
        chunks = x.split(OUTER_PRODUCT_ROW_COUNT)
        quadratic = torch.cat([compute_outer_products(rows) @ self.precisions.flatten(1).T for rows in chunks])
        return self.log_constants + x @ self.weighted_means.T - 0.5 * quadratic

    def compute_score(self, x: Tensor, estimate: str = "mean") -> Tensor:
        """Return ∇ log p(x) = Σₖ p(k | x) Λₖ (μₖ − x). With `estimate="map"`, only the most probable k counts."""
        log_joint = self.log_joint(x)
        if estimate == "map":
            responsibilities = torch.zeros_like(log_joint).scatter_(1, log_joint.argmax(1, keepdim=True), 1)
        else:
            responsibilities = log_joint.softmax(1)
        if supports_cpu_kernels(x, self.log_constants):
            return self._compiled_posterior.compute_score(x, responsibilities)
        precision = (responsibilities @ self.precisions.flatten(1)).view(len(x), x.shape[1], -1)
        return responsibilities @ self.weighted_means - (precision @ x[..., None])[..., 0]

    def denoise(self, x: Tensor, estimate: str = "mean") -> Tensor:
        """Return x + σ² ∇ log p(x): the posterior mean, or for "map" the most probable component's Wiener estimate."""
        return x + self.sigma**2 * self.compute_score(x, estimate)


def compute_outer_products(x: Tensor) -> Tensor:
    """Return each row's products xᵢ xⱼ as `(n, d²)`. One matrix product then gives all components' quadratic forms."""
    return (x[:, :, None] * x[:, None]).flatten(1)
