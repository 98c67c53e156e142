import numpy as np
import pytest
import scipy.ndimage
import torch
from support import draw_uniform

import pnp
from pnp.operators.restriction import restrict_measurements
from pnp.operators.validation import validate_operator
from pnp.pipeline.group_actions import Rotation, Shift, get_default_transform, list_flips, sample_transform


class LowFrequencies(pnp.Operator):
    blind_to_shifts = True

    def forward(self, x):
        return torch.fft.fft2(x)[..., :4, :4]


def test_shift_invariant_null_space_selects_rotation():
    restricted = restrict_measurements(validate_operator(pnp.Fourier(np.eye(16))), torch.tensor(True))
    operators = (restricted, validate_operator(LowFrequencies((16, 16))), pnp.Identity((16, 16)))
    assert [type(get_default_transform(op, ())) for op in operators] == [Rotation, Rotation, Shift]


@pytest.mark.parametrize("transform", [Shift((-1,), 2, -3), Rotation((-2,), 0.2)])
def test_inverse_restores_interior(transform):
    rows, columns = torch.meshgrid(torch.arange(40.0), torch.arange(64.0), indexing="ij")
    x = (rows + 2 * columns)[None, None]
    interior = np.s_[..., 10:-10, 10:-10]
    assert (transform(x) - x.flip(transform.flip_axes)).abs().max() > 3
    torch.testing.assert_close(transform.apply_inverse(transform(x))[interior], x[interior], atol=0.2, rtol=0)


@pytest.mark.parametrize("offsets", [(2,), (2, -3), (-1, 2, -3)])
def test_shift_matches_scipy(offsets):
    x = draw_uniform(*(7, 8, 9)[: len(offsets)])
    expected = scipy.ndimage.shift(x, offsets, order=0, mode="nearest")
    np.testing.assert_array_equal(Shift((), *offsets)(torch.from_numpy(x)[None, None])[0, 0], expected)


def test_volume_is_rotated_slice_by_slice():
    x, rotation = torch.from_numpy(draw_uniform(1, 2, 3, 8, 9)), Rotation((), 0.2)
    torch.testing.assert_close(rotation(x)[:, :, 1], rotation(x[:, :, 1]))


def test_short_axis_stays_partly_inside(rng):
    op, ones = pnp.Identity(pnp.Space((2, 8, 8))), torch.ones(1, 1, 2, 8, 8)
    assert all(sample_transform(op, (), rng).apply_inverse(ones).any() for _ in range(20))


@pytest.mark.parametrize("spatial_dims", [1, 2, 3])
def test_flips_form_the_whole_group(spatial_dims):
    assert len(set(list_flips(spatial_dims))) == 2**spatial_dims
