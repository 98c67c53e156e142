"""The schemas of the jobs for real measurements: `restore`, `rank` and `patterns`."""

from dataclasses import dataclass
from typing import Any

from pnp.config.jobs.base import MultiMethodJobConfig, ParallelJobConfig, SolverJobConfig
from pnp.config.schema import Settings


@dataclass
class FileJobConfig(SolverJobConfig):
    noise: Settings
    input: str | None
    variable: str | None
    header: bool | None
    decimal: str | None
    axes: str | None
    scale: Any
    nonnegative: bool


@dataclass
class RestoreJob(FileJobConfig, ParallelJobConfig):
    output: str | None
    method: Settings
    strength: float
    uncertainty: int
    share: str | None


@dataclass
class RankJob(FileJobConfig, MultiMethodJobConfig):
    pass


@dataclass
class PatternsJob:
    task: Settings
    size: list[int] | None
    array: bool
    seed: int
    out: str
