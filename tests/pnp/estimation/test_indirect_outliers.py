"""Indirect measurements are outliers only if no image explains them, and bounds if they are clipped."""

import numpy as np
import pytest
import skimage.data
from noise_support import GRAY_IMAGE, build_random_patterns
from support import add_noise, build_task_operator, compute_psnr

import pnp
from pnp.config.noise import parse_noise_request
from pnp.estimation.screening import screen_measurements
from pnp.operators.validation import validate_operator

SCENE = GRAY_IMAGE[::4, ::4]
WIRES = np.zeros(SCENE.shape)
WIRES[10, 3:29] = WIRES[3:29, 20] = 1
GRATING = np.tile(0.5 + 0.4 * np.cos(np.arange(32) * np.pi / 4), (32, 1))
OPERATORS = {
    "scrambled": lambda: pnp.SinglePixel(SCENE.shape, 0.4),
    "binary": lambda: build_random_patterns("binary", SCENE.shape, 0.4, np.random.default_rng(0)),
    "hadamard": lambda: pnp.SinglePixel(SCENE.shape, 0.4, patterns="hadamard", order="cake"),
    "mri": lambda: build_task_operator("mri", SCENE.shape),
    "ct": lambda: build_task_operator("ct", SCENE.shape, angles=40),
}


def find_excluded_indices(op, y):
    real_operator = validate_operator(op)
    screening = screen_measurements(
        real_operator, real_operator.parse_measurements(y), parse_noise_request(None), False
    )
    if screening.valid_mask is None:
        return []
    return np.flatnonzero(~screening.valid_mask.numpy().reshape(y.size, -1).all(1)).tolist()


@pytest.mark.parametrize("name", OPERATORS)
def test_valid_measurements_are_kept(name):
    op = OPERATORS[name]()
    for image in (SCENE, WIRES, GRATING):
        assert find_excluded_indices(op, add_noise(op(image), 0.002)) == []


def test_residual_of_an_unconverged_fit_is_not_an_outlier():
    image = skimage.data.camera()[80:208:2, 180:308:2] / 255
    op = pnp.Radon(image.shape, np.arange(20) * 9)
    assert find_excluded_indices(op, op(image)) == []


@pytest.mark.parametrize("name", ["scrambled", "binary", "mri", "ct"])
def test_spikes_are_excluded(name):
    op = OPERATORS[name]()
    y = add_noise(op(SCENE), 0.002)
    indices = [y.size // 7, y.size // 3]
    y.flat[indices] += 5 * y.flat[1:].std()
    excluded_indices = find_excluded_indices(op, y)
    assert set(indices) <= set(excluded_indices)
    assert len(excluded_indices) <= len(indices) + (name == "mri")  # a spike may be confused with its conjugate


def test_dead_detector_is_excluded():
    op = OPERATORS["ct"]()
    y = add_noise(op(SCENE), 0.002)
    y[:, 20] = 0
    assert find_excluded_indices(op, y) == np.flatnonzero(y == 0).tolist()


def test_dropout_is_excluded_and_its_conjugate_is_kept():
    op = OPERATORS["mri"]()
    y = add_noise(op(SCENE), 0.002)
    y[1] = 0
    assert find_excluded_indices(op, y) == [1]


@pytest.mark.slow
def test_clipped_measurements_are_bounds():
    op = OPERATORS["scrambled"]()
    y = add_noise(op(SCENE), 0.002)
    clipped = y.clip(*np.quantile(y, [0.15, 0.85]))
    result = pnp.restore(clipped, op, "tv", sigma=0.002)
    without_bounds = pnp.restore(np.where(clipped == y, y, np.nan), op, "tv", sigma=0.002)
    assert (result.untrusted.saturated, result.untrusted.wrong) == ((clipped != y).sum(), 0)
    assert compute_psnr(result.image, SCENE) > compute_psnr(without_bounds.image, SCENE) + 0.3
