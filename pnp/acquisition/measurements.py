"""Open a file of real measurements, and dispatch to the acquisition code of its task."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from pnp.acquisition.images import build_image_acquisition
from pnp.acquisition.scanners import build_ct_acquisition, build_mri_acquisition
from pnp.acquisition.single_pixel import build_single_pixel_acquisition
from pnp.acquisition.task import Acquisition, AcquisitionTask
from pnp.arrays.validation import validate_finite_array
from pnp.config.registry import TASKS
from pnp.io.arrays import ReadOptions, read_array
from pnp.io.images import open_stack
from priors.errors import InputError


@contextmanager
def open_measurements(path: Path, task: AcquisitionTask, read_options: ReadOptions, seed: int) -> Iterator[Acquisition]:
    """Yield the operator and the measurements of one file, with `task.offset` subtracted.

    The pages of a stack can be read only inside the block. A plugin's task reads an image file, or a bare array of
    measurements if `task.shape` is set.
    """
    offset = task.options.offset
    if task.name == "spc":
        readings = validate_finite_array(read_array(path, read_options), str(path), allow_nan=True)
        yield build_single_pixel_acquisition(path, readings - np.float64(offset), task, seed)
    elif task.name == "mri":
        yield build_mri_acquisition(path, read_array(path, read_options) - offset, task, seed)
    elif task.name == "ct":
        yield build_ct_acquisition(_read_sinogram(path, read_options) - offset, task, seed)
    elif task.options.shape and task.name in TASKS.user_entries:
        op = task.factory(task.options.shape, seed)
        yield Acquisition.from_measurements(op, read_array(path, read_options) - np.float64(offset))
    else:
        with open_stack(path, read_options) as stack:
            yield build_image_acquisition(path, stack, task, seed)


def _read_sinogram(path: Path, read_options: ReadOptions) -> np.ndarray:
    with open_stack(path, read_options) as stack:
        axes = stack.stack_format.axes
        if axes.page_count > 1 or axes.get_size("S") > 1:
            raise InputError(f"{path} has the axes {axes}; provide the grayscale sinogram of one slice")
        return stack.read_page(0, str(path), allow_nan=True)[..., 0]
