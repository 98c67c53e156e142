"""A stored row is recomputed after a change to the code or the configuration that produced it."""

import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

import pnp
from pnp.config.registry import CONF_DIRECTORY

pytestmark = pytest.mark.slow


def read_psnr(run_directory):
    return pd.read_csv(Path(run_directory) / "results.csv")["psnr"]


def run_comparison(site_directory, output_directory):
    arguments = ["data.crop=8", "data.limit=1", "methods=[m.yaml]", f"out={output_directory}", "overwrite=true"]
    command = [sys.executable, "-m", "pnp", "compare", "task=denoise", "figure.formats=[]", *arguments]
    subprocess.run(command, cwd=site_directory, check=True, capture_output=True)


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    """An editable copy of the packages, with the completed run `first` of a prior that spans two user files."""
    site, root = tmp_path_factory.mktemp("site"), Path(pnp.__file__).parent.parent
    for package in ("pnp", "priors", "solvers"):
        shutil.copytree(root / package, site / package)
    shutil.copytree(CONF_DIRECTORY, site / "pnp/conf", dirs_exist_ok=True)
    (site / "helper.py").write_text("NAME = 'l2'\n")
    (site / "mine.py").write_text("import pnp\nfrom helper import NAME\ndef make():\n    return pnp.prior(NAME)\n")
    (site / "m.yaml").write_text(yaml.safe_dump({"prior": {"_target_": "mine.make"}, "solver": "lstsq"}))
    run_comparison(site, site / "first")
    return site


def test_changed_initialization_is_not_resumed(cli):
    command = ("compare", "task=inpaint", "data.crop=24", "data.limit=2", "methods=[main.yaml]", "out=run")
    Path("main.yaml").write_text("prior: tv\nsolver: {name: hqs, iterations: 1}\nstart: first.yaml\n")
    Path("first.yaml").write_text("base: l2\n")
    cli(*command)
    original_psnr = read_psnr("run")
    Path("first.yaml").write_text("base: wavelet\n")
    assert "holds other results" in cli.refused(*command)
    cli(*command, "overwrite=true")
    assert (read_psnr("run") != original_psnr).all()


@pytest.mark.parametrize(
    "filename", ["priors/gradient.py", "solvers/algorithms/lstsq.py", "pnp/conf/method/tv.yaml", "helper.py"]
)
def test_changed_source_file_is_not_resumed(tmp_path, site_directory, filename):
    path = site_directory / filename
    original_text, original_rows = path.read_text(), set(site_directory.glob("first/rows/*"))
    shutil.copytree(site_directory / "first", tmp_path / "run")
    path.write_text(original_text + "# changed\n")
    run_comparison(site_directory, tmp_path / "run")
    path.write_text(original_text)
    assert len(list(tmp_path.glob("run/rows/*"))) == 2 * len(original_rows) == 2
