import numpy as np
import pytest
from noise_support import COMPLEX_IMAGE, GRAY_IMAGE, VOLUME, compute_rmse, draw_correlated_noise, simulate_problem
from support import add_noise, build_task_operator, compute_psnr

import pnp

pytestmark = pytest.mark.slow

METHODS = {str(strength): {"base": "tv", "strength": strength} for strength in (0.02, 1, 30)}
CORRELATED_NOISE = {"name": "camera", "sigma": 0.04, "grain": 0.9}


def assert_best_is_first(rows):
    true_psnrs = [compute_psnr(row.image, GRAY_IMAGE) for row in rows]
    assert true_psnrs[0] == max(true_psnrs) > min(true_psnrs) + 0.5


def test_sure_estimates_psnr_under_correlated_noise(rng):
    y = GRAY_IMAGE + draw_correlated_noise(rng, GRAY_IMAGE.shape, 0.04)
    rows = pnp.rank(y, pnp.Identity(y.shape), METHODS, noise=CORRELATED_NOISE)
    assert_best_is_first(rows)
    np.testing.assert_allclose(
        [row.psnr for row in rows], [compute_psnr(row.image, GRAY_IMAGE) for row in rows], atol=0.7
    )


def test_holdout_selects_best_under_correlated_noise(rng):
    op = build_task_operator("inpaint", GRAY_IMAGE.shape, missing=0.5)
    y = op(GRAY_IMAGE + draw_correlated_noise(rng, GRAY_IMAGE.shape, 0.04))
    assert_best_is_first(pnp.rank(y, op, METHODS, noise=CORRELATED_NOISE))


def test_best_is_selected_under_poisson_noise(rng):
    y = rng.poisson(10 * GRAY_IMAGE) / 10
    assert_best_is_first(pnp.rank(y, pnp.Identity(y.shape), METHODS))


def test_best_is_selected_under_impulse_noise(rng):
    y = np.where(rng.random(GRAY_IMAGE.shape) < 0.1, 1, add_noise(GRAY_IMAGE, 0.05))
    assert_best_is_first(pnp.rank(y, pnp.Identity(y.shape), METHODS))


@pytest.mark.parametrize("x", [VOLUME, COMPLEX_IMAGE], ids=["volume", "complex"])
def test_sure_estimates_psnr_in_any_space(rng, x):
    noise = 0.05 * rng.standard_normal((*x.shape, 2)) @ [1, 1j]
    y = x + (noise if np.iscomplexobj(x) else noise.real)
    rows = pnp.rank(y, pnp.Identity(pnp.Space(x.shape, dtype=x.dtype)), METHODS, sigma=0.05)
    true_psnrs = [20 * np.log10(row.peak / compute_rmse(row.image, x)) for row in rows]
    np.testing.assert_allclose([row.psnr for row in rows], true_psnrs, atol=1.5)


@pytest.mark.parametrize("name", ["identity", "fft"])
def test_holdout_selects_best_in_any_space(name):
    op, x, y = simulate_problem(name, 0.05)
    methods = {label: method | {"solver": {"iterations": 10}} for label, method in METHODS.items()}
    errors = [compute_rmse(row.image, x) for row in pnp.rank(y, op, methods, sigma=0.05)]
    assert errors[0] == min(errors)
