import numpy as np
import pytest
from scipy import ndimage
from support import add_noise, compute_psnr, draw_uniform

import pnp

pytestmark = pytest.mark.slow


class RecordingPrior(pnp.Prior):
    """Records the true RMS error of each input of the denoiser."""

    def __init__(self, name, truth):
        self.prior, self.truth, self.errors = pnp.prior(name).prior, truth, []

    def denoise(self, x, sigma):
        self.errors.append(np.sqrt(np.mean((x[0, 0].numpy() - self.truth) ** 2)))
        return self.prior.denoise(x, sigma)


@pytest.mark.parametrize("solver", ["vamp", "damp"])
@pytest.mark.parametrize(("name", "sigma"), [("wavelet", 0.03), ("cnn", 0)])
def test_predicted_noise_tracks_true_error(camera, rng, solver, name, sigma):
    x = camera[80:208:2, 180:308:2]
    if solver == "damp":
        op = pnp.Matrix(rng.standard_normal((x.size * 3 // 10, x.size)) / 64, x.shape)
    else:
        op = pnp.SinglePixel(x.shape, 0.3)
    prior, y = RecordingPrior(name, x), add_noise(op(x), sigma)
    result = pnp.restore(y, op, prior=prior, solver={"name": solver, "iterations": 10}, sigma=sigma, scale=1)
    predicted = [row["noise"] for row in result.history]
    np.testing.assert_allclose(predicted, prior.errors[::2], rtol=0.15)
    assert predicted[-1] < predicted[0] / 2


def test_structured_patterns_are_rejected():
    op = pnp.SinglePixel((8, 8), 0.3, patterns="hadamard", order="cake")
    with pytest.raises(pnp.InputError, match="needs random patterns.*admm"):
        pnp.restore(op(np.tri(8)), op, prior="cnn", solver="vamp", sigma=0)


@pytest.mark.parametrize(("rows", "rate"), [("orthonormal", 0.3), ("orthonormal", 1), ("binary", 0.4)])
def test_vamp_learns_true_sigma(camera, rng, rows, rate):
    x = camera[80:176:2, 180:276:2]
    if rows == "binary":
        op = pnp.Matrix(rng.integers(2, size=(round(rate * x.size), x.size)), x.shape)
    else:
        op = pnp.SinglePixel(x.shape, rate)
    sigma, solver = 0.08 * op.gain, {"name": "vamp", "learn_noise": True, "iterations": 20}
    result = pnp.restore(add_noise(op(x), sigma), op, prior="cnn", solver=solver, sigma=sigma / 10, scale=1)
    assert result.history[-1]["sigma"] == pytest.approx(sigma, rel=0.2)
    assert result.status == "converged"


def test_vamp_stops_once_converged(camera):
    images = camera[100:228:2, 200:328:2], np.kron(draw_uniform(8, 8), np.ones((8, 8)))
    op = pnp.SinglePixel((64, 64), 0.3)
    results = [pnp.restore(op(x), op, prior="tv", solver="vamp", sigma=0) for x in images]
    for x, result in zip(images, results, strict=True):
        long_run = pnp.restore(op(x), op, prior="tv", solver={"name": "vamp", "iterations": 80}, sigma=0)
        assert compute_psnr(result.image, x) > min(compute_psnr(long_run.image, x) - 0.15, 60)
    assert results[0].status == "converged"
    assert len(results[0].history) < len(results[1].history)


def test_vamp_does_not_diverge_at_very_low_rate():
    spots = ndimage.gaussian_filter(1.0 * (draw_uniform(64, 64) < 0.004), 1.5)
    spots /= spots.max()
    op = pnp.SinglePixel(spots.shape, 0.02)
    constant_psnr = compute_psnr(np.full_like(spots, spots.mean()), spots)
    assert compute_psnr(pnp.restore(op(spots), op, sigma=0).image, spots) > constant_psnr - 1
