import numpy as np
import pytest
import torch

import pnp


class Shrink(pnp.Prior):
    spec = pnp.PriorSpec(channels=(1,), value_range=(-1, 1))

    def denoise(self, x, sigma):
        assert x.shape[1] == 1
        return x / (1 + sigma**2)


def test_8bit_image_is_rejected(photo):
    with pytest.raises(pnp.InputError, match=r"in 0\.\.1"):
        pnp.prior("cnn").denoise((255 * photo).astype(np.uint8), 12)


def test_tensor_sigma_matches_float(photo):
    prior = pnp.prior("cnn")
    expected = prior.denoise(photo[:16, :16], 0.125)
    np.testing.assert_array_equal(prior.denoise(photo[:16, :16], torch.tensor(0.125)), expected)


@pytest.mark.parametrize("sigma", [-1, np.nan, "0.1", None])
def test_invalid_sigma_is_rejected(photo, sigma):
    with pytest.raises(pnp.InputError, match="sigma must be"):
        pnp.prior("l2").denoise(photo, sigma)


def test_denoise_applies_adapters(color_photo):
    expected = 0.5 + (color_photo - 0.5) / (1 + 4 * 0.3**2 / 3)
    np.testing.assert_allclose(pnp.prior(Shrink()).denoise(color_photo, 0.3), expected, atol=1e-6)
