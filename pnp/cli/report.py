"""`pnp report`: merge finished runs, and print the result."""

import shutil
import sys
from pathlib import Path

from pnp.api.compare import merge_runs
from pnp.cli.terminal import print_message, print_table
from pnp.config.jobs.comparing import ReportJob
from pnp.config.metrics import resolve_metrics
from pnp.config.plugins import load_plugins
from pnp.report.comparison import Comparison
from pnp.report.comparison_tables import build_detail_tables, build_paper_table, move_components_to_note
from pnp.report.tables import Table
from pnp.studies.fingerprints import compute_fingerprint
from pnp.studies.store import find_runs
from priors.errors import InputError

MAX_PRINTED_FAILURE_COUNT = 10
COLUMN_PADDING = 3
"""The characters between two columns of a printed table."""


def run(job: ReportJob, command: str) -> int:
    """Merge the runs in the directories `job.names`, write and print the report, and return the exit status."""
    if not job.names:
        raise InputError("name the run directories to merge, as in `pnp report runs/a runs/b`")
    load_plugins(job.plugins)
    runs = find_runs(job.names)
    fingerprint = compute_fingerprint([run.record for run in runs], job.methods, job.metrics, job.figure)
    output_directory = Path(job.out or f"runs/report-{fingerprint[:8]}").expanduser()
    metric_settings = None if job.metrics is None else resolve_metrics(job.metrics)
    overwrite = job.overwrite or not job.out  # the default directory can only hold this same report
    comparison = merge_runs(runs, output_directory, overwrite, metric_settings, job.methods, job.figure)
    return print_comparison(comparison, output_directory)


def print_comparison(comparison: Comparison, output_directory: Path) -> int:
    """Print the tables and the failures, and return the exit status: 1 if any method or metric failed, else 0."""
    for table in build_detail_tables(comparison):
        print_table(table if _fits_terminal(table) else move_components_to_note(table))
    if len(comparison.summaries) > 1:
        print_table(build_paper_table(comparison, comparison.columns[:1]))  # more metrics would exceed the terminal
    failures = comparison.list_failures()
    for message in failures[:MAX_PRINTED_FAILURE_COUNT]:
        print_message(message)
    print_message(f"\nWrote {output_directory}: report.html, table.tex, results.csv and the rest.")
    return int(bool(failures))


def _fits_terminal(table: Table) -> bool:
    """Return False if stdout is a terminal in which the cells of `table` would be folded."""
    columns = zip(table.header, *table.rows, strict=True)
    width = sum(max(map(len, cells)) + COLUMN_PADDING for cells in columns) + len(table.winner_cells)
    return not sys.stdout.isatty() or width <= shutil.get_terminal_size().columns
