"""Build the acquisition of a single-pixel camera from its raw detector readings."""

import copy
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from pnp.acquisition.task import Acquisition, AcquisitionTask
from pnp.arrays.axes import Axes
from pnp.arrays.validation import RATE_TOLERANCE
from pnp.io.stacks import StackFormat
from pnp.operators import Matrix, Operator, SinglePixel
from pnp.operators.patterns import Hadamard
from pnp.operators.single_pixel import PATTERN_NAMES
from pnp.tasks.consistency import validate_flattening, validate_pattern_consistency
from pnp.tasks.dark_level import estimate_dark_level
from pnp.tasks.orders import validate_hadamard_arrangement
from pnp.tasks.patterns import infer_flatten_order, normalize_measurement_layout, subtract_pairs, to_signed_hadamard
from pnp.tasks.sequences import PatternSequence
from priors.errors import InputError

MIN_PATTERN_AXIS_RATIO = 4
"""Named patterns have no fixed count, so their axis of a table must be at least this many times the other."""
ALTERNATIVE_PAIRING = {"interleaved": "halves", "halves": "interleaved"}


def build_single_pixel_acquisition(path: Path, readings: np.ndarray, task: AcquisitionTask, seed: int) -> Acquisition:
    """Return the acquisition of one image, or of a table with the readings of several.

    A table of shape `(patterns, n)` has `n` spectral channels, each with its own noise model. One of shape
    `(n, patterns)` has `n` frames in time, which share theirs.
    """
    is_blockwise = task.operator_settings["block"] is not None
    table = readings.squeeze()
    has_pair_columns = (
        table.ndim == 2 and 2 in table.shape and (task.sequence is None or len(task.sequence) == table.size)
    )
    if is_blockwise or table.ndim < 2 or has_pair_columns or (table.ndim == 2 and 3 in table.shape):
        pairs = "columns" if task.sequence and has_pair_columns else task.options.pairs
        if has_pair_columns and not is_blockwise and pairs != "columns":
            raise InputError(
                f"{path} has two columns; add task.pairs=columns for +/- readings, or select one with variable="
            )
        y, op = _convert_readings(path, normalize_measurement_layout(readings, is_blockwise, pairs), task, seed, pairs)
        return Acquisition.from_measurements(op, y.swapaxes(0, 1) if is_blockwise else y)
    pattern_axis = _find_pattern_axis(path, table, task, seed)
    if pattern_axis is None:
        return _build_flattened_acquisition(path, table, task, seed)
    columns = np.array(table.T if pattern_axis else table, np.float64)
    y, op = _convert_readings(path, columns, task, seed, task.options.pairs)
    axes = Axes("TYX", (y.shape[1], *op.shape)) if pattern_axis else Axes("YXC", (*op.shape, y.shape[1]))
    stack_format = StackFormat.for_array(axes, np.dtype(np.float32))
    return Acquisition(op, stack_format, stack_format, lambda page_index: [y[:, page_index]])


def _find_pattern_axis(path: Path, table: np.ndarray, task: AcquisitionTask, seed: int) -> int | None:
    """Return the axis of `table` that has one reading per pattern, or `None` if each entry may have its own pattern."""
    if task.operator_settings["patterns"] in PATTERN_NAMES:
        is_elongated = max(table.shape) >= MIN_PATTERN_AXIS_RATIO * min(table.shape)
        valid_lengths = {max(table.shape)} if is_elongated else set()
    elif task.sequence:
        valid_lengths = {len(task.sequence)}
    else:
        pattern_count = task.build_operator(seed).output.layout[0]
        valid_lengths = {pattern_count, 2 * pattern_count} if task.options.pairs else {pattern_count}
        if valid_lengths.isdisjoint(table.shape) or table.ndim > 2:
            return None
    if table.ndim > 2 or valid_lengths.isdisjoint(table.shape):
        raise InputError(
            f"{path} has readings of shape {table.shape}, and no axis clearly matches the patterns; "
            "select the readings with variable="
        )
    return 0 if len(table) in valid_lengths else 1


def _build_flattened_acquisition(path: Path, table: np.ndarray, task: AcquisitionTask, seed: int) -> Acquisition:
    """Return the acquisition of one image whose readings are stored as a table, such as a sinogram."""
    is_column_major = infer_flatten_order(path) == "F"
    y, op = _convert_readings(path, table.ravel("F" if is_column_major else "C"), task, seed, task.options.pairs)
    note = f"readings of shape {table.shape} flattened in {'column' if is_column_major else 'row'}-major order"
    return Acquisition.from_measurements(_append_note(op, note), y)


def _convert_readings(
    path: Path, readings: np.ndarray, task: AcquisitionTask, seed: int, pairs: str | None
) -> tuple[np.ndarray, Operator]:
    """Return `(y, op)` for `readings` with one row per displayed frame.

    Complementary pairs and the dark level are subtracted. Unless `task.check` is false, readings that are inconsistent
    with the patterns raise InputError.
    """
    is_pairing_ambiguous = pairs != "columns"
    pairs = "interleaved" if pairs == "columns" else pairs
    if task.sequence:
        return _convert_sequence_readings(readings, replace(task.sequence, pairs=pairs or task.sequence.pairs), task)
    settings, options = task.operator_settings, task.options
    is_hadamard = settings["patterns"] == "hadamard"
    flatten = settings["flatten"] or (infer_flatten_order(path) if is_hadamard else None)
    if is_hadamard and settings["indices"] is None and options.shape and options.check:
        validate_hadamard_arrangement(readings, options.shape, flatten or "C", settings["order"], pairs)
    y = subtract_pairs(readings, pairs) if pairs else readings
    op = task.build_operator(seed, flatten=flatten, pairs=pairs, count=len(y))
    pixel_count = op.shape[0] * op.shape[1]
    if task.rate is not None and abs(task.rate * pixel_count - len(y)) > max(1, RATE_TOLERANCE * pixel_count):
        raise InputError(f"task.rate={task.rate}, but the readings have a rate of {len(y) / pixel_count:.3g}; omit it")
    if len(y) != op.output.layout[-1] or op.channels or settings["block"]:
        return y, op
    if isinstance(op, SinglePixel) and isinstance(op.patterns, Hadamard):
        y = to_signed_hadamard(y, op.patterns.rows.value.numpy())
    elif not options.offset and (dark_level := estimate_dark_level(op, y.reshape(len(y), -1))).any():
        y = y - dark_level.reshape(y.shape[1:])
        op = _append_note(op, f"a dark level of {np.median(dark_level[dark_level != 0]):.4g} was found and subtracted")
    if options.check:
        other_pairings = [ALTERNATIVE_PAIRING[pairs]] if pairs and is_pairing_ambiguous else []
        alternatives = {
            f"task.pairs={pairing}": partial(subtract_pairs, _select_max_variance_column(readings), pairing)
            for pairing in other_pairings
        }
        validate_pattern_consistency(op, _select_max_variance_column(y), alternatives)
        if isinstance(op, Matrix | SinglePixel) and op.assumed_flattening:
            validate_flattening(op, _select_max_variance_column(y), op.assumed_flattening)
    return y, op


def _convert_sequence_readings(
    readings: np.ndarray, sequence: PatternSequence, task: AcquisitionTask
) -> tuple[np.ndarray, Operator]:
    """Return `(y, op)` for the readings of frames that `pnp patterns` wrote."""
    y = sequence.demodulate_readings(readings)
    if task.options.check and sequence.patterns != "fourier":
        if sequence.patterns == "hadamard":
            validate_hadamard_arrangement(readings, sequence.shape, "C", sequence.order, sequence.pairs)
        other = replace(sequence, pairs=ALTERNATIVE_PAIRING[sequence.pairs])
        convert_other = partial(other.demodulate_readings, _select_max_variance_column(readings))
        validate_pattern_consistency(
            sequence.operator, _select_max_variance_column(y), {f"task.pairs={other.pairs}": convert_other}
        )
    return y, sequence.operator


def _select_max_variance_column(readings: np.ndarray) -> np.ndarray:
    """Return the readings of the image with the highest variance. The mean over images would blur a moving object."""
    columns = readings.reshape(len(readings), -1)
    return columns[:, np.nanstd(columns, 0).argmax()]


def _append_note(op: Operator, note: str) -> Operator:
    """Return a copy of `op` with a longer `preprocessing_note`. The files of a directory share the original."""
    op = copy.copy(op)
    op.preprocessing_note = "; ".join(filter(None, [op.preprocessing_note, note]))
    return op
