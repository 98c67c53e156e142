"""The cases of the `defaults` benchmark are valid and reproducible, and its table reports their scores."""

from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest


@pytest.fixture
def defaults(monkeypatch, pytestconfig):
    monkeypatch.syspath_prepend(pytestconfig.rootpath)  # the benchmarks package is not installed
    return import_module("benchmarks.defaults")


def test_cases_are_valid_and_independent_of_other_kinds(defaults):
    cases = defaults.build_cases(["pixel art", "maze"])
    assert [round(255 * case.sigma) for case in cases] == [0, 2, 6, 12, 25] * 4
    for case in cases:
        assert case.truth.shape[:2] == (128, 128)
        assert 0 <= case.truth.min() < case.truth.max() <= 1
        if case.is_quantized:
            np.testing.assert_allclose(255 * case.noisy, np.round(255 * case.noisy.clip(0, 1)), atol=1e-4)
        else:
            assert np.std(case.noisy - case.truth) == pytest.approx(case.sigma, rel=0.03)
    for case, expected in zip(defaults.build_cases(["maze"]), cases[10:], strict=True):
        np.testing.assert_array_equal(case.noisy, expected.noisy)


def test_noisy_case_scores_above_its_input(defaults):
    case = defaults.build_cases(["sinogram"])[4]
    score = defaults.score_case(replace(case, truth=case.truth[32:96, 32:96], noisy=case.noisy[32:96, 32:96]))
    assert score.loss < -5
    assert abs(score.oracle_gap) < 1
    assert (score.outlier_count, score.value_count) == (0, 64 * 64)


def test_summary_aggregates_by_kind_and_overall(defaults):
    improved = defaults.CaseScore(
        "a", 0.1, False, 0.1, input_psnr=20, default_psnr=30, oracle_psnr=31, outlier_count=0, value_count=10_000
    )
    degraded = replace(improved, kind="b", default_psnr=17, outlier_count=6, value_count=30_000)
    assert defaults.build_summary_table([improved, degraded]).rows == [
        ["a", "0 of 1", "0.00", "1.00", "0.00"],
        ["b", "1 of 1", "3.00", "14.00", "2.00"],
        ["all", "1 of 2", "3.00", "7.50", "1.50"],
    ]
