import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from support import add_noise, draw_uniform

from pnp.operators.blur_kernels import BLUR_KERNELS
from pnp.tasks import deblur

RADIUS = np.hypot(*np.ogrid[-15:16, -15:16])
CORE = np.exp(-(RADIUS**2) / 4)
COMPACT_KERNELS = {
    "shake": BLUR_KERNELS["shake"](17, np.random.default_rng(1)),
    "gaussian": np.exp(-(RADIUS[9:-9, 9:-9] ** 2) / 8),
    "disk": np.pad(BLUR_KERNELS["disk"](9, None), 3),
    "lensless": np.pad(BLUR_KERNELS["lensless"](24, np.random.default_rng(0)), 3),
}
BACKGROUND_FREE_KERNELS = {
    "gaussian halo": CORE + 0.02 * np.exp(-(RADIUS**2) / 128),
    "wide halo": CORE + 0.02 * np.exp(-(RADIUS**2) / 800),
    "power law": (1 + RADIUS**2 / 4) ** -1.0,
    "exponential": CORE + 0.05 * np.exp(-RADIUS / 8),
    "speckle": ndimage.gaussian_filter(draw_uniform(31, 31) ** 8, 1),
    "box": np.ones((9, 9)),
    "unpadded disk": BLUR_KERNELS["disk"](9, None),
    "coded": BLUR_KERNELS["coded_aperture"](9, np.random.default_rng(0)),
    **COMPACT_KERNELS,
}
ENCODINGS = {
    "1% background": lambda kernel: (60000 * (kernel + 0.01)).astype(np.uint16),
    "5% background": lambda kernel: (60000 * (kernel + 0.05)).astype(np.uint16),
    "noisy background": lambda kernel: add_noise(100 + 2000 * kernel, 3).astype(np.uint16),
    "dark on light": lambda kernel: np.round(240 - 230 * kernel).astype(np.uint8),
    "white on transparent": lambda kernel: np.round(255 * np.dstack([1 + 0 * kernel, kernel])).astype(np.uint8),
    "black on transparent": lambda kernel: np.round(255 * np.dstack([0 * kernel, kernel])).astype(np.uint8),
}


def load_blur(path):
    return deblur((64, 64), 0, str(path), 0, "unknown")


@pytest.mark.parametrize("name", COMPACT_KERNELS)
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_background_is_removed(tmp_path, name, encoding):
    kernel = COMPACT_KERNELS[name] / COMPACT_KERNELS[name].max()
    Image.fromarray(ENCODINGS[encoding](kernel)).save(tmp_path / "k.png")
    op = load_blur(tmp_path / "k.png")
    assert op.preprocessing_note and np.abs(op.kernel - kernel / kernel.sum()).sum() < 0.03


@pytest.mark.parametrize("name", BACKGROUND_FREE_KERNELS)
def test_tails_are_preserved(tmp_path, name):
    kernel = BACKGROUND_FREE_KERNELS[name]
    np.save(tmp_path / "k.npy", kernel)
    assert np.abs(load_blur(tmp_path / "k.npy").kernel - kernel / kernel.sum()).sum() < 0.002
