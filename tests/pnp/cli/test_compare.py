import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
import yaml

SMALL_DATA = ("data.crop=24", "data.limit=3", "figure.formats=[]")
SMALL_JOB = ("compare", *SMALL_DATA, "methods=[l2,tv]")
EXECUTABLE = str(Path(sys.executable).with_name("pnp"))
PLUGIN = """
import os, time, pnp, torch

@pnp.register_prior("smooth", width=0.2)
class Smooth(pnp.Prior):
    def __init__(self, width):
        self.width = width

    def denoise(self, x, sigma):
        time.sleep(float(os.environ.get("DENOISE_DELAY", 0)))
        return torch.lerp(x, torch.nn.functional.avg_pool2d(x, 3, 1, 1, count_include_pad=False), min(self.width, 1))

@pnp.register_prior("divergent")
def build_divergent_prior():
    return pnp.from_denoiser(lambda x, sigma: x / 0 if x.mean() > 0.4 else x)

@pnp.register_solver("once")
class SingleStep(pnp.Solver):
    def iterate(self, problem, prior, x):
        yield pnp.Step(prior.denoise(x, 0.1))

@pnp.register_task("rows", stride=2)
def build_row_mask(shape, seed, stride):
    return pnp.Mask((torch.arange(shape[0]) % stride == 0)[:, None].expand(shape))
"""


@pytest.fixture
def plugin(tmp_path):
    (tmp_path / "priors.py").write_text(PLUGIN)
    return "plugins=priors.py"


def read_results(directory):
    return pd.read_csv(Path(directory) / "results.csv").drop(columns="seconds")


@pytest.mark.slow
def test_default_job_writes_run_directory(cli, tmp_path):
    output = cli("compare", "data.crop=32", "data.limit=3")
    (directory,) = (tmp_path / "runs").iterdir()
    table = read_results(directory)
    assert set(table["method"]) == {"l2", "wavelet", "tv", "lp", "ksvd", "epll", "ride", "cnn"} and len(table) == 24
    assert (table["status"] == "ok").all()
    assert format(table["psnr"][table["method"] == "ride"].mean(), ".2f") in output
    assert {"figure.png", "report.html", "table.md", "table.tex", "psnr_vs_seconds.png"} <= set(os.listdir(directory))
    assert len(list(directory.glob("images/*/*.png"))) == 30
    record = json.loads((directory / "run.json").read_text())
    assert record["format"] == 1 and "torch" in record["versions"]
    config = yaml.safe_load((directory / "config.yaml").read_text())
    assert len(config["methods"]["ride"]["random"]["weights_sha256"]) == 64


@pytest.mark.slow
def test_divergent_plugin_fails_alone(cli, plugin):
    output = cli("compare", plugin, *SMALL_DATA, "task=rows", "methods=[smooth,divergent,tv+once]", "out=a", status=1)
    assert (read_results("a").set_index("method")["status"].drop("divergent") == "ok").all()
    assert "Diverged" in output and "no mean" in output


@pytest.mark.slow
def test_plugin_prior_is_listed(cli, plugin):
    assert "smooth" in cli("list", plugin)


@pytest.mark.slow
def test_prior_from_target_path(cli):
    Path("user_prior.py").write_text("import pnp\ndef build(k):\n    return pnp.from_denoiser(lambda x, s: k * x)\n")
    cli("compare", *SMALL_DATA, "task=denoise", "prior._target_=user_prior.build", "prior.k=0.9", "out=a")
    assert (read_results("a")["status"] == "ok").all()


@pytest.mark.slow
def test_killed_run_resumes_to_same_table(cli, tmp_path, plugin):
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf.py").write_text("raise SystemExit('the user conf module was imported')")
    arguments = ["compare", plugin, *SMALL_DATA, "task=denoise", "methods=[l2,smooth]"]
    environment = os.environ | {"DENOISE_DELAY": "60"}
    process = subprocess.Popen([EXECUTABLE, *arguments, "out=a"], env=environment, stderr=subprocess.DEVNULL)
    while not (row_files := list(tmp_path.glob("a/rows/*.json"))) and process.poll() is None:
        time.sleep(0.05)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    assert "not finished" in cli.refused("report", "a")
    modification_time = row_files[0].stat().st_mtime_ns
    cli(*arguments, "out=a")
    cli(*arguments, "out=b")
    pd.testing.assert_frame_equal(read_results("a"), read_results("b"))
    assert row_files[0].stat().st_mtime_ns == modification_time


@pytest.mark.slow
def test_changed_settings_invalidate_stored_rows(cli):
    cli(*SMALL_JOB, "out=a")
    original = read_results("a")
    assert "overwrite=true" in cli.refused(*SMALL_JOB, "out=a", "seed=1")
    for change in ("seed=1", "task.rate=0.2", "solver.iterations=1 prior.p=2 prior.filters=second", "metric.border=2"):
        cli(*SMALL_JOB, "out=a", "overwrite=true", *change.split())
        assert (read_results("a")["psnr"] != original["psnr"]).all()


@pytest.mark.slow
def test_changed_plugin_code_invalidates_stored_rows(cli, plugin):
    scores = []
    for width in ("0.2", "0.6"):
        Path("priors.py").write_text(PLUGIN.replace("self.width = width", f"self.width = {width}"))
        cli("compare", plugin, *SMALL_DATA, "task=denoise", "methods=[smooth]", "out=a", "overwrite=true")
        scores.append(read_results("a")["psnr"])
    assert (scores[0] != scores[1]).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("package", "launcher"),
    [("joblib", ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]), ("submitit", ["hydra/launcher=submitit_local"])],
    ids=["joblib", "submitit"],
)
def test_sweep_matches_single_run(cli, plugin, package, launcher):
    pytest.importorskip(f"hydra_plugins.hydra_{package}_launcher")
    arguments = ["compare", plugin, *SMALL_DATA, "figure.formats=[png]", "methods=[l2,smooth]"]
    command = [EXECUTABLE, *arguments, "-m", "task.rate=0.2,0.4", *launcher, "out=sweep"]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    cli(*arguments, "task.rate=[0.2,0.4]", "out=single")
    pd.testing.assert_frame_equal(read_results("sweep"), read_results("single"), rtol=1e-4)
    assert Path("sweep/psnr_vs_rate.png").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("methods=[tv,rid]", "did you mean ride"),
        ("prior=cnn solver=irls", "solvers that fit"),
        ("task.rat=1", "did you mean rate"),
        ("task=denoise task.sigma=25", "25/255"),
        ("data=nowhere", "not a directory"),
        ("experiment=table1", "ride_table1"),
        ("task.rate=0.1,0.2", "add -m"),
        ("task.patterns=gaussian task.rate=0.9 data=photos", "past the limit"),
        ("seed=x", "an integer"),
        ("task=demosaic data.colour=false", "needs color"),
        ("task.rate=(", "task.rate"),
        ("data.cropp=3", "cropp"),
        ("task=[inpaint,deblur] task.rate=0.5", "rate"),
        ("task=[inpaint,deblurr]", "did you mean deblur"),
        ("task=[]", "empty"),
        ("task.rate=[]", "empty"),
        ("seed=[0,-1]", "non-negative"),
        ("metrics=[psnr,sim]", "did you mean ssim"),
        ("methods=[tv,tv]", "label them"),
        ("experiment=absent.yaml", "no such file"),
        ("figure.zoom=[100,100,90]", "outside the images"),
        ("figure.zoom=left", "[left,top,side]"),
        ("figure.images=[camra]", "did you mean camera"),
        ("figure.formats=[eps]", "valid: pdf"),
        ("figure.width=250", "inches"),
    ],
)
def test_invalid_settings_are_rejected(cli, arguments, message):
    assert message in cli.refused("compare", *arguments.split())
