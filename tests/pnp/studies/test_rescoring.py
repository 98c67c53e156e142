"""Metrics are added to a finished run without solving again."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pnp
from pnp.cli.main import run_command

pytestmark = pytest.mark.slow

COMMAND = ("compare", "data.crop=20", "data.limit=3", "figure.formats=[]", "task=denoise", "methods=[l2]")
COMMAND += ("metric.border=2",)
PLUGIN = """
import pnp

@pnp.register_metric("worst", title="Largest error", decimals=3)
def compute_max_error(estimate, truth):
    return abs(estimate - truth).max()
"""


@pytest.fixture
def original_rows(cli):
    """The rows of the run `a`, which lacks the metric of metrics.py."""
    Path("metrics.py").write_text(PLUGIN)
    cli(*COMMAND, "out=a")
    return pd.read_csv("a/results.csv")


@pytest.fixture
def expected_scores(cli, original_rows):
    """The metric's scores in the run `fresh`, which stores no floats."""
    cli(*COMMAND, "out=fresh", "plugins=metrics.py", "metrics=[worst]", "floats=false")
    return pd.read_csv("fresh/results.csv")["worst"]


def test_report_adds_metric(cli, original_rows, expected_scores):
    cli("report", "a", "plugins=metrics.py", "metrics=[worst]", "out=scored")
    rows = pd.read_csv("scored/results.csv")
    assert rows["seconds"].equals(original_rows["seconds"]) and rows["worst"].equals(expected_scores)
    assert "kept no floats" in cli.refused("report", "fresh", "metrics=[mae]")


def test_resumed_run_adds_and_updates_metric(cli, capsys, original_rows, expected_scores):
    assert run_command([*COMMAND, "out=a", "plugins=metrics.py", "metrics=[psnr,worst]"]) == 0
    output, progress = capsys.readouterr()
    assert "3 of 3 results were already" in output and "Largest error" in output and not progress
    rows = pd.read_csv("a/results.csv")
    assert rows["seconds"].equals(original_rows["seconds"]) and rows["worst"].equals(expected_scores)

    Path("metrics.py").write_text(PLUGIN.replace("return ", "return 2 * "))
    cli(*COMMAND, "out=a", "plugins=metrics.py", "metrics=[worst]")
    np.testing.assert_allclose(pd.read_csv("a/results.csv")["worst"], 2 * expected_scores)


def test_rescore_applies_stored_protocol(original_rows):
    rows = pnp.rescore("a", {"mse": lambda estimate, truth: np.mean((estimate - truth) ** 2, dtype=float)})
    np.testing.assert_allclose(-10 * np.log10(rows["mse"]), original_rows["psnr"], atol=1e-4)
