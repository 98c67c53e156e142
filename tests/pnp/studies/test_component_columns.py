"""Every table names the prior, the weights and the solver that ran."""

import io
import json
import re
from contextlib import redirect_stdout
from pathlib import Path

import pandas as pd
import pytest

import pnp
from pnp.cli.main import run_command
from pnp.config.registry import PRIORS

COMPONENT_COLUMNS = ["prior", "weights", "solver"]
RELEASED_RUN = Path(__file__).parents[2] / "released/run"
COMMAND = ("compare", "task=inpaint", "data.crop=20", "data.limit=2", "figure.formats=[]")


@pytest.fixture(scope="module")
def run_directory(tmp_path_factory):
    """The run directory, with the terminal output in stdout.txt."""
    directory = tmp_path_factory.mktemp("components") / "run"
    with redirect_stdout(io.StringIO()) as output:
        assert run_command([*COMMAND, "methods=[cnn,cnn_plain,l2,guess]", f"out={directory}"]) == 0
    (directory / "stdout.txt").write_text(output.getvalue())
    return directory


def test_frame_ends_with_components_of_restore(small_photo):
    op = pnp.Identity(small_photo.shape)
    frame = pnp.compare(small_photo, op, ["l2"], sigma=0.1, metrics=["mae"])
    result = pnp.restore(small_photo, op, "l2", sigma=0.1)
    assert list(frame.columns[-5:]) == ["white", "mae", *COMPONENT_COLUMNS]
    assert frame.loc[0, COMPONENT_COLUMNS].tolist() == [result.prior, result.weights, result.solver]


@pytest.mark.slow
@pytest.mark.parametrize("filename", ["results.csv", "summary.csv", "run.json"])
def test_records_have_component_columns(run_directory, filename):
    path = run_directory / filename
    rows = pd.read_csv(path) if path.suffix == ".csv" else pd.DataFrame(json.loads(path.read_text())["rows"])
    rows = rows.fillna("").drop_duplicates(["method", *COMPONENT_COLUMNS])
    assert rows["prior"].tolist() == ["cnn_iterate", "cnn", "l2", ""]
    assert rows["solver"].tolist() == ["admm", "admm", "lstsq", "initial_estimate"]
    assert (rows["weights"] != "").tolist() == [True, True, False, False]


@pytest.mark.slow
@pytest.mark.parametrize("filename", ["stdout.txt", "table.md", "details.tex", "report.html"])
def test_tables_name_components(run_directory, filename):
    text = (run_directory / filename).read_text().replace("\\_", "_")
    assert "cnn_iterate + admm" in text and "l2 + lstsq" in text and re.search(r"Weights: [0-9a-f]{8}", text)


@pytest.mark.slow
def test_components_differ_between_images(photo, monkeypatch):
    monkeypatch.setattr(PRIORS, "user_entries", {})

    @pnp.register_prior("gray_only")
    class GrayscaleOnlyPrior(pnp.Prior):
        def check_problem_support(self, context):
            return None if context.channels == 1 else "color"

        def denoise(self, x, sigma):
            return x

    images = [photo[:16, :16], photo[:16, :16, None].repeat(3, 2)]
    frame = pnp.compare(images, "denoise", {"m": {"prior": "l2", "specialized_prior": "gray_only", "solver": "hqs"}})
    assert frame["prior"].tolist() == ["gray_only", "l2"]


@pytest.mark.slow
def test_released_run_merges_with_empty_components(cli):
    cli(*COMMAND, "methods=[lp]", "out=new")
    output = cli("report", RELEASED_RUN, "new", "figure.formats=[]", "out=merged")
    assert pd.read_csv("merged/summary.csv")["prior"].fillna("").tolist() == ["", "", "lp"]
    assert "lp + " in output and "no mean" not in output


@pytest.mark.slow
def test_narrow_terminal_names_components_in_note(cli, monkeypatch, run_directory):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    output = cli("report", run_directory, "out=a")
    assert "prior + solver" not in output and "Ran: cnn_iterate + admm for cnn; cnn + admm for cnn_plain" in output
