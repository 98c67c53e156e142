import numpy as np
import pytest
from sample_operators import SPACES, VOLUME, draw_array
from support import draw_uniform

import pnp


def test_bayer_pattern():
    assert pnp.Bayer((2, 3), "GRBG")(np.broadcast_to([1.0, 2, 3], (2, 3, 3))).tolist() == [[2, 1, 2], [3, 2, 3]]


@pytest.mark.parametrize("space", SPACES.values(), ids=SPACES)
def test_per_channel_mask_on_any_space(space):
    keep, x = draw_uniform(*space.shape, 3, seed=1) < 0.5, draw_array(space, 3)
    np.testing.assert_array_equal(pnp.Mask(keep, space=space)(x), keep * x)


@pytest.mark.parametrize(
    ("keep", "space", "message"),
    [
        (np.zeros((4, 4)), None, "keeps no pixel"),
        (draw_uniform(4, 4), None, "two values"),
        (np.ones((4, 5)), VOLUME, "give both the same shape"),
    ],
)
def test_invalid_mask(keep, space, message):
    with pytest.raises(pnp.InputError, match=message):
        pnp.Mask(keep, space)
