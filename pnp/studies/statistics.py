"""Student's t confidence intervals over images, and the paired multiple-comparison test against the best method."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

SIGNIFICANCE_LEVEL = 0.05
"""The bound on the probability that an interval misses its mean, or that one of several equal methods wins."""
NOMINAL_ALPHA = 0.04
"""The level of the t intervals. Real scores are skewed, which lowers the coverage by about one percentage point."""


class IntervalEstimates(NamedTuple):
    """Arrays of shape `(methods,)`. `low` and `high` bound `mean`; `gap_low` and `gap_high` bound `gap`."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    gap: np.ndarray
    """The mean of the paired differences to the best method."""
    gap_low: np.ndarray
    gap_high: np.ndarray
    best: np.ndarray
    """True for every method that attains the best mean."""
    behind: np.ndarray
    """True if the interval of the gap excludes zero."""
    winner: np.ndarray
    """True for the only best method, if all others are `behind`."""


def estimate_intervals(scores: np.ndarray, lower_is_better: bool = False) -> IntervalEstimates:
    """Return the intervals and the verdict for `scores` of shape `(images, methods)`.

    For n images with sample standard deviation s, an interval is mean ± t(1 − α, n − 1) s / √n. The interval of a mean
    has α = `NOMINAL_ALPHA` / 2. The best method is selected after seeing the data, so the interval of a gap has the
    Bonferroni level α = `NOMINAL_ALPHA` / k for k contenders. Methods that are significantly behind are then removed
    from the contenders and the intervals recomputed, as in Holm's step-down procedure. Weak baselines therefore do not
    reduce the power, and between the last two contenders this is the paired t-test.

    If several methods tie exactly for the best mean, gaps refer to their per-image average and none wins, so the
    result does not depend on the order of the columns.
    """
    method_count = scores.shape[1]
    mean = scores.mean(0)
    is_best = mean == (np.fmin if lower_is_better else np.fmax).reduce(mean)
    margin = _compute_half_width(scores, NOMINAL_ALPHA / 2)

    with np.errstate(invalid="ignore"):  # a user's metric may be infinite
        reference = scores[:, is_best].sum(1, keepdims=True) / is_best.sum()
        differences = np.where(is_best, 0, scores - reference)
    gap = differences.mean(0)
    for contender_count in range(max(method_count, 2), 1, -1):
        gap_margin = _compute_half_width(differences, NOMINAL_ALPHA / contender_count)
        is_behind = np.abs(gap) > gap_margin
        if method_count - is_behind.sum() >= contender_count:
            break
    is_winner = is_best & (0 < is_behind.sum() == method_count - 1)
    return IntervalEstimates(
        mean, mean - margin, mean + margin, gap, gap - gap_margin, gap + gap_margin, is_best, is_behind, is_winner
    )


def _compute_half_width(samples: np.ndarray, tail_probability: float) -> np.ndarray:
    """Return the half-width of the t interval of each column's mean, or NaN if there is only one row."""
    sample_count = len(samples)
    if sample_count < 2:
        return np.full(samples.shape[1], np.nan)
    with np.errstate(invalid="ignore"):
        return stdtrit(sample_count - 1, 1 - tail_probability) * samples.std(0, ddof=1) / np.sqrt(sample_count)
