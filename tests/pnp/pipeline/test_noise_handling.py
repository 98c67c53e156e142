"""Non-white noise reaches every prior through the problem transforms and the data fidelity."""

import numpy as np
import pytest
import skimage.data
import torch
from noise_support import GRAY_IMAGE, denoise_image
from support import OPERATORS, add_noise, build_dense_matrix, build_task_operator, compute_psnr, draw_uniform

import pnp
from pnp.config.registry import TASKS
from solvers.fidelity import GaussianFidelity


@pytest.mark.parametrize("name", ["denoise", "spc", "blur_even", "superres", "demosaic", "mirrors"])
def test_weighted_prox_matches_dense_solve(name):
    op = OPERATORS[name]((7, 9))
    z = torch.from_numpy(draw_uniform(1, op.channels or 1, *op.domain))
    weights = torch.from_numpy(0.2 + draw_uniform(*op.forward(z).shape, seed=1))
    y = torch.from_numpy(draw_uniform(*weights.shape, seed=2))
    a = weights.view(-1, 1) * build_dense_matrix(op.forward, z)
    expected = torch.linalg.solve(a.T @ a + 0.1 * torch.eye(z.numel()), a.T @ y.flatten() + 0.1 * z.flatten())
    fidelity = GaussianFidelity(y / weights, 1.0, weights.square())
    np.testing.assert_allclose(fidelity.solve_prox(op, z, 0.1).flatten(), expected, atol=1e-6)


@pytest.mark.slow
def test_per_measurement_sigma_beats_scalar_sigma(camera, rng):
    x = camera[90:186, 190:286]
    sigma_map = np.where(rng.random(x.shape) < 0.5, 0.02, 0.3)
    y = x + sigma_map * rng.standard_normal(x.shape)
    weighted, uniform = (denoise_image(y, "tv", sigma=sigma) for sigma in (sigma_map, np.sqrt(np.mean(sigma_map**2))))
    assert compute_psnr(weighted.image, x) > compute_psnr(uniform.image, x) + 3
    assert weighted.sigma == pytest.approx(uniform.sigma, rel=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("noise", "task"),
    [
        (noise, task)
        for noise in ("poisson", "camera", "impulse")
        for task in ("denoise", "inpaint", "deblur", "superres", "demosaic", "spc")
        if (noise, task) != ("camera", "spc")
    ],
)
def test_plain_denoiser_handles_every_noise_and_task(color_photo, noise, task):
    prior = pnp.from_denoiser(pnp.prior("tv").denoise)
    table = pnp.compare(color_photo, {"name": task, **({"size": 5} if task == "deblur" else {})}, [prior], noise=noise)
    assert table["status"].item() == "ok"
    assert table["psnr"].item() > 15.5
    assert table["noise"].item().startswith("gaussian" if (task, noise) == ("spc", "poisson") else noise)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["deblur", "superres", "inpaint"])
def test_poisson_model_beats_white_noise_model(rng, task):
    x = GRAY_IMAGE**3  # mostly dark, so that a constant variance fits badly
    op = build_task_operator(task, x.shape)
    y = rng.poisson(100 * op(x).clip(0)) / 100
    result = pnp.restore(y, op)
    assert result.noise.name == "poisson"
    assert compute_psnr(result.image, x) > compute_psnr(pnp.restore(y, op, sigma=result.sigma).image, x) + 0.3


@pytest.mark.slow
@pytest.mark.parametrize("method", ["l2", "tv", "wavelet"])
def test_simple_prior_improves_strong_camera_noise(method):
    x = (skimage.data.coffee()[40:232:3, 200:392:3] / 255).astype(np.float32)
    table = pnp.compare(x, "denoise", ["guess", method], noise={"name": "camera", "sigma": 0.05, "grain": 1})
    assert table["psnr"][1] > table["psnr"][0]


@pytest.mark.slow
def test_saturated_highlights_do_not_ring(rng):
    op, x = build_task_operator("deblur", GRAY_IMAGE.shape, size=13), GRAY_IMAGE.copy()
    for row, column in rng.integers(10, 118, (6, 2)):
        x[row : row + 4, column : column + 4] = 8
    y = add_noise(op(x), 0.005).clip(0, 1)
    result = pnp.restore(y, op)
    assert result.untrusted.saturated == (y == 1).sum()
    assert compute_psnr(result.image.clip(0, 1), x.clip(0, 1)) > compute_psnr(y, x.clip(0, 1)) + 6


@pytest.mark.slow
@pytest.mark.parametrize("task", TASKS.builtin_names)
@pytest.mark.parametrize(("gain", "offset"), [(3, 293), (2, -1), (60, -80), (1e-15, 0), (1, 1e3)])
def test_restore_is_equivariant_to_gain_and_offset(color_photo, task, gain, offset):
    x = color_photo.astype(float)
    op = build_task_operator(task, x.shape[:2])
    y = add_noise(op(x), 0.02)
    sigma = 0.02 if task == "ct" else None  # ct uses the same estimator as spc, but slowly
    transformed = pnp.restore(gain * y + offset * op(np.ones_like(x)), op, "l2", sigma=sigma and gain * sigma).image
    expected = pnp.restore(y, op, "l2", sigma=sigma).image
    np.testing.assert_allclose((transformed - offset) / gain, expected, atol=0.02 if sigma else 5e-3)
