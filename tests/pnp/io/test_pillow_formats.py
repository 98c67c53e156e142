from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, ImageOps, ImageSequence
from support import compute_psnr

from pnp.io.images import read_image


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_matches_pillow(tmp_path, photo, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray((255 * photo).astype(np.uint8)).save(tmp_path / "a.jpg", exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(tmp_path / "a.jpg"))) / 255
    np.testing.assert_allclose(read_image(tmp_path / "a.jpg").pixels, expected, atol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("has_explicit_output", [True, False])
@pytest.mark.parametrize("suffix", [".gif", ".png", ".webp"])
def test_animation_keeps_frames_and_durations(cli, frames, restored_frames, suffix, has_explicit_output):
    durations = [40, 50, 60, 70, 80, 90]
    first, *others = (Image.fromarray((255 * frame).astype(np.uint8)) for frame in frames)
    first.save(f"in{suffix}", save_all=True, append_images=others, duration=durations, lossless=True)
    output = f"out{suffix}" if has_explicit_output else "in_restored.png"
    cli("restore", f"input=in{suffix}", *[f"output={output}"] * has_explicit_output, "method=l2", "task.sigma=0.05")
    decoded = [
        (np.asarray(frame.convert("L")) / 255, frame.info["duration"])
        for frame in ImageSequence.Iterator(Image.open(output))
    ]
    assert [duration for _, duration in decoded] == durations
    assert compute_psnr([frame for frame, _ in decoded], restored_frames) > 45


@pytest.mark.slow
@pytest.mark.parametrize(("shape", "full_scale"), [((9, 7, 3), 65535), ((9, 7), 4095), ((9, 7), 100)])
def test_netpbm_keeps_bit_depth_and_units(cli, rng, shape, full_scale):
    values = rng.integers(full_scale + 1, size=shape)
    header = f"P{3 + len(shape)}\n# a comment\n7 9\n{full_scale}\n".encode()
    Path("in.ppm").write_bytes(header + values.astype(">u2" if full_scale > 255 else "u1").tobytes())
    for output in ("out.tif", "out.png", "out.ppm"):
        cli("restore", "input=in.ppm", f"output={output}", "method=l2", "task.sigma=0")
    np.testing.assert_array_equal(tifffile.imread("out.tif"), values)
    for name, tolerance in (("in.ppm", 1e-7), ("out.ppm", 1e-7), ("out.png", 0.002)):
        np.testing.assert_allclose(read_image(name).pixels, values / full_scale, atol=tolerance)
