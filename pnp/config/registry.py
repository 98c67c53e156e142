"""Registries of the YAML files under conf/ and of users' components. They use no global Hydra state."""

import pickle
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

from pnp.config.schema import Settings, read_yaml
from priors.errors import InputError, make_unknown_name_error

Target = TypeVar("Target", bound=Callable[..., Any])
CONF_DIRECTORY = Path(str(files("pnp.conf")))
YAML_SUFFIXES = (".yaml", ".yml")


@cache
def _read_pickled_yaml(path: Path) -> bytes:
    """Return a YAML file's content, pickled: each reader needs a copy, and `deepcopy` takes ten times as long."""
    return pickle.dumps(read_yaml(path))


def _read_builtin_yaml(path: Path) -> Settings:
    return pickle.loads(_read_pickled_yaml(path))


class Registry:
    """The named entries of one configuration group: `shipped` lists those in conf/, and `added` holds the user's."""

    def __init__(self, group: str, accepts_plugins: bool = False, replaceable_names: tuple[str, ...] = ()) -> None:
        self.group = group
        self.replaceable_names = replaceable_names
        """Built-in names that a plugin may take, because plugins could use them before they were built in."""
        self.accepts_plugins = accepts_plugins
        self.builtin_names = sorted(path.stem for path in (CONF_DIRECTORY / group).glob("*.yaml"))
        self.user_entries: dict[str, Settings] = {}

    def list_names(self) -> list[str]:
        """Return the built-in names, followed by those that the user registered."""
        return list(dict.fromkeys([*self.builtin_names, *self.user_entries]))

    def __getitem__(self, name: str) -> Settings:
        """Return a copy of the settings of the entry `name`, or of the YAML file at that path."""
        if name in self.user_entries:
            return dict(self.user_entries[name])
        if name in self.list_names():
            return _read_builtin_yaml(CONF_DIRECTORY / self.group / f"{name}.yaml")
        if str(name).endswith(YAML_SUFFIXES):
            return read_yaml(Path(name).expanduser())
        hint = "; load your own with plugins=FILE" if self.accepts_plugins else ""
        raise InputError(f"{make_unknown_name_error(self.group, name, self.list_names())}{hint}")

    def register(self, name: str, **settings: Any) -> Callable[[Target], Target]:
        """Return a decorator that registers a class or factory function. `settings` take the role of a YAML file."""
        if not isinstance(name, str):
            raise InputError(f'register_{self.group} needs a name, as in @pnp.register_{self.group}("mine")')
        if name in self.builtin_names and name not in self.replaceable_names:
            raise InputError(f"pnp already has a {self.group} named {name!r}; choose another name")

        def add_entry(factory: Target) -> Target:
            if not callable(factory):
                raise InputError(
                    f"{self.group} {name} is an instance; register its class, or a function that returns it"
                )
            self.user_entries[name] = {"_target_": factory, **settings}
            return factory

        return add_entry


PRIORS = Registry("prior", accepts_plugins=True)
SOLVERS = Registry("solver", accepts_plugins=True)
TASKS = Registry("task", accepts_plugins=True)
NOISES = Registry("noise", accepts_plugins=True, replaceable_names=("rician", "speckle"))
METHODS = Registry("method")
METRICS = Registry("metric", accepts_plugins=True)
DATA = Registry("data")
RECIPES = Registry("train")
FORMATS = Registry("formats")
EXPERIMENTS = Registry("experiment")


def get_default_methods(job: str) -> list[str]:
    """Return the methods that the job `compare` or `rank` runs if the user names none."""
    return list(_read_builtin_yaml(CONF_DIRECTORY / f"{job}.yaml")["default_methods"])
