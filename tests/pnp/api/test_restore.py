"""`pnp.restore` on data in any units, with any patterns and an unknown noise level."""

import numpy as np
import pytest
import scipy.ndimage
import scipy.signal
from scipy.sparse.linalg import aslinearoperator
from support import add_noise, build_task_operator, compute_psnr, draw_uniform

import pnp
from pnp.config.registry import METHODS, TASKS

slow = pytest.mark.slow


@pytest.fixture(scope="module")
def image(camera):
    return camera[60:316:2, 150:406:2]


@slow
@pytest.mark.parametrize("task", TASKS.list_names())
def test_result_scales_with_measurements(task, color_photo):
    op = build_task_operator(task, color_photo.shape[:2])
    y = add_noise(op(color_photo), 0.02)
    reference = pnp.restore(y, op, "l2")
    assert reference.image.shape == color_photo.shape
    for gain in (1000, 0.08):
        result = pnp.restore(gain * y, op, "l2")
        np.testing.assert_allclose(result.image / gain, reference.image, atol=2e-3)
        assert (result.sigma, result.scale) == pytest.approx((reference.sigma * gain, reference.scale * gain), rel=1e-3)


@slow
@pytest.mark.parametrize(("task", "tolerance"), [("denoise", 0.1), ("deblur", 0.1), ("inpaint", 0.2), ("spc", 0.5)])
@pytest.mark.parametrize("sigma", [0.04, 0.1])
def test_sigma_is_estimated(image, task, tolerance, sigma):
    op = build_task_operator(task, image.shape)
    assert pnp.restore(add_noise(op(image), sigma), op, "l2").sigma == pytest.approx(sigma, rel=tolerance)


@slow
def test_deblurring_measures_correlated_noise_at_mid_frequencies(camera, rng):
    op = build_task_operator("deblur", (256, 256), kernel="disk", size=11)
    noise = scipy.ndimage.gaussian_filter(0.02 * rng.standard_normal(op.shape), 0.8)
    expected = 0.02 * np.exp(-2 * (np.pi * 0.8 * 0.19) ** 2)
    assert pnp.restore(op(camera[::2, ::2]) + noise, op, "l2").sigma == pytest.approx(expected, rel=0.25)


def test_clipping_does_not_bias_sigma(image):
    y = add_noise(2 * image, 0.05).clip(None, 1)
    assert pnp.restore(y, pnp.Identity(y.shape), "l2").sigma == pytest.approx(0.05, rel=0.2)


@slow
@pytest.mark.parametrize("wrap", [np.asarray, aslinearoperator])
def test_binary_patterns_match_orthonormal_ones(photo, wrap):
    x = photo[:32, :32]
    operators = pnp.SinglePixel(x.shape, 0.4), pnp.Matrix(wrap(255 * draw_uniform(410, 1024).round()), x.shape)
    orthonormal, binary = (compute_psnr(pnp.restore(op(x), op, "cnn", sigma=0).image, x) for op in operators)
    assert binary > orthonormal - 1.5


@slow
def test_photon_counts_of_complementary_patterns(photo, rng):
    x, positive = photo[:32, :32], draw_uniform(500, 1024).round()
    matrix = np.vstack([positive, 1 - positive])
    counts = rng.poisson(matrix @ (3000 * x.ravel()))
    result = pnp.restore(counts, pnp.Matrix(matrix, x.shape))
    least_squares = np.linalg.lstsq(matrix, counts / 3000)[0].reshape(32, 32)
    assert compute_psnr(result.image / 3000, x) > compute_psnr(least_squares, x) + 10
    assert 0.4 < result.sigma / counts.mean() ** 0.5 < 2


@slow
def test_default_boundary_does_not_ring(image):
    kernel = np.eye(9) / 9
    y, x = add_noise(scipy.signal.convolve2d(image, kernel, "valid"), 0.005), image[4:-4, 4:-4]
    default = pnp.restore(y, pnp.Blur(y.shape, kernel), "tv").image
    periodic = pnp.restore(y, pnp.Blur(y.shape, kernel, "periodic"), "tv").image
    assert compute_psnr(default, x) > max(compute_psnr(periodic, x), compute_psnr(y, x)) + 5


def test_equal_channels_give_grayscale_result(photo):
    y, op = add_noise(photo, 0.1), pnp.Identity(photo.shape)
    np.testing.assert_array_equal(pnp.restore(np.dstack([y] * 3), op).image, np.dstack([pnp.restore(y, op).image] * 3))


@slow
@pytest.mark.parametrize("method", ["tv", "cnn", "ride", "epll"])
def test_strength_increases_smoothing(photo, method):
    y, op = add_noise(photo, 0.1), pnp.Identity(photo.shape)
    weak, strong = (pnp.restore(y, op, method, sigma=0.1, strength=strength).image for strength in (0.5, 2))
    assert np.abs(np.diff(strong)).mean() < 0.9 * np.abs(np.diff(weak)).mean()


@slow
@pytest.mark.parametrize("task", ["spc", "inpaint", "demosaic"])
@pytest.mark.parametrize("method", sorted(set(METHODS.list_names()) - {"damp"}))
def test_result_fits_noiseless_measurements(method, task, color_photo):
    x = color_photo[:18, :21] if task == "demosaic" else color_photo[:18, :21, 1]
    op = build_task_operator(task, x.shape[:2])
    np.testing.assert_allclose(
        op(pnp.restore(op(x), op, method, solver={"iterations": 3}, sigma=0).image), op(x), atol=2e-5
    )


@slow
@pytest.mark.parametrize("method", ["tv", "epll"])
def test_nonnegativity_beats_clipping(method):
    spots = scipy.ndimage.gaussian_filter(1.0 * (draw_uniform(40, 40) < 0.005), 1)
    op = build_task_operator("deblur", spots.shape, kernel="disk", size=9)
    y = add_noise(op(spots), 1e-3)
    unbounded, bounded = (pnp.restore(y, op, method, nonnegative=flag).image for flag in (False, True))
    assert bounded.min() >= 0 > unbounded.min()
    assert compute_psnr(bounded, spots) > compute_psnr(unbounded.clip(0), spots)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "cnm"}, "did you mean cnn"),
        ({"prior": "gmm", "solver": "amdm"}, "did you mean admm"),
        ({"prior": {"name": "lp", "filter": "both"}}, "did you mean filters"),
        ({"prior": {"name": "lp", "p": 3}}, "at most 2"),
        ({"solver": {"iterations": 0}}, "at least 1"),
        ({"sigma": 25}, "25/255"),
        ({"sigma": -1}, "0 or more"),
        ({"strength": 0}, "above 0"),
        ({"seed": -1}, "seed must be a non-negative integer"),
        ({"device": "gpu7"}, "not available"),
        ({"noise": {"fidelity": "hubre"}}, "did you mean huber"),
        ({"noise": {"name": "gaussian", "sigma": 0.1, "fidelity": "poisson"}}, "add noise=poisson"),
        ({"y": np.full((5, 6), np.inf)}, "infinite values"),
        ({"y": np.zeros((6, 5))}, "shape"),
        ({"y": np.ones(8), "op": pnp.SinglePixel((5, 6))}, "8 .* but .*9 patterns"),
    ],
)
def test_invalid_argument_raises(arguments, message):
    with pytest.raises(pnp.InputError, match=message):
        pnp.restore(**{"y": draw_uniform(5, 6), "op": pnp.Identity((5, 6))} | arguments)
