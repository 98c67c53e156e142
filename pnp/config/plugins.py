"""The plugin interface: base classes, registration decorators, and the loading of plugin files."""

import importlib.util
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

from pnp.config.registry import NOISES, PRIORS, SOLVERS, TASKS, Target
from priors.adapters.color import GreyPrior
from priors.base import Prior, PriorSpec
from priors.errors import InputError, format_exception
from solvers.base import Solver, Step
from solvers.driver import Diverged

__all__ = [
    "Diverged",
    "GreyPrior",
    "InputError",
    "Prior",
    "PriorSpec",
    "Solver",
    "Step",
    "load_plugins",
    "register_noise",
    "register_prior",
    "register_solver",
    "register_task",
]

Paths = str | Path | Iterable[str | Path] | None
MODULE_PREFIX = "pnp_plugin_"
"""Prevents a plugin named priors.py or solvers.py from shadowing pnp's packages."""


def register_prior(name: str, **settings: Any) -> Callable[[Target], Target]:
    """Return a decorator that registers a `Prior` class, or a function that returns a prior or a torch module.

    Args:
        name: the name for `prior=`, `methods=` and `pnp.prior`.
        settings: defaults for the arguments of the class or function. `prior.NAME=VALUE` overrides one.

    Example:
        >>> @pnp.register_prior("shrink", variance=0.04)
        ... class Shrink(pnp.Prior):
        ...     def __init__(self, variance):
        ...         self.variance = variance
        ...
        ...     def denoise(self, x, sigma):
        ...         return 0.5 + (x - 0.5) * self.variance / (self.variance + sigma**2)
        >>> pnp.prior("shrink").denoise(np.ones((1, 2)), sigma=0.2).tolist()
        [[0.75, 0.75]]
    """
    return PRIORS.register(name, **settings)


def register_noise(name: str, **settings: Any) -> Callable[[Target], Target]:
    """Return a decorator that registers a `Noise` class.

    Args:
        name: the name for `noise=`.
        settings: defaults for the arguments of the class. `noise.NAME=VALUE` overrides one.

    Example:
        >>> @pnp.register_noise("relative", fraction=0.1)
        ... class Relative(pnp.Noise):
        ...     def __init__(self, fraction):
        ...         self.fraction = fraction
        ...
        ...     def variance(self, clean):
        ...         return (self.fraction * clean) ** 2
        >>> pnp.compare(0.2 + 0.6 * np.tri(16), "denoise", ["l2"], noise="relative")["status"].item()
        'ok'
    """
    return NOISES.register(name, **settings)


def register_solver(name: str, **settings: Any) -> Callable[[Target], Target]:
    """Return a decorator that registers a `Solver` class.

    Args:
        name: the name for `solver=`, and for a method such as `tv+NAME`.
        settings: defaults for the class's arguments, such as `iterations`. `solver.NAME=VALUE` overrides one.

    Example:
        >>> @pnp.register_solver("alternate", iterations=5)
        ... class Alternate(pnp.Solver):
        ...     def iterate(self, problem, prior, x):
        ...         while True:
        ...             x = problem.denoise(prior, problem.data_step(x, rho=0.1), 0.05)
        ...             yield pnp.Step(x)
        >>> len(pnp.restore(np.tri(16), pnp.Identity((16, 16)), "l2+alternate", sigma=0.1).history)
        5
    """
    return SOLVERS.register(name, **settings)


def register_task(name: str, **settings: Any) -> Callable[[Target], Target]:
    """Return a decorator that registers a task: a function `(shape, seed, **settings)` that returns an `Operator`.

    Args:
        name: the name for `task=`.
        settings: defaults for the function's other arguments, and `sigma`, the standard deviation of the simulated
            noise.

    Example:
        >>> @pnp.register_task("streak", length=3, sigma=0.01)
        ... def streak(shape, seed, length):
        ...     return pnp.Blur(shape, np.ones((1, length)))
        >>> pnp.compare(np.tri(16), "streak", ["l2"])["status"].item()
        'ok'
    """
    return TASKS.register(name, **settings)


def load_plugins(paths: Paths) -> list[ModuleType]:
    """Execute Python files, which register their components, and return them as modules.

    Args:
        paths: one path or several. An exception in a file becomes an `InputError` that names the file and the line.

    Example:
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as directory:
        ...     file = pathlib.Path(directory, "mine.py")
        ...     _ = file.write_text("import pnp; pnp.register_prior('sparse')(lambda: pnp.prior('lp', p=0.5))")
        ...     _ = pnp.load_plugins(file)
        >>> pnp.prior("sparse")
        pnp.prior('sparse')
    """
    return [_load_plugin(name) for name in ([paths] if isinstance(paths, str | Path) else paths or [])]


def _load_plugin(name: str | Path) -> ModuleType:
    path = Path(name).expanduser().resolve()
    spec = importlib.util.spec_from_file_location(MODULE_PREFIX + path.stem, path)
    if not path.is_file() or spec is None:
        raise InputError(f"plugins={name} is not a Python file")
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    try:
        # Bypass the bytecode cache, which misses an edit that keeps the file size within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[spec.name]
        raise InputError(f"{name} cannot be loaded: {format_exception(error)}") from error
    return module
