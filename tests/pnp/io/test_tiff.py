import numpy as np
import pytest
import tifffile
from PIL import Image

from pnp.io.images import read_image

FAST = ("method=l2", "task.sigma=0.05")
ROTATE_CLOCKWISE = [(274, "H", 1, 6)]
LAYOUTS = {
    "imagej": ((3, 2, 40, 48), {"imagej": True, "metadata": {"axes": "TCYX"}}),
    "truncated": ((6, 40, 48), {"imagej": True, "truncate": True, "byteorder": ">", "metadata": {"axes": "ZYX"}}),
    "ome": ((2, 3, 40, 48), {"ome": True, "photometric": "minisblack", "metadata": {"axes": "CZYX"}}),
    "compressed": ((6, 40, 48), {"compression": "zlib", "metadata": {"axes": "TYX"}}),
    "planar": ((6, 40, 48), {"photometric": "minisblack", "planarconfig": "separate"}),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


def get_layout(file):
    return file.series[0].axes, file.is_imagej, file.is_ome


@pytest.mark.slow
@pytest.mark.parametrize("layout", LAYOUTS)
def test_stack_keeps_layout_and_plane_order(cli, frames, restored_frames, layout):
    shape, options = LAYOUTS[layout]
    tifffile.imwrite("in.tif", frames.reshape(shape), **options)
    cli("restore", "input=in.tif", "output=out.tif", *FAST)
    with tifffile.TiffFile("in.tif") as input_file, tifffile.TiffFile("out.tif") as output_file:
        assert get_layout(output_file) == get_layout(input_file)
        np.testing.assert_allclose(output_file.asarray(), restored_frames.reshape(shape), atol=1e-5)


def test_appended_pages_form_a_stack(cli, frames, restored_frames):
    for frame in frames:
        tifffile.imwrite("in.tif", frame, append=True)
    cli("restore", "input=in.tif", "output=out.tif", *FAST)
    np.testing.assert_allclose(tifffile.imread("out.tif"), restored_frames, atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("bit_depth", [4, 12])
def test_packed_bits_keep_brightness(cli, rng, bit_depth):
    values = rng.integers(2**bit_depth, size=(10, 8)).astype(np.uint8 if bit_depth < 8 else np.uint16)
    tifffile.imwrite("in.tif", values, bitspersample=bit_depth)
    for output in ("out.tif", "out.png"):
        cli("restore", "input=in.tif", f"output={output}", "method=l2", "task.sigma=0")
        np.testing.assert_allclose(read_image(output).pixels, values / (2**bit_depth - 1), atol=1e-5)
    np.testing.assert_array_equal(tifffile.imread("out.tif"), values)


def test_palette_is_applied(path, rng):
    indices = rng.integers(256, size=(6, 9), dtype=np.uint8)
    palette = rng.integers(65536, size=(3, 256), dtype=np.uint16)
    tifffile.imwrite(path, indices, photometric="palette", colormap=palette, extratags=ROTATE_CLOCKWISE)
    np.testing.assert_allclose(read_image(path).pixels, np.rot90(palette.T[indices], -1) / 65535, atol=1e-7)


def test_cmyk_matches_pillow(path, rng):
    cmyk = rng.integers(256, size=(6, 9, 4), dtype=np.uint8)
    tifffile.imwrite(path, cmyk, photometric="separated", extratags=ROTATE_CLOCKWISE)
    expected = np.asarray(Image.frombytes("CMYK", (9, 6), cmyk.tobytes()).convert("RGB")) / 255
    np.testing.assert_allclose(read_image(path).pixels, np.rot90(expected, -1), atol=0.004)


def test_premultiplied_alpha_is_divided_out(path, rng):
    rgb, alpha = rng.random((6, 9, 3)), 0.2 + 0.8 * rng.random((6, 9, 1))
    stored = (65535 * np.dstack([rgb * alpha, alpha])).astype(np.uint16)
    tifffile.imwrite(path, stored, photometric="rgb", extrasamples=["assocalpha"])
    np.testing.assert_allclose(read_image(path).pixels, rgb, atol=2e-4)


def test_leading_thumbnail_is_skipped(path, photo):
    with tifffile.TiffWriter(path) as file:
        file.write(photo[::4, ::4], subfiletype=1)
        file.write(photo)
    np.testing.assert_array_equal(read_image(path).pixels, photo)


def test_unmarked_thumbnail_is_skipped(path, photo):
    with tifffile.TiffWriter(path) as file:
        file.write(photo)
        file.write(np.zeros((11, 13, 3), np.uint8))
    np.testing.assert_array_equal(read_image(path).pixels, photo)


@pytest.mark.parametrize("shape", [(45, 51, 1), (1, 45, 51)])
def test_singleton_axis_is_dropped(path, photo, shape):
    with tifffile.TiffWriter(path) as file:
        file.write(photo.reshape(shape))
    np.testing.assert_array_equal(read_image(path).pixels, photo)
