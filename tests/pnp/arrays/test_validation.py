import pytest

import pnp
from pnp.arrays.validation import validate_image_shape


def test_color_axis_is_not_spatial():
    assert validate_image_shape((4, 5, 3)) == (4, 5)


def test_volume_shape_error_suggests_space():
    with pytest.raises(pnp.InputError, match=r"pnp.Space\(\(4, 5, 6\)\)"):
        pnp.Identity((4, 5, 6))


def test_image_size_limit():
    with pytest.raises(pnp.InputError, match="past the limit"):
        pnp.Identity((10**5, 10**5))
