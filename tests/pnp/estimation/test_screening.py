import numpy as np
import pytest
from noise_support import COLOR_IMAGE, GRAY_IMAGE, build_random_patterns, compute_rmse, denoise_image, simulate_problem
from support import add_noise, build_task_operator, compute_psnr

import pnp
from pnp.config.noise import parse_noise_request
from pnp.estimation.screening import screen_measurements
from pnp.operators.validation import validate_operator

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("task", ["denoise", "deblur", "superres", "demosaic"])
@pytest.mark.parametrize(("value", "category"), [(3, "wrong"), (-9999, "missing"), (np.nan, "missing")])
def test_sparse_invalid_pixels_are_excluded(task, value, category):
    x = COLOR_IMAGE[:64, :64] if task == "demosaic" else COLOR_IMAGE[:64, :64, 1]
    op = build_task_operator(task, x.shape[:2])
    y = add_noise(op(x), 0.01)
    reference_psnr = compute_psnr(pnp.restore(y, op, "tv").image, x)
    y[2::9, 3::11] = value
    result = pnp.restore(y, op, "tv")
    assert getattr(result.untrusted, category) == y[2::9, 3::11].size
    assert compute_psnr(result.image, x) > reference_psnr - 0.7


def test_outlier_detection_can_be_disabled():
    y = add_noise(GRAY_IMAGE, 0.01)
    y[50, 50] = 5
    assert denoise_image(y, "tv").image[50, 50] < 1
    assert denoise_image(y, "tv", noise={"outliers": False}).image[50, 50] > 4.5


@pytest.mark.parametrize(("patterns", "rate"), [("binary", 400 / 1024), ("scrambled", 0.4)])
@pytest.mark.parametrize("value", [0, np.nan])
def test_dropped_measurement_is_excluded(rng, patterns, rate, value):
    x = GRAY_IMAGE[::4, ::4]
    op = build_random_patterns(patterns, x.shape, rate, rng)
    y = op(x)
    reference_psnr = compute_psnr(pnp.restore(y, op, "tv").image, x)
    y[y.argmax()] = value
    result = pnp.restore(y, op, "tv")
    assert result.untrusted.wrong + result.untrusted.missing == 1
    assert compute_psnr(result.image, x) > reference_psnr - 0.5


def test_outlier_among_binary_patterns_is_detected(rng):
    x = GRAY_IMAGE[::2, ::2]
    op = build_random_patterns("binary", x.shape, 0.35, rng)
    y = op(x)
    y[7] += 15 * y.std()
    assert pnp.restore(y, op, "l2", sigma=0.1).untrusted.wrong == 1


def screen_array(op, y):
    real_operator = validate_operator(op)
    return screen_measurements(real_operator, real_operator.parse_measurements(y), parse_noise_request(None), False)


def test_nan_excludes_both_parts_of_complex_measurement():
    op, _, y = simulate_problem("fft", 0.01)
    y[1, 2] = np.nan
    assert (~screen_array(op, y).valid_mask).nonzero().tolist() == [[0, 0, 1, 2, 0], [0, 0, 1, 2, 1]]


def test_clipped_regions_of_volume_are_kept():
    op, _, y = simulate_problem("identity", 0.05)
    screening = screen_array(op, y.clip(0.2, 0.6))
    assert screening.valid_mask is None
    assert screening.counts.saturated == (y >= 0.6).sum()


def test_declared_impulses_in_volume_are_imputed(rng):
    op, x, y = simulate_problem("identity", 0.01)
    is_outlier = rng.random(x.shape) < 0.05
    y = np.where(is_outlier, 1.5 * (rng.random(x.shape) < 0.5), y)
    result = pnp.restore(y, op, "tv", noise="impulse")
    assert result.untrusted.wrong == pytest.approx(is_outlier.sum(), rel=0.02)
    assert compute_rmse(result.image, x) < 0.3 * compute_rmse(y, x)
