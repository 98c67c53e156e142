"""Time large images, many files, several workers and startup, each relative to a reference from the same run."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tifffile
import torch

import pnp
from benchmarks.images import load_held_out_photograph
from benchmarks.timing import Timing, time_command, time_denoiser_pass, time_torch_import
from pnp.arrays.tensors import image_to_tensor, to_array
from pnp.io.writing import write_image
from pnp.noise.camera import Camera
from pnp.operators.blur_kernels import BLUR_KERNELS
from pnp.report.tables import Table, format_number

LARGE_SHAPES = ((1200, 1600), (3000, 4000))
TILE_SIZE = 64
FILE_COUNTS = (40, 400, 2000)


class RelativeTiming(NamedTuple):
    """The timing of a workload, and the duration of the reference `unit` in which it is reported."""

    title: str
    timing: Timing
    unit: str
    unit_seconds: float


def _write_8bit_image(path: Path, image: np.ndarray) -> None:
    write_image(path, image, np.dtype(np.uint8))


def _time_large_images(directory: Path) -> Iterator[RelativeTiming]:
    rng = np.random.default_rng(0)
    kernel = BLUR_KERNELS["shake"](19, rng)
    np.save(directory / "kernel.npy", kernel)
    for height, width in LARGE_SHAPES:
        x = load_held_out_photograph((height, width, 3))
        pass_seconds = time_denoiser_pass([x])
        size_label = f"{height * width / 1e6:.0f} megapixels"
        y = pnp.Blur((height, width), kernel)(x) + 0.01 * rng.standard_normal(x.shape, np.float32)
        _write_8bit_image(directory / "in.png", y)
        timing = time_command(directory, "restore input=in.png task=deblur task.kernel=kernel.npy overwrite=true")
        yield RelativeTiming(f"deblurring {size_label}", timing, "passes", pass_seconds)
    _write_8bit_image(directory / "in.png", to_array(Camera(0.02).draw(image_to_tensor(x, torch.float32), rng)))
    timing = time_command(directory, "restore input=in.png overwrite=true")
    yield RelativeTiming(f"camera noise, {size_label}", timing, "passes", pass_seconds)


def _time_small_files(directory: Path) -> Iterator[RelativeTiming]:
    mosaic = load_held_out_photograph((50 * TILE_SIZE, 40 * TILE_SIZE))
    mosaic += 0.05 * np.random.default_rng(0).standard_normal(mosaic.shape, np.float32)
    images = list(mosaic.reshape(50, TILE_SIZE, 40, TILE_SIZE).swapaxes(1, 2).reshape(-1, TILE_SIZE, TILE_SIZE))
    for count in (1, *FILE_COUNTS):
        for index, image in enumerate(images[:count]):
            _write_8bit_image(directory / str(count) / f"{index}.png", image)
        tifffile.imwrite(directory / f"{count}.tif", np.stack(images[:count]), metadata={"axes": "TYX"})

    def time_restore(input_path: str, repeat_count: int, settings: str = "") -> Timing:
        return time_command(directory, f"restore input={input_path} overwrite=true {settings}", repeat_count)

    def time_without_startup(input_path: str) -> Timing:
        timing = time_restore(input_path, 2)
        return Timing(timing.seconds - startup.seconds, peak_gigabytes=timing.peak_gigabytes)

    small_count, medium_count, large_count = FILE_COUNTS
    startup = time_restore("1/0.png", 5)
    yield RelativeTiming(f"one {TILE_SIZE}x{TILE_SIZE} file", startup, "imports of torch", time_torch_import())

    title, timing = f"{medium_count} such files, excluding startup", time_without_startup(str(medium_count))
    yield RelativeTiming(title, timing, "passes", time_denoiser_pass(images[:medium_count]))
    yield RelativeTiming(title, timing, f"times {small_count} files", time_without_startup(str(small_count)).seconds)

    title, timing = f"{medium_count} such frames, excluding startup", time_without_startup(f"{medium_count}.tif")
    reference = time_without_startup(f"{small_count}.tif")
    yield RelativeTiming(title, timing, f"times {small_count} frames", reference.seconds)

    timing, reference = (time_restore(str(large_count), 1, settings) for settings in ("", "workers=2"))
    yield RelativeTiming(f"{large_count} such files", timing, "times workers=2", reference.seconds)


def _time_cold_cache(directory: Path) -> Iterator[RelativeTiming]:
    cold, warm = (
        time_command(directory, f"compare out={name}", NUMBA_CACHE_DIR=str(directory)) for name in ("cold", "warm")
    )
    yield RelativeTiming("pnp compare, with an empty Numba cache", cold, "cached runs", warm.seconds)


def measure_throughput() -> Table:
    """Return the time and memory of commands from input file to output file, with default settings."""
    rows = []
    for generate_timings in (_time_large_images, _time_small_files, _time_cold_cache):
        with tempfile.TemporaryDirectory() as directory:
            for title, timing, unit, unit_seconds in generate_timings(Path(directory)):
                relative_time = f"{timing.seconds / unit_seconds:.2f} {unit}"
                rows.append([title, f"{timing.seconds:.3g}", relative_time, format_number(timing.peak_gigabytes)])
    return Table("Throughput and startup", ["workload", "seconds", "relative time", "peak GB"], rows)
