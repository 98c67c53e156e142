import numpy as np
import pytest
import torch

from priors.gmm.mixture import Mixture


@pytest.fixture
def mixture_parameters(rng):
    """The proportions, means and covariances of three 4-D Gaussians."""
    factors = rng.standard_normal((3, 4, 4))
    return np.array([0.5, 0.3, 0.2]), rng.standard_normal((3, 4)), factors @ factors.mT + np.eye(4)


@pytest.fixture
def mixture(mixture_parameters):
    return Mixture.from_covariances(*map(torch.tensor, mixture_parameters), 0)
