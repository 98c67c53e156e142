"""A comparison of images with special characters in their names, one of which is truncated."""

import io
from contextlib import redirect_stdout

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from pnp.cli.main import run_command

pytestmark = pytest.mark.slow

IMAGE_NAMES = ["<script>.png", "=1+1.png", "a_b%c|d.png", "$x$ é 中.png", "a.png", "a.jpg", "A.PNG"]


@pytest.fixture(scope="module")
def run_directory(tmp_path_factory, photo):
    """The run directory. Its terminal output is in ../stdout.txt."""
    root = tmp_path_factory.mktemp("names")
    (root / "in").mkdir()
    for offset, name in enumerate(IMAGE_NAMES):
        Image.fromarray((255 * photo[offset:]).astype(np.uint8)).save(root / "in" / name)
    (root / "in/truncated.png").write_bytes((root / "in/a.png").read_bytes()[:200])
    (root / "in/Thumbs.db").write_text("")
    with redirect_stdout(io.StringIO()) as output:
        assert (
            run_command(["compare", f"data={root / 'in'}", "methods=[l2]", "views=[images]", f"out={root / 'a'}"]) == 1
        )
    (root / "stdout.txt").write_text(output.getvalue())
    return root / "a"


def test_non_image_file_is_skipped(run_directory):
    assert "Skipped 1" in (run_directory.parent / "stdout.txt").read_text()


def test_truncated_image_fails_alone(run_directory):
    assert "cannot be read" in pd.read_csv(run_directory / "results.csv", index_col="image")["status"]["truncated.png"]
    assert len(list(run_directory.glob("images/*/l2*.png"))) == len(IMAGE_NAMES)


def test_names_are_escaped(run_directory):
    assert pd.read_csv(run_directory / "results.csv", index_col="image")["status"]["'=1+1.png"] == "ok"
    assert "<script>.png" not in (run_directory / "report.html").read_text()
    assert r"a\_b%c\|d" in (run_directory / "table.md").read_text()


def test_names_compile_in_latex(run_directory, compile_latex):
    compile_latex(r"\documentclass{article}\usepackage{booktabs}", run_directory / "table", run_directory / "details")
