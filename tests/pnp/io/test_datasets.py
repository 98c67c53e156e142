import numpy as np
import pandas as pd
import pytest

import pnp
from pnp.config.data import open_dataset


def test_training_and_tuning_sets_are_disjoint(data):
    training, tuning = (set(open_dataset(name).sample_loaders) for name in ("bsds_train", "bsds_tune"))
    assert (len(training), len(tuning), training & tuning) == (370, 30, set())


@pytest.mark.slow
@pytest.mark.parametrize(("black", "white"), [(-1, 1), (293, 296), (-80, -20), (0, 7)])
def test_comparison_uses_the_image_range(cli, photo, black, white):
    normalized = (photo - photo.min()) / np.ptp(photo)
    np.save("in.npy", black + (white - black) * normalized)
    assert "own range" in cli("compare", "task=inpaint", "data=in.npy", "methods=[l2]", "out=run")
    row = pd.read_csv("run/results.csv").iloc[0]
    assert (row["black"], row["white"]) == (black, white)
    assert row["psnr"] == pytest.approx(pnp.compare(normalized, "inpaint", ["l2"])["psnr"].item(), abs=0.01)
