import numpy as np
import pytest
import torch
import torch.nn.functional as F
from support import draw_uniform

from priors.adapters.tiling import wrap_with_padding, wrap_with_tiling


def blur_product(x, gain):
    return F.avg_pool2d(x * gain, 5, stride=1, padding=2)


@pytest.mark.parametrize("gain_shape", [(1, 1, 1, 1), (2, 1, 1, 1), (1, 1, 23, 31), (2, 3, 23, 31)])
def test_tiling_is_exact_if_overlap_covers_receptive_field(gain_shape):
    x, gain = torch.tensor(draw_uniform(2, 3, 23, 31)), torch.tensor(draw_uniform(*gain_shape, seed=1))
    torch.testing.assert_close(wrap_with_tiling(blur_product, 8, 2)(x, gain), blur_product(x, gain))


def test_tiling_bounds_input_size():
    shapes = []

    def record_shape(x):
        shapes.append(x.shape)
        return x

    wrap_with_tiling(record_shape, 8, 2)(torch.zeros(2, 1, 24, 32))
    assert np.max(shapes, 0).tolist() == [1, 1, 12, 12]


@pytest.mark.parametrize(("shape", "mode"), [((9, 14), "reflect"), ((3, 14), "edge")])
def test_padding_matches_numpy(shape, mode):
    x, gain = draw_uniform(2, 1, 1, *shape)
    padding = [(0, 0), (0, 0), *((0, -size % 4) for size in shape)]
    expected = blur_product(*(torch.tensor(np.pad(array, padding, mode)) for array in (x, gain)))
    actual = wrap_with_padding(blur_product, 4)(torch.tensor(x), torch.tensor(gain))
    torch.testing.assert_close(actual, expected[..., : shape[0], : shape[1]])
