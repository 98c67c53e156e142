"""`python -m benchmarks.path_pictures` draws docs/single-pixel.png and docs/pictures.png with the `pnp` command."""

import tempfile
from contextlib import chdir

import numpy as np
import scipy.ndimage
import skimage.data
import tifffile
from matplotlib.figure import Figure
from PIL import Image
from skimage.transform import downscale_local_mean

from benchmarks.worker import REPOSITORY_ROOT, compute_psnr
from pnp.cli.main import run_command
from pnp.io.images import read_image
from pnp.operators.blur_kernels import BLUR_KERNELS
from pnp.report.figures import Panel, build_image_grid, draw_image, save_figure

GAIN, DARK_OFFSET, READ_NOISE_STD = 0.002, 0.3, 0.001
"""The simulated detector, in volts: the response to one white pixel, the dark offset and the read noise."""
PEAK_PHOTON_COUNT = 12
"""The mean photon count of a white pixel in the simulated micrograph."""
CROP_SIZE = 160


def _run_pnp(command_line: str) -> None:
    if exit_status := run_command(command_line.split()):
        raise SystemExit(f"pnp {command_line} failed with exit status {exit_status}")


def _write_8bit_image(image: np.ndarray, name: str) -> np.ndarray:
    """Write `image` to the file `name`, and return the quantized pixels."""
    Image.fromarray(np.round(255 * image.clip(0, 1)).astype(np.uint8)).save(name)
    return read_image(name).pixels


def _build_panel_pair(title: str, truth: np.ndarray, degraded: np.ndarray, restored: np.ndarray) -> tuple[Panel, Panel]:
    return (f"{title}, {compute_psnr(degraded, truth):.1f} dB", degraded), (
        f"restored, {compute_psnr(restored, truth):.1f} dB",
        restored,
    )


def draw_single_pixel_figure(rng: np.random.Generator) -> Figure:
    truth = downscale_local_mean(skimage.data.camera()[50:306, 130:386] / 255, 4)
    _run_pnp("patterns task.patterns=scrambled task.shape=[64,64] task.rate=0.3 array=true out=dmd")
    frames = np.load("dmd/frames.npy") > 0
    measurements = rng.normal(DARK_OFFSET + GAIN * np.tensordot(frames, truth), READ_NOISE_STD)
    np.savetxt("readings.csv", measurements)
    _run_pnp("restore input=readings.csv task=spc task.patterns=dmd output=scene.tif")
    restored = tifffile.imread("scene.tif") / GAIN

    figure = Figure((9, 2.4), layout="constrained")
    truth_axes, pattern_axes, plot_axes, restored_axes = figure.subplots(1, 4)
    draw_image(truth_axes, truth, "ground truth, 64×64")
    draw_image(pattern_axes, frames[2].astype(float), f"one of {len(frames)} frames")
    plot_axes.plot(range(3, 63), measurements[2:62], ".-", linewidth=0.5)
    plot_axes.set(xlabel="frame", ylabel="volts")
    plot_axes.set_title("60 of the measurements", fontsize=9)
    draw_image(restored_axes, restored, f"restored, {compute_psnr(restored, truth):.1f} dB")
    return figure


def _restore_micrograph(rng: np.random.Generator) -> tuple[Panel, Panel]:
    truth = skimage.data.immunohistochemistry()[40 : 40 + CROP_SIZE, 60 : 60 + CROP_SIZE, 2] / 255
    counts = rng.poisson(PEAK_PHOTON_COUNT * truth, (3, CROP_SIZE, CROP_SIZE))
    tifffile.imwrite("cells.tif", counts.astype(np.float32), imagej=True, metadata={"axes": "TYX"})
    _run_pnp("restore input=cells.tif output=cells_clean.tif")
    return _build_panel_pair(
        "low photon count",
        truth,
        counts[0] / PEAK_PHOTON_COUNT,
        tifffile.imread("cells_clean.tif")[0] / PEAK_PHOTON_COUNT,
    )


def _restore_motion_blur(rng: np.random.Generator) -> tuple[Panel, Panel]:
    kernel = np.asarray(BLUR_KERNELS["shake"](15, rng))
    truth = skimage.data.astronaut() / 255
    window = np.s_[30 : 30 + CROP_SIZE, 140 : 140 + CROP_SIZE]
    blurred = scipy.ndimage.convolve(truth, kernel[..., None] / kernel.sum())[window]
    degraded = _write_8bit_image(rng.normal(blurred, 0.005), "shaky.png")
    _write_8bit_image(kernel / kernel.max(), "kernel.png")
    _run_pnp("restore input=shaky.png task=deblur task.kernel=kernel.png output=sharp.png")
    return _build_panel_pair("camera shake", truth[window], degraded, read_image("sharp.png").pixels)


def _restore_scratches(rng: np.random.Generator) -> tuple[Panel, Panel]:
    truth = skimage.data.chelsea()[70 : 70 + CROP_SIZE, 120 : 120 + CROP_SIZE] / 255
    rows, columns = np.indices((CROP_SIZE, CROP_SIZE))
    known = np.ones((CROP_SIZE, CROP_SIZE), bool)
    for angle, (row, column) in zip(rng.uniform(0, np.pi, 8), rng.integers(CROP_SIZE, size=(8, 2)), strict=True):
        known &= abs((rows - row) * np.cos(angle) + (columns - column) * np.sin(angle)) > 1.5
    degraded = _write_8bit_image(np.where(known[..., None], truth, 1), "holes.png")
    _write_8bit_image(known, "mask.png")
    _run_pnp("restore input=holes.png task=inpaint task.mask=mask.png output=whole.png")
    return _build_panel_pair("scratches", truth, degraded, read_image("whole.png").pixels)


def draw_restoration_figure(rng: np.random.Generator) -> Figure:
    degraded, restored = zip(_restore_micrograph(rng), _restore_motion_blur(rng), _restore_scratches(rng), strict=True)
    return build_image_grid([degraded, restored], 2.1)


def main() -> None:
    for name, draw_figure in {"single-pixel": draw_single_pixel_figure, "pictures": draw_restoration_figure}.items():
        with tempfile.TemporaryDirectory() as directory, chdir(directory):
            save_figure(draw_figure(np.random.default_rng(0)), REPOSITORY_ROOT / "docs" / f"{name}.png", dpi=90)


if __name__ == "__main__":
    main()
