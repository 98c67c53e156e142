"""A noise model that a plugin defines by its variance alone."""

import pandas as pd
import pytest
from support import compute_psnr

import pnp

SPECKLE_PLUGIN = """
import pnp

@pnp.register_noise("speckle", looks=16)
class Speckle(pnp.Noise):
    def __init__(self, looks):
        self.looks = looks

    def variance(self, clean):
        return clean**2 / self.looks
"""


@pytest.mark.slow
def test_plugin_noise_is_simulated_and_removed(cli, tmp_path, camera, rng):
    (tmp_path / "mine.py").write_text(SPECKLE_PLUGIN)
    cli("compare", "plugins=mine.py", "task=denoise", "noise=speckle", "noise.looks=[4,64]", "methods=[tv]", "out=a")
    assert list(pd.read_csv("a/results.csv")["setting"].unique()) == ["speckle looks=4", "speckle looks=64"]
    x = camera[90:186, 190:286]
    y, op = x * (1 + rng.standard_normal(x.shape) / 4), pnp.Identity(x.shape)
    speckle_result, white_result = pnp.restore(y, op, noise="speckle"), pnp.restore(y, op, sigma=(y - x).std())
    assert speckle_result.noise.name == "speckle"
    assert compute_psnr(speckle_result.image, x) > compute_psnr(white_result.image, x) + 2
