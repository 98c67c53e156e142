"""The backtracking line search that damps Newton steps on a non-quadratic data fidelity."""

from collections.abc import Callable

import torch
from torch import Tensor

from priors.numerics.batches import broadcast_per_image
from solvers.convergence import should_stop

MAX_HALVINGS = 16


def damp_step(compute_objective: Callable[[Tensor], Tensor], x: Tensor, step: Tensor) -> Tensor:
    """Return x + t step, with the largest t in 1, 1/2, 1/4, ... that does not increase the objective of each image.

    Args:
        compute_objective: maps images to their `(batch,)` objective values.
        x: the current iterate.
        step: a descent direction.
    """
    with torch.no_grad():
        limit = compute_objective(x) * (1 + 10 * torch.finfo(x.dtype).eps)
        step_size = x.new_ones(len(x))
        for halving in range(MAX_HALVINGS):
            is_accepted = compute_objective(x + broadcast_per_image(step_size, x) * step) <= limit
            if should_stop(is_accepted, halving + 1):
                break
            step_size = torch.where(is_accepted, step_size, step_size / 2)
    return x + broadcast_per_image(step_size, x) * step
