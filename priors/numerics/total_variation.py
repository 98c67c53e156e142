"""Warm-started primal-dual iterations for the TV proximal operator, in differentiable torch."""

import torch
from torch import Tensor

from priors.numerics.devices import Scalar
from priors.numerics.differences import FiniteDifferences
from priors.numerics.penalty import LpPenalty

ITERATIONS_PER_CALL = 8
PRIMAL_STEP = 0.5
DUAL_STEP = 1 / (8 * PRIMAL_STEP)
"""The largest convergent step, because ‖D‖² <= 8 for first differences in 2-D."""


class PrimalDualTVProx:
    """The iteration of the compiled `WarmStartedTVProx` (Chambolle and Pock 2011, algorithm 1), for autograd.

    With primal step τ and dual step s, and P the projection onto the ball of radius `weight`:

        q ← P(q + s D x̄),   Δ = τ / (1 + τ) (v − Dᵀq − x),   x̄ ← x + 2Δ,   x ← x + Δ
    """

    def __init__(self, filters: FiniteDifferences, penalty: LpPenalty) -> None:
        self.filters = filters
        self.penalty = penalty
        self.state: tuple[Tensor, Tensor, Tensor] | None = None

    def __call__(self, v: Tensor, weight: Scalar) -> tuple[Tensor, Tensor]:
        """Return an approximation x of argmin ½‖x − v‖² + weight TV(x), and TV(x) per image."""
        x, extrapolated, dual = self.state or (v, v, torch.zeros_like(self.filters.forward(v)))
        for _ in range(ITERATIONS_PER_CALL):
            dual = dual + DUAL_STEP * self.filters.forward(extrapolated)
            dual = dual - self.penalty.shrink(dual, weight)  # Moreau's identity gives the projection
            update = PRIMAL_STEP / (1 + PRIMAL_STEP) * (v - self.filters.adjoint(dual) - x)
            x = x + update
            extrapolated = x + update
        self.state = (x, extrapolated, dual)
        return x, self.penalty.value(self.filters.forward(x))
