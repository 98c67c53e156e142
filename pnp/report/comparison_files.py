"""Write the tables, the figures and the HTML report of a comparison."""

from pathlib import Path

import pandas as pd

from pnp.config.jobs.comparing import FigureSettings
from pnp.io.files import write_text
from pnp.io.names import get_unique_path_labels
from pnp.metrics.metric import SECONDS_COLUMN, MetricColumn
from pnp.report.comparison import Comparison
from pnp.report.comparison_figures import format_score, get_time_quality_points, write_figures
from pnp.report.comparison_tables import build_detail_table, build_detail_tables, build_paper_table
from pnp.report.headings import Heading
from pnp.report.latex import format_latex
from pnp.report.page import PageCase, PageSection, write_page
from pnp.report.tables import format_csv, format_markdown, format_table_csv
from pnp.studies.rows import COMPONENT_COLUMNS, INTERVAL_COLUMNS, Row
from pnp.studies.summary import Summary


def write_comparison(comparison: Comparison, output_directory: Path, figure_settings: FigureSettings) -> None:
    """Write every file of a run directory except the restored images and the run record."""
    paper_table = build_paper_table(comparison, comparison.columns)
    detail_tables = build_detail_tables(comparison)
    means = pd.concat([_build_summary_frame(summary, comparison.columns) for summary in comparison.summaries])
    write_text(output_directory / "results.csv", format_csv(comparison.to_data_frame()))
    write_text(output_directory / "summary.csv", format_csv(means))
    write_text(output_directory / "table.tex", format_latex(paper_table))
    write_text(output_directory / "table.csv", format_table_csv(paper_table))
    write_text(output_directory / "table.md", "\n".join(map(format_markdown, [paper_table, *detail_tables])))
    write_text(output_directory / "details.tex", "\n".join(map(format_latex, detail_tables)))

    sections = [_build_section(comparison, heading, summary) for heading, summary in comparison.headed_summaries]
    if len(sections) > 1:
        sections.insert(0, PageSection(paper_table, {}, []))
    commands = list(dict.fromkeys(run.record["command"] for run in comparison.runs))
    write_page(output_directory / "report.html", sections, commands)
    write_figures(comparison, output_directory, figure_settings)


def _build_summary_frame(summary: Summary, columns: list[MetricColumn]) -> pd.DataFrame:
    """Return one setting's rows of summary.csv. Interval columns are prefixed with every metric but the first."""
    values = {}
    for index, column in enumerate(columns):
        scores = summary.scores[column.name]
        prefix = f"{column.name}_" if index else ""
        values[column.name] = scores["mean"]
        values |= {prefix + name: scores[name] for name in INTERVAL_COLUMNS}
    values[SECONDS_COLUMN.name] = summary.scores[SECONDS_COLUMN.name]["mean"]
    components = {
        name: [summary.format_components(method, name) for method in summary.methods] for name in COMPONENT_COLUMNS
    }
    frame = pd.DataFrame(values).rename_axis("method").reset_index()
    return frame.assign(images=summary.image_count, **summary.key, **components)


def _build_section(comparison: Comparison, heading: Heading, summary: Summary) -> PageSection:
    rows_by_case = comparison.group_rows_by_case(summary)
    image_labels = get_unique_path_labels(Path(rows[0]["image"]) for rows in rows_by_case)
    cases = []
    for rows in rows_by_case:
        first_row = rows[0]
        name = image_labels[Path(first_row["image"])] + f", seed {first_row['seed']}" * (summary.seed_count > 1)
        paths = {row["method"]: row["directory"] / row["file"] for row in rows}
        paths["(truth)"] = first_row["directory"] / first_row["truth_file"]
        paths["(measured)"] = first_row["directory"] / first_row["input_file"]
        captions = {row["method"]: _format_caption(row, comparison.columns, summary) for row in rows}
        cases.append(PageCase(name, paths, captions, {row["method"]: row["curve"] for row in rows}))
    primary = comparison.columns[0]
    table = build_detail_table(comparison, heading, summary)
    return PageSection(table, get_time_quality_points(summary, primary), cases, primary.title_with_unit)


def _format_caption(row: Row, columns: list[MetricColumn], summary: Summary) -> str:
    return ", ".join(f"{column.title} {format_score(row, column, summary)}" for column in columns)
