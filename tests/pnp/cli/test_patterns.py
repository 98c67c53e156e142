from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.linalg import hadamard
from support import compute_psnr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "shape"),
    [
        ("task.patterns=hadamard task.order=zigzag", (12, 19)),
        ("task.patterns=hadamard task.order=cake task.pairs=halves", (16, 16)),
        ("task.patterns=scrambled seed=3", (12, 19)),
        ("task.patterns=random", (12, 19)),
        ("task.patterns=fourier", (12, 19)),
        ("task.patterns=fourier task.steps=3", (16, 16)),
    ],
)
def test_round_trip_with_gain_and_ambient_light(cli, camera, settings, shape):
    x = camera[130:, 210:][: shape[0], : shape[1]]
    cli("patterns", *settings.split(), f"task.shape=[{shape[0]},{shape[1]}]", "task.rate=0.6", "out=dmd")
    frames = np.stack([np.asarray(Image.open(path)) / 255 for path in sorted(Path("dmd").glob("*.png"))])
    assert "fourier" in settings or set(np.unique(frames)) == {0, 1}
    volts = 0.02 * (frames * x).sum((1, 2)) + 3
    pd.DataFrame({"time": 0.1 * np.arange(len(volts)), "volts": volts}).to_csv("y.csv", index=False)
    cli("restore", "input=y.csv", "task=spc", "task.patterns=dmd", "method=tv", "task.sigma=0", "output=x.npy")
    assert compute_psnr(np.load("x.npy") / 0.02, x) > 27


def test_frames_are_enlarged_and_centered_on_device(cli):
    cli("patterns", "task.shape=[4,4]", "task.order=natural", "task.rate=1", "size=[10,14]", "array=true")
    frames = np.load("patterns/frames.npy")
    assert frames.shape == (32, 10, 14)
    assert (frames[0] > 0).sum() == 64
    np.testing.assert_array_equal(frames[::2, 1:9:2, 3:11:2].reshape(16, 16) > 0, hadamard(16) > 0)


def test_non_empty_directory_is_rejected(cli):
    cli("patterns", "task.shape=[4,4]", "array=true")
    assert "not empty" in cli.refused("patterns", "task.shape=[4,4]")
