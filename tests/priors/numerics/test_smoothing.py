import numpy as np
import pytest
import torch
from scipy import ndimage
from support import draw_uniform

from priors.numerics.smoothing import apply_box_filter, fill_gaps, fill_isolated_gaps


@pytest.mark.parametrize("shape", [(9,), (6, 7), (2, 6, 7)])
def test_box_blur_matches_scipy(shape):
    x = draw_uniform(2, 2, *shape)
    expected = ndimage.uniform_filter(x, (0, 0, *[5] * len(shape)), mode="nearest")
    np.testing.assert_allclose(apply_box_filter(torch.from_numpy(x), 2), expected)


def test_box_blur_gradient_matches_finite_differences():
    x = torch.tensor(draw_uniform(1, 1, 2, 3, 4), requires_grad=True)
    assert torch.autograd.gradcheck(lambda x: apply_box_filter(x, 1), x)


def assert_gaps_are_neighbor_means(x, known):
    size = (0, 0, *[3] * (x.ndim - 2))
    total, count = (ndimage.uniform_filter(values, size, mode="nearest") for values in (x * known, 1.0 * known))
    filled = fill_isolated_gaps(torch.from_numpy(x * known), torch.from_numpy(known))
    np.testing.assert_allclose(filled, np.where(known, x, total / count))


@pytest.mark.parametrize("mask_channels", [1, 3])
def test_isolated_gap_is_mean_of_known_neighbors(mask_channels):
    known = np.ones((1, mask_channels, 30, 41), bool)
    known[0, -1, [0, 29, 7, 7, 8, 15], [0, 20, 9, 10, 9, 40]] = False
    assert_gaps_are_neighbor_means(draw_uniform(2, 3, 30, 41), known)


@pytest.mark.parametrize("shape", [(200,), (5, 6, 7)])
def test_isolated_gap_in_other_dimensions(shape):
    known = np.ones((1, 1, *shape), bool)
    known.flat[60] = False
    assert_gaps_are_neighbor_means(draw_uniform(1, 1, *shape), known)


@pytest.mark.parametrize(
    ("shape", "gaps"),
    [((40, 40), np.s_[10:13, 10:13]), ((40, 40), np.s_[::4, ::4]), ((41,), np.s_[5:20]), ((3, 9, 12), np.s_[:, 2:7])],
    ids=["hole", "many", "1-D", "3-D"],
)
def test_multiscale_fill_preserves_constant(shape, gaps):
    known = torch.ones(1, 1, *shape, dtype=torch.bool)
    known[0, 0][gaps] = False
    assert fill_isolated_gaps(0.7 * known, known) is None
    torch.testing.assert_close(fill_gaps(0.7 * known, known), torch.full(known.shape, 0.7))
