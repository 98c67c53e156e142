"""The format-independent view of an image file: a sequence of pages, each of shape `(H, W, samples)`."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from pnp.arrays.axes import Axes
from pnp.arrays.validation import get_full_scale, validate_finite_array
from pnp.io.metadata import Metadata


@dataclass(frozen=True)
class StackFormat:
    """Everything about an image file except its pixel values."""

    axes: Axes
    dtype: np.dtype
    full_scale: int
    """The stored value that is normalized to 1."""
    is_color: bool
    """Whether the first three samples of a pixel are red, green and blue."""
    alpha_index: int | None = None
    """The index of the alpha sample, if there is one."""
    metadata: Metadata = field(default_factory=Metadata)

    @classmethod
    def for_array(cls, axes: Axes, dtype: np.dtype) -> StackFormat:
        """Return the format of a bare array: exactly three samples are RGB, and no sample is alpha."""
        return cls(axes, dtype, get_full_scale(dtype), axes.get_size("S") == 3)

    @classmethod
    def for_image(cls, axes: Axes, dtype: np.dtype, metadata: Metadata) -> StackFormat:
        """Return the format of an image whose 1 to 4 samples are L, LA, RGB or RGBA."""
        sample_count = axes.get_size("S")
        alpha_index = None if sample_count % 2 else sample_count - 1
        return cls(axes, dtype, get_full_scale(dtype), sample_count > 2, alpha_index, metadata)

    @property
    def sample_groups(self) -> list[list[int]]:
        """The sample indices of each image in a page: RGB together, every other sample alone, and alpha in none."""
        indices = [index for index in range(self.axes.get_size("S")) if index != self.alpha_index]
        first_group_size = 3 if self.is_color else 1
        return [indices[:first_group_size], *([index] for index in indices[first_group_size:])]

    @property
    def is_stack(self) -> bool:
        """Whether the file contains more than one image."""
        return self.axes.page_count > 1 or len(self.sample_groups) > 1


@dataclass(frozen=True)
class Stack:
    """One or more pages, which are read individually."""

    stack_format: StackFormat
    read_raw_page: Callable[[int], np.ndarray]
    """Returns the stored values of the page with this index."""

    @classmethod
    def from_array(cls, stack_format: StackFormat, array: np.ndarray) -> Stack:
        """Return the stack of an array in memory."""
        return cls(stack_format, lambda page_index: stack_format.axes.get_page(array, page_index))

    def read_page(self, page_index: int, label: str, allow_nan: bool) -> np.ndarray:
        """Return a page divided by the full-scale value, as float32 or, if the data type needs it, float64.

        `label` names the file in the error for non-finite values.
        """
        raw_page = validate_finite_array(self.read_raw_page(page_index), label, allow_nan=allow_nan)
        page = raw_page.astype(np.result_type(raw_page.dtype, np.float32))
        return page if self.stack_format.full_scale == 1 else np.divide(page, self.stack_format.full_scale, out=page)

    def collapse_equal_channels(self) -> Stack:
        """Return a grayscale stack if R = G = B on every page, and this stack otherwise."""
        stack_format = self.stack_format
        axes = stack_format.axes
        if not stack_format.is_color or len(stack_format.sample_groups) > 1:
            return self
        for page in map(self.read_raw_page, range(axes.page_count)):
            for pixels in (page[len(page) // 2], page):  # the middle row is a fast test for most color images
                if not np.array_equal(pixels[..., :2], pixels[..., 1:3], equal_nan=True):
                    return self
        grayscale_format = replace(
            stack_format,
            axes=axes.with_page((axes.get_size("Y"), axes.get_size("X"), axes.get_size("S") - 2)),
            is_color=False,
            alpha_index=stack_format.alpha_index and 1,
        )
        return Stack(grayscale_format, lambda page_index: self.read_raw_page(page_index)[..., 2:])


def apply_orientation(page: np.ndarray, orientation: int) -> np.ndarray:
    """Return a stored page as it is displayed under this EXIF orientation, from 1 to 8."""
    flip_axes = {2: (1,), 3: (0, 1), 4: (0,), 6: (1,), 7: (0, 1), 8: (0,)}.get(orientation, ())
    return np.flip(page.swapaxes(0, 1) if is_transposed(orientation) else page, flip_axes)


def is_transposed(orientation: int) -> bool:
    """Return True if this EXIF orientation swaps rows and columns."""
    return orientation in (5, 6, 7, 8)
