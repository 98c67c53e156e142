"""Sources far outside the range of an image's bulk cost nothing elsewhere, and keep their flux."""

import numpy as np
import pytest
from noise_support import GRAY_IMAGE, compute_rmse
from support import add_noise, compute_psnr

import pnp

SHAPE = (64, 64)
SCENE = GRAY_IMAGE[::2, ::2]
OPERATORS = {
    "denoise": lambda: pnp.Identity(SHAPE),
    "deblur": lambda: pnp.Blur(SHAPE, np.outer([1, 4, 6, 4, 1], [1, 4, 6, 4, 1])),
}
STAR_FLUXES = {(14, 14): 1e4, (14, 48): 1e5, (48, 30): 1e6}


def compute_distances(center):
    return np.hypot(*(np.indices(SHAPE) - np.reshape(center, (2, 1, 1))))


def draw_star(center):
    profile = np.exp(-(compute_distances(center) ** 2) / 3)
    return profile / profile.sum()


@pytest.mark.slow
@pytest.mark.parametrize("task", OPERATORS)
@pytest.mark.parametrize("flux", [1000, -1000])
def test_spot_costs_nothing_elsewhere(task, flux):
    op = OPERATORS[task]()
    reference_psnr, psnr = (
        compute_psnr(pnp.restore(add_noise(op(x), 0.02), op, sigma=0.02).image[20:], x[20:])
        for x in (SCENE, SCENE + flux * draw_star((6, 6)))
    )
    assert psnr > reference_psnr - 0.3


@pytest.mark.slow
@pytest.mark.parametrize("task", OPERATORS)
@pytest.mark.parametrize("noise", [None, {"name": "poisson", "gain": 1, "sigma": 0, "dark": 0}])
def test_stars_keep_their_flux_on_a_smooth_sky(rng, task, noise):
    op = OPERATORS[task]()
    x = 200 + sum(flux * draw_star(center) for center, flux in STAR_FLUXES.items())
    y = 1.0 * rng.poisson(op(x))
    image = pnp.restore(y, op, noise=noise).image
    apertures = [compute_distances(center) < 8 for center in STAR_FLUXES]
    is_sky = ~np.any(apertures, 0)
    assert compute_rmse(image[is_sky], 200) < 0.25 * 200**0.5
    for aperture in apertures:
        assert (image - 200)[aperture].sum() == pytest.approx((y - 200)[aperture].sum(), rel=0.03)


@pytest.mark.slow
@pytest.mark.parametrize("task", OPERATORS)
def test_stages_are_equivariant_to_gain_and_offset(task):
    op = OPERATORS[task]()
    y = add_noise(op(SCENE + 1000 * draw_star((6, 6))), 0.02)
    transformed = pnp.restore(40 * y - 300, op, "tv", sigma=0.8).image
    np.testing.assert_allclose((transformed + 300) / 40, pnp.restore(y, op, "tv", sigma=0.02).image, atol=5e-3)
