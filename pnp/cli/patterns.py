"""`pnp patterns`: write the frames that a single-pixel camera's modulator displays."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from pnp.arrays.axes import Axes
from pnp.arrays.validation import validate_image_shape
from pnp.cli.terminal import print_message, show_progress
from pnp.config.factories import omit_keys
from pnp.config.jobs.restoring import PatternsJob
from pnp.config.schema import validate_settings
from pnp.io.files import open_atomic, validate_output_directory, write_text
from pnp.io.stacks import StackFormat
from pnp.io.writing import open_stack_writer
from pnp.tasks.sequences import DESCRIPTION_FILENAME, PatternSequence
from priors.errors import InputError

FAMILIES_BY_SETTING = {"order": ("hadamard",), "steps": ("fourier",), "pairs": ("hadamard", "scrambled", "random")}
"""The pattern families to which each family-specific setting applies."""


def run(job: PatternsJob, command: str) -> int:
    """Write the frames, and then their description, which marks the directory as complete."""
    sequence = _build_sequence(job)
    device_shape = validate_image_shape(job.size or sequence.shape)
    if device_shape[0] < sequence.shape[0] or device_shape[1] < sequence.shape[1]:
        raise InputError(f"size={list(device_shape)} is smaller than task.shape={list(sequence.shape)}")
    output_directory = Path(job.out).expanduser()
    validate_output_directory(output_directory)
    if output_directory.exists() and any(output_directory.iterdir()):
        raise InputError(f"{output_directory} is not empty, and its files would be read as frames; choose another out=")

    frame_count = len(sequence)
    frames = _track_progress((_fit_to_device(frame, device_shape) for frame in sequence.generate_frames()), frame_count)
    if job.array:
        stack_format = StackFormat.for_array(Axes("TYX", (frame_count, *device_shape)), np.dtype(np.uint8))
        with open_stack_writer(output_directory / "frames.npy", stack_format) as write_page:
            for index, frame in enumerate(frames):
                write_page(index, frame[..., None] / 255)
    else:
        for number, frame in enumerate(frames, 1):
            with open_atomic(output_directory / f"{number:0{len(str(frame_count))}}.png") as file:
                Image.fromarray(frame).save(file, "PNG", compress_level=1)
    write_text(output_directory / DESCRIPTION_FILENAME, sequence.format_description())
    print_message(
        f"Wrote {frame_count} frames to {output_directory}. Record one reading per frame, in order, and restore them "
        f"with task=spc task.patterns={output_directory}"
    )
    return 0


def _build_sequence(job: PatternsJob) -> PatternSequence:
    settings = {key: value for key, value in job.task.items() if value is not None}
    if settings.get("name", "spc") != "spc" or "shape" not in settings:
        raise InputError("`pnp patterns` requires task=spc and the image size, as in task.shape=[64,64]")
    family = settings.get("patterns")
    for key, families in FAMILIES_BY_SETTING.items():
        if key in settings and family not in families:
            raise InputError(f"task.{key} has no effect with task.patterns={family}; omit it")
    shape = validate_image_shape(settings["shape"])
    sequence = validate_settings(
        PatternSequence, "task", omit_keys(settings, "name", "shape"), {"seed": job.seed, "shape": list(shape)}
    )
    return replace(sequence, shape=shape)


def _fit_to_device(frame: np.ndarray, device_shape: tuple[int, ...]) -> np.ndarray:
    """Return `frame` enlarged by the largest integer factor that fits, and centered on a black background."""
    factor = min(device_size // size for device_size, size in zip(device_shape, frame.shape, strict=True))
    enlarged = frame.repeat(factor, 0).repeat(factor, 1)
    margins = np.subtract(device_shape, enlarged.shape)
    return np.pad(enlarged, [(margin // 2, margin - margin // 2) for margin in margins])


def _track_progress(frames: Iterator[np.ndarray], frame_count: int) -> Iterator[np.ndarray]:
    with show_progress(frame_count) as update_progress:
        for written_count, frame in enumerate(frames, 1):
            yield frame
            update_progress(done=written_count)
