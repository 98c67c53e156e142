import numpy as np
import pytest
from scipy.stats import kurtosis

from pnp.demos.inputs import compute_differences


@pytest.mark.parametrize("patterns", ["scrambled", "random", "hadamard"])
def test_readings_are_sums_over_active_mirrors(compute_values, patterns):
    values = compute_values("readings", patterns=patterns)
    truth, frames, readings, minimum_norm = (values[key] for key in ("truth", "frames", "readings", "minimum_norm"))
    assert readings.min() > 0
    assert np.median(readings) == pytest.approx(truth.sum() / 2, rel=0.02)
    for image in (truth, minimum_norm):
        assert [image[frame].sum() for frame in frames] == pytest.approx(readings, rel=1e-5)
    assert np.linalg.norm(minimum_norm) < np.linalg.norm(truth)


@pytest.mark.slow
def test_psnr_increases_over_iterations(compute_values):
    psnr = list(compute_values("emerging")["psnr"].values())
    assert psnr[0] < 13
    assert psnr[-1] > 26
    assert (np.diff(psnr[:4]) > 0).all()


@pytest.mark.slow
def test_samples_have_smooth_regions_and_edges(compute_sample_values):
    for image in compute_sample_values("samples")["samples"]:
        differences = compute_differences(image)
        assert differences.std() < image.std()  # for white noise the ratio is 1.41
        assert kurtosis(differences) > 1  # for white noise it is 0


@pytest.mark.slow
def test_entropy_threshold_masks_some_pixels(compute_values):
    values = compute_values("entropy")
    assert 0 <= values["entropy"].min() <= values["entropy"].max() <= 5
    assert 0.005 < values["masked_fraction"] < 0.6
