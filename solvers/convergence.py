"""Stopping tests that do not synchronize a GPU in every iteration."""

from torch import Tensor

from priors.numerics.batches import compute_norms

GPU_CHECK_INTERVAL = 8
"""The number of iterations between two stopping tests on a GPU, where each one waits for the device."""


def should_stop(is_done: Tensor | bool, iteration: int) -> bool:
    """Return True if `is_done` holds for every image. Off the CPU, only every `GPU_CHECK_INTERVAL`-th call reads it.

    Args:
        is_done: the stopping condition, one value or one per image.
        iteration: the number of completed iterations.
    """
    if isinstance(is_done, bool):
        return is_done
    is_due = iteration > 0 and iteration % GPU_CHECK_INTERVAL == 0 and not is_done.is_meta
    return (is_done.is_cpu or is_due) and bool(is_done.all())


def compute_relative_norms(error: Tensor, reference: Tensor) -> Tensor:
    """Return ‖error‖ / ‖reference‖ per image, as `(batch,)`, detached from autograd."""
    return compute_norms(error.detach()) / (compute_norms(reference.detach()) + 1e-12)
