"""Read a numeric table: find its header and index column, and select the measurement columns.

A line is skipped only if it cannot be a corrupt data row.
"""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pnp.io.cells import CellGrid, read_cells
from priors.errors import InputError, make_unknown_name_error

MAX_NAMED_COLUMN_COUNT = 8
"""A table with more columns is an image or a matrix, whatever its column names are."""
MIN_INDEX_LENGTH = 4
"""At least this many consecutive integers are an index. Fewer may be the values of a small kernel."""
COLOR_COLUMN_NAMES = (("r", "g", "b"), ("red", "green", "blue"))
_TIME_OR_INDEX_NAME = re.compile(r"time|index", re.IGNORECASE)
_DATA_LIKE_CELL = re.compile(r"n/a|null|none|-|#.*|[-+(<>]?\d[\d.,]* *\D{0,2}", re.IGNORECASE)


@dataclass(frozen=True)
class NumericTable:
    """The numeric columns of a text file, without any index column."""

    path: Path
    values: np.ndarray
    """Of shape `(rows, columns)`, with NaN for missing values."""
    column_names: list[str]
    """From the header, or "1", "2", ... if there is none."""

    def select_columns(self, selection: str | None, setting: str) -> np.ndarray:
        """Return the selected columns, of shape `(rows, selected)`.

        Args:
            selection: a name such as `volts`, a list such as `[r,g,b]`, or `None` to detect the measurement columns.
            setting: the name of the setting that holds `selection`, for error messages.
        """
        if selection is None:
            return self.values[:, self._find_measurement_columns(setting)]
        is_single_name = selection in self.column_names
        names = [selection] if is_single_name else [name.strip() for name in selection.strip("[]").split(",")]
        for name in names:
            if self.column_names.count(name) != 1:
                raise make_unknown_name_error(f"column of {self.path}", name, self.column_names)
        return self.values[:, [self.column_names.index(name) for name in names]]

    def _find_measurement_columns(self, setting: str) -> list[int]:
        """Return the indices of the columns that are not times or counters, if these all hold the same quantity."""
        all_columns = list(range(len(self.column_names)))
        if len(all_columns) > MAX_NAMED_COLUMN_COUNT or len(self.values) < MIN_INDEX_LENGTH:
            return all_columns
        listing = ", ".join(self.column_names)
        candidates = [column for column in all_columns if not _is_monotonic(self.values[:, column])]
        if not candidates and all(_TIME_OR_INDEX_NAME.match(name) for name in self.column_names):
            raise InputError(f"{self.path} has numbers only in the columns {listing}; save the measurements too")
        candidates = candidates or all_columns
        names = [self.column_names[column].lower() for column in candidates]
        for color_names in COLOR_COLUMN_NAMES:
            if sorted(names) == sorted(color_names):
                return [candidates[names.index(name)] for name in color_names]
        if len({re.sub(r"\d+", "", name) for name in names}) == 1:  # one column, or names such as ch1 and ch2
            return candidates
        raise InputError(
            f"{self.path} has the columns {listing}; select one with {setting}=NAME, or several with {setting}=[A,B,C]"
        )


def read_table(path: Path, header: bool | None, decimal: str | None, is_measurement: bool) -> NumericTable:
    """Return the numeric table in a text file.

    Args:
        path: the file.
        header: whether the first numeric row is a header, or `None` to detect that.
        decimal: "point", "comma", or `None` to detect the decimal mark.
        is_measurement: whether the file is a job's `input`. Only then can the user set `header` and `decimal`, so the
            error for any other ambiguous file asks for a change of the file.
    """
    cells = read_cells(path, decimal, "add decimal=comma or decimal=point" if is_measurement else "use decimal points")
    non_numeric = cells.non_numeric_mask
    column_mask = _find_numeric_columns(cells, non_numeric)
    first_row = _find_first_data_row(path, cells, non_numeric, column_mask)
    _validate_rows(path, cells, non_numeric, column_mask, first_row)

    has_header = first_row > 0 and bool((cells.text[first_row - 1, column_mask] != "")[1:].all())
    if header is None:
        is_first_row_header = _has_numeric_header(path, cells, column_mask, first_row, is_measurement)
    else:
        is_first_row_header = header and not has_header
    if is_first_row_header:
        first_row += 1
        has_header = True
    values = cells.numbers[first_row:, column_mask]
    if not len(values):
        raise InputError(f"{path} contains no rows of numbers")
    default_names = [str(column + 1) for column in range(values.shape[1])]
    names = list(cells.text[first_row - 1, column_mask]) if has_header else default_names
    has_pandas_index = has_header and names[0] in ("", "Unnamed: 0")
    if len(names) > 1 and (has_pandas_index or (_is_index(values[:, 0]) and not _is_linear_ramp(values[:, 1]))):
        return NumericTable(path, values[:, 1:], names[1:])
    return NumericTable(path, values, names)


def _find_numeric_columns(cells: CellGrid, non_numeric: np.ndarray) -> np.ndarray:
    """Return the mask of data columns, judged by the lower half of the file, which has no title or header lines."""
    is_number = ~np.isnan(cells.numbers)
    lower_half = slice(len(is_number) // 2, None)
    ends_in_nan = is_number.any(0) & ~non_numeric[lower_half].any(0) & (cells.text[lower_half] != "").any(0)
    return is_number[lower_half].any(0) | ends_in_nan


def _find_first_data_row(path: Path, cells: CellGrid, non_numeric: np.ndarray, column_mask: np.ndarray) -> int:
    is_number = ~np.isnan(cells.numbers)
    is_data_row = is_number[:, column_mask].any(1) & ~non_numeric[:, column_mask].any(1)
    if not is_data_row.any():
        raise InputError(f"{path} contains no rows of numbers")
    # Short lines such as `exposure,20` may precede the header of a wider table.
    min_cell_count = min(np.median(cells.cell_counts[is_data_row]), np.flatnonzero(column_mask)[-1] + 1)
    row = int(np.argmax(is_data_row & (cells.cell_counts >= min_cell_count)))
    while row and not non_numeric[row - 1].any() and not is_number[row - 1].any():  # leading rows of missing values
        row -= 1
    return row


def _validate_rows(
    path: Path, cells: CellGrid, non_numeric: np.ndarray, column_mask: np.ndarray, first_row: int
) -> None:
    """Raise InputError if a data row has text or the wrong length, or if the row above them may be a corrupt one."""

    def describe_row(row: int) -> str:
        return f"{path}, line {cells.line_numbers[row]}: {' '.join(cells.text[row]).strip()[:40]!r}"

    has_text = non_numeric[first_row:, column_mask].any(1)
    if has_text.any():
        row = first_row + int(has_text.argmax())
        raise InputError(f"{describe_row(row)} is not numeric; correct it, or write NaN for a missing value")
    expected_count = np.flatnonzero(column_mask)[-1] + 1
    is_extra_number = (cells.text[first_row:, expected_count:] != "") & ~non_numeric[first_row:, expected_count:]
    has_wrong_length = (cells.cell_counts[first_row:] < expected_count) | is_extra_number.any(1)
    if has_wrong_length.any():
        row = first_row + int(has_wrong_length.argmax())
        raise InputError(
            f"{describe_row(row)} has {cells.cell_counts[row]} values, but others have {expected_count}; correct it"
        )
    if first_row:
        previous_cells = cells.text[first_row - 1, column_mask]
        has_decimals = any(re.search(r"\d[.,]\d+(e[-+]?\d+)?$", cell) for cell in previous_cells)
        if has_decimals or all(_DATA_LIKE_CELL.fullmatch(cell) for cell in previous_cells):
            raise InputError(
                f"{describe_row(first_row - 1)} may be a corrupt row; correct it, or prefix it with # if it is a header"
            )


def _has_numeric_header(
    path: Path, cells: CellGrid, column_mask: np.ndarray, first_row: int, is_measurement: bool
) -> bool:
    """Return True if the first numeric row is the header `0,1,2,...` that pandas writes for unnamed columns."""
    row = list(cells.text[first_row, column_mask])
    if len(row) > 1 and row[0] == "" and all(row[1:]) and _is_index(cells.numbers[first_row + 1 :, column_mask][:, 0]):
        return True  # the empty cell above an index column
    if first_row or len(cells.text) == 1 or row != [str(column) for column in range(len(row))]:
        return False
    later_values = cells.numbers[1:, column_mask]
    if (later_values % 1 > 0).any() or any("." in cell for cell in cells.text[1, column_mask]):
        return True
    if len(row) >= MIN_INDEX_LENGTH and not _is_linear_ramp(later_values[0]):
        return True
    if not is_measurement and len(row) < MIN_INDEX_LENGTH:
        return False
    remedy = (
        "add header=true or header=false" if is_measurement else "prefix a header with #, or write a value 0 as 0.0"
    )
    raise InputError(f"{path}, line {cells.line_numbers[0]}: {','.join(row)[:20]!r} may be a header or data; {remedy}")


def _is_index(values: np.ndarray) -> bool:
    """Return True if `values` are consecutive integers from 0 or 1."""
    return len(values) >= MIN_INDEX_LENGTH and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _is_linear_ramp(values: np.ndarray) -> bool:
    """Return True if `values` increase in equal steps."""
    steps = np.diff(values)
    return bool(len(steps) and steps[0] > 0 and np.allclose(steps, steps[0]))


def _is_monotonic(values: np.ndarray) -> bool:
    """Return True for a long, non-decreasing, non-constant column, which is a counter or a time stamp."""
    steps = np.diff(values[~np.isnan(values)])
    return len(values) > 2 * MIN_INDEX_LENGTH and bool((steps >= 0).all() and steps.any())
