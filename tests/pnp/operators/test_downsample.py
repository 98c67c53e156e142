import numpy as np
from PIL import Image
from support import draw_uniform

import pnp

IMAGE = draw_uniform(24, 30)


def test_bicubic_matches_pillow():
    expected = np.asarray(Image.fromarray(IMAGE.astype(np.float32)).resize((10, 8), Image.Resampling.BICUBIC))
    np.testing.assert_allclose(pnp.Downsample(IMAGE.shape, 3)(IMAGE)[2:-2, 2:-2], expected[2:-2, 2:-2], atol=1e-6)


def test_box_matches_block_means():
    np.testing.assert_allclose(pnp.Downsample(IMAGE.shape, 2, "box")(IMAGE), IMAGE.reshape(12, 2, 15, 2).mean((1, 3)))
