import torch
from support import draw_uniform

from priors.numerics.patches import PatchGrid


def test_average_gradient_matches_finite_differences():
    planes = torch.tensor(draw_uniform(1, 3, 6), requires_grad=True)
    grid = PatchGrid(planes, size=4, stride=2, seed=0)
    assert torch.autograd.gradcheck(
        lambda x: grid.average_estimates(x, lambda patches: patches.cumsum(1).sin()), planes
    )
