"""`pnp.build_reconstructor`: a method as a differentiable torch module."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from pnp.config.methods import select_method
from pnp.config.plans import Plan, build_plan
from pnp.operators.base import Operator
from pnp.operators.real_view import to_real_operator
from pnp.operators.validation import validate_operator
from pnp.solving.execution import run_untiled
from pnp.solving.resolution import resolve_plan
from priors.errors import InputError
from solvers.fidelity import GaussianFidelity
from solvers.operator import get_measurement_mask

GAIN_STEPS_PER_OCTAVE = 16
"""The rounded gain is within 2.2% of the estimate, which is about the estimate's own error."""


def build_reconstructor(
    op: Operator,
    method: Any = None,
    *,
    prior: Any = None,
    solver: Any = None,
    iterations: int | None = None,
    strength: float = 1.0,
    seed: int = 0,
) -> Reconstructor:
    """Return a torch module `model(y, sigma)` that restores a batch of images in 0..1, differentiably.

    `y` is `op.forward` of a `(batch, channel, *op.shape)` tensor of any float dtype, plus white noise of standard
    deviation `sigma`, which is one number or one per image. The result has the image's shape. Gradients flow
    to `y`, to `op.parameters` and to `model.parameters()`, which are the prior's networks. `sigma` is a constant.

    Args:
        op: the forward operator. `model(y, sigma, op=other)` uses another one, such as `op.with_parameters(...)`.
        method, prior, solver, strength, seed: as in `restore`.
        iterations: the number of iterations. By default it is the method's.

    Returns:
        a `torch.nn.Module`. After a call, its `components` name the prior, weights and solver that ran.

    Example:
        >>> import torch
        >>> op = pnp.Blur((16, 16), np.ones((3, 3)))
        >>> y = op.forward(torch.rand(2, 1, 16, 16)).requires_grad_()
        >>> pnp.build_reconstructor(op, "wavelet", iterations=3)(y, sigma=0.02).sum().backward()
        >>> y.grad.shape
        torch.Size([2, 1, 16, 16])
    """
    validate_operator(op)
    selected = select_method(method, prior, solver)
    if iterations is not None:
        selected = select_method(selected, solver={"iterations": iterations})
    plan = build_plan(selected.scale_strength(strength), op.kind, op)
    if iterations is not None and plan.solver.iterations != iterations:
        raise InputError(f"iterations={iterations} cannot change a solver object; construct it with that number")
    return Reconstructor(plan, op, seed)


class Reconstructor(nn.Module):
    """An unrolled solver. `networks` holds the trainable modules of every prior that the plan may run."""

    def __init__(self, plan: Plan, op: Operator, seed: int) -> None:
        super().__init__()
        self.plan = plan
        self.op = op
        self._static_op = _round_gain(op)
        self.seed = seed
        self.components = plan.components
        self.networks = nn.ModuleDict(_collect_networks(plan))

    def forward(self, y: Tensor, sigma: float | Tensor, op: Operator | None = None) -> Tensor:
        is_recording = torch.is_grad_enabled()
        # Inference mode would forbid an autograd adjoint, and leave cached tensors that no later graph can use.
        with torch.inference_mode(False), torch.set_grad_enabled(is_recording):
            is_static = op is None and not any(value.requires_grad for value in self.op.parameters.values())
            return self._restore(y, sigma, self._static_op if is_static else _round_gain(op or self.op))

    def _restore(self, y: Tensor, sigma: float | Tensor, op: Operator) -> Tensor:
        _validate_measurements(y, op)
        y = y.clone() if y.is_inference() else y
        sigmas = torch.as_tensor(sigma, dtype=torch.float64).detach().flatten().tolist()
        if len(sigmas) not in (1, len(y)) or not all(0 <= value < math.inf for value in sigmas):
            raise InputError(f"sigma must be 0 or more, as one number or one for each of {len(y)} images, not {sigma}")
        if len(set(sigmas)) == 1:
            return self._restore_batch(y, sigmas[0], op)
        # The schedule depends on sigma, so these images cannot share a solve.
        return torch.cat([self._restore_batch(item, value, op) for item, value in zip(y.split(1), sigmas, strict=True)])

    def _restore_batch(self, y: Tensor, sigma: float, op: Operator) -> Tensor:
        real_op = to_real_operator(op, y.shape[1])
        measurements = real_op.encode_measurements(y)
        dtype = measurements.dtype
        measurements = measurements.to(op.required_dtype or torch.promote_types(dtype, torch.float32))
        fidelity = GaussianFidelity(measurements * get_measurement_mask(real_op).cast_like(measurements), sigma)
        plan = resolve_plan(self.plan, real_op, fidelity, None, self.seed)
        self.components = plan.components
        is_recording = torch.is_grad_enabled() and y.requires_grad
        if is_recording and not plan.prior.spec.is_differentiable:
            name = plan.components.prior
            raise InputError(f"prior {name} is not differentiable with these settings; detach y, or use another prior")
        image = real_op.crop(run_untiled(plan, real_op, fidelity).image)
        return real_op.decode_image(image.to(dtype))


def _round_gain(op: Operator) -> Operator:
    """Return a copy of `op` with the gain of its current parameters, rounded to `GAIN_STEPS_PER_OCTAVE`.

    The schedule depends on the gain, which is estimated outside autograd. Rounding makes it piecewise constant in the
    parameters, so their gradient is exact.
    """
    if not op.parameters:
        return op
    is_trained = any(value.requires_grad for value in op.parameters.values())
    op = op.with_parameters(**(op.parameters if is_trained else {}))
    vars(op)["gain"] = 2 ** (round(GAIN_STEPS_PER_OCTAVE * math.log2(op.gain)) / GAIN_STEPS_PER_OCTAVE)
    return op


def _collect_networks(plan: Plan) -> dict[str, nn.Module]:
    """Return the trainable modules of the plan's prior, its specialized prior, and the method that initializes it."""
    networks = dict(plan.prior.get_trainable_modules())
    if plan.specialized:
        modules = plan.specialized.prior.get_trainable_modules()
        networks |= {f"specialized_{name}": module for name, module in modules.items()}
    if isinstance(plan.initial, Plan):
        networks |= {f"initial_{name}": module for name, module in _collect_networks(plan.initial).items()}
    return networks


def _validate_measurements(y: Tensor, op: Operator) -> None:
    layout = tuple(op.output.layout)
    if not isinstance(y, Tensor) or not (y.is_floating_point() or y.is_complex()):
        found = y.dtype if isinstance(y, Tensor) else type(y).__name__
        raise InputError(f"y must be a floating-point tensor, not {found}; pnp.restore takes arrays")
    if y.ndim < 2 or len(y) == 0 or tuple(y.shape[2:]) != layout or y.is_complex() != op.output.is_complex:
        expected = f"{'complex' if op.output.is_complex else 'real'} (batch, channel, {', '.join(map(str, layout))})"
        raise InputError(f"y is {y.dtype} of shape {tuple(y.shape)}, but op.forward gives {expected}")
    if not y.isfinite().all():
        raise InputError("y holds NaN or infinite values; pnp.restore takes missing measurements")
