import numpy as np
import pytest
import torch
from sample_operators import COMPLEX_IMAGE, SPACE_OPERATORS, SPACES, draw_array

import pnp
from pnp.operators.initial_estimate import compute_initial_estimate, render_measurements
from pnp.operators.validation import validate_operator


@pytest.mark.parametrize("space", SPACES.values(), ids=SPACES)
@pytest.mark.parametrize("name", ["user", "identity", "mask", "blur"])
def test_constant_color_image_is_recovered(name, space):
    op = validate_operator(SPACE_OPERATORS[name](space), 3)
    image = np.broadcast_to(np.array([0.2, 0.5, 0.9]) * (1 - 0.5j if space.is_complex else 1), (*space.shape, 3))
    x = op.decode_image(op.crop(compute_initial_estimate(op, op.parse_measurements(op(image)))))
    np.testing.assert_allclose(x[0].movedim(0, -1), image, atol=0.02)


def test_complex_operator_needs_no_view():
    op = SPACE_OPERATORS["user"](COMPLEX_IMAGE)
    view, y = validate_operator(op), op.parse_measurements(op(draw_array(COMPLEX_IMAGE)))
    expected = view.decode_image(compute_initial_estimate(view, view.encode_measurements(y)))
    torch.testing.assert_close(compute_initial_estimate(op, y), expected)


def test_complex_measurements_render_as_complex_image():
    op, image = validate_operator(pnp.Identity(COMPLEX_IMAGE)), draw_array(COMPLEX_IMAGE)
    np.testing.assert_allclose(render_measurements(op, op.parse_measurements(image)), image)
