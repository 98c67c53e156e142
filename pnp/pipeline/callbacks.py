"""Callbacks of a restoration."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor

from solvers.driver import Callback


@dataclass(frozen=True)
class ProgressCallback:
    """A callback that only reports the iteration number, so that no estimate is converted for it."""

    report_iteration: Callable[[int], None]

    def __call__(self, iteration: int, x: object) -> None:
        self.report_iteration(iteration)


class TimedCallback:
    """Accumulates the `seconds` that a callback takes, which a restoration's time excludes."""

    def __init__(self, callback: Callback[Tensor]) -> None:
        self.callback = callback
        self.seconds = 0.0

    def __call__(self, iteration: int, x: Tensor) -> dict[str, float] | None:
        start_time = time.perf_counter()
        metrics = self.callback(iteration, x)
        self.seconds += time.perf_counter() - start_time
        return metrics


def map_callback[Image](
    callback: Callback[Image] | None, convert: Callable[[Tensor], Image]
) -> Callback[Tensor] | None:
    """Return the callback that passes `convert(x)` to `callback`."""
    if callback is None or isinstance(callback, ProgressCallback):
        return callback
    return lambda iteration, x: callback(iteration, convert(x))
