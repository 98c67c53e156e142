"""Select the content of a comparison's figures, and write them."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from pnp.config.jobs.comparing import FigureSettings
from pnp.config.priors import prior
from pnp.io.files import make_safe_filename
from pnp.metrics.metric import SECONDS_COLUMN, MetricColumn
from pnp.report.comparison import Comparison
from pnp.report.comparison_tables import select_format_spec
from pnp.report.figures import Curves, save_figure
from pnp.report.insets import FigureLayout, FigureRow, Region, select_inset_region
from pnp.report.plots import build_plot_grid
from pnp.report.tables import format_number
from pnp.studies.rows import Row
from pnp.studies.summary import Summary

DPI = 300
"""The resolution that journals require of raster images."""
MAX_FIGURE_HEIGHT = 4.5
"""In inches. No case is added to a taller figure, so that it still fits a page with its caption."""
MAX_PLOT_COUNT = 12
"""In one figure."""
MAX_CASE_COUNT = 6
"""In the convergence and entropy figures."""


class FigureCase(NamedTuple):
    """One case, with a row for each method and the summary of its setting."""

    title: str
    summary: Summary
    rows: list[Row]


def write_figures(comparison: Comparison, output_directory: Path, settings: FigureSettings) -> None:
    """Write every figure of `comparison` in each of `settings.formats`."""
    cases = _select_cases(comparison, settings.images)
    if not cases or not settings.formats:
        return
    layouts = {"figure": _build_restoration_layout(cases, comparison.columns[0], settings)}
    if "entropy" in comparison.views:
        layouts["entropy"] = _build_entropy_layout(cases[:MAX_CASE_COUNT], settings.width)
    plots = dict(_generate_plots(comparison, cases[:MAX_CASE_COUNT], settings.width))
    for suffix in settings.formats:
        figures = plots | {name: layout.build_figure(is_vector=suffix != "png") for name, layout in layouts.items()}
        for name, figure in figures.items():
            save_figure(figure, output_directory / f"{name}.{suffix}", DPI)


def format_score(row: Row, column: MetricColumn, summary: Summary) -> str:
    """Return the score of `row` in the format of its table, with the metric's unit."""
    format_spec = select_format_spec(column, summary.scores[column.name]["mean"])
    return f"{format_number(row.get(column.name), format_spec)} {column.unit}".strip()


def get_time_quality_points(summary: Summary, column: MetricColumn) -> dict[str, tuple[float, float]]:
    """Return `(mean seconds, mean score)` for each method whose mean score is finite."""
    means = summary.scores[column.name]["mean"]
    seconds = summary.scores[SECONDS_COLUMN.name]["mean"]
    return {name: (seconds[name], means[name]) for name in summary.methods if np.isfinite(means[name])}


def _select_cases(comparison: Comparison, image_names: list[str] | None) -> list[FigureCase]:
    """Return the first seed of each image, interleaved: the first image of every setting, then the second."""
    cases_by_setting = []
    for heading, summary in comparison.headed_summaries:
        cases: dict[str, FigureCase] = {}
        for rows in comparison.group_rows_by_case(summary):
            name = rows[0]["image"]
            cases.setdefault(name, FigureCase(f"{Path(name).name}: {heading.task_label}", summary, rows))
        cases_by_setting.append([cases[name] for name in image_names or cases if name in cases])
    return [case for interleaved in zip_longest(*cases_by_setting) for case in interleaved if case]


def _read_pixels(row: Row, path_key: str) -> np.ndarray:
    with Image.open(row["directory"] / row[path_key]) as image:
        return np.asarray(image)


def _build_restoration_layout(cases: list[FigureCase], column: MetricColumn, settings: FigureSettings) -> FigureLayout:
    layout = FigureLayout(settings.width)
    for title, summary, rows in cases:
        truth = _read_pixels(rows[0], "truth_file")
        result_panels = [(row["method"], format_score(row, column, summary), _read_pixels(row, "file")) for row in rows]
        region = None
        if settings.zoom == "auto":
            region = select_inset_region(truth, [image for _, _, image in result_panels])
        elif settings.zoom:
            region = Region(*settings.zoom).clamp_to_shape(truth.shape)
        panels = [("truth", "", truth), ("measured", "", _read_pixels(rows[0], "input_file")), *result_panels]
        layout.append_row(FigureRow(title if column.unit else f"{title}, {column.title}", panels, region))
        if layout.height > MAX_FIGURE_HEIGHT and not settings.images:
            break
    return layout


def _build_entropy_layout(cases: list[FigureCase], width: float) -> FigureLayout:
    """Return RIDE's posterior entropy map of each ground truth, and the pixels above the paper's threshold."""
    layout = FigureLayout(width)
    for title, _, rows in cases:
        truth = _read_pixels(rows[0], "truth_file")
        bits = prior("ride").entropy(truth / 255)
        maps = {"entropy, 0 to 5 bits": (bits / 5).clip(0, 1), "above 3.5 bits": bits > 3.5}
        panels = [(label, "", np.round(255 * values).astype(np.uint8)) for label, values in maps.items()]
        layout.append_row(FigureRow(title, [("truth", "", truth), *panels], None))
    return layout


def _generate_plots(comparison: Comparison, cases: list[FigureCase], width: float) -> Iterator[tuple[str, Figure]]:
    """Yield the file stem and the figure of the first metric against time and against rate, and of convergence."""
    column = comparison.columns[0]
    stem = make_safe_filename(column.name)
    time_plots: dict[str, Curves] = {}
    rate_groups = defaultdict(list)
    for heading, summary in comparison.headed_summaries:
        data_suffix = f" on {heading.data}" * comparison.has_multiple_datasets
        if len(time_plots) < MAX_PLOT_COUNT and (points := get_time_quality_points(summary, column)):
            time_plots[heading.task_label + data_suffix] = {name: ([x], [y]) for name, (x, y) in points.items()}
        words = [word for word in heading.task_label.split() if not word.startswith(("rate=", "missing="))]
        rate_groups[" ".join(words) + data_suffix].append(summary)
    y_label = column.title_with_unit
    if time_plots:
        yield f"{stem}_vs_seconds", build_plot_grid(time_plots, "seconds per image", y_label, width, log_x=True)
    rate_plots = {title: _build_rate_curves(group, column) for title, group in rate_groups.items() if len(group) > 1}
    if rate_plots:
        yield f"{stem}_vs_rate", build_plot_grid(rate_plots, "sampling rate", y_label, width)
    if "convergence" in comparison.views:
        convergence_plots = {
            title: {row["method"]: np.reshape(row["curve"], (-1, 3)).T[::2] for row in rows} for title, _, rows in cases
        }
        yield "convergence", build_plot_grid(convergence_plots, "iteration", "PSNR (dB)", width)


def _build_rate_curves(summaries: list[Summary], column: MetricColumn) -> Curves:
    means = pd.DataFrame({summary.rate: summary.scores[column.name]["mean"] for summary in summaries})
    means = means.sort_index(axis=1)
    return {str(method): (list(means), list(values)) for method, values in means.iterrows()}
