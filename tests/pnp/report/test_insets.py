import numpy as np
import pytest

from pnp.report.insets import FigureLayout, FigureRow, Region, select_inset_region


@pytest.fixture
def truth_and_estimate(rng):
    truth = rng.integers(100, size=(60, 100), dtype=np.uint8)
    estimate = truth.copy()
    estimate[40:52, 70:82] += 100
    return truth, estimate


def test_region_covers_largest_difference(truth_and_estimate):
    truth, estimate = truth_and_estimate
    assert select_inset_region(truth, [truth, estimate]) == Region(70, 40, 12)


def test_inset_shows_region_in_opposite_corner(truth_and_estimate):
    _, estimate = truth_and_estimate
    layout = FigureLayout(3)
    layout.append_row(FigureRow("title", [("estimate", "", estimate)], Region(70, 40, 12)))
    panel, inset = layout.build_figure(is_vector=True).axes[0].images
    np.testing.assert_array_equal(inset.get_array()[..., 0], estimate[40:52, 70:82])
    assert inset.get_extent()[::3] == panel.get_extent()[::3]  # the left and top edges
