import numpy as np
import torch
from support import draw_uniform

from pnp.noise.camera import Camera
from pnp.pipeline.transforms.pyramid import build_pyramid, merge_pyramid


def test_unprocessed_scales_merge_to_input():
    y = torch.from_numpy(draw_uniform(1, 3, 101, 117))
    scales = build_pyramid(y, Camera(0.1))
    assert len(scales) == 3
    np.testing.assert_allclose(merge_pyramid(scales, [scale.y for scale in scales]), y, atol=1e-9)
