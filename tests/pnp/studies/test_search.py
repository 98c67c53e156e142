import numpy as np
import pytest

from pnp.studies.search import run_coordinate_search


def test_search_finds_maximum_within_budget():
    evaluated_points = []

    def compute_score(point):
        evaluated_points.append(point)
        return -(np.log(point["a"] / 3) ** 2) - np.log(point["b"] / 0.8) ** 2

    initial_point = {"a": 1.0, "b": 1.0}
    best_point, _ = run_coordinate_search(compute_score, initial_point, compute_score(initial_point), 9)
    assert best_point == pytest.approx({"a": 3, "b": 0.8}, rel=0.02)
    assert len(evaluated_points) == 9
