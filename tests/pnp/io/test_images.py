import numpy as np
import pytest
import tifffile
from PIL import Image

from pnp.io.images import read_image

FAST = ("method=l2", "task.sigma=0.05")


@pytest.mark.parametrize(
    ("mode", "name"),
    [
        ("P", "a.png"),
        ("P", "a.tif"),
        ("CMYK", "a.tif"),
        ("CMYK", "a.jpg"),
        ("1", "a.png"),
        ("1", "a.tif"),
        ("P", "a.gif"),
    ],
)
def test_color_modes_match_pillow(tmp_path, color_photo, mode, name):
    Image.fromarray((255 * color_photo).astype(np.uint8)).convert(mode).save(tmp_path / name)
    expected = np.asarray(Image.open(tmp_path / name).convert("RGB")) / 255
    pixels = np.atleast_3d(read_image(tmp_path / name).pixels)
    np.testing.assert_allclose(np.broadcast_to(pixels, expected.shape), expected, atol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("channel_count", [2, 4, 5])
@pytest.mark.parametrize("name", ["in.npy", "samples.tif", "bare.tif"])
def test_non_alpha_channels_are_restored(cli, frames, restored_frames, name, channel_count):
    channels = np.dstack(frames[:channel_count])
    if name == "in.npy":
        np.save(name, channels)
    else:
        tifffile.imwrite(name, channels, photometric="minisblack", planarconfig="contig" if "samples" in name else None)
    cli("restore", f"input={name}", f"output=out_{name}", *FAST)
    restored = (np.load if name == "in.npy" else tifffile.imread)(f"out_{name}")
    np.testing.assert_allclose(restored, np.dstack(restored_frames[:channel_count]), atol=1e-5)


def test_axes_may_have_any_order(cli, frames, restored_frames):
    np.save("in.npy", frames.transpose(1, 0, 2))
    cli("restore", "input=in.npy", "axes=YTX", "output=out.npy", *FAST)
    np.testing.assert_allclose(np.load("out.npy"), restored_frames.transpose(1, 0, 2), atol=1e-5)
