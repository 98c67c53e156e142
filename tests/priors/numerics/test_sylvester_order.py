import numpy as np
import pytest
import scipy.linalg
import torch
from support import draw_uniform

from priors.numerics.walsh import apply_walsh_hadamard


@pytest.mark.parametrize("size", [1, 2, 16, 32, 512])
def test_walsh_transform_matches_sylvester_matrix(size):
    x = draw_uniform(2, 3, size)
    expected = x @ scipy.linalg.hadamard(size) / size**0.5
    np.testing.assert_allclose(apply_walsh_hadamard(torch.from_numpy(x)), expected, atol=1e-12)
