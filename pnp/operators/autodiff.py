"""Automatic differentiation of linear maps."""

from typing import Any

import torch
from torch import Tensor

from solvers.linear import TensorMap


def compute_autograd_adjoint(forward: TensorMap, zero_image: Tensor, y: Tensor) -> Tensor:
    """Return Aᴴ y as the vector-Jacobian product of the linear map `forward` at `zero_image`.

    The result is itself differentiable if autograd is recording and `y` or a tensor that `forward` uses requires grad.
    """
    is_recording = torch.is_grad_enabled()
    with torch.inference_mode(False), torch.enable_grad():
        x = (zero_image.clone() if zero_image.is_inference() else zero_image).requires_grad_()
        output = forward(x.clone())  # the clone lets `forward` work in place
        create_graph = is_recording and (y.requires_grad or _has_other_leaves(output, x))
        return torch.autograd.grad(output, x, y, create_graph=create_graph)[0]


def _has_other_leaves(output: Tensor, leaf: Tensor) -> bool:
    """Return True if the graph of `output` reaches a tensor other than `leaf` that requires grad."""
    pending: list[Any] = [output.grad_fn]
    visited = {None}
    while pending:
        node = pending.pop()
        if node in visited:
            continue
        if getattr(node, "variable", leaf) is not leaf:
            return True
        visited.add(node)
        pending += [parent for parent, _ in node.next_functions]
    return False


class _LinearFunction(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, forward: TensorMap, adjoint: TensorMap) -> Tensor:
        ctx.maps = forward, adjoint
        return forward(x.detach())

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        forward, adjoint = ctx.maps
        return apply_external_map(gradients[0], adjoint, forward), None, None


def apply_external_map(x: Tensor, forward: TensorMap, adjoint: TensorMap) -> Tensor:
    """Return `forward(x)` for a linear map that autograd cannot trace, with `adjoint` as its backward pass."""
    return _LinearFunction.apply(x, forward, adjoint) if x.requires_grad else forward(x)
