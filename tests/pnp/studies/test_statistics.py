"""Confidence intervals and verdicts, against SciPy and by simulation."""

from itertools import permutations

import numpy as np
import pytest
from scipy import stats

from pnp.studies.statistics import estimate_intervals

SIMULATION_COUNT = 3000


def test_two_methods_match_scipy_paired_t_test(rng):
    for shift in np.linspace(0, 1, 20):
        a = 30 + 3 * rng.standard_normal(5)
        b = a + shift + 0.3 * rng.standard_normal(5)
        actual = estimate_intervals(np.transpose([a, b]))
        paired_test = stats.ttest_rel(*sorted([a, b], key=np.mean))
        assert (actual.low[0], actual.high[0]) == pytest.approx(stats.ttest_1samp(a, 0).confidence_interval(0.96))
        gap_interval = actual.gap_low.min(), actual.gap_high[~actual.best].item()
        assert gap_interval == pytest.approx(paired_test.confidence_interval(0.96))
        assert actual.winner.any() == (paired_test.pvalue < 0.04)


@pytest.mark.slow
@pytest.mark.parametrize("image_count", [3, 5, 20])
@pytest.mark.parametrize(("equal_count", "weak_count"), [(2, 0), (3, 0), (8, 0), (3, 5)])
def test_coverage_and_false_winner_rate(rng, image_count, equal_count, weak_count):
    true_means = np.array([30] * equal_count + [25] * weak_count)
    stds = np.geomspace(0.2, 0.6, len(true_means))
    covered_means, covered_gaps, winners = [], [], []
    for _ in range(SIMULATION_COUNT):
        image_effects = 3 * rng.standard_normal((image_count, 1))
        actual = estimate_intervals(true_means + image_effects + stds * rng.standard_normal((image_count, len(stds))))
        true_gaps = true_means - true_means[actual.best]
        covered_means.append((actual.low <= true_means) & (true_means <= actual.high))
        covered_gaps.append(((actual.gap_low <= true_gaps) & (true_gaps <= actual.gap_high))[~actual.best])
        winners.append(actual.winner.any())
    assert np.mean(covered_means) >= 0.93 and np.mean(covered_gaps) >= 0.93
    assert np.mean(winners) <= 0.05


@pytest.fixture
def baseline_and_winner(rng):
    """Scores whose paired t statistic is 2.4, just above the critical value 2.33."""
    baseline = 30 + 3 * rng.standard_normal((12, 1))
    return baseline, baseline + stats.zscore(rng.standard_normal((12, 1)), ddof=1) + 2.4 / 12**0.5


def test_weak_baselines_do_not_reduce_power(rng, baseline_and_winner):
    baseline, winner = baseline_and_winner
    assert estimate_intervals(np.hstack([winner, baseline, baseline - 6 + rng.standard_normal((12, 6))])).winner[0]


def test_lower_is_better_reverses_verdict(baseline_and_winner):
    assert estimate_intervals(-np.hstack(baseline_and_winner), lower_is_better=True).winner[1]


def test_identical_methods_have_no_winner():
    assert not estimate_intervals(np.array([[30.0, 30], [31, 31], [35, 35]])).winner.any()


def test_single_image_has_no_winner():
    assert not estimate_intervals(np.array([[30.0, 40]])).winner.any()


def test_tied_means_are_independent_of_method_order():
    scores = np.array([[30.0, 34, 29.5], [32, 32, 31.4], [34, 30, 33.6]])
    expected = np.array(estimate_intervals(scores), float)
    assert estimate_intervals(scores).best.tolist() == [True, True, False]
    for order in map(list, permutations(range(3))):
        np.testing.assert_array_equal(np.array(estimate_intervals(scores[:, order]), float), expected[:, order])
