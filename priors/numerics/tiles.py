"""Overlapping tiles, which bound the memory of a computation on a large image."""

from collections.abc import Iterator
from itertools import pairwise, product
from typing import Any, NamedTuple

Window = tuple[Any, ...]
"""One slice per spatial axis. With `tuple[slice, ...]`, mypy would reject the index `x[..., *window]`."""


class Tile(NamedTuple):
    """Compute on `image[outer]`, then assign `result[kept]` to `output[inner]`."""

    outer: Window
    inner: Window
    crop: Window


def generate_tiles(shape: tuple[int, ...], size: int, halo: int, multiple: int = 1) -> Iterator[Tile]:
    """Yield near-equal tiles with sides of about `size` at most, plus `halo`, aligned to multiples of `multiple`."""
    halo = -(-halo // multiple) * multiple
    for spans in product(*(_split_axis(length, size, halo, multiple) for length in shape)):
        yield Tile(*zip(*spans, strict=True))


def _split_axis(length: int, size: int, halo: int, multiple: int) -> Iterator[tuple[slice, slice, slice]]:
    count = -(-length // size)
    edges = [index * length // count // multiple * multiple for index in range(count)] + [length]
    for start, stop in pairwise(edges):
        outer = slice(max(start - halo, 0), min(stop + halo, length))
        yield outer, slice(start, stop), slice(start - outer.start, stop - outer.start)
