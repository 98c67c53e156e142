import numpy as np
import pytest
import scipy.ndimage
import scipy.signal
import torch
from sample_operators import SPACES, VOLUME, draw_array
from support import build_dense_matrix, draw_uniform

import pnp
from pnp.operators.blur_kernels import BLUR_KERNELS

BOUNDARIES = ("periodic", "unknown")


@pytest.mark.parametrize("size", [(4, 4), (3, 6), (5, 1)])
@pytest.mark.parametrize(("boundary", "mode"), [("periodic", "wrap"), ("unknown", "symm")])
def test_matches_scipy_convolution(size, boundary, mode):
    x, kernel = draw_uniform(17, 19), draw_uniform(*size, seed=1)
    expected = scipy.signal.convolve2d(x, kernel / kernel.sum(), boundary=mode)[size[0] // 2 :, size[1] // 2 :]
    np.testing.assert_allclose(pnp.Blur(x.shape, 255 * kernel, boundary)(x), expected[:17, :19], atol=1e-12)


@pytest.mark.parametrize("space", SPACES.values(), ids=SPACES)
@pytest.mark.parametrize(("boundary", "mode"), [("periodic", "wrap"), ("unknown", "reflect")])
def test_any_space_matches_ndimage(space, boundary, mode):
    x, kernel = draw_array(space), draw_uniform(*(3, 2, 3)[: space.ndim], seed=1)
    expected = scipy.ndimage.convolve(x, kernel / kernel.sum(), mode=mode)
    np.testing.assert_allclose(pnp.Blur(space, kernel, boundary)(x), expected, atol=1e-12)


@pytest.mark.parametrize("boundary", BOUNDARIES)
def test_with_parameters_equals_new_operator(boundary):
    op, x, kernel = pnp.Blur((8, 9), [[1, 2]], boundary), draw_uniform(8, 9, 3), draw_uniform(4, 3, 3)
    op(x)
    np.testing.assert_allclose(op.with_parameters(kernel=kernel)(x), pnp.Blur((8, 9), kernel, boundary)(x))


def test_kernel_attribute_follows_trainable_tensor():
    kernel = torch.ones(1, 2, requires_grad=True)
    op = pnp.Blur((4, 4), kernel)
    kernel.data[0, 1] = 3
    assert op.kernel.tolist() == [[0.25, 0.75]]


@pytest.mark.parametrize(
    ("shape", "kernel", "message"),
    [
        ((8, 8), np.zeros((3, 3)), "sums to zero"),
        ((8, 8), np.ones((9, 3)), "larger than the image"),
        ((8, 8), np.full((3, 3), np.nan), "NaN"),
        (VOLUME, np.ones((3, 3)), "must have 3 axes"),
    ],
)
def test_invalid_kernel(shape, kernel, message):
    with pytest.raises(pnp.InputError, match=message):
        pnp.Blur(shape, kernel)


def test_data_step_is_exact_for_wide_kernel():
    op = pnp.Blur((12, 14), BLUR_KERNELS["lensless"](11, np.random.default_rng(0)))
    z = torch.tensor(draw_uniform(1, 1, *op.domain))
    y = op.forward(torch.tensor(draw_uniform(1, 1, *op.domain, seed=1)))
    a = build_dense_matrix(op.forward, z)
    expected = torch.linalg.solve(a.T @ a + 1e-5 * torch.eye(a.shape[1]), a.T @ y.flatten() + 1e-5 * z.flatten())
    np.testing.assert_allclose(op.data_step(y.float(), z.float(), 1e-5).flatten(), expected, atol=0.01)


def test_forward_extends_tensor_of_image_shape():
    op, x = pnp.Blur((6, 7), draw_uniform(3, 3)), draw_uniform(6, 7, seed=1)
    np.testing.assert_allclose(op.forward(torch.tensor(x)[None, None])[0, 0], op(x))
