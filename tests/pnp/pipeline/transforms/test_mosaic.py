import numpy as np
import pytest
from noise_support import COLOR_IMAGE, compute_rmse, denoise_image

import pnp

MOSAIC = pnp.Bayer((63, 65))(COLOR_IMAGE[40:103, 40:105] * [1, 0.6, 0.2])
NOISY = MOSAIC + np.random.default_rng(0).normal(0, 0.03, MOSAIC.shape)
SIGMA_MAP = np.linspace(0.02, 0.04, MOSAIC.size).reshape(MOSAIC.shape)


@pytest.mark.parametrize("case", ["white", "missing", "huber", "sigma_map"])
def test_each_plane_is_denoised_as_an_image(case):
    y = NOISY.copy()
    if case == "missing":
        y[10:14, 20:30] = np.nan

    def describe_noise(index):
        sigma = SIGMA_MAP[index] if case == "sigma_map" else 0.03
        return {"sigma": sigma, "outliers": False, "fidelity": "huber" if case == "huber" else None}

    image = pnp.restore(y, pnp.Identity(y.shape, mosaic=2), "l2", noise=describe_noise(...)).image
    for plane in np.s_[::2, ::2], np.s_[1::2, ::2]:
        np.testing.assert_allclose(
            image[plane], denoise_image(y[plane], "l2", noise=describe_noise(plane)).image, atol=1e-4
        )


def test_command_estimates_the_noise_of_a_mosaic(cli):
    np.save("raw.npy", NOISY)
    cli("restore", "input=raw.npy", "task.mosaic=2", "output=out.npy")
    assert compute_rmse(np.load("out.npy"), MOSAIC) < 0.75 * compute_rmse(NOISY, MOSAIC)
    assert "period in pixels" in cli.refused("restore", "input=raw.npy", "task.mosaic=0", "output=other.npy")
