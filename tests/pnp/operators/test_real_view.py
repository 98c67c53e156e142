import pickle

import numpy as np
import pytest
import torch
from sample_operators import COMPLEX_IMAGE, SPACE_OPERATORS, SPACES, VOLUME, draw_array, draw_batch
from support import build_dense_matrix, draw_uniform

import pnp
from pnp.operators.abilities import ConvolutionOperator, ImageDomainOperator, Tileable
from pnp.operators.real_view import to_real_operator
from pnp.operators.restriction import restrict_measurements
from pnp.operators.validation import validate_operator
from solvers.operator import count_measurements


@pytest.fixture(params=[(name, space) for name in SPACE_OPERATORS for space in SPACES], ids="-".join)
def op(request):
    name, space = request.param
    return SPACE_OPERATORS[name](SPACES[space])


@pytest.mark.parametrize("channel_count", [1, 3])
def test_encodings_commute_with_forward(op, channel_count):
    channel_count = 1 if op.mixes_channels else channel_count
    view, x = validate_operator(op, channel_count), draw_batch(op, channel_count, batch=2)
    y = view.forward(view.encode_image(x))
    assert not y.is_complex() and y.shape[2:] == view.output.layout
    torch.testing.assert_close(y, view.encode_measurements(op.forward(x)))


def test_adjoint(op):
    view = validate_operator(op, 3)
    x = draw_batch(view, 3, batch=2)
    y = torch.from_numpy(draw_uniform(*view.forward(x).shape, seed=1))
    assert float((view.forward(x) * y).sum()) == pytest.approx(float((x * view.adjoint(y)).sum()), rel=1e-11)


def test_array_adjoint(op):
    x, y = draw_array(op.input_space), op(draw_array(op.input_space, seed=1))
    np.testing.assert_allclose(to_real_operator(op).adjoint(y), op.adjoint(y), atol=1e-12)
    assert np.vdot(op(x), y).real == pytest.approx(np.vdot(x, op.adjoint(y)).real, rel=1e-10)


@pytest.mark.slow
def test_data_step_matches_dense_solve(op):
    view, rho = to_real_operator(op), 0.01
    z = draw_batch(view)
    a, y = build_dense_matrix(view.forward, z), view.forward(draw_batch(view, seed=1))
    expected = torch.linalg.solve(a.T @ a + rho * torch.eye(z.numel()), a.T @ y.flatten() + rho * z.flatten())
    np.testing.assert_allclose(view.data_step(y, z, rho).flatten(), expected, atol=1e-6)


def test_2d_protocols_are_hidden(op):
    view = validate_operator(op)
    for wrapper in (view, restrict_measurements(view, torch.ones(view.output.layout, dtype=torch.bool))):
        assert not isinstance(wrapper, (ImageDomainOperator, ConvolutionOperator, Tileable, pnp.Identity, pnp.Mask))


def test_real_parts_come_first():
    view, x = to_real_operator(pnp.Identity(COMPLEX_IMAGE), 2), torch.tensor([1 + 3j, 2 + 4j]).view(1, 2, 1, 1)
    assert (view.has_complex_input, view.channels) == (True, 4)
    assert view.encode_image(x).flatten().tolist() == [1, 2, 3, 4]
    assert torch.equal(view.decode_image(view.encode_image(x)), x)


@pytest.mark.parametrize("name", ["identity", "mask", "fourier", "matrix", "blur_periodic"])
def test_closed_form_and_kind_are_kept(name):
    op = SPACE_OPERATORS[name](COMPLEX_IMAGE)
    view = to_real_operator(op)
    assert (view.has_iterative_step, view.orthonormal, view.kind) == (False, op.orthonormal, op.kind)


def test_mask_counts_both_parts_of_each_channel():
    keep = draw_uniform(4, 5) < 0.5
    view = to_real_operator(pnp.Mask(keep, COMPLEX_IMAGE), 3)
    assert count_measurements(view, view.forward(draw_batch(view))) == 6 * keep.sum()


def test_plain_operator_is_not_wrapped():
    op = pnp.Identity(pnp.Space((4, 5), spacing=0.1))
    assert to_real_operator(op) is op


@pytest.mark.parametrize("space", [VOLUME, COMPLEX_IMAGE], ids=repr)
def test_view_is_not_wrapped_again(space):
    view = to_real_operator(pnp.Identity(space))
    assert to_real_operator(view) is view


def test_view_pickles():
    view = to_real_operator(SPACE_OPERATORS["blur"](COMPLEX_IMAGE))
    torch.testing.assert_close(
        pickle.loads(pickle.dumps(view)).forward(draw_batch(view)), view.forward(draw_batch(view))
    )
