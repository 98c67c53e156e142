from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import add_noise

import pnp

pytestmark = pytest.mark.slow


def test_denoising_ranks_cnn_above_l2(cli, photo):
    Image.fromarray(np.round(255 * add_noise(photo, 0.05).clip(0, 1)).astype(np.uint8)).save("in.png")
    assert "estimated PSNR" in cli("rank", "input=in.png", "methods=[l2,cnn]", "task.sigma=0.05", "out=run")
    assert Path("run/results.csv").read_text().splitlines()[1].startswith("cnn,")


def test_command_matches_function(cli, photo):
    y = add_noise(photo[:24, :24], 0.05)
    np.save("in.npy", y)
    cli("rank", "input=in.npy", "methods=[l2,wavelet]", "seed=3", "out=run")
    rows = pnp.rank(y, pnp.Identity(y.shape), ["l2", "wavelet"], seed=3)
    table = pd.read_csv("run/results.csv")
    assert table["method"].tolist() == [row.method for row in rows]
    np.testing.assert_allclose(table["error"], [row.error for row in rows], rtol=1e-6)


@pytest.mark.parametrize("family", ["hadamard", "fourier", "random"])
def test_error_decreases_with_rate(cli, camera, family):
    cli("patterns", f"task.patterns={family}", "task.shape=[32,32]", "task.rate=0.5", "array=true")
    np.save("y.npy", (np.load("patterns/frames.npy") / 255 * camera[60:316:8, 150:406:8]).sum((1, 2)))
    command = ("rank", "input=y.npy", "task=spc", "task.patterns=patterns", "methods=[l2]", "out=rates")
    assert "the acquired 0.5" in cli.refused(*command, "task.rate=[0.1,0.7]")
    cli(*command, "task.rate=[0.05,0.2,0.5]")
    table = pd.read_csv("rates/results.csv")
    assert table["rate"].tolist() == [0.05, 0.2, 0.5]
    assert table["error"].is_monotonic_decreasing
    assert Path("rates/by_rate.png").exists()
