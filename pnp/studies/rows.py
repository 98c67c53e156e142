"""The schema of a row: the record of one method on one case."""

from collections.abc import Collection, Iterable
from typing import Any

import pandas as pd

from pnp.config.metrics import DEFAULT_METRICS

type Row = dict[str, Any]
BASE_COLUMNS = (
    *("image", "task", "method", *DEFAULT_METRICS, "seconds", "status", "setting", "data", "seed", "rate", "sigma"),
    *("iterations", "noise", "black", "white"),
)
"""The first columns of results.csv. Further metrics follow them, and then `COMPONENT_COLUMNS`."""
COMPONENT_COLUMNS = ("prior", "weights", "solver")
"""The components that ran. They are absent from failed rows, and from runs that pnp 0.1.0 stored."""
GROUP_COLUMNS = ("data", "task", "setting", "protocol")
"""Rows that agree in these columns are averaged together."""
INTERVAL_COLUMNS = ("low", "high", "gap", "gap_low", "gap_high", "winner")
"""The fields of `IntervalEstimates` that summary.csv holds for each metric, after its mean."""
RESERVED_NAMES = {
    *(set(BASE_COLUMNS) - set(DEFAULT_METRICS)),
    *(*COMPONENT_COLUMNS, *GROUP_COLUMNS, *INTERVAL_COLUMNS, "images"),
    *("case", "image_hash", "method_hash", "tuned_on_image", "curve", "scored_by", "unscored"),
    *("file", "truth_file", "input_file", "floats", "truth_floats", "directory", "reused"),
}
"""The keys of rows and the columns of summary.csv, which no metric may take as its name."""


def get_group_key(row: Row) -> tuple[str, ...]:
    """Return the values of `GROUP_COLUMNS`, which identify the table of `row`."""
    return tuple(row[column] for column in GROUP_COLUMNS)


def list_metric_failures(rows: list[Row], metric_names: Collection[str]) -> list[str]:
    """Return a message for each row on which one of `metric_names` raised an exception."""
    return [
        f"metric {name} of {row['method']} on {row['image']} {status}"
        for row in rows
        for name, status in row.get("unscored", {}).items()
        if name in metric_names
    ]


def to_data_frame(rows: list[Row], metric_names: Iterable[str]) -> pd.DataFrame:
    """Return `rows` with the columns of results.csv. Unknown component names are empty strings."""
    columns = list(dict.fromkeys([*BASE_COLUMNS, *metric_names, *COMPONENT_COLUMNS]))
    return pd.DataFrame([dict.fromkeys(COMPONENT_COLUMNS, "") | row for row in rows]).reindex(columns=columns)
