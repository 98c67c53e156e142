import pytest
import torch
from sample_operators import COMPLEX_IMAGE, SPACE_OPERATORS, draw_batch
from support import draw_uniform

import pnp
from pnp.operators.restriction import RestrictedOperator, get_base_operator
from pnp.operators.validation import validate_operator


def draw_mask(op):
    return torch.from_numpy(draw_uniform(*op.output.layout) < 0.5)


@pytest.mark.parametrize("op", [pnp.SinglePixel((8, 8)), pnp.Bayer((4, 4)), pnp.Downsample((4, 4))])
def test_kind_is_unchanged(op):
    assert RestrictedOperator(op, draw_mask(op)).kind == op.kind


def test_complex_view_is_carried():
    view = validate_operator(SPACE_OPERATORS["fourier"](COMPLEX_IMAGE))
    restricted, x = RestrictedOperator(view, draw_mask(view)), draw_batch(view.op)
    assert (restricted.has_complex_input, restricted.input_space) == (True, COMPLEX_IMAGE)
    assert validate_operator(restricted) is restricted
    expected = restricted.encode_measurements(view.op.forward(x)) * draw_mask(view)
    torch.testing.assert_close(restricted.forward(restricted.encode_image(x)), expected)


def test_base_operator_of_nested_restrictions():
    op = pnp.Downsample((4, 4))
    assert get_base_operator(RestrictedOperator(RestrictedOperator(op, draw_mask(op)), draw_mask(op))) is op
