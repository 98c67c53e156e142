"""Files that the released commits wrote still open, and give the results that they gave then."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import add_noise, compute_psnr

import pnp

RELEASED = Path(__file__).parent / "released"
SECOND_RELEASE = RELEASED / "f1704d7"

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("run", [RELEASED / "run", SECOND_RELEASE / "run"])
def test_run_directory_reproduces_its_tables(cli, run):
    cli("report", run, "out=report")
    # The intervals are not stored results. They are recomputed from the rows.
    for name, derived in (("results.csv", []), ("summary.csv", ["low", "high", "gap_low", "gap_high"])):
        stored, actual = (pd.read_csv(directory / name).drop(columns=derived) for directory in (run, Path("report")))
        pd.testing.assert_frame_equal(actual[stored.columns], stored)
    assert Path("report/report.html").read_text().count("data:image/png") == 8


def test_run_directory_reproduces_its_latex(cli):
    cli("report", RELEASED / "run", "out=report")
    assert r"l2 & \textbf{23.39} & \textbf{0.817}" in Path("report/table.tex").read_text()


def test_run_without_floats_cannot_be_rescored(cli):
    assert "floats" in cli.refused("report", RELEASED / "run", "metrics=[mae]")


def test_run_with_floats_can_be_rescored():
    rows = pnp.rescore(SECOND_RELEASE / "run", ["psnr", "mae"])
    np.testing.assert_allclose(rows["psnr"], pd.read_csv(SECOND_RELEASE / "run/results.csv")["psnr"], atol=1e-3)
    assert (rows["mae"] <= 10 ** (-rows["psnr"] / 20)).all()  # the mean absolute error never exceeds the RMS


def test_run_directory_merges_with_new_run(cli):
    cli("compare", "task=inpaint", "data.crop=20", "data.limit=2", "methods=[lp]", "out=new")
    output = cli("report", RELEASED / "run", "new", "out=both")
    assert list(pd.read_csv("both/summary.csv")["method"]) == ["l2", "tv", "lp"]
    assert "no mean" not in output


@pytest.mark.parametrize(
    ("path", "task", "expected"),
    [
        ("tv.yaml", "deblur", 22.482),
        ("derived.yaml", "deblur", 21.879),
        ("derived.yaml", "denoise", 24.891),
        ("f1704d7/cnn.yaml", "deblur", 25.767),
        ("f1704d7/cnn.yaml", "superres", 26.030),
        ("f1704d7/cnn/weights.safetensors", "deblur", 14.989),
        ("f1704d7/cnn/weights.safetensors", "superres", 24.494),
    ],
)
def test_stored_method_keeps_its_result(photo, path, task, expected):
    assert pnp.compare(photo, task, [RELEASED / path])["psnr"].item() == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("kind", "settings", "expected"), [("gmm", {"stride": 2}, 25.068), ("cnn", {}, 22.653)])
def test_stored_weights_keep_their_result(photo, kind, settings, expected):
    prior = pnp.prior(RELEASED / kind / "weights.safetensors", **settings)
    assert compute_psnr(prior.denoise(add_noise(photo, 0.1), 0.1), photo) == pytest.approx(expected, abs=0.01)


def test_checkpoint_resumes(cli, tmp_path):
    shutil.copytree(RELEASED / "gmm", tmp_path / "gmm")
    recipe = ("train.patch=4", "train.components=3", "train.steps=2", "train.patches=[3000,3000]")
    cli("train", "prior=gmm", "data=photos", *recipe, "out=gmm")
    assert (tmp_path / "gmm/weights.safetensors").read_bytes() == (RELEASED / "gmm/weights.safetensors").read_bytes()


def test_pattern_description_matches_its_frames(cli):
    directory = SECOND_RELEASE / "patterns"
    frames = np.array([np.asarray(Image.open(path)) > 0 for path in sorted(directory.glob("*.png"))])
    image = 0.2 + 0.5 * frames[2] + 0.1 * frames[6]  # in the span of the measured patterns
    np.save("y.npy", (frames * image).sum((1, 2)))
    cli("restore", "input=y.npy", "task=spc", f"task.patterns={directory}", "task.sigma=0", "method=tv", "output=x.npy")
    assert np.corrcoef(np.load("x.npy").ravel(), image.ravel())[0, 1] > 0.99
