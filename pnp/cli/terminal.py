"""Print messages, tables and progress bars. User-supplied text is never interpreted as markup."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn
from rich.table import Table as RichTable
from rich.text import Text

from pnp.report.tables import WINNER_MARK, Table

REDIRECTED_WIDTH = 200
"""The console width when the stream is not a terminal, so that tables are not folded."""


def _create_console(use_stderr: bool = False) -> Console:
    stream = sys.stderr if use_stderr else sys.stdout
    width = None if stream.isatty() else REDIRECTED_WIDTH
    return Console(file=stream, markup=False, emoji=False, highlight=False, width=width)


def print_message(text: str) -> None:
    """Print `text` to stdout without wrapping it."""
    _create_console().print(text, soft_wrap=True)


def print_table(table: Table) -> None:
    """Print a table with its title and notes."""
    rich_table = RichTable(box=box.SIMPLE_HEAD, pad_edge=False)
    for column, name in enumerate(table.get_flat_header()):
        rich_table.add_column(name, justify="right" if column else "left", overflow="fold")
    for row, cells in enumerate(table.rows):
        rich_table.add_row(*(_render_cell(table, row, column) for column in range(len(cells))))
    print_message(f"\n{table.title}")
    _create_console().print(rich_table)
    for note in table.notes:
        print_message(note)


def _render_cell(table: Table, row: int, column: int) -> Padding:
    """Return one cell. In a column with a significance mark, unmarked cells are padded so that the digits align."""
    is_marked = (row, column) in table.winner_cells
    text = Text(table.rows[row][column] + WINNER_MARK * is_marked, "bold" if table.is_bold(row, column) else "")
    needs_padding = not is_marked and any(column == marked_column for _, marked_column in table.winner_cells)
    return Padding(text, (0, int(needs_padding), 0, 0))


@contextmanager
def show_progress(total: int | None) -> Iterator[Callable[..., None]]:
    """Yield `update_progress(text=None, done=None)`, which sets the description and the number of completed steps.

    In a terminal, stderr shows a progress bar. Otherwise it gets one line for each `text`.
    """
    console = _create_console(use_stderr=True)
    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn()
    text_column = TextColumn("{task.description}", markup=False)
    with Progress(*columns, text_column, console=console, transient=True, disable=not console.is_terminal) as progress:
        task_id = progress.add_task("", total=total)

        def update_progress(text: str | None = None, done: int | None = None) -> None:
            progress.update(task_id, description=text, completed=done)
            if text and not console.is_terminal:
                console.print(f"[{progress.tasks[0].completed:.0f}/{total}] {text}", soft_wrap=True)

        yield update_progress
