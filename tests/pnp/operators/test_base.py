import pickle
from functools import cached_property

import numpy as np
import pytest
import torch
from sample_operators import (
    COMPLEX_IMAGE,
    FOURIER_MASK,
    SHAPE,
    SPACES,
    VOLUME,
    CumulativeSum,
    Modulation,
    UserFourier,
    UserFourierWithAdjoint,
    build_coil_operator,
    draw_array,
    draw_batch,
    draw_complex,
)
from support import build_dense_matrix, draw_uniform

import pnp
from pnp.operators.validation import find_adjoint_error, validate_operator


def test_input_space_defaults_from_shape():
    assert CumulativeSum((4, 5, 3)).input_space == pnp.Space((4, 5))


def test_call_rejects_wrong_shape():
    with pytest.raises(pnp.InputError, match="operator is for"):
        pnp.Identity((4, 4))(np.zeros((4, 5)))


def test_real_space_rejects_complex_image():
    with pytest.raises(pnp.InputError, match="must hold real numbers"):
        pnp.Identity(VOLUME)(1j * draw_array(VOLUME))


def test_complex_space_passes_complex_tensors():
    assert pnp.Identity(COMPLEX_IMAGE)(np.ones((4, 5))).dtype == np.complex128


@pytest.mark.parametrize("operator_class", [UserFourier, UserFourierWithAdjoint])
def test_complex_measurements_match_numpy(operator_class):
    x = draw_uniform(*SHAPE)
    np.testing.assert_allclose(operator_class(SHAPE)(x), np.fft.fft2(x, norm="ortho")[FOURIER_MASK], atol=1e-12)


@pytest.mark.parametrize("operator_class", [UserFourier, UserFourierWithAdjoint])
def test_adjoint_on_real_space_is_real_part(operator_class):
    spectrum = draw_complex(*SHAPE) * FOURIER_MASK
    expected = np.fft.ifft2(spectrum, norm="ortho").real
    np.testing.assert_allclose(operator_class(SHAPE).adjoint(spectrum[FOURIER_MASK]), expected, atol=1e-12)


def test_autograd_adjoint_is_hermitian():
    op, y = build_coil_operator(COMPLEX_IMAGE), draw_complex(4, 5, 2)
    expected = (np.moveaxis(op.weights.numpy(), 0, -1).conj() * y).sum(-1)
    np.testing.assert_allclose(op.adjoint(y), expected, atol=1e-12)


@pytest.mark.parametrize("space", SPACES.values(), ids=SPACES)
def test_gain_of_scaled_identity(space):
    assert Modulation(space, torch.tensor(3.0)).gain == pytest.approx(3)


def test_complex_data_step_matches_closed_form():
    op = build_coil_operator(COMPLEX_IMAGE, coil_count=1)
    y, z = draw_batch(op), draw_batch(op, seed=1)
    expected = (op.weights.conj() * y + 0.3 * z) / (op.weights.abs() ** 2 + 0.3)
    torch.testing.assert_close(op.data_step(y, z, 0.3), expected)


@pytest.mark.parametrize("space", SPACES.values(), ids=SPACES)
def test_norm_matches_dense_svd(space):
    op = CumulativeSum(space)
    expected = torch.linalg.matrix_norm(build_dense_matrix(op.forward, draw_batch(op)), 2)
    assert op.estimate_norm() == pytest.approx(float(expected), rel=1e-4)


def test_norm_of_zero_operator():
    assert Modulation(VOLUME, torch.tensor(0.0)).estimate_norm() == 0


class CachedModulation(Modulation):
    @cached_property
    def squared_weights(self):
        return self.weights**2

    def forward(self, x):
        return x * self.squared_weights


def test_parameters_are_tensor_attributes():
    op = CachedModulation(VOLUME, torch.tensor(3.0))
    op(draw_array(VOLUME))
    assert op.parameters == {"weights": op.weights}


def test_with_parameters_recomputes_caches():
    op = CachedModulation(VOLUME, torch.tensor(3.0))
    assert op.gain == pytest.approx(9)
    assert op.with_parameters(weights=2).gain == pytest.approx(4)


def test_with_parameters_keeps_original():
    op = Modulation(COMPLEX_IMAGE, torch.tensor(3.0))
    assert op.with_parameters(weights=2).input_space == COMPLEX_IMAGE
    assert op.weights == 3


def test_with_parameters_rejects_unknown_name():
    with pytest.raises(pnp.InputError, match="unknown parameter of Blur 'kernal'.*kernel"):
        pnp.Blur((4, 4), [[1]]).with_parameters(kernal=[[2]])


def test_subclass_may_assign_parameters():
    op = CumulativeSum((4, 4))
    op.parameters = {"scale": torch.tensor(1.0)}
    assert op.with_parameters(scale=2).parameters == {"scale": 2}


def build_blur(shape=(4, 5), seed=0):
    return pnp.Blur(shape, draw_uniform(2, 3, seed=seed))


def build_fourier(space=None):
    return pnp.Fourier(draw_uniform(4, 5) < 0.6, space)


FACTOR_PAIRS = {
    "extended_domains": lambda: (pnp.Downsample((4, 5), 3), build_blur()),
    "two_blurs": lambda: (build_blur(), build_blur(seed=1)),
    "color_outer": lambda: (pnp.Bayer((4, 5)), build_blur()),
    "color_inner": lambda: (build_blur(), pnp.Bayer((4, 5))),
    "vector_intermediate": lambda: (pnp.Matrix(draw_uniform(3, 6), pnp.Space((6,))), pnp.SinglePixel((4, 5))),
    "volume": lambda: (CumulativeSum(VOLUME), pnp.Blur(VOLUME, draw_uniform(2, 2, 2))),
    "real_into_complex": lambda: (build_fourier(COMPLEX_IMAGE), build_blur()),
    "complex_into_complex": lambda: (build_fourier(COMPLEX_IMAGE), pnp.Blur(COMPLEX_IMAGE, draw_uniform(2, 2))),
}


@pytest.mark.parametrize("name", FACTOR_PAIRS)
def test_product_applies_factors_in_turn(name):
    outer, inner = FACTOR_PAIRS[name]()
    x = draw_array(inner.input_space, 3)
    np.testing.assert_allclose((outer @ inner)(x), outer(inner(x)), atol=1e-12)


@pytest.mark.parametrize("name", FACTOR_PAIRS)
def test_product_adjoint(name):
    outer, inner = FACTOR_PAIRS[name]()
    op, x = outer @ inner, draw_array(inner.input_space, 3)
    y = op(draw_array(inner.input_space, 3, seed=1))
    assert np.vdot(op(x), y).real == pytest.approx(np.vdot(x, op.adjoint(y)).real, rel=1e-10)


@pytest.mark.parametrize("outer_space", [None, COMPLEX_IMAGE], ids=["real_outer", "complex_outer"])
@pytest.mark.parametrize("inner_space", [pnp.Space((4, 5)), COMPLEX_IMAGE], ids=["real_image", "complex_image"])
def test_sense_product_matches_numpy(outer_space, inner_space):
    fourier, coils = build_fourier(outer_space), build_coil_operator(inner_space)
    op, x = fourier @ coils, draw_array(inner_space)
    np.testing.assert_allclose(op(x).T, np.fft.fft2(coils.weights.numpy() * x, norm="ortho")[:, fourier.mask])
    assert find_adjoint_error(validate_operator(op), "SENSE") is None


def test_real_outer_factor_extends_to_complex_values():
    op, x = build_blur() @ pnp.Identity(COMPLEX_IMAGE), draw_array(COMPLEX_IMAGE)
    np.testing.assert_allclose(op.adjoint(op(x)), build_blur(COMPLEX_IMAGE).adjoint(build_blur(COMPLEX_IMAGE)(x)))


@pytest.mark.parametrize(
    ("inner", "expected"), [(pnp.Identity((4, 5)), True), (pnp.Mask(draw_uniform(4, 5) < 0.5), False)]
)
def test_product_orthonormality(inner, expected):
    assert (pnp.SinglePixel((4, 5)) @ inner).orthonormal is expected


@pytest.mark.parametrize(
    ("inner", "message"),
    [
        (pnp.Downsample((4, 5)), r"Downsample returns shape \(2, 3\), but Bayer takes shape \(4, 5\)"),
        (pnp.Bayer((4, 5)), r"returns 1 channel\(s\), but Bayer takes 3"),
        (np.ones((4, 5)), r"B is a ndarray; apply A to x as A\(x\)"),
    ],
    ids=["shape", "channels", "array"],
)
def test_invalid_product(inner, message):
    with pytest.raises(pnp.InputError, match=message):
        pnp.Bayer((4, 5)) @ inner


@pytest.fixture
def chain():
    return pnp.Matrix(draw_uniform(3, 20), (4, 5)) @ (build_blur() @ build_blur(seed=1))


def test_chain_pickles(chain):
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(chain))(np.tri(4, 5)), chain(np.tri(4, 5)))


def test_chain_suffixes_shared_parameter_names(chain):
    assert list(chain.parameters) == ["A", "kernel_1", "kernel_2"]


def test_chain_replaces_parameters(chain):
    x, expected = draw_uniform(4, 5), pnp.Matrix(np.eye(20), (4, 5)) @ build_blur()
    np.testing.assert_allclose(chain.with_parameters(A=np.eye(20), kernel_2=[[1]])(x), expected(x))
