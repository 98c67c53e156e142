"""The schemas of `tune` and `train`."""

from dataclasses import dataclass
from typing import Any

from pnp.config.jobs.base import MultiMethodJobConfig, ParallelJobConfig, SeededJobConfig
from pnp.config.schema import Settings


@dataclass
class TuneJob(MultiMethodJobConfig, ParallelJobConfig):
    noise: Settings
    data: Settings
    tasks: list[Any]
    kinds: list[str] | None
    budget: int
    search: list[str] | None


@dataclass
class TrainJob(SeededJobConfig):
    prior: Settings
    estimator: str | None
    data: Settings
    train: Settings
    out: str | None
