"""The tables, figures and HTML report of a ranking."""

import math
from dataclasses import replace
from itertools import batched
from pathlib import Path

import numpy as np

from pnp.io.files import make_safe_filename
from pnp.metrics.scoring import ScoringProtocol
from pnp.pipeline.ranking import RankingRow
from pnp.report.figures import build_image_grid, build_line_plot, save_figure
from pnp.report.page import PageCase, PageSection, write_page
from pnp.report.tables import Table, describe_by_method, format_number


def build_ranking_table(rows: list[RankingRow], title: str, uses_sure: bool) -> Table:
    """Return a row for each method. The first is bold only if it is significantly better than every other."""
    has_psnr = any(row.psnr is not None for row in rows)
    header = ["method", "SURE" if uses_sure else "held-out error", "behind the best"]
    header += [*["estimated PSNR"] * has_psnr, "seconds"]
    cells = [
        [
            row.method,
            _format_error(row),
            f"{format_number(row.gap, '.3g')} ± {format_number(row.gap_standard_error, '.2g')}" if row.gap else "best",
            *[format_number(row.psnr)] * has_psnr,
            format_number(row.seconds),
        ]
        for row in rows
    ]
    notes = ["Mean squared errors, ± one standard error." + f" PSNR is for a peak of {rows[0].peak:.4g}." * has_psnr]
    if tied_methods := [row.method for row in rows[1:] if row.tied]:
        notes.append(f"These data cannot distinguish {rows[0].method} from {', '.join(tied_methods)}.")
        notes += [f"{rows[0].method} is first because it scored higher in tuning."] * bool(rows[0].gap)
    notes += _describe_rows(rows)
    return Table(title, header, cells, notes, bold_rows=() if tied_methods or rows[0].status != "ok" else (0,))


def build_rates_table(rows: list[RankingRow], title: str, noise_std: float) -> Table:
    """Return a row for each method and sampling rate. `noise_std` is in the units of the measurements."""
    has_psnr = any(row.psnr is not None for row in rows)
    header = ["method and rate", "error of later readings", *["estimated PSNR"] * has_psnr]
    header += ["PSNR against the highest rate", "seconds"]
    highest_rate_rows = {row.method: row for row in rows}

    def compute_relative_psnr(row: RankingRow) -> float | None:
        reference = highest_rate_rows[row.method]
        if row is reference or row.image is None or reference.image is None:
            return None
        return ScoringProtocol().compute_psnr(row.image / row.peak, reference.image / row.peak)

    cells = [
        [
            format_row_title(row),
            _format_error(row),
            *[format_number(row.psnr)] * has_psnr,
            format_number(compute_relative_psnr(row)),
            format_number(row.seconds),
        ]
        for row in _sort_by_method(rows)
    ]
    notes = [
        f"Mean squared errors, ± one standard error. PSNR is for a peak of {rows[0].peak:.4g}.",
        f"More patterns add no detail once the error has fallen to the noise variance, {noise_std**2:.4g}.",
    ]
    notes += _describe_rows(rows)
    return Table(title, header, cells, notes)


def format_row_title(row: RankingRow) -> str:
    """Return the method of `row`, with its sampling rate if several rates were ranked."""
    return row.method if row.rate is None else f"{row.method} at {row.rate:g}"


def write_ranking(output_directory: Path, rows: list[RankingRow], table: Table, note: str, command: str) -> None:
    """Write figure.png, report.html and, for several rates, by_rate.png.

    The report embeds the PNG files in `output_directory/images`, and shows `note` under `table`.
    """
    restored_rows = {format_row_title(row): row for row in _sort_by_method(rows) if row.image is not None}
    rates = {row.rate for row in rows} - {None}
    cases = []
    if restored_rows:
        panels = [
            (title if rates else f"{position}. {title}", row.image / row.peak)
            for position, (title, row) in enumerate(restored_rows.items(), 1)
            if row.image is not None
        ]
        grid = build_image_grid(list(batched(panels, len(rates) or 4, strict=False)), 2.6)
        save_figure(grid, output_directory / "figure.png")
        if rates:
            _write_rate_plot(output_directory / "by_rate.png", list(restored_rows.values()))
        paths = {title: output_directory / "images" / f"{make_safe_filename(title)}.png" for title in restored_rows}
        captions = {title: f"error {row.error:.4g}" for title, row in restored_rows.items()}
        cases.append(PageCase(table.title, paths, captions, {}))
    has_psnr = all(row.psnr is not None for row in restored_rows.values())
    points = {title: (row.seconds, row.error if row.psnr is None else row.psnr) for title, row in restored_rows.items()}
    score_label = "estimated PSNR (dB)" if has_psnr else "held-out error"
    section = PageSection(replace(table, notes=[*table.notes, note]), points, cases, score_label)
    write_page(output_directory / "report.html", [section], [command])


def _describe_rows(rows: list[RankingRow]) -> list[str]:
    """Return notes that name the components of each row, and its failure if it has one."""
    pairs = {format_row_title(row): " + ".join(filter(None, (row.prior, row.solver))) for row in rows}
    weights = {row.method: row.weights for row in rows if row.weights}
    failures = [f"{format_row_title(row)} {row.status}" for row in rows if row.status != "ok"]
    return describe_by_method("Ran", pairs) + describe_by_method("Weights", weights) + failures


def _format_error(row: RankingRow) -> str:
    return f"{format_number(row.error, '.4g')} ± {format_number(row.standard_error, '.2g')}"


def _sort_by_method(rows: list[RankingRow]) -> list[RankingRow]:
    """Return `rows` grouped by method, in the order of the ranking at the highest rate."""
    methods = [row.method for row in rows if row.rate == rows[-1].rate]
    return sorted(rows, key=lambda row: methods.index(row.method))


def _write_rate_plot(path: Path, rows: list[RankingRow]) -> None:
    has_psnr = all(row.psnr is not None for row in rows)
    points: dict[str, list[list[float | None]]] = {}
    for row in rows:
        decibels = row.psnr if has_psnr else 10 * math.log10(max(row.error, 1e-300))
        points.setdefault(row.method, []).append([row.rate, decibels])
    curves = {method: np.array(method_points, float).T for method, method_points in points.items()}
    y_label = "estimated PSNR (dB)" if has_psnr else "error of later readings (dB)"
    save_figure(build_line_plot("Quality against sampling rate", curves, "measurements per pixel", y_label), path)
