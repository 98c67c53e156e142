import numpy as np
import pytest
from support import add_noise, compute_psnr

import pnp

pytestmark = pytest.mark.slow


def test_tiled_result_matches_untiled(camera, monkeypatch):
    y, prior = add_noise(camera[:200, 150:330], 0.1), pnp.prior("cnn")
    expected = prior.denoise(y, 0.1)
    monkeypatch.setattr("priors.cnn.prior.TILE_SIZE", 64)
    assert np.abs(prior.denoise(y, 0.1) - expected).max() < 0.02


def test_ensemble_commutes_with_rotation(photo):
    prior, y = pnp.prior("cnn", ensemble=True), add_noise(photo, 0.1)
    np.testing.assert_allclose(prior.denoise(np.rot90(y), 0.1), np.rot90(prior.denoise(y, 0.1)), atol=1e-5)


@pytest.mark.parametrize("sigma", [1 / 255, 1.0])
def test_cnn_beats_tv_at_extreme_sigma(camera, sigma):
    x = camera[:256:2, 128:384:2]
    cnn, tv = (compute_psnr(pnp.prior(name).denoise(add_noise(x, sigma), sigma), x) for name in ("cnn", "tv"))
    assert cnn > tv
