import numpy as np
import torch

from pnp.estimation.noise_ceiling import compute_spectral_ceiling


def add_unit_noise(scene, rng):
    return torch.from_numpy(rng.normal(scene)).float()[None, None]


def test_spectral_ceiling_ignores_a_periodic_pattern(rng):
    rows, columns = np.indices((256, 256))
    ceiling = compute_spectral_ceiling(add_unit_noise(20 * np.sin(0.9 * rows) * np.sin(1.7 * columns), rng))
    np.testing.assert_allclose(ceiling[0], 1, rtol=0.2)
    assert not ceiling[1].any()
