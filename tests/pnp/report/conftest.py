import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def read_latex_rows():
    """Return a function from the path of a LaTeX table to its cells by row label."""

    def read_rows(path):
        lines = Path(path).read_text().partition("\\midrule\n")[2].partition("\\bottomrule")[0].splitlines()
        return {label: cells for label, *cells in (line.removesuffix(r" \\").split(" & ") for line in lines)}

    return read_rows


@pytest.fixture
def compile_latex(tmp_path):
    """Return a function that compiles a document with pdflatex, and returns the log."""
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex to compile the table")

    def compile_document(preamble, *paths):
        inputs = "".join(rf"\input{{{path}}}" for path in paths)
        (tmp_path / "doc.tex").write_text(rf"{preamble}\begin{{document}}{inputs}\end{{document}}")
        command = ["pdflatex", "-halt-on-error", "doc"]
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, stdin=subprocess.DEVNULL).stdout

    return compile_document
