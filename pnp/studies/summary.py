"""Aggregate rows into a mean, a confidence interval and a verdict per method, with all methods on the same images."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pnp.metrics.metric import SECONDS_COLUMN, MetricColumn
from pnp.studies.rows import BASE_COLUMNS, COMPONENT_COLUMNS, GROUP_COLUMNS, Row, get_group_key
from pnp.studies.statistics import IntervalEstimates, estimate_intervals

BOOLEAN_FIELDS = ("best", "behind", "winner")
"""The fields of `IntervalEstimates` that are False, not NaN, for a method without a mean."""


@dataclass(frozen=True)
class Summary:
    """The aggregated results of one data set under one task and setting."""

    key: dict[str, str]
    """The values of `GROUP_COLUMNS`."""
    scores: dict[str, pd.DataFrame]
    """By metric, and for `seconds`: a row for each method, with the fields of `IntervalEstimates` as columns."""
    image_scores: dict[str, pd.DataFrame]
    """By metric: a row for each image and a column for each method, averaged over the seeds."""
    components: dict[str, list[dict[str, str]]]
    """By method: the `COMPONENT_COLUMNS` of each row that records them. They can differ between images."""
    notes: list[str]
    rate: float
    """The mean number of measurements per pixel."""
    seed_count: int

    @property
    def methods(self) -> list[str]:
        """The labels of all methods, including those that failed."""
        return list(self.scores[SECONDS_COLUMN.name].index)

    @property
    def image_count(self) -> int:
        """The number of images that have at least one result."""
        return len(self.image_scores[SECONDS_COLUMN.name])

    def format_components(self, method: str, *columns: str) -> str:
        """Return the distinct combinations of the component `columns` that `method` ran, as in `a + b / c + b`."""
        labels = (" + ".join(filter(None, map(names.get, columns))) for names in self.components[method])
        return " / ".join(dict.fromkeys(filter(None, labels)))


def summarize_rows(rows: list[Row], columns: Sequence[MetricColumn]) -> list[Summary]:
    """Return a summary of the metrics in `columns` and of `seconds` for each distinct value of `GROUP_COLUMNS`."""
    groups = defaultdict(list)
    for row in rows:
        groups[get_group_key(row)].append(row)
    all_columns = list({column.name: column for column in (*columns, SECONDS_COLUMN)}.values())
    return [
        _summarize_group(dict(zip(GROUP_COLUMNS, key, strict=True)), group, all_columns)
        for key, group in groups.items()
    ]


def _summarize_group(key: dict[str, str], rows: list[Row], columns: list[MetricColumn]) -> Summary:
    metric_names = [column.name for column in columns]
    frame_columns = list(dict.fromkeys([*BASE_COLUMNS, *metric_names, "case", "tuned_on_image"]))
    frame = pd.DataFrame(rows).reindex(columns=frame_columns)
    methods = list(frame["method"].unique())
    # Methods are paired by `case`, the hash of the measurements that they received.
    results = frame[frame["status"] == "ok"].drop_duplicates(["image", "case", "seed", "method"])
    case_count = len(results.drop_duplicates(["image", "case"]))
    result_counts = results.drop_duplicates(["image", "case", "method"])["method"].value_counts()
    result_counts = result_counts.reindex(methods, fill_value=0)
    complete_methods = [method for method in methods if result_counts[method] == case_count > 0]

    notes = _describe_failed_images(frame, results)
    notes += [
        f"{method} has results for {result_counts[method]} of {case_count} cases, so no mean."
        for method in methods
        if method not in complete_methods
    ]
    for method in results.loc[results["tuned_on_image"].eq(True), "method"].unique():
        notes.append(f"{method} was tuned on some of these images, which biases its scores in its favor.")
    notes += _describe_intensity_ranges(results)

    image_scores = {name: _average_seeds(results, name, methods) for name in metric_names}
    scores = {}
    for column in columns:
        paired_scores = image_scores[column.name][complete_methods]
        scores[column.name] = _build_interval_frame(paired_scores, column, methods)
        if unscored := [method for method in complete_methods if paired_scores[method].isna().any()]:
            notes.append(
                f"{column.title} is missing for some results of {', '.join(unscored)}, so it has no mean there."
            )
    components: dict[str, list[dict[str, str]]] = {method: [] for method in methods}
    for row in rows:
        if row.keys() >= set(COMPONENT_COLUMNS):
            components[row["method"]].append({name: row[name] for name in COMPONENT_COLUMNS})
    seed_count = max(results.groupby("image")["case"].nunique(), default=1)
    return Summary(key, scores, image_scores, components, notes, float(results["rate"].mean()), seed_count)


def _average_seeds(results: pd.DataFrame, metric_name: str, methods: list[str]) -> pd.DataFrame:
    """Return the `(images, methods)` means over the seeds, which are not independent samples. NaN propagates."""
    groups = [results["image"], results["method"]]
    values = results[metric_name].astype(float)
    means = values.groupby(groups).mean().mask(values.isna().groupby(groups).any())
    return means.unstack().reindex(index=results["image"].unique(), columns=methods)


def _build_interval_frame(image_scores: pd.DataFrame, column: MetricColumn, methods: list[str]) -> pd.DataFrame:
    """Return `IntervalEstimates` with a row for each of `methods`. A method that lacks any image's score gets NaN."""
    complete_scores = image_scores.dropna(axis="columns").sort_index()
    frame = pd.DataFrame(np.nan, [], list(IntervalEstimates._fields))
    if complete_scores.size:
        estimates = estimate_intervals(complete_scores.to_numpy(), column.lower_is_better)
        frame = pd.DataFrame(estimates._asdict(), complete_scores.columns)
    frame = frame.reindex(methods)
    return frame.assign(**{name: frame[name].eq(True) for name in BOOLEAN_FIELDS})


def _describe_failed_images(frame: pd.DataFrame, results: pd.DataFrame) -> list[str]:
    failed = sorted(set(frame["image"]) - set(results["image"]))
    image_count = frame["image"].nunique()
    return [f"{len(failed)} of {image_count} images have no result and are omitted: {', '.join(failed)}."] * bool(
        failed
    )


def _describe_intensity_ranges(results: pd.DataFrame) -> list[str]:
    rescaled = results[(results["black"].fillna(0) != 0) | (results["white"].fillna(1) != 1)].drop_duplicates("image")
    if rescaled.empty:
        return []
    example = rescaled.iloc[0]
    return [
        f"{len(rescaled)} image(s) are measured and scored on their own range, such as {example['black']:.6g} to "
        f"{example['white']:.6g} for {example['image']}; results.csv lists each range."
    ]
