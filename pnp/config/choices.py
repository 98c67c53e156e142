"""A prior or a solver as a user names it, with the layers of settings that apply to it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pnp.config.array_prior import ArrayPrior
from pnp.config.factories import TARGET_KEY, get_last_value, omit_keys
from pnp.config.registry import Registry
from pnp.config.schema import Layer, Settings, merge_layers
from priors.training.weights import read_kind

WEIGHTS_SUFFIX = ".safetensors"


@dataclass(frozen=True)
class ComponentChoice:
    """A registered `name`, an `instance`, or a `_target_` in the layers. With none of these it only holds settings."""

    name: str | None = None
    instance: Any = None
    layers: tuple[Layer, ...] = ()
    instance_label: str | None = None
    """The name that `pnp.prior` or `pnp.from_denoiser` gave to `instance`."""

    @classmethod
    def from_value(cls, value: Any) -> ComponentChoice:
        """Parse a name, the path of a weights file, a mapping of settings, an object or `None`."""
        if value is None:
            return cls()
        if isinstance(value, Mapping):
            name = value.get("name")
            return cls(None if name is None else str(name), layers=(omit_keys(value, "name"),))
        if isinstance(value, ArrayPrior):
            return cls(instance=value.prior, instance_label=value.name)
        if not isinstance(value, str | Path):
            return cls(instance=value)
        if Path(value).suffix == WEIGHTS_SUFFIX:
            return cls(read_kind(value), layers=({"weights": str(value)},))
        return cls(str(value))

    @property
    def identity(self) -> Any:
        """The instance, the name or the `_target_`, or `None`."""
        if self.instance is not None:
            return self.instance
        return self.name or get_last_value(TARGET_KEY, *self.layers)

    def apply_override(self, override: ComponentChoice) -> ComponentChoice:
        """Return the choice after `override`. Earlier settings carry over only if the component stays the same."""
        if override.identity is None or override.identity == self.identity:
            return replace(self, layers=self.layers + override.layers)
        return override

    def get_entry(self, registry: Registry) -> Settings:
        """Return the content of its file in `registry`."""
        return registry[self.name] if self.name else {}

    def to_settings(self) -> Settings:
        """Return the mapping by which a method file states this choice."""
        return merge_layers({"name": self.name} if self.name else {}, *self.layers)
