import numpy as np
from scipy import stats

from pnp.metrics.metric import MetricColumn
from pnp.studies.statistics import estimate_intervals
from pnp.studies.summary import summarize_rows

PSNR_COLUMN = MetricColumn("psnr", "PSNR", decimals=2)


def test_seeds_are_averaged_before_intervals(rng, build_rows):
    """Treating each seed as an independent image would declare a winner for these scores."""
    a = 30 + 3 * rng.standard_normal((3, 1)) + 0.02 * rng.standard_normal((3, 10))
    b = a + np.array([[0.5], [0.1], [0.9]]) + 0.02 * rng.standard_normal((3, 10))
    (summary,) = summarize_rows(build_rows(a=a, b=b), [PSNR_COLUMN])
    expected = estimate_intervals(np.transpose([a.mean(1), b.mean(1)]))
    np.testing.assert_allclose(summary.scores["psnr"].to_numpy(float), np.transpose(expected))
    assert stats.ttest_rel(a.ravel(), b.ravel()).pvalue < 1e-6 and not expected.winner.any()
    assert summary.seed_count == 10


def test_incomplete_method_has_no_mean(build_rows):
    (summary,) = summarize_rows(build_rows(a=[30, 20, None], b=[31, None, None]), [PSNR_COLUMN])
    assert summary.scores["psnr"]["mean"]["a"] == 25 and np.isnan(summary.scores["psnr"]["mean"]["b"])
    assert "1 of 3 images" in summary.notes[0] and "b has results for 1 of 2" in summary.notes[1]


def test_components_list_every_variant_once(build_rows):
    rows = build_rows(a=[30, 31, 32], b=[30, 31, 32])
    for row, prior in zip(rows, ["cnn_iterate", "cnn", "cnn_iterate"], strict=False):
        row.update(prior=prior, weights="", solver="admm")
    (summary,) = summarize_rows(rows, [PSNR_COLUMN])
    assert summary.format_components("a", "prior", "solver") == "cnn_iterate + admm / cnn + admm"
    assert summary.format_components("a", "weights") == summary.format_components("b", "prior") == ""
