"""Derivative-free coordinate search on a logarithmic scale, with parabolic interpolation."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

type Point = dict[str, float]
"""Positive parameter values by name."""
MIN_IMPROVEMENT = 0.003
"""In dB. A smaller increase is rejected, so that a parameter without effect keeps its value."""
STEP_FACTORS = 1.6**0.4 ** np.arange(4)
"""One for each sweep over the parameters. 1.6 reaches a tenfold change in five trials; later sweeps refine."""


def run_coordinate_search(
    objective: Callable[[Point], float], initial_point: Point, initial_score: float, budget: int
) -> tuple[Point, float]:
    """Maximize `objective`, and return the best point and its score.

    `budget` bounds the number of distinct points evaluated, including `initial_point`, whose score is given.
    """
    scores = {tuple(initial_point.values()): initial_score}

    def evaluate_cached(point: Point) -> float:
        key = tuple(point.values())
        if key not in scores and len(scores) < budget:
            scores[key] = objective(point)
        return scores.get(key, -np.inf)

    best_point = initial_point
    for factor, name in product(STEP_FACTORS, initial_point):
        best_point = _run_line_search(partial(_scale_coordinate, best_point, name, factor), evaluate_cached)
    return best_point, evaluate_cached(best_point)


def _scale_coordinate(point: Point, name: str, factor: float, exponent: float) -> Point:
    """Return `point` with `name` multiplied by `factor**exponent`, to three significant digits or to an integer."""
    if not exponent:
        return point
    value = float(f"{point[name] * factor**exponent:.3g}")
    return point | {name: max(round(value), 1) if isinstance(point[name], int) else value}


def _run_line_search(get_point: Callable[[float], Point], objective: Callable[[Point], float]) -> Point:
    """Step from `get_point(0)` until a maximum is bracketed, then try the vertex of the fitted parabola."""

    def evaluate_step(step: int) -> float:
        return objective(get_point(step))

    direction = 1 if evaluate_step(1) > evaluate_step(0) + MIN_IMPROVEMENT else -1
    step = 0
    while evaluate_step(step + direction) > evaluate_step(step) + MIN_IMPROVEMENT:
        step += direction
    left, center, right = (evaluate_step(step + offset) for offset in (-1, 0, 1))
    curvature = 2 * center - left - right
    if not MIN_IMPROVEMENT < curvature < np.inf:
        return get_point(step)
    vertex = get_point(step + np.clip((right - left) / (2 * curvature), -1, 1))
    return vertex if objective(vertex) > center + MIN_IMPROVEMENT else get_point(step)
