"""The fidelity that `restore` selects, judged by the restored image."""

import numpy as np
import pytest
import skimage.data
from support import add_noise, build_task_operator, compute_psnr

import pnp

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("task", ["denoise", "deblur"])
def test_huber_resists_outliers(task, photo, rng):
    op = build_task_operator(task, photo.shape)
    y = add_noise(op(photo), 0.02)
    y += 0.5 * rng.choice([-1, 0, 1], y.shape, p=[0.025, 0.95, 0.025])
    noise = {"name": "gaussian", "sigma": 0.02, "outliers": False}
    gaussian, huber = (
        max(
            compute_psnr(pnp.restore(y, op, "tv+admm", noise=noise | {"fidelity": name}, strength=value).image, photo)
            for value in (2, 5, 15)
        )
        for name in (None, "huber")
    )
    assert huber > gaussian + 1


@pytest.mark.parametrize("task", ["denoise", "deblur"])
def test_poisson_likelihood_is_close_to_default(task, photo, rng):
    op = build_task_operator(task, photo.shape)
    counts = rng.poisson(30 * op(photo))
    noise = {"name": "poisson", "gain": 1, "sigma": 0, "dark": 0}
    default, exact = (pnp.restore(counts, op, noise=noise | {"fidelity": name}).image for name in (None, "poisson"))
    assert compute_psnr(exact / 30, photo) > compute_psnr(default / 30, photo) - 1
    assert exact.mean() == pytest.approx(30 * photo.mean(), rel=0.05)


def test_censoring_helps_on_overexposed_paper():
    x = skimage.data.page()[:80, 48:128] / 160
    op = build_task_operator("deblur", x.shape, size=9)
    y = add_noise(op(x), 0.005).clip(0, 1)
    noise = {"name": "gaussian", "sigma": 0.005}
    censored, plain = (pnp.restore(y, op, "tv", noise=noise | {"outliers": flag}).image for flag in (True, False))
    assert compute_psnr(censored.clip(0, 1), x.clip(0, 1)) > compute_psnr(plain.clip(0, 1), x.clip(0, 1)) + 0.5


def test_user_noise_builds_its_fidelity(photo):
    class IgnoreOneRow(pnp.Noise):
        def variance(self, clean):
            return 0.02**2

        def build_fidelity(self, y, sigma, weights):
            weights = y.new_ones(y.shape)
            weights[..., 20, :] = 0
            return super().build_fidelity(y, sigma, weights)

    y = add_noise(photo, 0.02)
    y[20] = 1 - y[20]
    image = pnp.restore(y, pnp.Identity(y.shape), "l2", noise=IgnoreOneRow()).image
    assert np.abs(image - photo)[20].mean() < 0.3 * np.abs(y - photo)[20].mean()
