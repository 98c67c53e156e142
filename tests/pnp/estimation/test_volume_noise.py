import numpy as np
import pytest
from noise_support import GRAY_IMAGE
from support import add_noise

import pnp

VOLUME = np.stack([GRAY_IMAGE[shift : shift + 64, 30:94] for shift in range(0, 16, 2)])


@pytest.mark.parametrize("noise", [None, "poisson"])
@pytest.mark.parametrize("depth_axis", [0, 2])
def test_photon_gain_of_volume_is_estimated(rng, noise, depth_axis):
    y = rng.poisson(50 * np.moveaxis(VOLUME, 0, depth_axis)) / 50
    result = pnp.restore(y, pnp.Identity(pnp.Space(y.shape)), "guess", noise=noise)
    assert result.noise.name == "poisson"
    assert result.noise.gain == pytest.approx(1 / 50, rel=0.2)


def test_white_noise_of_volume_is_gaussian():
    result = pnp.restore(add_noise(VOLUME, 0.05), pnp.Identity(pnp.Space(VOLUME.shape)), "guess")
    assert result.noise.name == "gaussian"
