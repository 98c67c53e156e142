"""Expectation-maximization for a Gaussian mixture, in memory that does not grow with the number of samples."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from priors.gmm.mixture import Mixture, Posterior, compute_outer_products
from priors.kernels.gmm import compute_second_moments
from priors.numerics.devices import supports_cpu_kernels

CHUNK_SIZE = 8192
"""Samples whose responsibilities are in memory at once."""


@dataclass
class SufficientStatistics:
    """For each component k, Σₙ rₙₖ, Σₙ rₙₖ xₙ and Σₙ rₙₖ xₙ xₙᵀ, where r are the responsibilities."""

    counts: Tensor
    sums: Tensor
    second_moments: Tensor

    @classmethod
    def create_zeros(cls, component_count: int, like: Tensor) -> SufficientStatistics:
        """Return float64 statistics of no samples, for samples with the shape of a row of `like`."""
        return cls(*(like.new_zeros((component_count, *like.shape[1:] * n), dtype=torch.float64) for n in range(3)))

    def add_samples(self, x: Tensor, responsibilities: Tensor) -> None:
        """Accumulate `(n, d)` samples with `(n, K)` responsibilities."""
        self.counts += responsibilities.sum(0)
        self.sums += responsibilities.T @ x
        if supports_cpu_kernels(x):
            self.second_moments += compute_second_moments(x, responsibilities)
        else:
            self.second_moments += (responsibilities.T @ compute_outer_products(x)).view_as(self.second_moments)

    def run_maximization_step(self, ridge: float, zero_mean: bool, like: Tensor) -> Mixture:
        """Return the maximum-likelihood mixture (the M step), with `ridge` added to its variances, cast like `like`."""
        counts = self.counts + 1e-12
        means = self.sums / counts[:, None] * (not zero_mean)
        covariances = self.second_moments / counts[:, None, None] - means[:, :, None] * means[:, None]
        return Mixture.from_covariances(counts / counts.sum(), means, covariances, ridge).cast_like(like)


def run_expectation_step(mixture: Mixture, batches: Iterable[Tensor]) -> SufficientStatistics:
    """Return the statistics of `(n, d)` sample batches under the responsibilities p(k | x) of `mixture`."""
    posterior = Posterior(mixture)
    statistics = SufficientStatistics.create_zeros(len(mixture.shares), mixture.means)
    for batch in batches:
        for x in batch.split(CHUNK_SIZE):
            # Zeroing the responsibilities that are negligible at this precision leaves few components per sample.
            threshold = torch.finfo(x.dtype).eps ** 0.6
            statistics.add_samples(x, torch.threshold(posterior.log_joint(x).softmax(1), threshold, 0))
    return statistics


def compute_kmeans_statistics(x: Tensor, features: Tensor, component_count: int, seed: int) -> SufficientStatistics:
    """Return the statistics of the rows of `x`, assigned to components by k-means on the rows of `features`."""
    from sklearn.cluster import MiniBatchKMeans

    kmeans = MiniBatchKMeans(component_count, n_init=1, batch_size=4096, random_state=seed)
    labels = torch.from_numpy(kmeans.fit_predict(features.cpu().numpy())).long()
    statistics = SufficientStatistics.create_zeros(component_count, x)
    for rows, row_labels in zip(x.split(CHUNK_SIZE), labels.split(CHUNK_SIZE), strict=True):
        statistics.add_samples(rows, torch.nn.functional.one_hot(row_labels, component_count).to(x))
    return statistics


def reinitialize_small_components(mixture: Mixture, min_proportion: float, rng: np.random.Generator) -> Mixture:
    """Return `mixture` with each component below `min_proportion` replaced by a split of the largest component."""
    proportions, means, axes, variances = (value.clone() for value in vars(mixture).values())
    for index in (proportions < min_proportion).nonzero()[:, 0].tolist():
        largest = int(proportions.argmax())
        # Any small random scaling of the variances works: EM only needs the two halves to differ.
        variance_scale = torch.from_numpy(np.exp(rng.normal(0.2, 0.2, variances.shape[1]))).to(variances)
        proportions[index] = proportions[largest] = (proportions[index] + proportions[largest]) / 2
        means[index] = means[largest]
        axes[index] = axes[largest]
        variances[index] = variances[largest] * variance_scale
    return Mixture(proportions, means, axes, variances)
