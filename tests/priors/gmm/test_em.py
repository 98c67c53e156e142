from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.mixture import GaussianMixture

from priors.gmm.em import reinitialize_small_components, run_expectation_step


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("dtype", "tolerance"), [(torch.float64, 1e-7), pytest.param(torch.float32, 2e-3, marks=pytest.mark.slow)]
)
def test_em_matches_scikit_learn(mixture_parameters, mixture, rng, dtype, tolerance):
    proportions, means, covariances = mixture_parameters
    x = np.concatenate([rng.standard_normal((300, 4)) * (k + 1) + 2 * k for k in range(3)])
    initial = {"weights_init": proportions, "means_init": means, "precisions_init": np.linalg.inv(covariances)}
    reference = GaussianMixture(3, max_iter=8, tol=0, reg_covar=1e-3, **initial).fit(x)
    samples = torch.tensor(x, dtype=dtype)
    mixture = mixture.cast_like(samples)
    for _ in range(8):
        mixture = run_expectation_step(mixture, samples.split(250)).run_maximization_step(1e-3, False, samples)
    fitted = (mixture.shares, mixture.means, mixture.compose_matrices(mixture.variances))
    for actual, expected in zip(fitted, (reference.weights_, reference.means_, reference.covariances_), strict=True):
        np.testing.assert_allclose(actual, expected, atol=tolerance, rtol=tolerance)


def test_empty_component_is_split_from_largest(mixture, rng):
    result = reinitialize_small_components(replace(mixture, shares=torch.tensor([0.7, 0.3, 0.0]).double()), 0.01, rng)
    assert result.shares.tolist() == pytest.approx([0.35, 0.3, 0.35])
    assert not torch.allclose(result.variances[0], result.variances[2])
