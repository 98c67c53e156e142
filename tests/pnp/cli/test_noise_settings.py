"""The `noise.*` settings of the commands, and the noise that they report."""

import numpy as np
import pandas as pd
import pytest
import yaml
from noise_support import GRAY_IMAGE
from PIL import Image
from support import add_noise, compute_psnr

import pnp


@pytest.fixture
def counts_file(cli, rng):
    Image.fromarray(rng.poisson(40 * GRAY_IMAGE).astype(np.uint16)).save("counts.png")
    return "counts.png"


@pytest.mark.slow
def test_list_setting_gives_one_recorded_table_per_value(cli, tmp_path):
    small_data = ("data.crop=24", "data.limit=2", "figure.formats=[]")
    cli("compare", "task=denoise", "noise=poisson", "noise.peak=[3,30]", "methods=[l2]", *small_data, "out=a")
    sigmas = pd.read_csv("a/results.csv").groupby("setting", sort=False)["sigma"].mean()
    assert list(sigmas.index) == ["poisson peak=3", "poisson peak=30"]
    assert sigmas.iloc[0] / sigmas.iloc[1] == pytest.approx(10**0.5, rel=0.05)
    recorded = yaml.safe_load((tmp_path / "a/config.yaml").read_text())["parts"][1]["noise"]
    assert recorded == {"name": "poisson", "peak": 30, "sigma": 0, "dark": 0}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("noise=poisson noise.gain=-1", "noise.gain must be above 0"),
        ("noise=poisson noise.peak=0", "noise.peak must be above 0"),
        ("noise=poisson noise.gain=1 noise.peak=3", "not both"),
        ("noise.peak=30", "add noise=poisson"),
        ("noise=impulse noise.share=5", "at most 0.5"),
        ("noise=camera noise.sigma=25", "25/255"),
        ("noise=camera noise.grain=-1", "0 or more"),
        ("noise=poison", "did you mean poisson"),
        ("noise=poisson noise.gian=1", "did you mean gain"),
        ("measured=.", "data=DIRECTORY"),
    ],
)
def test_invalid_setting_is_rejected(cli, arguments, message):
    assert message in cli.refused("compare", "task=denoise", *arguments.split())


def test_camera_noise_requires_image_domain_task(cli):
    assert "real 2-D image" in cli.refused("compare", "noise=camera")


@pytest.mark.slow
def test_measured_pairs_score_as_restore_does(cli, tmp_path, camera):
    x = np.round(255 * camera[90:154, 190:254]).astype(np.uint8)
    y = np.round(add_noise(x, 10).clip(0, 255)).astype(np.uint8)
    for name, image in (("clean/a_mean.png", x), ("noisy/a_real.png", y), ("noisy/other.png", y)):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(image).save(tmp_path / name)
    assert "other.png" in cli("compare", "task=denoise", "data=clean", "measured=noisy", "methods=[tv]", "out=a")
    expected = compute_psnr(pnp.restore(y / 255, pnp.Identity(y.shape), "tv", scale=1).image.clip(0, 1), x / 255)
    assert pd.read_csv("a/results.csv")["psnr"].item() == pytest.approx(expected, abs=0.01)
    assert "task=denoise" in cli.refused("compare", "data=clean", "measured=noisy")


@pytest.mark.slow
def test_nan_in_file_is_counted_and_imputed(cli):
    x = GRAY_IMAGE[:48, :48]
    y = add_noise(x, 0.02)
    y[10:14, 20:24] = np.nan
    np.save("y.npy", y)
    assert "16 missing" in cli("restore", "input=y.npy", "method=tv", "output=x.npy")
    assert compute_psnr(np.load("x.npy"), x) > 34


@pytest.mark.slow
@pytest.mark.parametrize("command", ["restore method=tv", "rank methods=[l2]"])
def test_estimated_noise_is_reported_in_one_line(cli, counts_file, command):
    lines = cli(*command.split(), f"input={counts_file}").splitlines()
    (summary,) = (line for line in lines if line.startswith(f"{counts_file}:"))
    assert f"poisson (gain {1 / 65535:.3g}" in summary
    assert "estimated" in summary


def test_gain_in_integer_units_is_rejected(cli, counts_file):
    assert "1/65535" in cli.refused("restore", f"input={counts_file}", "noise=poisson", "noise.gain=1", "output=b.png")
