"""Tiling and padding for any function of images, such as a network's forward pass.

Both wrap an `ImageFunction` and return one, so they compose with each other and with the dihedral ensemble.
"""

from collections.abc import Callable
from itertools import product
from operator import itemgetter

import torch.nn.functional as F
from torch import Tensor

from priors.numerics.tiles import generate_tiles

type ImageFunction = Callable[..., Tensor]
"""`function(x, *conditions)` maps `(batch, channels, H, W)` images to images of the same shape.

Each condition, such as sigma, has four axes. A condition with the spatial size of `x` is a map, which is cropped,
padded and rotated together with `x`. Any other has the spatial size 1x1 and is constant over the image.
"""


def transform_spatial_inputs(transform: Callable[[Tensor], Tensor], x: Tensor, *conditions: Tensor) -> list[Tensor]:
    """Return `[x, *conditions]` with `transform` applied to `x` and to each condition that is a map."""
    return [transform(tensor) if tensor.shape[2:] == x.shape[2:] else tensor for tensor in (x, *conditions)]


def wrap_with_padding(function: ImageFunction, size_multiple: int) -> ImageFunction:
    """Return `function` for images of any size, given that it requires sides that are multiples of `size_multiple`.

    The bottom and right edges are padded by reflection, or by replication if a side is below `size_multiple`.
    """

    def apply_padded(x: Tensor, *conditions: Tensor) -> Tensor:
        height, width = x.shape[2:]
        padding = (0, -width % size_multiple, 0, -height % size_multiple)
        mode = "reflect" if min(height, width) >= size_multiple else "replicate"
        padded = transform_spatial_inputs(lambda tensor: F.pad(tensor, padding, mode), x, *conditions)
        return function(*padded)[..., :height, :width]

    return apply_padded


def wrap_with_tiling(function: ImageFunction, tile_size: int, overlap: int, size_multiple: int = 1) -> ImageFunction:
    """Return `function` evaluated on one tile of one image at a time, which bounds its memory.

    Args:
        tile_size: the approximate maximum side of a tile, without its overlap.
        overlap: the pixels of context on each side of a tile. The result is exact if this covers the receptive field.
        size_multiple: tiles start at multiples of this, so that strided layers stay aligned with the whole image.
    """

    def apply_tiled(x: Tensor, *conditions: Tensor) -> Tensor:
        output = x.new_empty(x.shape)
        for index, tile in product(range(len(x)), generate_tiles(x.shape[2:], tile_size, overlap, size_multiple)):
            inputs = [tensor[index : index + 1] if len(tensor) > 1 else tensor for tensor in (x, *conditions)]
            cropped = transform_spatial_inputs(itemgetter((..., *tile.outer)), *inputs)
            output[index][..., *tile.inner] = function(*cropped)[0][..., *tile.crop]
        return output

    return apply_tiled
