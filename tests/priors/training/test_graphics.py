import numpy as np
import pytest

from priors.training.graphics import IMAGE_SIZE, render_graphic


@pytest.mark.slow
@pytest.mark.parametrize("channel_shape", [(), (3,)])
def test_graphics_are_piecewise_constant_images(rng, channel_shape):
    images = np.stack([render_graphic(3 if channel_shape else 1, rng) for _ in range(10)])
    assert images.shape[1:] == (IMAGE_SIZE, IMAGE_SIZE, *channel_shape)
    assert (images.min(), images.max()) == (0, 1)
    assert 0.5 < np.mean(np.diff(images, axis=2) == 0) < 0.99
