"""Convert restored pages to the units and sample layout of the output files, and write them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from pnp.acquisition.task import Acquisition
from pnp.cli.outputs import get_error_map_path
from pnp.io.arrays import ARRAY_SUFFIXES
from pnp.io.files import CommitHook
from pnp.io.stacks import StackFormat
from pnp.io.writing import open_stack_writer, select_output_format
from pnp.pipeline.restorer import Result

MIN_VISIBLE_SCALE = 0.25
"""An image with a lower intensity scale would be too dark in a format that stores 0..1."""
MAX_NOISE_UNDERSHOOT = 0.1
"""Values below zero by more than this fraction of the image's range are signal, not residual noise."""


class ResultWriter:
    """Write the result of one input file and, if `uncertainty` is positive, its error map."""

    def __init__(self, input_path: Path, output_path: Path, acquisition: Acquisition, uncertainty: int) -> None:
        self.output_path = output_path
        self.acquisition = acquisition
        self.has_error_map = uncertainty > 0
        self.output_format = select_output_format(output_path, acquisition.result_format)
        is_float_output = self.output_format.dtype.kind == "f"
        # An integer array is normalized like an image when it is read, but is written back in its own units.
        is_array_input = input_path.suffix.lower() in ARRAY_SUFFIXES
        self.unit_factor = acquisition.input_format.full_scale if is_float_output and is_array_input else 1
        self.may_need_rescaling = not is_float_output and self.output_format.dtype != acquisition.input_format.dtype
        self.range_note = ""
        """The values that black and white represent, if the last page was rescaled."""

    @contextmanager
    def open_files(self, overwrite: bool, before_commit: CommitHook | None) -> Iterator[None]:
        """Open the files for `write_page`. The result is committed last, because it may replace the input."""
        with ExitStack() as files:
            self._write_image_page = files.enter_context(
                open_stack_writer(self.output_path, self.output_format, overwrite, before_commit)
            )
            if self.has_error_map:
                path = get_error_map_path(self.output_path)
                error_format = select_output_format(path, _get_error_map_format(self.output_format))
                self._write_error_page = files.enter_context(
                    open_stack_writer(path, error_format, overwrite, before_commit)
                )
            yield

    def write_page(self, page_index: int, results: list[Result]) -> None:
        """Write one page from the results of its sample groups."""
        page = self.unit_factor * np.dstack([result.image for result in results])
        if self.may_need_rescaling:
            page, self.range_note = _rescale_to_unit_range(page, results[0].scale)
        if (alpha := self.acquisition.read_alpha(page_index)) is not None:
            page = np.insert(page, self.output_format.alpha_index or 0, alpha, 2)
        self._write_image_page(page_index, page)
        if self.has_error_map:
            errors = np.dstack([np.asarray(result.error) for result in results])
            self._write_error_page(page_index, self.unit_factor * errors)


def _get_error_map_format(output_format: StackFormat) -> StackFormat:
    """Return `output_format` as float32 and without alpha."""
    axes = output_format.axes
    sample_count = axes.get_size("S") - (output_format.alpha_index is not None)
    axes = axes.with_page((axes.get_size("Y"), axes.get_size("X"), sample_count))
    return replace(output_format, axes=axes, dtype=np.dtype(np.float32), alpha_index=None)


def _rescale_to_unit_range(image: np.ndarray, scale: float) -> tuple[np.ndarray, str]:
    """Return `image` fitted to 0..1 and a note on the mapping, or the image itself and "" if it already fits."""
    minimum, maximum = float(image.min()), float(image.max())
    if minimum < -MAX_NOISE_UNDERSHOOT * (maximum - minimum):
        note = f", where black represents {minimum:.6g} and white {maximum:.6g}"
        image = (image - minimum) / ((maximum - minimum) or 1)
    elif not MIN_VISIBLE_SCALE <= scale <= 1:
        note = f", where white represents {maximum:.6g}"
        image = image / max(maximum, 1e-30)
    else:
        return image, ""
    return image, f"{note}; .npy and .tif preserve the units"
