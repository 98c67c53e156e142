"""Real linear algebra on complex tensors."""

from collections.abc import Callable

import torch
from torch import Tensor

from solvers.operator import LinearMap


def to_complex(x: Tensor) -> Tensor:
    """Return `x` with the complex dtype of the same precision."""
    return x.to(x.dtype.to_complex())


def apply_to_parts(function: Callable[..., Tensor], *tensors: Tensor) -> Tensor:
    """Return f(Re x) + i f(Im x), the complex-linear extension of a linear `function` of real `tensors`."""
    tensors = tuple(map(to_complex, tensors))
    return function(*(x.real for x in tensors)) + 1j * function(*(x.imag for x in tensors))


class InterleavedRealMap(LinearMap):
    """A map of complex images as a map of their `torch.view_as_real`, on which real conjugate gradients work."""

    def __init__(self, op: LinearMap) -> None:
        self.op = op
        self.gain = op.gain

    def forward(self, x: Tensor) -> Tensor:
        return self.op.forward(torch.view_as_complex(x.contiguous()))

    def adjoint(self, y: Tensor) -> Tensor:
        return torch.view_as_real(self.op.adjoint(y).resolve_conj())
