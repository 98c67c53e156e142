"""Update a table of the docs from a run that includes only some of its methods or settings."""

from dataclasses import replace

from pnp.report.tables import MISSING_VALUE, Table

WINNER_SUFFIX = " (winner)"
PUBLISHED_LABEL = "published"

type RowKey = tuple[str, str]
"""The label of a row, and for a row of published values the label of the measured row above it."""


def merge_tables(stored: Table, update: Table) -> Table:
    """Return `stored` with the cells, title and notes of `update`. Rows and columns are matched by their labels.

    A row that combines both tables loses `WINNER_SUFFIX`: neither run tested its methods against those of the other.
    """
    stored_rows, updated_rows = _index_cells(stored), _index_cells(update)
    columns = _merge_orders(stored.header[1:], update.header[1:])
    rows = []
    for key in _merge_orders(list(stored_rows), list(updated_rows)):
        cells = stored_rows.get(key, {}) | updated_rows.get(key, {})
        if key in updated_rows and len(cells) > len(updated_rows[key]):
            cells = {column: cell.removesuffix(WINNER_SUFFIX) for column, cell in cells.items()}
        rows.append([key[0], *(cells.get(column, MISSING_VALUE) for column in columns)])
    return replace(update, header=[update.header[0], *columns], rows=rows)


def _index_cells(table: Table) -> dict[RowKey, dict[str, str]]:
    """Return the cells by row key and column label."""
    rows = {}
    previous_label = ""
    for label, *cells in table.rows:
        key = label, previous_label if label == PUBLISHED_LABEL else ""
        rows[key] = dict(zip(table.header[1:], cells, strict=True))
        previous_label = label
    return rows


def _merge_orders[Key](stored_keys: list[Key], updated_keys: list[Key]) -> list[Key]:
    """Return `stored_keys`, with each new key inserted before its successor in `updated_keys`, or else at the end."""
    keys = list(stored_keys)
    index = len(keys)
    for key in reversed(updated_keys):
        if key in keys:
            index = keys.index(key)
        else:
            keys.insert(index, key)
    return keys
