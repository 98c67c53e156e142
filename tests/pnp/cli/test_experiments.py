from pathlib import Path

import pandas as pd
import pytest

from pnp.config.registry import EXPERIMENTS

SMALL_JOB = ("compare", "data.crop=20", "data.limit=3", "figure.formats=[]")
EXPERIMENT = """# @package _global_
task: {name: denoise, sigma: 0.1}
methods: {Smooth: l2}
seed: [0, 1]
parts: [{}, {task: inpaint}]
published: [{task: inpaint, source: A paper., values: {Smooth: 12.34}}]
"""


@pytest.fixture
def user_experiment(tmp_path):
    (tmp_path / "my (1).yaml").write_text(EXPERIMENT)
    return "experiment=my (1).yaml"


@pytest.mark.slow
@pytest.mark.parametrize("name", EXPERIMENTS.list_names())
def test_builtin_experiment_runs(cli, data, name):
    crop = 256 if name == "mri_brain" else 40  # its masks have a fixed size
    settings = (f"data.crop={crop}", "data.limit=1", "methods=[guess]", "figure.formats=[]")
    output = cli("compare", f"experiment={name}", *settings, "out=a")
    assert (pd.read_csv("a/results.csv")["status"] == "ok").all()
    assert ("Published:" in output) == ("published" in EXPERIMENTS[name])


@pytest.mark.slow
def test_user_experiment_matches_command_line(cli, tmp_path, user_experiment):
    output = cli(*SMALL_JOB, user_experiment)
    (directory,) = tmp_path.glob("runs/my (1)-*")
    assert output.count("12.34") == 1 and "2 seeds" in output
    cli(*SMALL_JOB, "task=[denoise,inpaint]", "task.sigma=0.1", "methods=[l2]", "seed=[0,1]", "out=a")
    assert sorted(pd.read_csv(directory / "results.csv")["psnr"]) == sorted(pd.read_csv("a/results.csv")["psnr"])


@pytest.mark.slow
def test_command_line_overrides_experiment(cli, user_experiment):
    cli(*SMALL_JOB, user_experiment, "methods=[guess]", "out=a")
    assert set(pd.read_csv("a/results.csv")["method"]) == {"guess"}


@pytest.mark.parametrize(
    ("text", "message"), [("metods: [l2]", "did you mean methods"), ("published: [{values: {}}]", "source")]
)
def test_invalid_experiment_is_rejected(cli, text, message):
    Path("invalid.yaml").write_text(text)
    assert message in cli.refused("compare", "experiment=invalid.yaml")
