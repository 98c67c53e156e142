import numpy as np
import pytest
import scipy.ndimage
import scipy.stats
import skimage.data
import torch
from noise_support import GRAY_IMAGE, compute_rmse, denoise_image, draw_correlated_noise, simulate_problem
from support import add_noise, build_task_operator

import pnp
from pnp.pipeline.error_maps import compute_conformal_quantile


class LinearShrinkage(pnp.Prior):
    """Multiplies its input by `gain`."""

    spec = pnp.PriorSpec(spatial_dims=None)

    def __init__(self, gain):
        self.gain = gain

    def denoise(self, x, sigma):
        return self.gain * x


@pytest.mark.parametrize(
    ("count", "coverage", "expected"), [(19, 0.9, 18), (40, 0.9, 37), (99, 0.9545, 96), (5, 0.9, 5)]
)
def test_conformal_quantile_has_exact_leave_one_out_coverage(rng, count, coverage, expected):
    values = torch.from_numpy(rng.standard_cauchy(count + 1))
    quantiles = [compute_conformal_quantile(values[values != value], coverage) for value in values]
    assert (values <= torch.tensor(quantiles, dtype=values.dtype)).sum() == expected


@pytest.mark.parametrize("gain", [1, 0.5])
@pytest.mark.parametrize(("shape", "tolerance"), [((4096,), 0.15), ((63, 65), 0.06), ((16, 16, 16), 0.06)])
def test_error_map_of_linear_estimator_matches_closed_form(rng, shape, tolerance, gain):
    """For a zero image the estimate is g n, with g = `gain`, and the error of a replicate is (g − 1) g n + g n′.

    A signal has few neighbors to pool, so the variance of its one-replicate calibration score inflates the quantile.
    """
    y, op = 0.05 * rng.standard_normal(shape), pnp.Identity(pnp.Space(shape))
    result = pnp.restore(y, op, prior=LinearShrinkage(gain), sigma=0.05, scale=1, uncertainty=8)
    assert compute_rmse(result.image, 0) == pytest.approx(gain * 0.05, rel=0.05)
    assert compute_rmse(result.error, 0) == pytest.approx(gain * 0.05 * np.hypot(1, gain - 1), rel=tolerance)
    expected_coverage = 2 * scipy.stats.norm.cdf(2 * np.hypot(1, gain - 1)) - 1
    assert np.mean(np.abs(result.image) <= 2 * result.error) == pytest.approx(expected_coverage, abs=tolerance / 4)


def test_conformal_quantile_corrects_bias_of_linear_estimator(rng):
    """The noiseless error is (1 − g) x, and that of a replicate is only g (1 − g) x, with g = 0.5."""
    x = np.kron(rng.standard_normal((48, 48)), np.ones((2, 2)))
    result = pnp.restore(x, pnp.Identity(x.shape), prior=LinearShrinkage(0.5), sigma=1e-3, scale=1, uncertainty=8)
    np.testing.assert_allclose(result.image, 0.5 * x, atol=1e-3)
    assert np.mean(np.abs(result.image - x) <= 2 * result.error) > 0.93
    assert compute_rmse(result.error, 0) == pytest.approx(0.5, rel=0.15)


def test_error_map_of_exact_restoration_is_rounding_error():
    result = pnp.restore(np.zeros((8, 8)), pnp.Identity((8, 8)), prior=LinearShrinkage(1), sigma=0, uncertainty=1)
    np.testing.assert_allclose(result.error, 0, atol=1e-6)


@pytest.mark.slow
def test_error_map_is_positive_in_small_hole():
    x, mask = skimage.data.grass()[100:148, 100:148] / 255, np.ones((48, 48), bool)
    mask[20:26, 20:26] = False
    result = pnp.restore(x * mask, pnp.Mask(mask), "tv", sigma=0, uncertainty=4)
    assert compute_rmse(result.error[~mask], 0) > 0.25 * compute_rmse(result.image[~mask], x[~mask])


@pytest.mark.slow
@pytest.mark.parametrize("noise", ["correlated", "poisson"])
def test_error_map_is_calibrated_in_dark_and_bright_regions(rng, noise):
    x = GRAY_IMAGE
    y = x + draw_correlated_noise(rng, x.shape, 0.04) if noise == "correlated" else rng.poisson(20 * x) / 20
    result = denoise_image(y, "tv", uncertainty=8, noise="camera" if noise == "correlated" else None)
    for region in (x < 0.3, x > 0.6):
        assert 0.5 < np.sqrt(np.mean(result.error[region] ** 2) / np.mean((result.image - x)[region] ** 2)) < 1.3


@pytest.mark.slow
@pytest.mark.parametrize("task", ["spc", "inpaint", "denoise"])
def test_error_map_correlates_with_true_error(camera, task):
    x = camera[60:316:2, 150:406:2]
    op, sigma = build_task_operator(task, x.shape), 0.1 * (task == "denoise")
    result = pnp.restore(add_noise(op(x), sigma), op, "tv", sigma=sigma, uncertainty=4)
    true_error = np.sqrt(scipy.ndimage.uniform_filter((result.image - x) ** 2, 3).clip(0))
    assert np.corrcoef(result.error.ravel(), true_error.ravel())[0, 1] > 0.5


@pytest.mark.slow
@pytest.mark.parametrize("task", ["mri", "ct"])
def test_error_map_covers_texture_in_null_space(task):
    x = skimage.data.grass()[100:148, 100:148] / 255
    op = build_task_operator(task, x.shape)
    result = pnp.restore(op(x), op, "tv", sigma=0, uncertainty=4)
    assert np.mean(np.abs(result.image - x) <= 2 * result.error) > 0.85


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mask", "fft"])
def test_error_map_is_calibrated_in_any_space(name):
    op, x, y = simulate_problem(name, 0.05)
    result = pnp.restore(y, op, "tv", solver={"iterations": 15}, sigma=0.05, uncertainty=3)
    assert np.isrealobj(result.error)
    assert np.mean(np.abs(result.image - x) <= 2 * result.error) > 0.9
    assert compute_rmse(result.error, 0) < 2 * compute_rmse(result.image, x)
