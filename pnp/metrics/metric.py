"""A metric function, with its display settings and its cache key."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

type MetricFunction = Callable[[np.ndarray, np.ndarray], float]
"""Maps `(estimate, truth)` to a score."""


@dataclass(frozen=True)
class MetricColumn:
    """The display settings of a metric, as run.json stores them.

    `name` is the column header in results.csv, and `title` the header in tables.
    """

    name: str
    title: str
    lower_is_better: bool = False
    unit: str = ""
    decimals: int | None = None
    """`None` selects enough decimals for four significant digits."""

    @property
    def title_with_unit(self) -> str:
        """The label for an axis or a caption, such as `PSNR (dB)`."""
        return f"{self.title} ({self.unit})" if self.unit else self.title


@dataclass(frozen=True)
class Metric:
    """A validated metric. A stored score is reused only if a metric with the same `fingerprint` computed it."""

    column: MetricColumn
    function: MetricFunction
    fingerprint: str


SECONDS_COLUMN = MetricColumn("seconds", "seconds", lower_is_better=True, decimals=3)
"""The run time, which every row records. `metrics=` may name it to add it to the paper table."""
