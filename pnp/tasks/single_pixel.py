"""The task of the single-pixel camera."""

from pathlib import Path
from typing import Any

from pnp.io.arrays import read_array
from pnp.operators import Operator, SinglePixel
from pnp.operators.single_pixel import PATTERN_NAMES
from pnp.tasks.image_domain import Shape
from pnp.tasks.patterns import build_pattern_operator, describe_flatten_order, infer_flatten_order, read_patterns
from pnp.tasks.sequences import PatternSequence
from priors.errors import InputError

MEASUREMENT_DERIVED_SETTINGS = ("pairs", "count")
"""The arguments of `spc` that describe a file of recorded measurements. A simulation has neither."""


def spc(
    shape: Shape | None,
    seed: int,
    rate: float,
    patterns: str,
    order: str,
    flatten: str | None,
    indices: Any,
    variable: str | None,
    block: Shape | None,
    pairs: str | None = None,
    count: int | None = None,
) -> Operator:
    """Return the operator of a pattern family or a pattern file. `count` is the number of recorded measurements."""
    if patterns in PATTERN_NAMES:
        if shape is None:
            raise InputError("give the image's size, as in task.shape=[64,64]")
        rows = read_array(indices) if isinstance(indices, str) else indices
        rate = count / (shape[0] * shape[1]) if count else rate
        op = SinglePixel(shape, rate, seed, patterns, order, rows, flatten or "C")
        if patterns == "hadamard":
            op.preprocessing_note = describe_flatten_order(flatten or "C")
            op.assumed_flattening = (flatten or "C") if op.orthonormal else None
        return op
    if not Path(patterns).expanduser().exists():
        raise InputError(f"task.patterns={patterns} is no file or directory, and none of {', '.join(PATTERN_NAMES)}")
    if sequence := PatternSequence.read_description(Path(patterns).expanduser()):
        return sequence.operator
    stored_patterns = read_patterns(patterns, variable)
    block_shape = None if block is None else (block[0], block[1])
    return build_pattern_operator(
        stored_patterns, shape, count, flatten or infer_flatten_order(patterns), block_shape, pairs
    )
