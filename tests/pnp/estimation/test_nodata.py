"""Extreme indirect measurements are no-data markers only if the operator cannot explain them."""

import numpy as np
import pytest
import skimage.data
from noise_support import UndersampledFFT, compute_rmse, simulate_problem
from support import add_noise, compute_psnr

import pnp

LOW_CONTRAST = skimage.data.moon()[::8, ::8] / 255
GRATING = 0.5 + 0.3 * np.cos(np.arange(64) * np.pi / 4) + 0.05 * LOW_CONTRAST


def build_fourier_operator():
    mask = np.random.default_rng(0).random((64, 64)) < 0.3
    mask[np.ix_(range(-9, 9), range(-9, 9))] = True
    return pnp.Fourier(mask)


def build_binary_matrix():
    patterns = np.random.default_rng(0).random((400, 64 * 64)).round()
    patterns[0] = 1
    return pnp.Matrix(patterns, (64, 64))


OPERATORS = {
    "fourier": build_fourier_operator,
    "hadamard": lambda: pnp.SinglePixel((64, 64), rate=0.1, patterns="hadamard", order="cake"),
    "binary": build_binary_matrix,
}


@pytest.mark.parametrize("name", OPERATORS)
@pytest.mark.parametrize("image", [LOW_CONTRAST, GRATING, LOW_CONTRAST + 50], ids=["moon", "grating", "offset"])
def test_dominant_valid_measurement_is_kept(name, image):
    op = OPERATORS[name]()
    y = add_noise(op(image), 0.002)
    result = pnp.restore(y, op, "l2", sigma=0.002)
    reference = pnp.restore(y, op, "l2", noise={"name": "gaussian", "sigma": 0.002, "outliers": False})
    assert result.untrusted.missing == 0
    np.testing.assert_allclose(result.image, reference.image, atol=1e-4)


@pytest.mark.parametrize("name", ["hadamard", "binary"])
@pytest.mark.parametrize("marker", [-999999, -3.4e38])
def test_marker_beside_dc_measurement_is_dropped(name, marker):
    op = OPERATORS[name]()
    y = add_noise(op(LOW_CONTRAST), 0.002)
    y.flat[np.flatnonzero(op(LOW_CONTRAST))[[40, 90]]] = marker
    result = pnp.restore(y, op, "l2", sigma=0.002)
    assert result.untrusted.missing == 2
    assert compute_psnr(result.image, LOW_CONTRAST) > 26


@pytest.mark.slow
@pytest.mark.parametrize("name", ["identity", "fft"])
def test_marker_is_dropped_in_any_space(name):
    op, x, y = simulate_problem(name, 0.01)
    reference_error = compute_rmse(pnp.restore(y, op, "l2", sigma=0.01).image, x)
    y.flat[np.flatnonzero(y)[[400, 900]]] = -9999
    result = pnp.restore(y, op, "l2", sigma=0.01)
    assert result.untrusted.missing == 2
    assert compute_rmse(result.image, x) < 1.2 * reference_error


def test_off_center_peak_of_complex_image_is_kept():
    op = UndersampledFFT(pnp.Space((48, 48), dtype=complex))
    x = (LOW_CONTRAST[:48, :48] + 10) * np.exp(2j * np.pi * 3 * np.arange(48) / 48)
    assert pnp.restore(op(x), op, "guess", sigma=0.01).untrusted.missing == 0


@pytest.mark.parametrize(("width", "centers"), [(0.1, [20]), (0.35, [20]), (0.35, [20, 40])])
def test_bright_star_is_no_marker(width, centers):
    rows, columns = np.indices((64, 64))
    stars = sum(1e6 * np.exp(-((rows - center) ** 2 + (columns - center) ** 2) / (2 * width**2)) for center in centers)
    y = add_noise(200 + stars, 14).clip(max=9e5)
    assert pnp.restore(y, pnp.Identity(y.shape), "guess", sigma=14).untrusted.missing == 0


@pytest.mark.parametrize(("marker", "count"), [(9999, 2), (9999, 200), (9.97e36, 1), (-9999, 1)])
def test_marker_without_halo_is_missing(marker, count):
    y = add_noise(LOW_CONTRAST, 0.01)
    y.flat[7 : 7 + 19 * count : 19] = marker
    assert pnp.restore(y, pnp.Identity(y.shape), "guess", sigma=0.01).untrusted.missing == count
