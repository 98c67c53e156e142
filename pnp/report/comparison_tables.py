"""The tables of a comparison: the paper table (methods by settings), and a detail table for each setting."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from pnp.metrics.metric import SECONDS_COLUMN, MetricColumn
from pnp.report.comparison import Comparison
from pnp.report.headings import Heading
from pnp.report.tables import (
    MISSING_VALUE,
    WINNER_MARK,
    CellIndex,
    HeaderSpan,
    Table,
    describe_by_method,
    format_number,
)
from pnp.studies.statistics import SIGNIFICANCE_LEVEL
from pnp.studies.summary import Summary

SIGNIFICANT_DIGITS = 4
"""For a metric that declares no `decimals`. A PSNR is printed with as many."""
COMPONENTS_HEADER = "prior + solver"
LEGEND = (
    f"Bold marks the best mean, and {WINNER_MARK} one that is significantly better than every other method's "
    f"(paired t-tests over images, family-wise error rate at most {SIGNIFICANCE_LEVEL:.0%})."
)


def select_format_spec(column: MetricColumn, values: pd.Series) -> str:
    """Return one format specification for all `values` of a metric, from its `decimals` or the median magnitude."""
    if column.decimals is not None:
        return f".{column.decimals}f"
    magnitudes = values[np.isfinite(values) & (values != 0)].abs()
    exponent = math.floor(math.log10(magnitudes.median())) if len(magnitudes) else 0
    return f".{max(SIGNIFICANT_DIGITS - 1 - exponent, 0)}f" if -4 < exponent < 6 else f".{SIGNIFICANT_DIGITS - 1}e"


def build_paper_table(comparison: Comparison, columns: list[MetricColumn]) -> Table:
    """Return the table of means, with a row for each method and a column for each setting and metric."""
    task_groups = _group_by_task(comparison)
    entries = [entry for group in task_groups.values() for entry in group]
    methods = list(dict.fromkeys(row["method"] for row in comparison.rows))
    scores = [(column, summary.scores[column.name].reindex(methods)) for _, summary in entries for column in columns]
    cells, best_cells, winner_cells = _format_means(dict(enumerate(scores, 1)))

    spans = _build_header_spans(task_groups, len(columns)) if len(entries) > 1 else []
    header = [column.title for column, _ in scores]
    if spans and len(columns) == 1:  # the title already names the only metric
        header = [text for text, width in spans.pop() for _ in range(width)]
    metric_label = _join_words(column.title_with_unit for column in columns)
    task_label = f" for {entries[0][0].task_label}" * (len(entries) == 1)
    title = f"Mean {metric_label}{task_label} on {_join_words(heading.data_label for heading, _ in entries)}"
    notes = [*_describe_directions(columns), *[LEGEND] * bool(best_cells), *_merge_notes(entries)]
    rows = [list(row) for row in zip(methods, *cells.values(), strict=True)]
    return Table(title, ["method", *header], rows, notes, (), best_cells, winner_cells, spans)


def build_detail_table(comparison: Comparison, heading: Heading, summary: Summary) -> Table:
    """Return the table of one setting: means, the first metric's confidence intervals, and the components that ran."""
    primary, *secondary = comparison.columns
    scores = summary.scores[primary.name]
    format_spec = select_format_spec(primary, scores["mean"])
    indexed_columns = ((1, primary), *enumerate(secondary, 4))  # columns 2 and 3 hold the intervals
    cells, best_cells, winner_cells = _format_means(
        {index: (column, summary.scores[column.name]) for index, column in indexed_columns}
    )
    primary_cells, *secondary_cells = cells.values()
    intervals = [
        MISSING_VALUE if math.isnan(method.low) else f"{method.low:{format_spec}} to {method.high:{format_spec}}"
        for method in scores.itertuples()
    ]
    gaps = [_format_gap(method, format_spec, scores["mean"].count() > 1) for _, method in scores.iterrows()]
    header = ["method", primary.title, f"{1 - SIGNIFICANCE_LEVEL:.0%} interval", "to best, paired"]
    header += [column.title for column in secondary]
    body = [summary.methods, primary_cells, intervals, gaps, *secondary_cells]
    if all(column.name != SECONDS_COLUMN.name for column in comparison.columns):
        header.append(SECONDS_COLUMN.title)
        body.append(list(map(format_number, summary.scores[SECONDS_COLUMN.name]["mean"])))

    published = comparison.get_published_entries(summary)
    if published_values := {name: value for entry in published for name, value in entry["values"].items()}:
        header.append("published")
        body.append([str(published_values.get(name, MISSING_VALUE)) for name in summary.methods])
    if any(summary.components.values()):
        header.append(COMPONENTS_HEADER)
        body.append([summary.format_components(name, "prior", "solver") or MISSING_VALUE for name in summary.methods])

    notes = [*_describe_verdict(primary, summary), *_describe_directions(comparison.columns)]
    notes += [*[LEGEND] * bool(winner_cells), *_merge_notes([(heading, summary)])]
    weights = {method: summary.format_components(method, "weights") for method in summary.methods}
    notes += describe_by_method("Weights", weights)
    notes += dict.fromkeys(f"Published: {entry['source']}" for entry in published)
    rows = [list(row) for row in zip(*body, strict=True)]
    return Table(str(heading), header, rows, notes, (), best_cells, winner_cells)


def build_detail_tables(comparison: Comparison) -> list[Table]:
    """Return each setting's detail table, followed by the tables that the runs' `views` request."""
    tables = []
    for heading, summary in comparison.headed_summaries:
        tables.append(build_detail_table(comparison, heading, summary))
        if summary.image_count and "images" in comparison.views:
            tables.append(_build_per_image_table(comparison.columns, heading, summary))
        if summary.image_count and "pairs" in comparison.views:
            tables.append(_build_pairing_table(comparison.columns[0], heading, summary))
    return tables


def move_components_to_note(table: Table) -> Table:
    """Return a narrower detail table, with its `COMPONENTS_HEADER` column as a note. Other tables are unchanged."""
    if table.header[-1] != COMPONENTS_HEADER:
        return table
    notes = describe_by_method("Ran", {row[0]: row[-1] for row in table.rows}) + table.notes
    return replace(table, header=table.header[:-1], rows=[row[:-1] for row in table.rows], notes=notes)


def _format_means(
    scores_by_index: dict[int, tuple[MetricColumn, pd.DataFrame]],
) -> tuple[dict[int, list[str]], set[CellIndex], set[CellIndex]]:
    """Return the formatted means by column index, the cells of the best means, and the cells of the winners."""
    cells = {}
    best_cells: set[CellIndex] = set()
    winner_cells: set[CellIndex] = set()
    for j, (column, scores) in scores_by_index.items():
        format_spec = select_format_spec(column, scores["mean"])
        cells[j] = [format_number(mean, format_spec) for mean in scores["mean"]]
        if scores["mean"].count() > 1:
            # Means that round to the same text are indistinguishable to a reader, so all of them are bold.
            best_text = cells[j][scores["best"].eq(True).argmax()]
            best_cells |= {(i, j) for i, cell in enumerate(cells[j]) if cell == best_text}
            winner_cells |= {(i, j) for i, is_winner in enumerate(scores["winner"].eq(True)) if is_winner}
    return cells, best_cells, winner_cells


def _format_gap(method: pd.Series, format_spec: str, has_competitors: bool) -> str:
    """Return the confidence interval of a method's paired difference to the best method."""
    if math.isnan(method["mean"]) or not has_competitors:
        return MISSING_VALUE
    if method["best"]:
        return "winner" if method["winner"] else "best"
    bounds = [method["gap"]] if math.isnan(method["gap_low"]) else [method["gap_low"], method["gap_high"]]
    # The verdict follows from the signs of the bounds, so a nonzero bound is never rounded to zero.
    return " to ".join(
        format(bound, "+" + (format_spec if float(format(bound, format_spec)) or not bound else ".1g"))
        for bound in bounds
    )


def _describe_verdict(column: MetricColumn, summary: Summary) -> list[str]:
    scores = summary.scores[column.name].dropna(subset="mean")
    if len(scores) < 2:
        return []
    best_methods = list(scores.index[scores["best"]])
    if summary.image_count < 2:
        verb = "has" if len(best_methods) == 1 else "have"
        return [f"{_join_words(best_methods)} {verb} the best {column.title}; one image gives no interval or verdict."]
    if scores["winner"].any():
        return [f"{best_methods[0]} is significantly better than every other method in {column.title}."]
    contenders = _join_words([*best_methods, *scores.index[~scores["behind"]]])
    return [f"No method is significantly better than all others in {column.title}: {contenders} may be tied."]


def _describe_directions(columns: list[MetricColumn]) -> list[str]:
    titles = [column.title for column in columns if column.lower_is_better and column.name != SECONDS_COLUMN.name]
    return [f"Lower is better for {_join_words(titles)}."] if titles else []


def _merge_notes(entries: list[tuple[Heading, Summary]]) -> list[str]:
    """Return each note of the summaries once. A note that applies to only some settings names them."""
    task_labels = defaultdict(list)
    for heading, summary in entries:
        for note in (f"Scores: {summary.key['protocol']}.", *summary.notes):
            task_labels[note].append(heading.task_label)
    return [
        note if len(labels) == len(entries) else f"{note.removesuffix('.')} ({_join_words(labels)})."
        for note, labels in task_labels.items()
    ]


def _group_by_task(comparison: Comparison) -> dict[str, list[tuple[Heading, Summary]]]:
    """Return the settings grouped by task, and also by data set if there are several."""
    groups = defaultdict(list)
    for heading, summary in comparison.headed_summaries:
        data_suffix = f" on {heading.data or 'arrays'}" * comparison.has_multiple_datasets
        groups[heading.task + data_suffix].append((heading, summary))
    return groups


def _build_header_spans(
    task_groups: dict[str, list[tuple[Heading, Summary]]], metric_count: int
) -> list[list[HeaderSpan]]:
    """Return a header row of tasks with their common parameters, and one of the parameters that vary, if any."""
    task_spans = []
    setting_spans = []
    for task, group in task_groups.items():
        settings = [heading.setting.split() for heading, _ in group]
        common = [word for word in settings[0] if len(settings) > 1 and all(word in words for words in settings)]
        task_spans.append((" ".join([task, *common]), metric_count * len(group)))
        setting_spans += [(" ".join(word for word in words if word not in common), metric_count) for words in settings]
    return [task_spans, setting_spans] if any(text for text, _ in setting_spans) else [task_spans]


def _build_per_image_table(columns: list[MetricColumn], heading: Heading, summary: Summary) -> Table:
    frames = [summary.image_scores[column.name] for column in columns]
    format_specs = [select_format_spec(column, summary.scores[column.name]["mean"]) for column in columns]

    def format_cell(image: str, method: str) -> str:
        return " / ".join(
            format_number(frame.at[image, method], spec) for frame, spec in zip(frames, format_specs, strict=True)
        )

    rows = [[image, *(format_cell(image, method) for method in summary.methods)] for image in frames[0].index]
    return Table(f"{heading}, {' / '.join(column.title for column in columns)}", ["image", *summary.methods], rows)


def _build_pairing_table(column: MetricColumn, heading: Heading, summary: Summary) -> Table:
    """Return the means of methods labeled `prior+solver`, with a row for each prior and a column for each solver."""
    means = summary.scores[column.name]["mean"]
    format_spec = select_format_spec(column, means)
    pair_means = {tuple(name.partition("+")[::2]): mean for name, mean in zip(summary.methods, means, strict=True)}
    priors, solvers = (list(dict.fromkeys(names)) for names in zip(*pair_means, strict=True))
    rows = [
        [prior, *(format_number(pair_means.get((prior, solver)), format_spec) for solver in solvers)]
        for prior in priors
    ]
    return Table(f"{heading}, {column.title}", ["prior", *solvers], rows)


def _join_words(words: Iterable[str]) -> str:
    """Return `a, b and c`, without duplicates."""
    *leading, last = dict.fromkeys(words)
    return f"{', '.join(leading)} and {last}" if leading else last
