"""The paths of the files that `pnp restore` writes."""

from pathlib import Path

import numpy as np

from pnp.acquisition.task import Acquisition, AcquisitionTask
from pnp.io.images import TIFF_SUFFIXES

LOSSLESS_SUFFIXES = (".png", *TIFF_SUFFIXES, ".npy", ".bmp")


def get_default_output_path(input_path: Path, task: AcquisitionTask, acquisition: Acquisition) -> Path:
    """Return `<input>_restored` in the working directory, with the suffix of a format that can store the values."""
    input_format = acquisition.input_format
    suffix = ".npy" if task.has_array_input else input_path.suffix.lower()
    if suffix not in (".npy", *TIFF_SUFFIXES):
        is_single_image = not input_format.is_stack and task.name != "ct"
        is_normalized = input_format.dtype.kind == "u" and input_format.full_scale > 1
        fits_png = input_format.metadata.timing or (
            is_single_image and (is_normalized or _is_in_unit_range(acquisition.read_measurements(0)[0]))
        )
        suffix = ".png" if fits_png else ".tif"
    return Path(f"{input_path.resolve().stem}_restored{suffix}")


def _is_in_unit_range(values: np.ndarray) -> bool:
    return bool(np.isrealobj(values) and np.nanmin(values) >= 0 and np.nanmax(values) <= 1)


def assign_output_paths(input_paths: list[Path], output_directory: Path, task: AcquisitionTask) -> dict[Path, Path]:
    """Return the result path of each input of a directory job.

    A lossless file keeps its name. Any other gets a second suffix, so that the result `a.jpg.png` of `a.jpg` cannot
    collide with that of `a.png`.
    """
    used_names = {path.name.lower() for path in input_paths}
    output_paths = {}
    for path in input_paths:
        name = path.name
        if path.suffix.lower() not in LOSSLESS_SUFFIXES:
            while name.lower() in used_names:
                name += ".tif" if task.has_array_input else ".png"
            used_names.add(name.lower())
        output_paths[path] = output_directory / name
    return output_paths


def get_error_map_path(output_path: Path) -> Path:
    """Return the path of the error map of the result `output_path`."""
    return output_path.with_name(f"{output_path.name}.error{'.npy' if output_path.suffix == '.npy' else '.tif'}")


def list_output_paths(output_path: Path, uncertainty: int) -> list[Path]:
    """Return the path of the result and, if `uncertainty` is positive, that of its error map."""
    return [output_path, get_error_map_path(output_path)] if uncertainty else [output_path]
