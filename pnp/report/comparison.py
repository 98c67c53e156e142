"""Merge stored runs into one comparison: rows with unambiguous labels, and their summaries."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

from pnp.config.jobs.comparing import FigureSettings
from pnp.config.method_labels import get_file_label, get_method_label, is_method_path, label_methods
from pnp.config.schema import Settings, validate_settings
from pnp.io.images import read_image
from pnp.io.names import get_unique_path_labels
from pnp.report.headings import Heading, build_headings
from pnp.studies.rescoring import get_recorded_columns, rescore_runs
from pnp.studies.rows import Row, get_group_key, list_metric_failures, to_data_frame
from pnp.studies.store import Run
from pnp.studies.summary import Summary, summarize_rows
from priors.errors import InputError, make_unknown_name_error


class Comparison:
    """The merged rows of one or more runs, with a summary and a heading for each setting.

    Args:
        runs: the finished runs. Each row gets the key `directory`, to which its file paths are relative.
        metrics: replaces the runs' recorded metrics; missing scores are computed from the stored arrays.
        methods: selects, orders and relabels the methods.
    """

    def __init__(self, runs: list[Run], metrics: dict[str, Settings] | None = None, methods: Any = None) -> None:
        self.runs, self.columns = rescore_runs(runs, metrics) if metrics else (runs, get_recorded_columns(runs))
        self.rows = [row | {"directory": run.path} for run in self.runs for row in run.record["rows"]]
        _validate_ground_truths(self.rows)
        _replace_path_labels(self.rows)
        _disambiguate_labels(self.rows, get_unique_path_labels(run.path for run in runs))
        if methods is not None:
            self.rows = _select_methods(self.rows, methods)
        self.summaries = summarize_rows(self.rows, self.columns)
        self.headings = build_headings(self.summaries)
        self.published = [entry for run in runs for entry in run.record["published"]]
        self.views = {view for run in runs for view in run.record["views"]}

    @property
    def headed_summaries(self) -> list[tuple[Heading, Summary]]:
        """The heading and the summary of each setting."""
        return list(zip(self.headings, self.summaries, strict=True))

    @property
    def has_multiple_datasets(self) -> bool:
        """Whether labels must name the data set."""
        return len({heading.data for heading in self.headings}) > 1

    def to_data_frame(self) -> pd.DataFrame:
        """Return the rows and columns of results.csv."""
        return to_data_frame(self.rows, [column.name for column in self.columns])

    def list_failures(self) -> list[str]:
        """Return a message for each method that failed on an image, and for each metric that failed on a result."""
        failures = [f"{row['method']} on {row['image']} {row['status']}" for row in self.rows if row["status"] != "ok"]
        return failures + list_metric_failures(self.rows, [column.name for column in self.columns])

    def resolve_figure_settings(self, overrides: Settings) -> FigureSettings:
        """Return the figure settings of the first run with `overrides` applied, validated against the images."""
        settings = validate_settings(FigureSettings, "figure", self.runs[0].record.get("figure", {}), overrides)
        truth_paths = {row["directory"] / row["truth_file"] for row in self.rows if "truth_file" in row}
        settings.validate_against_images(
            {row["image"] for row in self.rows}, (read_image(path).pixels.shape for path in truth_paths)
        )
        return settings

    def get_published_entries(self, summary: Summary) -> list[dict[str, Any]]:
        """Return the experiment's `published` entries that match the data set, task and setting of `summary`."""
        keys = ("data", "task", "setting")
        return [entry for entry in self.published if all(entry.get(key) in (None, summary.key[key]) for key in keys)]

    def group_rows_by_case(self, summary: Summary) -> list[list[Row]]:
        """Return, for each case of `summary`, one successful row per method. The seeds of an image are adjacent."""
        images: dict[str, dict[str, dict[str, Row]]] = defaultdict(lambda: defaultdict(dict))
        for row in self.rows:
            if row["status"] == "ok" and get_group_key(row) == get_group_key(summary.key):
                images[row["image"]][row["case"]].setdefault(row["method"], row)
        return [list(rows.values()) for cases in images.values() for rows in cases.values()]


def _validate_ground_truths(rows: list[Row]) -> None:
    """Raise InputError if one image name stands for different pixels within a setting."""
    hashes: dict[tuple[str, ...], str] = {}
    for row in rows:
        image_hash = row.get("image_hash")
        if image_hash and hashes.setdefault((*get_group_key(row), row["image"]), image_hash) != image_hash:
            raise InputError(
                f"image {row['image']} differs between the runs in crop, color or content; report the runs separately"
            )


def _replace_path_labels(rows: list[Row]) -> None:
    """Replace, in place, method labels that are file paths, as stored runs may have them, with short labels."""
    paths = [Path(label) for label in {row["method"] for row in rows} if is_method_path(label)]
    for row in rows:
        if is_method_path(row["method"]):
            label = get_method_label(row["method"])
            conflicting_paths = [path for path in paths if get_method_label(path) == label]
            row["method"] = get_file_label(label, Path(row["method"]), conflicting_paths)


def _disambiguate_labels(rows: list[Row], run_labels: dict[Path, str]) -> None:
    """Append, in place, the run's label to settings and methods that share a name across runs but differ."""
    if len(run_labels) == 1:
        return
    case_hashes = defaultdict(set)
    for row in rows:
        if "case" in row:
            case_hashes[get_group_key(row), row["image"], row["seed"]].add(row["case"])
    ambiguous_groups = {group for (group, _, _), hashes in case_hashes.items() if len(hashes) > 1}
    method_hashes = defaultdict(set)
    for row in rows:
        if get_group_key(row) in ambiguous_groups:
            row["setting"] = f"{row['setting']} ({run_labels[row['directory']]})".strip()
        if "method_hash" in row:
            method_hashes[get_group_key(row), row["method"]].add(row["method_hash"])
    for row in rows:
        if len(method_hashes[get_group_key(row), row["method"]]) > 1:
            row["method"] += f" ({run_labels[row['directory']]})"


def _select_methods(rows: list[Row], methods: Any) -> list[Row]:
    """Return the rows of `methods`, in their order and with their labels. The order of the settings is kept."""
    stored_labels = {row["method"] for row in rows}
    selected_rows = []
    for label, method in label_methods(methods).items():
        stored_label = str(method.get("base") if isinstance(method, dict) else method)
        if stored_label not in stored_labels:
            raise make_unknown_name_error("method of these runs", stored_label, stored_labels)
        selected_rows += [row | {"method": label} for row in rows if row["method"] == stored_label]
    groups = list(dict.fromkeys(map(get_group_key, rows)))
    return sorted(selected_rows, key=lambda row: groups.index(get_group_key(row)))
