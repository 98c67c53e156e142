"""The schema of a method file, and how its layers resolve to the settings for one kind of task."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from pnp.arrays.validation import validate_positive
from pnp.config.choices import ComponentChoice
from pnp.config.schema import Settings
from pnp.operators import Operator
from priors.errors import InputError, make_unknown_name_error

METHOD_FORMAT = 3
TASK_KINDS = ("denoise", "inpaint", "deblur", "superres", "demosaic", "random", "structured")


@dataclass
class MethodOverrides:
    """What a method file may state for all kinds of task, or for one. docs/configuration.md describes each key."""

    prior: Any = None
    specialized_prior: Any = None
    solver: Any = None
    strength: float | None = None
    start: Any = None
    double_below: float | None = None
    search: list[str] | None = None
    keep_solver: bool = False


@dataclass
class TuningRecord:
    """The trial count of the last search, and the hashes of the images that any search used."""

    budget: int | None = None
    images: list[str] = field(default_factory=list)
    psnr: dict[str, float] = field(default_factory=dict)
    """The mean PSNR that the search reached, per kind of task."""


@dataclass
class MethodFile(MethodOverrides):
    format: int = METHOD_FORMAT
    name: str | None = None
    base: Any = None
    tasks: dict[str, MethodOverrides | None] = field(default_factory=dict)
    tuned: TuningRecord = field(default_factory=TuningRecord)


@dataclass(frozen=True)
class Variant:
    """The settings of a method for one kind of task."""

    prior: ComponentChoice = ComponentChoice()
    specialized_prior: Any = None
    """The name of the prior that replaces `prior` on the problems that it supports. `False` disables a base's."""
    solver: ComponentChoice = ComponentChoice()
    strength: float | None = None
    """As the method at the root of the chain of bases states it."""
    factors: tuple[float, ...] = ()
    """The `strength` of each method that derives from the root."""
    start: Any = None
    double_below: float | None = None
    search: list[str] | None = None

    def apply_overrides(self, overrides: MethodOverrides) -> Variant:
        """Return the variant with `overrides` applied. Settings that were tuned for another solver are dropped."""
        prior = self.prior.apply_override(ComponentChoice.from_value(overrides.prior))
        solver = self.solver.apply_override(ComponentChoice.from_value(overrides.solver))
        kept = self if solver.identity == self.solver.identity else Variant(factors=(1.0,) * len(self.factors))
        updates: Settings = {} if prior.identity == self.prior.identity else {"specialized_prior": None}
        for key in ("specialized_prior", "start", "double_below", "search"):
            if getattr(overrides, key) is not None:
                updates[key] = getattr(overrides, key)
        if overrides.strength is not None:
            strength = validate_positive(overrides.strength, "strength")
            updates |= {"factors": (*kept.factors[:-1], strength)} if kept.factors else {"strength": strength}
        return replace(kept, prior=prior, solver=solver, **updates)


@dataclass(frozen=True)
class Method:
    """A validated method file, and the method that it derives from."""

    file: MethodFile
    base: Method | None = None

    def iterate_files(self) -> Iterator[MethodFile]:
        """Yield its file, then those of its bases."""
        yield self.file
        yield from self.base.iterate_files() if self.base else ()

    @property
    def kinds(self) -> list[str]:
        """The built-in kinds of task, and any others that it has settings for."""
        return list(dict.fromkeys([*TASK_KINDS, *(kind for file in self.iterate_files() for kind in file.tasks)]))

    @property
    def tuning_images(self) -> set[str]:
        """The hashes of the images that it, or one of its bases, was tuned on."""
        return {image for file in self.iterate_files() for image in file.tuned.images}

    def keeps_solver(self, kind: str) -> bool:
        """Return True if tuning must not try another solver for this kind of task."""
        return any(layer.keep_solver for file in self.iterate_files() for layer in _list_layers(file, kind))

    def resolve_variant(self, kind: str) -> Variant:
        """Return its settings for one kind of task."""
        variant = Variant()
        if self.base:
            variant = self.base.resolve_variant(kind)
            variant = replace(variant, factors=(*variant.factors, 1.0))
        for layer in _list_layers(self.file, kind):
            variant = variant.apply_overrides(layer)
        return variant

    def scale_strength(self, factor: float) -> Method:
        """Return the method with its strength multiplied by `factor`, for every kind of task."""
        return Method(MethodFile(strength=validate_positive(factor, "strength")), self)

    def validate_kinds(self, current_kind: str) -> None:
        """Raise InputError for settings of a kind of task that no operator class has as its `kind`."""
        valid = {*TASK_KINDS, current_kind, *_collect_subclass_kinds(Operator)}
        if invalid := set(self.kinds) - valid:
            error = make_unknown_name_error("kind of task", min(invalid), valid)
            raise InputError(f"{error}; a plugin's is loaded by plugins=FILE")


def get_task_fallbacks(kind: str) -> tuple[str, ...]:
    """Return the kinds whose settings apply to `kind`, in order. Any but `TASK_KINDS` start from the most general."""
    return (kind,) if kind in TASK_KINDS else (Operator.kind, kind)


def _list_layers(file: MethodFile, kind: str) -> list[MethodOverrides]:
    return [layer for layer in (file, *map(file.tasks.get, get_task_fallbacks(kind))) if layer]


def _collect_subclass_kinds(parent: Any) -> set[str]:
    return {kind for child in parent.__subclasses__() for kind in (child.kind, *_collect_subclass_kinds(child))}
