"""`pnp.check` identifies each defect of a user's operator or task, and passes correct ones."""

import numpy as np
import pytest
import torch
from check_reports import (
    assert_first_fault_contains,
    assert_passes_with_note,
    assert_passes_without_notes,
    make_subclass,
)
from support import draw_uniform

import pnp

VOLUME = pnp.Space((5, 8, 9), spacing=(0.3, 0.1, 0.1))
COMPLEX_IMAGE = pnp.Space((8, 9), dtype=complex)
ODD_COLUMNS = torch.arange(48) % 2


def average_neighbors(x, shift=1, axis=-1):
    return (x + x.roll(shift, axis)) / 2


def make_operator(forward=average_neighbors, adjoint=None, **members):
    if adjoint:
        members["adjoint"] = lambda self, y: adjoint(y)
    return make_subclass(pnp.Operator, forward=lambda self, x: forward(x), **members)


def make_unseeded_task():
    rng = np.random.default_rng(0)
    return lambda shape, seed: pnp.Mask(rng.random(shape) < 0.5)


FAULTY_COMPONENTS = {
    "super().__init__(shape)": make_operator(__init__=lambda self, shape: None),
    "forward returns a NumPy array": make_operator(lambda x: x.numpy()),
    "Keep the batch axis first": make_operator(lambda x: x.flatten()),
    "forward returns torch.float64": make_operator(lambda x: x * torch.from_numpy(np.ones(1))),
    "pnp adds the noise itself": make_operator(lambda x: x + 0.01 * torch.randn_like(x)),
    "does not give zero for zero": make_operator(lambda x: x + 0.1),
    "forward is not linear": make_operator(lambda x: x.clamp(0, 1)),
    "forward modifies its input": make_operator(lambda x: x.mul_(0.5)),
    "adjoint of Mine is off by": make_operator(adjoint=average_neighbors),
    "is 4 times the true one": make_operator(lambda x: x / 2, lambda y: 2 * y),
    "adjoint is not linear": make_operator(adjoint=lambda y: average_neighbors(y, -1).clamp(min=0)),
    "adjoint returns shape (1, 1, 16, 48)": make_operator(lambda x: x[..., ::2, :], lambda y: y),
    "needs an adjoint method": make_operator(lambda x: torch.from_numpy(x.detach().numpy() / 2)),
    "forward mixes the images of a batch": make_operator(lambda x: x - x.mean()),
    "declares orthonormal": make_operator(orthonormal=True),
    "data_step misses the minimum": make_operator(
        lambda x: 2 * x, data_step=lambda self, y, z, rho: (y + rho * z) / (1 + rho)
    ),
    "data_step at rho=0": make_operator(
        lambda x: x * ODD_COLUMNS, data_step=lambda self, y, z, rho: (self.forward(y) + rho * z) / (ODD_COLUMNS + rho)
    ),
    "has no forward": make_subclass(pnp.Operator),
    "returns an operator for (48, 32)": lambda shape, seed: pnp.Identity(shape[::-1]),
    "not an operator": lambda shape, seed: np.ones(shape),
    "same shape and seed give a different": make_unseeded_task(),
}
VALID_COMPONENTS = {
    "forward only": make_operator(),
    "explicit adjoint": make_operator(adjoint=lambda y: average_neighbors(y, -1))((9, 7)),
    "complex measurements": make_operator(lambda x: torch.fft.fft2(x)[..., ::2]),
    "complex adjoint": make_operator(torch.fft.fft2, lambda y: torch.fft.ifft2(y, norm="forward")),
    "flat measurements": make_operator(lambda x: x.flatten(1)[:, ::2]),
    "color to grayscale": make_operator(lambda x: x.mean(1, keepdim=True), channels=3),
    "closed-form data step": make_operator(
        lambda x: 2 * x, data_step=lambda self, y, z, rho: (2 * y + rho * z) / (4 + rho)
    ),
    "task": lambda shape, seed: pnp.Mask(np.random.default_rng(seed).random(shape) < 0.5),
    "signal": make_operator()(pnp.Space((20,))),
    "volume": make_operator(lambda x: average_neighbors(x, axis=-3))(VOLUME),
    "complex image": make_operator(lambda x: torch.fft.fft2(x)[..., ::2])(COMPLEX_IMAGE),
    "complex image with adjoint": make_operator(lambda x: 1j * x, lambda y: -1j * y, orthonormal=True)(COMPLEX_IMAGE),
    "complex image with data step": make_operator(
        lambda x: 2j * x, data_step=lambda self, y, z, rho: (-2j * y + rho * z) / (4 + rho)
    )(COMPLEX_IMAGE),
    "complex image to real measurements": make_operator(lambda x: x.real + x.imag)(COMPLEX_IMAGE),
    "built-in identity on volume": pnp.Identity(VOLUME),
    "built-in identity on complex image": pnp.Identity(COMPLEX_IMAGE),
    "product": pnp.Mask(draw_uniform(8, 9) < 0.5) @ pnp.Blur((8, 9), draw_uniform(3, 3)),
    "product with user's factor": make_operator(lambda x: x[..., ::2, :, :])(VOLUME) @ make_operator()(VOLUME),
}
FAULTY_ON_SPACE = {
    "missing conjugate": (make_operator(lambda x: 1j * x, lambda y: 1j * y), COMPLEX_IMAGE, "adjoint of Mine"),
    "magnitude": (make_operator(torch.abs), COMPLEX_IMAGE, "forward is not linear"),
    "unflipped axial kernel": (
        make_operator(lambda x: average_neighbors(x, axis=-3), lambda y: average_neighbors(y, axis=-3)),
        VOLUME,
        "adjoint of Mine is off by",
    ),
}


@pytest.mark.parametrize("expected_text", FAULTY_COMPONENTS)
def test_defect_is_first_fault(expected_text):
    assert_first_fault_contains(pnp.check(FAULTY_COMPONENTS[expected_text]), expected_text)


@pytest.mark.parametrize("name", VALID_COMPONENTS)
def test_valid_component_passes(name):
    assert_passes_without_notes(pnp.check(VALID_COMPONENTS[name]))


@pytest.mark.parametrize("name", FAULTY_ON_SPACE)
def test_defect_on_space_is_first_fault(name):
    operator_class, space, expected_text = FAULTY_ON_SPACE[name]
    assert_first_fault_contains(pnp.check(operator_class, shape=space), expected_text)


def test_product_with_wrong_adjoint_fails():
    product = pnp.Identity((8, 9)) @ make_operator(adjoint=average_neighbors)((8, 9))
    assert_first_fault_contains(pnp.check(product), "is off by")


def test_grayscale_only_operator_gets_note():
    report = pnp.check(make_operator(lambda x: torch.conv2d(x, torch.ones(1, 1, 2, 2))))
    assert_passes_with_note(report, "channels = 1")


def test_fixed_size_operator_needs_shape():
    operator_class = make_operator(lambda x: x * torch.linspace(0, 1, 20))
    assert "shape=" in pnp.check(operator_class).faults[0].suggested_fix
    assert pnp.check(operator_class, shape=(10, 20))
