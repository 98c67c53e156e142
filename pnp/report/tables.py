"""A format-independent table, and its CSV and Markdown serializations. Both escape user-supplied text."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

type CellIndex = tuple[int, int]
"""The zero-based row and column of a cell."""
type HeaderSpan = tuple[str, int]
"""A heading, and the number of columns that it spans."""
MISSING_VALUE = "-"
WINNER_MARK = "*"
"""The suffix of a value that is significantly better than all others in its column."""


@dataclass(frozen=True)
class Table:
    """Formatted cells with a title and notes. The first column holds the row labels."""

    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)
    bold_rows: tuple[int, ...] = ()
    best_cells: Collection[CellIndex] = ()
    """The cells that are set in bold."""
    winner_cells: Collection[CellIndex] = ()
    """The cells that get `WINNER_MARK`."""
    header_spans: list[list[HeaderSpan]] = field(default_factory=list)
    """Rows of grouped headings above `header`, which cover all columns but the first."""

    def is_bold(self, row: int, column: int) -> bool:
        """Return True if the cell or its whole row is set in bold."""
        return row in self.bold_rows or (row, column) in self.best_cells

    def get_flat_header(self) -> list[str]:
        """Return each column's header, prefixed with the grouped headings above it."""
        span_rows = [["", *(text for text, width in spans for _ in range(width))] for spans in self.header_spans]
        return [" ".join(filter(None, texts)) for texts in zip(*span_rows, self.header, strict=True)]


def format_number(value: float | None, format_spec: str = ".2f") -> str:
    """Return `value` formatted, or `MISSING_VALUE` if it is `None` or NaN."""
    return MISSING_VALUE if value is None or math.isnan(value) else format(value, format_spec)


def describe_by_method(subject: str, texts: Mapping[str, str]) -> list[str]:
    """Return the note `subject: text for method; ...` for the non-empty `texts`, or no note if there are none."""
    entries = [f"{text} for {method}" for method, text in texts.items() if text not in ("", MISSING_VALUE)]
    return [f"{subject}: {'; '.join(entries)}."] if entries else []


def format_csv(frame: pd.DataFrame) -> str:
    """Return `frame` as CSV. Text that a spreadsheet would evaluate as a formula gets a leading apostrophe."""

    def escape_formula(cell: object) -> object:
        is_formula = isinstance(cell, str) and re.match(r"(?![+-][\d.]+(e[+-]\d+)?\Z)[=+\-@\t\r]", cell)
        return f"'{cell}" if is_formula else cell

    return frame.map(escape_formula).rename(columns=escape_formula).to_csv(index=False, lineterminator="\n")


def format_table_csv(table: Table) -> str:
    """Return the header and the cells as CSV, without marks, so that a spreadsheet parses the values as numbers."""
    import pandas as pd  # Deferred: the import takes 0.25 s, and `pnp restore` needs only `Table`.

    rows = [[label, *("" if cell == MISSING_VALUE else cell for cell in cells)] for label, *cells in table.rows]
    return format_csv(pd.DataFrame(rows, columns=table.get_flat_header()))


def format_markdown(table: Table) -> str:
    """Return the title, the table and each note as Markdown paragraphs."""
    body = [
        [
            _escape_markdown(cell, table.is_bold(i, j)) + _escape_markdown(WINNER_MARK) * ((i, j) in table.winner_cells)
            for j, cell in enumerate(row)
        ]
        for i, row in enumerate(table.rows)
    ]
    alignments = ["---", *["---:"] * (len(table.header) - 1)]
    rows = [list(map(_escape_markdown, table.get_flat_header())), alignments, *body]
    text = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return "\n\n".join([_escape_markdown(table.title, is_bold=True), text, *map(_escape_markdown, table.notes)]) + "\n"


def _escape_markdown(text: str, is_bold: bool = False) -> str:
    escaped = re.sub(r"([\\`*_|~$]|\](?=[(\[:]))", r"\\\1", " ".join(text.split()))
    escaped = escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return f"**{escaped}**" if is_bold and text else escaped
