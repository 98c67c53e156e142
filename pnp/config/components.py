"""A constructed prior or solver, with the record of how it was made."""

from dataclasses import dataclass
from typing import Any

from pnp.config.choices import ComponentChoice
from pnp.config.factories import TARGET_KEY, Factory
from pnp.config.schema import Settings


@dataclass(frozen=True)
class BuiltComponent[Component]:
    """A prior or a solver, its name in results, its complete settings, and the module that defines it."""

    component: Component
    name: str
    settings: Settings
    module: str

    @classmethod
    def from_instance(cls, component: Component, choice: ComponentChoice) -> BuiltComponent[Component]:
        """Record an object that the user constructed."""
        instance_type = type(choice.instance)
        name = choice.instance_label or instance_type.__name__
        return cls(component, name, {"object": instance_type.__name__}, instance_type.__module__)

    @classmethod
    def from_factory(
        cls, component: Component, choice: ComponentChoice, factory: Factory[Any]
    ) -> BuiltComponent[Component]:
        """Record the result of `factory`, by its registered name if it has one, and else by its import path."""
        identity = {"name": choice.name} if choice.name else {TARGET_KEY: choice.identity}
        name = choice.name or getattr(factory.target, "__name__", type(component).__name__)
        return cls(component, name, identity | factory.keywords, factory.target.__module__)
