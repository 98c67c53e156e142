"""The paper table of two tasks at two noise levels."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pnp
from pnp.cli.main import run_command

pytestmark = pytest.mark.slow

COMMAND = ("compare", "data.crop=20", "data.limit=3", "figure.formats=[]", "task.sigma=[5/255,25/255]")
COMMAND += ("methods=[Start & σ=guess,l2]",)


@pytest.fixture(scope="module")
def run_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("paper") / "run"
    assert run_command([*COMMAND, "task=[inpaint,denoise]", "task.missing=0.5", f"out={directory}"]) == 0
    return directory


def test_settings_share_one_booktabs_tabular(run_directory):
    text = (run_directory / "table.tex").read_text()
    assert text.count(r"\begin{tabular}") == 1 and r"\toprule" in text and r"\hline" not in text
    assert r"\multicolumn{4}{c}{inpaint missing=0.5} & \multicolumn{4}{c}{denoise}" in text
    assert 0 < text.count(r"\rlap") < text.count(r"\textbf")


def test_cells_and_marks_match_csv_files(run_directory, read_latex_rows):
    rows, means = (pd.read_csv(run_directory / name) for name in ("results.csv", "summary.csv"))
    table = read_latex_rows(run_directory / "table.tex")
    columns = list(zip(*table.values(), strict=True))
    assert list(table) == [r"Start \& $\sigma$", "l2"] and len(columns) == 8
    for index, (setting, group) in enumerate(rows.groupby("setting", sort=False)):
        for offset, (metric, flag) in enumerate([("psnr", "winner"), ("ssim", "ssim_winner")]):
            cells = columns[2 * index + offset]
            expected = group.groupby("method", sort=False)[metric].mean().to_numpy()
            assert [float(re.search(r"[\d.]+", cell)[0]) for cell in cells] == pytest.approx(expected, abs=0.005)
            assert [r"\textbf" in cell for cell in cells] == list(expected == expected.max())
            assert ["*" in cell for cell in cells] == list(means[flag][means["setting"] == setting])


def test_merged_runs_give_same_table(cli, run_directory):
    cli(*COMMAND, "task=inpaint", "task.missing=0.5", "out=a")
    cli(*COMMAND, "task=denoise", "out=b")
    cli("report", "a", "b", "out=merged")
    assert Path("merged/table.tex").read_text() == (run_directory / "table.tex").read_text()


def test_report_selects_methods_and_metrics(cli, run_directory, read_latex_rows):
    cli("report", run_directory, "methods=[Smooth=l2]", "metrics=[ssim,seconds]", "out=a")
    assert list(read_latex_rows("a/table.tex")) == ["Smooth"] and "PSNR" not in Path("a/table.csv").read_text()


def test_table_fits_column_in_latex(run_directory, compile_latex):
    preamble = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}"
    assert b"Overfull" not in compile_latex(preamble, run_directory / "table", run_directory / "details")


def mse(estimate, truth):
    return np.mean((estimate - truth) ** 2, dtype=float)


@pytest.mark.parametrize(
    ("lower_is_better", "expected"),
    [(None, "l2"), ([mse], "l2"), ({"mse": False}, "guess")],
    ids=["inferred", "lower", "higher"],
)
def test_metric_direction_selects_bold_cell(tmp_path, photo, read_latex_rows, lower_is_better, expected):
    options = {"metrics": ["psnr", mse], "lower_is_better": lower_is_better, "figure": {"formats": []}}
    rows = pnp.compare(photo, "denoise", ["guess", "l2"], out=tmp_path, **options)
    np.testing.assert_allclose(-10 * np.log10(rows["mse"]), rows["psnr"], atol=1e-4)
    pd.testing.assert_series_equal(pd.read_csv(tmp_path / "results.csv")["mse"], rows["mse"])
    table = read_latex_rows(tmp_path / "table.tex")
    assert [method for method, cells in table.items() if r"\textbf" in cells[1]] == [expected]
    assert (tmp_path / "report.html").exists()
