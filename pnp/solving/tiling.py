"""Split a large problem into overlapping tiles, where each measurement depends only on nearby pixels."""

from collections.abc import Iterator

from torch import Tensor

from pnp.operators.abilities import Tileable, get_tile_reach
from pnp.operators.base import Operator
from priors.numerics.tiles import Tile, generate_tiles
from solvers.fidelity import DataFidelity

MAX_TILE_SIZE = 1600
"""The longest side that is solved in one piece. It bounds the memory, and leaves two megapixels untiled."""
PRIOR_HALO = 32
"""The overlap, in pixels, that the priors need beyond a tile's edge."""


def is_tiled(op: Operator) -> bool:
    """Return True if problems with this operator are solved in tiles."""
    return get_tile_reach(op) is not None and max(op.shape) > MAX_TILE_SIZE


def split_into_tiles(op: Operator, y: Tensor) -> Iterator[tuple[Tile, Operator, Tensor]]:
    """Yield each tile with its operator and its measurements. `is_tiled(op)` must hold."""
    assert isinstance(op, Tileable)
    for tile in generate_tiles(op.shape, MAX_TILE_SIZE, PRIOR_HALO + (op.reach or 0), op.period):
        yield tile, *op.tile(y, tile.outer)


def crop_fidelity(op: Operator, fidelity: DataFidelity, tile: Tile) -> DataFidelity:
    """Return the fidelity of the measurements that belong to `tile`."""
    assert isinstance(op, Tileable)
    return fidelity.map_tensors(lambda values: op.tile(values, tile.outer)[1])
