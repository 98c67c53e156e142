"""The shortest headings that distinguish the settings of a comparison."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from pnp.io.names import get_unique_path_labels
from pnp.studies.summary import Summary

_DIRECTORY_PREFIX = re.compile(r"=(?![\d.e+-]+/255)[^=]*[/\\]")
"""Matches `=psf/` in a setting such as `kernel=psf/wide.png`, but not the fraction in `sigma=25/255`."""


@dataclass(frozen=True)
class Heading:
    """The labels of one summary."""

    task: str
    setting: str
    data: str
    sample_size: str
    """The numbers of images and seeds, such as `3 images, 2 seeds`."""

    @property
    def task_label(self) -> str:
        """The task with its setting."""
        return f"{self.task} {self.setting}".strip()

    @property
    def data_label(self) -> str:
        """The data set with its sample size."""
        return f"{self.data} ({self.sample_size})" if self.data else self.sample_size

    def __str__(self) -> str:
        return f"{self.task_label} on {self.data_label}"


def build_headings(summaries: list[Summary]) -> list[Heading]:
    """Return a distinct heading for each summary."""
    keys = [summary.key for summary in summaries]
    data_labels = get_unique_path_labels(Path(key["data"]) for key in keys)
    short_settings = {key["setting"]: _DIRECTORY_PREFIX.sub("=", key["setting"]) for key in keys}
    use_counts = Counter(short_settings.values())
    headings = []
    for summary, key in zip(summaries, keys, strict=True):
        short_setting = short_settings[key["setting"]]
        clauses = [short_setting if use_counts[short_setting] == 1 else key["setting"]]
        clauses += _find_distinct_protocol_clauses(key, keys)
        setting = ", ".join(filter(None, clauses))
        headings.append(Heading(key["task"], setting, data_labels[Path(key["data"])], _format_sample_size(summary)))
    return headings


def _find_distinct_protocol_clauses(key: dict[str, str], keys: list[dict[str, str]]) -> list[str]:
    """Return the clauses of the scoring protocol that distinguish `key` from keys that differ in nothing else."""
    protocols = [other["protocol"] for other in keys if other | {"protocol": key["protocol"]} == key]
    clauses = re.split("[,;] ", key["protocol"])
    return [clause for clause in clauses if any(clause not in protocol for protocol in protocols)]


def _format_sample_size(summary: Summary) -> str:
    images = f"{summary.image_count} image{'s' * (summary.image_count != 1)}"
    return f"{images}, {summary.seed_count} seeds" if summary.seed_count > 1 else images
