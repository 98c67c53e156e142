import numpy as np

import pnp


class Recorder(pnp.Prior):
    spec = pnp.PriorSpec(value_range=(0, 255), size_multiple=8)
    sigma_maps = []

    def denoise(self, x, sigma):
        return x

    def denoise_unevenly(self, x, levels):
        self.sigma_maps.append(levels[0, 0].numpy())
        return x


def test_user_prior_receives_adapted_sigma_map(photo):
    sigma = np.broadcast_to(np.linspace(0.05, 0.1, photo.shape[1]), photo.shape)
    pnp.restore(photo, pnp.Identity(photo.shape), prior=Recorder(), sigma=sigma, scale=1)
    sigma_map = Recorder.sigma_maps[-1]
    assert sigma_map.shape == (48, 56)
    np.testing.assert_allclose(sigma_map[:45, :51] / sigma_map[0, 0], sigma / 0.05, rtol=1e-4)
