import numpy as np
import pytest
import torch
from scipy.stats import multivariate_normal

from priors.gmm.mixture import Posterior


@pytest.mark.parametrize("estimate", ["mean", "map"])
def test_posterior_matches_closed_form(mixture_parameters, mixture, rng, estimate):
    proportions, means, covariances = mixture_parameters
    y, noisy_covariances = rng.standard_normal(4), covariances + 0.49 * np.eye(4)
    joint = proportions * [multivariate_normal(*pair).pdf(y) for pair in zip(means, noisy_covariances, strict=True)]
    wiener = means + (covariances @ np.linalg.solve(noisy_covariances, (y - means)[..., None]))[..., 0]
    expected = joint @ wiener / joint.sum() if estimate == "mean" else wiener[joint.argmax()]
    np.testing.assert_allclose(Posterior(mixture, 0.7).denoise(torch.tensor(y[None]), estimate)[0], expected)
