import numpy as np
import pytest
import torch

from priors.numerics.patches import PatchGrid


@pytest.mark.parametrize("stride", [1, 2, 3, 4])
@pytest.mark.parametrize("shape", [(8, 8), (9, 23), (30, 17), (3, 40)])
def test_patches_cover_every_pixel(stride, shape):
    planes = torch.rand(2, *shape)
    for seed in range(4):
        averaged = PatchGrid(planes, 8, stride, seed).average_estimates(planes, lambda patches: patches)
        np.testing.assert_allclose(averaged, planes, atol=1e-5)
