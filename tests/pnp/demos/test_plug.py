import numpy as np
import pytest
from scipy.stats import spearmanr

pytestmark = pytest.mark.slow


def test_restoration_correlates_with_denoising(compute_values):
    values = compute_values("ladder")
    psnr = values["restoration"]
    assert spearmanr([values["denoising"][name] for name in psnr], list(psnr.values())).statistic > 0.85
    assert psnr["cnn"] > max(psnr["blur"], psnr["median"], psnr["tv"]) + 1


def test_default_denoiser_deblurs(compute_values):
    psnr = compute_values("swap")["psnr"]
    assert psnr["cnn"] > psnr["measured"] + 5


def test_sample_ranking_is_monotonic(compute_sample_values):
    assert (np.diff(list(compute_sample_values("ladder")["restoration"].values())) > 0).all()
