"""`python -m benchmarks.results DIRECTORY` writes the runs `DIRECTORY/<experiment>` into the docs and the README.

A run with only some methods updates only their cells. The README's figure is redrawn from a separate small comparison.
"""

import argparse
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import headlines
from benchmarks.generated_blocks import publish_tables, read_tables
from benchmarks.table_merging import PUBLISHED_LABEL, WINNER_SUFFIX, merge_tables
from pnp.config.registry import EXPERIMENTS
from pnp.report.comparison import Comparison
from pnp.report.comparison_tables import build_detail_tables
from pnp.report.tables import Table, format_number
from pnp.studies.store import find_runs

CONVERGENCE_COLUMN_COUNT = 9


def _build_mean_table(comparison: Comparison) -> Table:
    """Return a row of mean scores for each setting, followed by a row of published values if there are any."""
    methods = comparison.summaries[0].methods
    rows = []
    for summary in comparison.summaries:
        psnr_rows, ssim_rows = (summary.scores[name].itertuples() for name in ("psnr", "ssim"))
        cells = [
            f"{psnr.mean:.2f} / {ssim.mean:.3f}" + WINNER_SUFFIX * psnr.winner
            for psnr, ssim in zip(psnr_rows, ssim_rows, strict=True)
        ]
        rows.append([f"{summary.key['data']}, {summary.key['setting']}", *cells])
        if published_values := headlines.get_published_values(comparison, summary):
            rows.append([PUBLISHED_LABEL, *(published_values.get(method, "") for method in methods)])
    notes = list(dict.fromkeys(f"Published: {entry['source']}" for entry in comparison.published))
    return Table("Mean PSNR / SSIM", ["images and setting", *methods], rows, notes)


def _build_convergence_table(comparison: Comparison) -> Table:
    """Return each method's mean PSNR at the last recorded iterations."""
    curves = pd.DataFrame(
        {"method": row["method"], "iteration": iteration, "psnr": psnr}
        for row in comparison.rows
        for iteration, _, psnr in row["curve"]
    )
    means = curves.pivot_table("psnr", "method", "iteration", sort=False).iloc[:, -CONVERGENCE_COLUMN_COUNT:]
    rows = [[str(method), *map(format_number, np.array(row))] for method, row in means.iterrows()]
    return Table("Mean PSNR by iteration", ["method", *map(str, means.columns)], rows)


def _update_block(name: str, tables: list[Table], replace: bool) -> None:
    """Write `tables` into the block `name`. Unless `replace` is set, cells that they do not contain are kept."""
    stored_tables = [] if replace else read_tables(name)[: len(tables)]
    pairs = zip_longest(stored_tables, tables)
    publish_tables(name, [merge_tables(stored, table) if stored else table for stored, table in pairs])


def publish_experiment(name: str, run_directory: Path, replace: bool) -> None:
    """Write the tables of the experiment `name`, and its headline if it has one."""
    comparison = Comparison(find_runs([run_directory]))
    tables = build_detail_tables(comparison)[-1:] if "pairs" in comparison.views else [_build_mean_table(comparison)]
    if "convergence" in comparison.views:
        tables.append(_build_convergence_table(comparison))
    _update_block(name, tables, replace)
    if name in headlines.HEADLINES:
        _update_block(f"headline {name}", [headlines.build_headline_table(name, comparison)], replace)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.results")
    parser.add_argument("directory", type=Path, help="contains a run directory named after each experiment to write")
    parser.add_argument("--replace", action="store_true", help="discard the rows and columns that the runs lack")
    parser.add_argument("--no-figure", action="store_true", help="do not redraw docs/figure.png")
    arguments = parser.parse_args()
    for name in EXPERIMENTS.list_names():
        if (arguments.directory / name).exists():
            publish_experiment(name, arguments.directory / name, arguments.replace)
    if not arguments.no_figure:
        headlines.draw_readme_figure()


if __name__ == "__main__":
    main()
