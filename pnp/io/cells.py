"""Parse a delimited text file into a grid of cells. This module detects the dialect, and pandas does the parsing."""

import io
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from priors.errors import InputError, make_unknown_name_error

DIALECT_SAMPLE_LINE_COUNT = 200
"""The separator is detected from at most this many lines at the end of the file."""
MISSING_VALUE_TOKENS = ("", "nan", "na")
"""How pandas, NumPy, MATLAB and R write a missing value, in lower case."""
DECIMAL_MARKS = ("point", "comma")
_COMMENT = re.compile(r"^\s*(%|sep=.$).*|#(?!N/A|[A-Z/0]+[!?]).*")  # excludes spreadsheet errors such as #DIV/0!
_QUOTED_CELL = re.compile(r'"[^"]*"')
_DECIMAL_COMMA_NUMBER = re.compile(r"[-+]?\d+(,\d+)?([eE][-+]?\d+)?")
_COMMA_GROUPED_NUMBER = r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(\.\d+)?"
_POINT_GROUPED_NUMBER = r"[-+]?[1-9]\d{0,2}(?:\.\d{3})+(,\d+)?"


@dataclass(frozen=True)
class CellGrid:
    """The cells of all lines that are neither blank nor comments."""

    text: np.ndarray
    """Strings of shape `(rows, columns)`. Short rows are padded with empty strings."""
    numbers: np.ndarray
    """Floats of the same shape, with NaN for each cell that is not a number."""
    line_numbers: np.ndarray
    """The one-based line number of each row."""
    cell_counts: np.ndarray
    """The number of cells in each row, before padding."""

    @property
    def non_numeric_mask(self) -> np.ndarray:
        """True for each cell that is neither a number nor a missing value."""
        mask = np.isnan(self.numbers)
        mask[mask] = [cell.lower() not in MISSING_VALUE_TOKENS for cell in self.text[mask]]
        return mask


def read_cells(path: Path, decimal: str | None, remedy: str) -> CellGrid:
    """Return the cells of a UTF-8 text file.

    Args:
        path: the file.
        decimal: "point", "comma", or `None` to detect the decimal mark.
        remedy: the end of the error message if the decimal mark is ambiguous.
    """
    if decimal not in (None, *DECIMAL_MARKS):
        raise make_unknown_name_error("decimal", decimal, DECIMAL_MARKS)
    lines = _read_content_lines(path)
    ambiguity_error = InputError(f"{path} has commas that may be decimal commas or separators; {remedy}")
    separator = _detect_separator(list(lines.values()), decimal, ambiguity_error)
    cell_counts = np.array([len(re.findall(separator, _QUOTED_CELL.sub("x", line))) + 1 for line in lines.values()])
    try:
        frame = pd.read_csv(
            io.StringIO("\n".join(lines.values())),
            sep=separator,
            names=range(cell_counts.max()),
            dtype=object,
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        )
        text = pd.Series(frame.to_numpy().reshape(len(lines) * cell_counts.max())).str.strip()
    except ValueError as error:
        raise InputError(f"{path} cannot be parsed as a table; check for an unbalanced quotation mark") from error
    normalized = _normalize_numbers(text, separator, decimal, ambiguity_error)
    numbers = pd.to_numeric(normalized, errors="coerce").to_numpy(float)
    return CellGrid(
        text.to_numpy(object).reshape(frame.shape), numbers.reshape(frame.shape), np.array([*lines]), cell_counts
    )


def _read_content_lines(path: Path) -> dict[int, str]:
    """Return the non-blank lines by line number, without comments."""
    try:
        content = unicodedata.normalize("NFKC", path.read_text(encoding="utf-8-sig")).replace("\N{MINUS SIGN}", "-")
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    stripped = (_COMMENT.sub("", line).strip(" ") for line in content.splitlines())
    lines = {line_number: line for line_number, line in enumerate(stripped, 1) if line.strip(" \t,;")}
    if not lines:
        raise InputError(f"{path} contains no rows of numbers")
    return lines


def _detect_separator(lines: list[str], decimal: str | None, ambiguity_error: InputError) -> str:
    """Return the separator as a regular expression. A single column gets ";", which then splits nothing."""
    sample = [_QUOTED_CELL.sub("x", line) for line in lines[-DIALECT_SAMPLE_LINE_COUNT:]]
    sample = [line for line in sample if re.search(r"\d", line)][-max(len(sample) // 2, 1) :] or sample
    for separator in (";", "\t", "|"):
        if 2 * sum(separator in line for line in sample) > len(sample):
            return separator if separator != "|" else "[|]"
    if not any("," in line for line in sample):
        return r"\s+" if any(re.search(r"[\d.] +[-+.\d]", line) for line in sample) else ";"
    if decimal != "point" and all(_DECIMAL_COMMA_NUMBER.fullmatch(cell) for line in sample for cell in line.split()):
        if any(" " in line for line in sample):
            return r"\s+"
        if decimal == "comma" or _is_single_column(lines, ambiguity_error):
            return ";"
    return ","


def _is_single_column(lines: list[str], ambiguity_error: InputError) -> bool:
    """Return True if lines such as `12,5` are one number with a decimal comma, and False if they are two integers."""
    rows = [line.split(",") for line in lines if _DECIMAL_COMMA_NUMBER.fullmatch(line)]
    if any(len(row) == 1 or row[0] == "-0" or re.match(r"0\d", row[1]) or "e" in row[1].lower() for row in rows):
        return True
    if len(rows) > 2 and (np.diff([int(row[0]) for row in rows]) == 1).all():  # an index column
        return False
    if len(rows) == len(lines):
        raise ambiguity_error
    return "," not in lines[-len(rows) - 1]  # the header names one column or two


def _normalize_numbers(text: pd.Series, separator: str, decimal: str | None, ambiguity_error: InputError) -> pd.Series:
    """Return the cells with decimal points and without thousands separators."""
    if not any("," in cell or " " in cell or "'" in cell for cell in text):
        return text.str.replace(".", "") if decimal == "comma" else text
    text = text.str.replace(r"(?<=\d)[ '’](?=\d{3}\b)", "", regex=True)
    comma_cells = text[text.str.fullmatch(r"[-+]?[\d.]*,[\d.,]+([eE][-+]?\d+)?")]
    if decimal is None and len(comma_cells):
        may_be_thousands = comma_cells.str.fullmatch(_COMMA_GROUPED_NUMBER).all()
        implies_point = text.str.fullmatch(r"[-+]?[\d,]*\.\d+").any() or comma_cells.str.count(",").max() > 1
        if may_be_thousands and not implies_point and separator != ";":
            raise ambiguity_error
        decimal = "point" if may_be_thousands and implies_point else "comma"
    if decimal != "comma":
        return text.mask(text.str.fullmatch(_COMMA_GROUPED_NUMBER), text.str.replace(",", ""))
    ungrouped = text.mask(text.str.fullmatch(_POINT_GROUPED_NUMBER), text.str.replace(".", ""))
    return ungrouped.str.replace(",", ".")
