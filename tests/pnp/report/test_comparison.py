"""Merging stored runs."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

pytestmark = pytest.mark.slow

RELEASED_RUN = Path(__file__).parents[2] / "released/run"
COMMAND = ("compare", "data.crop=24", "data.limit=2", "figure.formats=[]")


def test_different_methods_with_one_label_get_run_names(cli):
    cli(*COMMAND, "methods=[l2]", "out=a")
    for directory, exponent in (("b", 1), ("c", 1.5)):
        Path("m.yaml").write_text(f"prior: {{name: tv, p: {exponent}}}\nsolver: admm\n")
        cli(*COMMAND, "methods=[m.yaml]", f"out={directory}")
    cli("report", "a", "b", "c", "out=all")
    assert list(pd.read_csv("all/results.csv")["method"].unique()) == ["l2", "m (b)", "m (c)"]


@pytest.mark.parametrize(
    ("crop", "arguments", "message"), [(20, [], "differs between the runs"), (24, ["out=a"], "holds a run of its own")]
)
def test_invalid_merge_is_rejected(cli, crop, arguments, message):
    cli(*COMMAND, "methods=[l2]", "out=a")
    cli(*COMMAND, f"data.crop={crop}", "methods=[guess]", "out=b")
    assert message in cli.refused("report", "a", "b", *arguments)


def test_stored_path_label_is_shortened(cli, read_latex_rows):
    shutil.copytree(RELEASED_RUN, "old")
    record = Path("old/run.json")
    record.write_text(record.read_text().replace('"method": "l2"', '"method": "tuned/tv.yaml"'))
    cli("report", "old", "figure.formats=[]", "out=a")
    assert list(read_latex_rows("a/table.tex")) == ["tv (tuned)", "tv"]
