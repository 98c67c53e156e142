"""Gradients of operators, against finite differences in float64."""

import pytest
import torch
import torch.nn.functional as F
from sample_operators import COMPLEX_IMAGE, SPACE_OPERATORS, VOLUME, Modulation, draw_batch
from support import OPERATORS, draw_uniform

import pnp
from pnp.operators.validation import validate_operator

SHAPE = (5, 6)
RHO = 0.01  # small enough for Blur to use its frame preconditioner
BUILDERS = {name: lambda build=build: build(SHAPE) for name, build in OPERATORS.items()} | {
    f"{name}_{label}": lambda build=build, space=space: validate_operator(build(space))
    for name, build in SPACE_OPERATORS.items()
    for label, space in {"volume": VOLUME, "complex": COMPLEX_IMAGE}.items()
}
BUILDERS["product"] = lambda: pnp.Downsample(SHAPE) @ pnp.Blur(SHAPE, draw_uniform(2, 3))
BUILDERS["orthonormal_matrix"] = lambda: pnp.Matrix(torch.eye(10, 30), SHAPE)
BUILDERS["blur_color"] = lambda: pnp.Blur(SHAPE, draw_uniform(2, 3, 3))
TRAINABLE_BUILDERS = {
    "blur": lambda: pnp.Blur(SHAPE, torch.tensor(draw_uniform(3, 3), requires_grad=True)),
    "blur_periodic": lambda: pnp.Blur(SHAPE, torch.tensor(draw_uniform(3, 3), requires_grad=True), "periodic"),
    "matrix": lambda: pnp.Matrix(torch.tensor(draw_uniform(6, 30) - 0.5, requires_grad=True), SHAPE),
    "user": lambda: Modulation(SHAPE, torch.tensor(1 + draw_uniform(1, *SHAPE), requires_grad=True)),
}


@pytest.mark.slow
@pytest.mark.parametrize("method", ["forward", "adjoint", "data_step"])
@pytest.mark.parametrize("name", BUILDERS)
def test_gradients_match_finite_differences(name, method):
    op = BUILDERS[name]()
    x, y = draw_batch(op), op.forward(draw_batch(op, seed=1))

    def apply_method(x, y, *parameters):
        updated = op.with_parameters(**dict(zip(op.parameters, parameters, strict=True)))
        return getattr(updated, method)(*{"forward": (x,), "adjoint": (y,), "data_step": (y, x, RHO)}[method])

    inputs = [tensor.clone().requires_grad_() for tensor in (x, y, *op.parameters.values())]
    with torch.random.fork_rng():
        assert torch.autograd.gradcheck(apply_method, inputs, eps=1e-5, atol=1e-5, rtol=1e-4, fast_mode=True)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ct", "gaussian", "spc"])
def test_float32_gradients_match_float64(name):
    """These operators have compiled float32 paths."""
    op = OPERATORS[name](SHAPE)
    z, y = draw_batch(op), op.forward(draw_batch(op, seed=1))
    gradients = []
    for dtype in (torch.float32, torch.float64):
        data = y.to(dtype, copy=True).requires_grad_()
        gradients += torch.autograd.grad(op.data_step(data, z.to(dtype), 5.0).square().sum(), data)
    assert (gradients[0] - gradients[1]).norm() < 0.02 * gradients[1].norm()


@pytest.mark.slow
@pytest.mark.parametrize("name", TRAINABLE_BUILDERS)
def test_optimizer_steps_leave_no_stale_cache(name):
    op = TRAINABLE_BUILDERS[name]()
    optimizer = torch.optim.SGD(op.parameters.values(), lr=0.05)
    x = draw_batch(op).float()
    y = op.forward(x).detach() + 0.1
    for _ in range(2):
        optimizer.zero_grad()
        (op.data_step(y, x, RHO).square().mean() + op.adjoint(op.forward(x)).square().mean()).backward()
        optimizer.step()
    fresh = op.with_parameters(**{key: value.detach() for key, value in op.parameters.items()})
    torch.testing.assert_close(op.forward(x), fresh.forward(x))
    assert not torch.allclose(op.forward(x), y - 0.1)


@pytest.mark.parametrize("build", [lambda: pnp.Blur(SHAPE, [[1, 2]]), lambda: pnp.Matrix(draw_uniform(4, 30), SHAPE)])
def test_parameter_can_require_grad_after_first_use(build):
    op = build()
    x = draw_batch(op).float()
    op.forward(x)
    (parameter,) = op.parameters.values()
    parameter.requires_grad_()
    op.forward(x).square().sum().backward()
    assert parameter.grad.any()


class Convolution(pnp.Operator):
    def forward(self, x):
        return F.conv2d(x, torch.ones(1, 1, 2, 2, dtype=x.dtype))


def test_autograd_adjoint_of_constants_has_no_graph():
    assert not Convolution(SHAPE).adjoint(torch.ones(1, 1, 4, 5)).requires_grad


def test_autograd_adjoint_reaches_captured_tensors():
    scale = torch.tensor(2.0, requires_grad=True)

    class Scaling(pnp.Operator):
        def forward(self, x):
            return scale * x

    Scaling(SHAPE).adjoint(torch.ones(1, 1, *SHAPE)).sum().backward()
    assert scale.grad == 30
