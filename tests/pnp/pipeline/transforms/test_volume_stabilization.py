import numpy as np
from noise_support import VOLUME, compute_rmse

import pnp


def test_low_counts_in_a_volume_are_restored_without_bias(rng):
    rates = 4 * VOLUME
    counts = rng.poisson(rates)
    noise = {"name": "poisson", "gain": 1, "sigma": 0}
    image = pnp.restore(counts, pnp.Identity(pnp.Space(rates.shape)), "tv", noise=noise).image
    np.testing.assert_allclose(image.mean(), rates.mean(), rtol=0.08)
    assert compute_rmse(image, rates) < compute_rmse(counts, rates) / 2
