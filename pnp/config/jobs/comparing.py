"""The schemas of `compare` and `report`."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from pnp.config.jobs.base import MultiMethodJobConfig, ParallelJobConfig, SeededJobConfig
from pnp.config.schema import Settings, validate_settings
from priors.errors import InputError, make_unknown_name_error

NAMED_GROUPS = ("task", "data", "prior", "solver", "noise")
"""Groups in which `task=spc` selects a registry entry, and `task.rate=0.3` overrides one of its settings."""
VIEWS = ("images", "pairs", "entropy", "convergence")
FIGURE_FORMATS = ("png", "pdf", "svg")


@dataclass
class FigureSettings:
    """The `figure` settings."""

    width: float = 3.25
    """In inches. The default is the CVPR column width, and fits an IEEE column."""
    images: list[str] | None = None
    zoom: Any = "auto"
    formats: list[str] = field(default_factory=lambda: list(FIGURE_FORMATS))

    def __post_init__(self) -> None:
        if not 1.5 <= self.width <= 30:
            raise InputError(f"figure.width must be from 1.5 to 30 inches, not {self.width:g}")
        for suffix in set(self.formats) - set(FIGURE_FORMATS):
            raise make_unknown_name_error("figure format", suffix, FIGURE_FORMATS)
        if self.zoom not in ("auto", None, False) and not _is_region(self.zoom):
            raise InputError(f"figure.zoom must be auto, null or [left,top,side] in pixels, not {self.zoom!r}")

    def validate_against_images(self, images: Collection[str], shapes: Iterable[tuple[int, ...]]) -> None:
        """Raise InputError if `self.images` has a name not in `images`, or if `self.zoom` fits none of `shapes`."""
        for name in set(self.images or ()) - set(images):
            raise make_unknown_name_error("image in figure.images", name, images)
        if _is_region(self.zoom):
            left, top, side = self.zoom
            if not any(left + side <= shape[1] and top + side <= shape[0] for shape in shapes):
                raise InputError(f"figure.zoom={list(self.zoom)} extends outside the images; it is [left,top,side]")


def _is_region(zoom: Any) -> bool:
    is_integer_triple = isinstance(zoom, list | tuple) and len(zoom) == 3 and all(type(n) is int for n in zoom)
    return is_integer_triple and min(zoom) >= 0 and zoom[2] > 0


def validate_seeds(seed: Any) -> list[int]:
    """Return the distinct seeds in `seed`, which is an integer or a sequence of integers."""
    seeds = seed if isinstance(seed, list | tuple | range) and seed else [seed]
    configs = (validate_settings(SeededJobConfig, "", {"seed": value, "device": "cpu"}) for value in seeds)
    return list(dict.fromkeys(config.seed for config in configs))


@dataclass
class PartOverrides:
    """The settings that one entry of an experiment's `parts` overrides."""

    task: Settings | None = None
    data: Settings | None = None
    noise: Settings | None = None
    metric: Settings | None = None
    seed: Any = None


@dataclass
class PublishedResults:
    """Published values to show in the tables of `data`, `task` and `setting`. `None` matches any."""

    source: str
    values: Settings
    data: str | None = None
    task: str | None = None
    setting: str | None = None


@dataclass
class CompareJob(MultiMethodJobConfig, ParallelJobConfig):
    seed: Any
    noise: Settings
    measured: str | None
    data: Settings
    default_data: Settings
    metric: Settings
    metrics: Any
    estimate_noise: bool
    floats: bool
    figure: Settings
    name: str | None
    parts: list[PartOverrides] | None
    published: list[PublishedResults]
    views: list[str]

    def __post_init__(self) -> None:
        validate_seeds(self.seed)
        for view in set(self.views) - set(VIEWS):
            raise make_unknown_name_error("view", view, VIEWS)


@dataclass
class ReportJob:
    names: list[str]
    methods: Any
    metrics: Any
    figure: Settings
    plugins: Any
    out: str | None
    overwrite: bool
