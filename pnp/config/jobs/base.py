"""Base classes of the job schemas."""

from dataclasses import dataclass
from typing import Any

from pnp.config.schema import Settings
from priors.errors import InputError


@dataclass
class SeededJobConfig:
    seed: int
    device: str

    def __post_init__(self) -> None:
        if self.seed < 0:
            raise InputError(f"seed must be a non-negative integer, not {self.seed}")


@dataclass
class SolverJobConfig(SeededJobConfig):
    """`task`, `prior` and `solver` each hold a name and settings, which that component's schema validates."""

    task: Settings
    prior: Settings
    solver: Settings
    plugins: Any
    overwrite: bool


@dataclass
class MultiMethodJobConfig(SolverJobConfig):
    methods: Any
    default_methods: list[Any]
    out: str | None


@dataclass
class ParallelJobConfig(SeededJobConfig):
    workers: int

    def __post_init__(self) -> None:
        super().__post_init__()
        validate_worker_count(self.workers)


def validate_worker_count(workers: int) -> int:
    """Return `workers` if it is a positive process count, or -1 for one process per core."""
    if not isinstance(workers, int) or (workers < 1 and workers != -1):
        raise InputError(f"workers must be a positive integer, or -1 for one per core, not {workers!r}")
    return workers
