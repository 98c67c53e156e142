"""The meaning of an array's axes, in tifffile's letters, and access to its pages in a uniform order."""

import math
from dataclasses import dataclass

import numpy as np

from priors.errors import InputError

CHANNEL_LETTERS = "CEH"
"""Axes along which the noise may differ: channels, wavelengths and lifetimes."""
MAX_CHANNEL_COUNT = 4
"""An unnamed axis that is this many times shorter than the other two is not spatial. Up to this many unnamed pages
may be channels, so the noise of each is estimated separately."""


@dataclass(frozen=True)
class Axes:
    """A letter and a length per axis. `Y` and `X` are spatial, `S` holds a pixel's samples, the rest index pages."""

    letters: str
    shape: tuple[int, ...]

    @classmethod
    def from_letters(cls, letters: str, shape: tuple[int, ...]) -> Axes:
        """Return the axes that the user's `letters` give to an array of `shape`, or raise InputError."""
        letters = str(letters).upper()
        are_distinct = letters.isalpha() and len(set(letters)) == len(letters)
        if not are_distinct or len(letters) != len(shape) or not {"Y", "X"} <= set(letters):
            raise InputError(
                f"axes={letters} does not fit an array of {shape}; give a letter for each axis, such as TYX: Y and X "
                "for the image, S for red, green and blue, C for other channels, T for time and Z for depth"
            )
        return cls(letters, shape)

    @classmethod
    def from_shape(cls, shape: tuple[int, ...]) -> Axes:
        """Return the axes inferred from `shape` alone, without those of length 1. Raise InputError if ambiguous."""
        indices = [axis for axis, size in enumerate(shape) if size > 1] if len(shape) > 2 else [0, 1][: len(shape)]
        sizes = [shape[axis] for axis in indices]
        if len(sizes) == 2:
            letters = "YX"
        elif len(sizes) == 3 and sizes[2] == 3:
            letters = "YXS"
        elif len(sizes) == 3 and MAX_CHANNEL_COUNT * sizes[2] <= min(sizes[:2]):
            letters = "YXC"
        elif len(sizes) == 3 and MAX_CHANNEL_COUNT * sizes[0] <= min(sizes[1:]):
            letters = "QYX"
        elif len(sizes) == 4 and sizes[3] == 3 and MAX_CHANNEL_COUNT * sizes[0] <= min(sizes[1:3]):
            letters = "QYXS"
        elif len(sizes) < 2:
            raise InputError(f"an array of {shape} is not an image; for single-pixel measurements add task=spc")
        else:
            example = "TZC"[: len(shape) - 2].rjust(len(shape) - 2, "Q") + "YX"
            raise InputError(f"an array of {shape} may be a stack in several ways; name its axes, as in axes={example}")
        return cls(letters, tuple(sizes))

    def get_size(self, letter: str) -> int:
        """Return the length of the axis `letter`, or 1 if it is absent."""
        return self.shape[self.letters.index(letter)] if letter in self.letters else 1

    @property
    def _page_axes(self) -> list[int]:
        return [axis for axis, letter in enumerate(self.letters) if letter not in "YXS"]

    @property
    def page_count(self) -> int:
        """The number of pages."""
        return math.prod(self.shape[axis] for axis in self._page_axes)

    def _unravel_page(self, page: int) -> tuple[int, ...]:
        return tuple(map(int, np.unravel_index(page, [self.shape[axis] for axis in self._page_axes])))

    def get_channel_index(self, page: int) -> tuple[int, ...]:
        """Return the indices of `page` along the channel axes. Pages with equal indices share a noise model."""
        letters = [self.letters[axis] for axis in self._page_axes]
        channel_letters = CHANNEL_LETTERS + ("QI" if self.page_count <= MAX_CHANNEL_COUNT else "")
        indices = zip(letters, self._unravel_page(page), strict=True)
        return tuple(index for letter, index in indices if letter in channel_letters)

    def get_page(self, array: np.ndarray, page: int) -> np.ndarray:
        """Return a view of one page of `array`, as `(H, W, samples)`."""
        image_axes = [self.letters.index(letter) for letter in "YXS" if letter in self.letters]
        return np.atleast_3d(
            array.reshape(self.shape).transpose(*self._page_axes, *image_axes)[self._unravel_page(page)]
        )

    def with_page(self, shape: tuple[int, ...]) -> Axes:
        """Return the same axes for pages of another `shape`, `(H, W, samples)`."""
        sizes = dict(zip("YXS", shape, strict=True))
        letters = self.letters.replace("S", "") if sizes["S"] == 1 else self.letters + "S" * ("S" not in self.letters)
        page_axis_sizes = iter(self.shape[axis] for axis in self._page_axes)
        return Axes(letters, tuple(sizes[letter] if letter in sizes else next(page_axis_sizes) for letter in letters))

    def __str__(self) -> str:
        return f"{self.letters} of {'x'.join(map(str, self.shape))}"
