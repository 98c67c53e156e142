"""Checks of the operator contract, which pnp/operators/base.py defines, and of tasks, which construct operators."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from pnp.api.restore import restore
from pnp.arrays.tensors import to_array
from pnp.checking import assertions
from pnp.checking.assertions import ROUNDING_TOLERANCE, TensorFunction, compute_relative_error
from pnp.checking.rules import CheckFailure, Rule
from pnp.checking.samples import draw_white_noise, make_heterogeneous_batch, make_test_image
from pnp.operators import Operator
from pnp.operators.real_view import to_real_operator
from pnp.operators.validation import ADJOINT_TOLERANCE, find_adjoint_error, validate_operator
from solvers.operator import SupportsSpectrum, get_spectrum

RELATIVE_RHO = 0.3
"""rho / gain². Both terms of the data step then matter, and rho differs from both its square and its inverse."""


def _draw_input(op: Operator, seed: int = 0) -> Tensor:
    """Return white noise in the domain of `op`. Its values outside [0, 1] expose clipping and absolute values."""
    return draw_white_noise(op.cast_to_input_field(torch.empty(1, op.channels or 1, *op.domain)), seed)


def _draw_measurements(op: Operator, seed: int = 0) -> Tensor:
    return op.forward(_draw_input(op, seed))


def _to_input_field(op: Operator, x: Tensor) -> Tensor:
    """Return the real image `x`, with a mirrored copy as its imaginary part if `op` takes complex images."""
    return torch.complex(x, x.flip(-1)) if op.takes_complex_tensors else x


def _check_output(op: Operator) -> None:
    if not hasattr(op, "domain"):
        raise CheckFailure("it has no shape", "Begin its __init__ with `super().__init__(shape)`.")
    y = assertions.require_finite_tensor("forward", _draw_measurements(op))
    if y.ndim < 2 or len(y) != 1:
        suggested_fix = "Keep the batch axis first, as `x.flatten(2)` and `x[..., mask]` do."
        raise CheckFailure(f"forward returns shape {tuple(y.shape)} for a batch of one image", suggested_fix)
    if y.real.dtype != torch.float32:
        message = f"forward returns {y.dtype} for a single-precision image"
        raise CheckFailure(message, "Convert its constants with `.to(x)`.")
    if not y.any():
        raise CheckFailure("forward returns only zeros", "The measurements must depend on x.")


def _check_determinism(op: Operator) -> None:
    assertions.require_determinism("forward", op.forward, _draw_input(op))


def _require_linearity(label: str, function: TensorFunction, u: Tensor, v: Tensor) -> None:
    """Require f(0) = 0 and f(2u − 3v) = 2f(u) − 3f(v). Solvers need linearity only over the real numbers."""
    result_u, result_v = function(u.clone()), function(v.clone())
    if function(torch.zeros_like(u)).norm() / result_u.norm() > ROUNDING_TOLERANCE:
        raise CheckFailure(f"{label} is not linear: it does not give zero for zero", "Omit any offset, and any noise.")
    if (error := compute_relative_error(function(2 * u - 3 * v), 2 * result_u - 3 * result_v)) > ROUNDING_TOLERANCE:
        raise CheckFailure(f"{label} is not linear: f(2u − 3v) differs from 2f(u) − 3f(v) by {error:.0%}")


def _check_linearity(op: Operator) -> None:
    _require_linearity("forward", op.forward, _draw_input(op), _draw_input(op, seed=1))


def _check_input_unmodified(op: Operator) -> None:
    assertions.require_unmodified_input("forward", op.forward, _draw_input(op))
    if type(op).adjoint is not Operator.adjoint:
        assertions.require_unmodified_input("adjoint", op.adjoint, _draw_measurements(op))


def _check_adjoint(op: Operator) -> None:
    backprojection = assertions.require_finite_tensor("adjoint", op.adjoint(_draw_measurements(op)))
    if op.output.is_complex != op.takes_complex_tensors:  # the adjoint may then return either field
        backprojection = op.cast_to_input_field(backprojection)
    assertions.require_tensor_like("adjoint", backprojection, _draw_input(op))
    y, other_y = _draw_measurements(op), _draw_measurements(op, seed=1)
    _require_linearity("adjoint", lambda values: op.cast_to_input_field(op.adjoint(values)), y, other_y)
    if message := find_adjoint_error(to_real_operator(op), type(op).__name__):
        raise CheckFailure(message)


def _check_batch_independence(op: Operator) -> None:
    x = _to_input_field(op, make_heterogeneous_batch(op.domain, op.channels or 1))
    assertions.require_batch_independence("forward", op.forward, x)
    assertions.require_batch_independence("adjoint", op.adjoint, op.forward(x))


def _check_color(op: Operator) -> None:
    x = _to_input_field(op, make_test_image(op.domain, 3))
    expected = torch.cat([op.forward(channel.clone()) for channel in x.split(1, 1)], 1)
    if compute_relative_error(op.forward(x), expected) > ROUNDING_TOLERANCE:
        raise CheckFailure("forward does not measure each channel of a color image independently")


def _check_declarations(op: Operator) -> None:
    x, y = _draw_input(op), _draw_measurements(op)
    gram_x = op.cast_to_input_field(op.adjoint(y.clone()))
    if op.orthonormal and (error := compute_relative_error(op.forward(gram_x.clone()), y)) > ADJOINT_TOLERANCE:
        raise CheckFailure(f"it declares orthonormal, but A Aᴴ y differs from y by {error:.0%}")
    real_operator = to_real_operator(op) if op.takes_complex_tensors else op
    x, gram_x = real_operator.encode_image(x), real_operator.encode_image(gram_x)
    spectrum = get_spectrum(real_operator, x)
    if spectrum and compute_relative_error(spectrum.add_identity(1).solve(x + gram_x), x) > ADJOINT_TOLERANCE:
        raise CheckFailure("its spectrum does not hold the eigenvalues of AᴴA")


def _check_data_step(op: Operator) -> None:
    """Require that the gradient of ½‖Ax − y‖² + rho/2 ‖x − z‖² vanishes at `data_step(y, z, rho)`."""
    op = validate_operator(op)
    y, z, rho = _draw_measurements(op), _draw_input(op, seed=1), RELATIVE_RHO * op.gain**2
    assertions.require_unmodified_input("data_step", lambda z: op.data_step(y.clone(), z, rho), z)
    assertions.require_unmodified_input("data_step", lambda y: op.data_step(y, z.clone(), rho), y)
    minimizer = assertions.require_tensor_like("data_step", op.data_step(y, z, rho), z)

    def compute_gradient_norm(x: Tensor) -> float:
        return float((op.adjoint(op.forward(x.clone()) - y) + rho * (x - z)).norm())

    if (gradient_ratio := compute_gradient_norm(minimizer) / compute_gradient_norm(z)) > ADJOINT_TOLERANCE:
        raise CheckFailure(f"data_step misses the minimum: its gradient norm is {gradient_ratio:.0%} of that at z")
    assertions.require_tensor_like("data_step at rho=0, as for noise-free data,", op.data_step(y, z, 0.0), z)


def _check_pickling(op: Operator) -> None:
    assertions.require_pickle_round_trip(op, lambda copy: copy.adjoint(_draw_measurements(copy)))


def _check_restoration(op: Operator) -> None:
    x = to_array(_to_input_field(op, make_test_image(op.shape, op.channels or 1)))
    restore(op(x), op, "l2", solver={"iterations": 2}, sigma=0)


RULES = (
    Rule(
        "returns finite measurements for each image",
        _check_output,
        "It is called as forward(x), where x is a float32 tensor of shape (batch, channel, *shape), or complex64 on a "
        "complex Space. If the class requires a certain size or a pnp.Space, pass that as shape=.",
        "blocking",
    ),
    Rule("is deterministic", _check_determinism, f"{assertions.STATE_FIX} pnp adds the noise itself.", "blocking"),
    Rule("is linear", _check_linearity, "Omit clipping, rounding, absolute values and normalization.", "blocking"),
    Rule("does not modify its input", _check_input_unmodified, assertions.MUTATION_FIX),
    Rule(
        "has the correct adjoint",
        _check_adjoint,
        "The adjoint is the conjugate transpose, not the inverse: it flips a kernel, keeps every factor and clips "
        "nothing. If forward is written in torch, delete adjoint, and autograd derives it.",
        "blocking",
    ),
    Rule("processes the images of a batch independently", _check_batch_independence, assertions.BATCH_FIX),
    Rule(
        "supports color",
        _check_color,
        "If it supports only grayscale or only color images, declare `channels = 1` or `channels = 3`.",
        "advisory",
        lambda op: op.channels is None and op.output.channels == 1,
    ),
    Rule(
        "has the properties that it declares",
        _check_declarations,
        "Delete the declaration. It only speeds up solvers, and a false one gives wrong images.",
        "blocking",
        lambda op: op.orthonormal or isinstance(op, SupportsSpectrum),
    ),
    Rule(
        "has a data step that finds the minimum",
        _check_data_step,
        "data_step(y, z, rho) returns argmin ½‖Ax − y‖² + rho/2 ‖x − z‖². Without it, pnp uses conjugate gradients.",
        is_applicable=lambda op: type(op).data_step is not Operator.data_step,
    ),
    Rule("can be pickled", _check_pickling, assertions.PICKLE_FIX),
    Rule("works in a restoration", _check_restoration, "Fix any FAULT above first."),
)


@dataclass(frozen=True)
class TaskFixture:
    """A task's operator for images of `shape`, and a function that builds it again from the same seed."""

    op: Operator
    shape: tuple[int, ...]
    rebuild_operator: Callable[[], Operator]


def _check_task_shape(fixture: TaskFixture) -> None:
    if not isinstance(fixture.op, Operator):
        raise CheckFailure(f"it returns {type(fixture.op).__name__}, not an operator")
    if getattr(fixture.op, "shape", fixture.shape) != fixture.shape:
        raise CheckFailure(f"for shape={fixture.shape}, it returns an operator for {fixture.op.shape}")


def _check_task_seed(fixture: TaskFixture) -> None:
    error = compute_relative_error(_draw_measurements(fixture.rebuild_operator()), _draw_measurements(fixture.op))
    if error > ROUNDING_TOLERANCE:
        raise CheckFailure("the same shape and seed give a different operator, so a comparison is not reproducible")


def _to_task_rule(rule: Rule) -> Rule:
    """Return the operator rule `rule`, applied to the operator of a `TaskFixture`."""
    return replace(
        rule, check=lambda fixture: rule.check(fixture.op), is_applicable=lambda fixture: rule.is_applicable(fixture.op)
    )


TASK_RULES = (
    Rule("returns an operator of the requested shape", _check_task_shape, "Return `MyOperator(shape)`.", "blocking"),
    *map(_to_task_rule, RULES),
    Rule("is reproducible from its seed", _check_task_seed, "Draw from `np.random.default_rng(seed)`."),
)
