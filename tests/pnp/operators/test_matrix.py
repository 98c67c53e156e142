import numpy as np
import pytest
import torch
from sample_operators import SPACES, draw_array, draw_batch
from scipy.sparse.linalg import LinearOperator
from support import draw_uniform

import pnp

IMAGE, ROWS = draw_uniform(6, 8, 3), draw_uniform(5, 144)
for_each_order = pytest.mark.parametrize("order", ["C", "F"])


@for_each_order
def test_patterns_span_channels(order):
    np.testing.assert_allclose(pnp.Matrix(ROWS, IMAGE.shape, order)(IMAGE), ROWS @ IMAGE.ravel(order))


@for_each_order
def test_patterns_measure_each_channel(order):
    y = pnp.Matrix(ROWS[:, :48], (6, 8), order)(IMAGE)
    np.testing.assert_allclose(y[:, 1], ROWS[:, :48] @ IMAGE[..., 1].ravel(order))


@for_each_order
def test_patterns_measure_each_block(order):
    y = pnp.Matrix(ROWS[:, :6], (6, 8), order, block=(3, 2))(IMAGE[..., 0])
    np.testing.assert_allclose(y[5], ROWS[:, :6] @ IMAGE[3:, 2:4, 0].ravel(order))


@for_each_order
@pytest.mark.parametrize("space", SPACES.values(), ids=SPACES)
def test_any_space_is_flattened(order, space):
    x = draw_array(space)
    np.testing.assert_allclose(pnp.Matrix(ROWS[:, : x.size], space, order)(x), ROWS[:, : x.size] @ x.ravel(order))


def test_with_parameters_recomputes_svd():
    op, expected = pnp.Matrix(ROWS[:, :48], (6, 8)), pnp.Matrix(ROWS[:, 48:96], (6, 8))
    z = draw_batch(op)
    y = 2 * op.forward(z)
    op.data_step(y, z, 0.1)
    torch.testing.assert_close(op.with_parameters(A=ROWS[:, 48:96]).data_step(y, z, 0.1), expected.data_step(y, z, 0.1))


def test_trained_then_frozen_matrix_is_not_orthonormal():
    rows = torch.eye(5, 48, requires_grad=True)
    op = pnp.Matrix(rows, (6, 8))
    rows.requires_grad_(False).mul_(2)
    assert not op.orthonormal


def test_wrong_column_count():
    with pytest.raises(pnp.InputError, match="10 pixels.*has 9"):
        pnp.Matrix(np.ones((3, 10)), (3, 3))


def test_wrong_rmatvec():
    a = draw_uniform(20, 36)
    with pytest.raises(pnp.InputError, match="adjoint .*rmatvec.* 64 times"):
        pnp.Matrix(LinearOperator(a.shape, lambda x: a @ x, lambda y: 64 * a.T @ y), (6, 6))
