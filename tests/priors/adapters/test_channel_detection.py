"""A wrapped denoiser's channel support does not depend on the errors that it raises during use."""

import numpy as np
import pytest

import pnp


def test_unrelated_error_preserves_color_support(color_photo):
    def reverse_channels(x, sigma):
        if x.shape[-1] > 64:
            raise RuntimeError("out of memory for a channel")
        return x[:, [2, 1, 0]] if x.shape[1] == 3 else x

    prior = pnp.from_denoiser(reverse_channels, "torch")
    with pytest.raises(RuntimeError, match="out of memory"):
        prior.denoise(np.zeros((4, 65, 3)), 0.1)
    np.testing.assert_array_equal(prior.denoise(color_photo, 0.1), color_photo[..., ::-1])
