"""Validation of an operator before a solve."""

from typing import Any

import numpy as np
import torch

from pnp.operators.base import Operator
from pnp.operators.real_view import to_real_operator
from priors.errors import InputError

ADJOINT_PROBE_COUNT = 4
ADJOINT_TOLERANCE = 0.02
"""Maximum relative error of an adjoint. Rounding stays far below it; a wrong factor, flip or boundary lies above."""


def validate_operator(op: Any, channel_count: int = 1) -> Operator:
    """Return `to_real_operator(op, channel_count)`, or raise InputError for a wrong type or adjoint."""
    if not isinstance(op, Operator):
        raise InputError(f"op must be an operator such as pnp.Blur or pnp.Matrix, not a {type(op).__name__}")
    real_operator = to_real_operator(op, channel_count)
    if not op.skips_validation:
        validate_adjoint(real_operator, type(op).__name__)
    return real_operator


def validate_adjoint(op: Operator, name: str) -> None:
    """Raise InputError if the real operator `op`, called `name` in the message, fails the dot-product test."""
    if message := find_adjoint_error(op, name):
        raise InputError(f"{message}; fix it, or omit it so that autograd derives it. forward must be linear")


@torch.no_grad()
def find_adjoint_error(op: Operator, name: str) -> str | None:
    """Return a message if the real operator `op` fails the dot-product test ⟨A x, y⟩ = ⟨x, Aᵀ y⟩, or else None."""
    generator = torch.Generator().manual_seed(0)
    products, norms = [], []
    for _ in range(ADJOINT_PROBE_COUNT):
        x = torch.randn(1, op.channels or 1, *op.domain, generator=generator)
        measurements = op.forward(x.clone())
        y = torch.randn(measurements.shape, generator=generator).to(measurements)
        backprojection = op.adjoint(y.clone())
        if backprojection.shape != x.shape or backprojection.is_complex():
            actual = f"{backprojection.dtype} of shape {tuple(backprojection.shape)}"
            return f"the adjoint of {name} returns {actual}, not a real image of shape {tuple(x.shape)}"
        products.append([float((measurements.double() * y).sum()), float((x.double() * backprojection).sum())])
        norms.append(float(measurements.norm()))
    forward_products, adjoint_products = np.transpose(products)
    # For white x and y, each inner product has a magnitude of about ‖A x‖.
    error = np.linalg.norm(forward_products - adjoint_products) / (np.linalg.norm(norms) + 1e-300)
    if error <= ADJOINT_TOLERANCE:
        return None
    factor = (forward_products @ adjoint_products) / (forward_products @ forward_products + 1e-300)
    residual = np.linalg.norm(adjoint_products - factor * forward_products)
    if residual < ADJOINT_TOLERANCE * np.linalg.norm(adjoint_products):
        return f"the adjoint of {name} is {factor:.3g} times the true one"
    return f"the adjoint of {name} is off by {error:.0%} in a dot-product test"
