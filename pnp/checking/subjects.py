"""Resolution of a name, class, instance or function to a component under test and its contract."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from pnp.arrays.space import Space
from pnp.arrays.validation import validate_image_shape
from pnp.checking import noise, operators, priors, solvers
from pnp.checking.rules import Subject
from pnp.checking.samples import SIGMA, make_test_image
from pnp.config.array_prior import ArrayPrior
from pnp.config.choices import WEIGHTS_SUFFIX, ComponentChoice
from pnp.config.factories import TARGET_KEY, build_factory
from pnp.config.method_labels import get_method_label
from pnp.config.noise import build_simulated_noises
from pnp.config.priors import build_prior
from pnp.config.registry import NOISES, PRIORS, SOLVERS, TASKS, Registry
from pnp.config.schema import Settings
from pnp.config.solvers import build_solver
from pnp.config.tasks import build_simulated_tasks
from pnp.noise.base import Noise
from pnp.operators import Operator
from priors.adapters.denoiser import CallableDenoiser
from priors.base import Prior
from priors.errors import InputError, make_unknown_name_error
from solvers.base import Solver

REGISTRIES = (PRIORS, TASKS, NOISES, SOLVERS)
DEFAULT_SHAPE = (32, 48)
"""Not square, which exposes a transposed height and width."""
type OptionalShape = Sequence[int] | Space | None


def resolve_subjects(component: Any, shape: OptionalShape, settings: Settings) -> list[Subject]:
    """Return a subject for each registration of the name or class `component`, or one if it is not registered."""
    if not isinstance(shape, Space | None):
        validate_image_shape(tuple(shape))
    is_name = isinstance(component, str)
    subjects = [
        build_registered_subject(registry, name, shape, settings)
        for registry in REGISTRIES
        for name in registry.list_names()
        if (name == component if is_name else registry.user_entries.get(name, {}).get(TARGET_KEY) is component)
    ]
    if subjects:
        return subjects
    if is_name and not component.endswith(WEIGHTS_SUFFIX):
        names = {name for registry in REGISTRIES for name in registry.list_names()}
        error = make_unknown_name_error("component", component, names)
        raise InputError(f"{error}; load your own with plugins=FILE or pnp.load_plugins")
    return [build_unregistered_subject(component, shape, settings)]


def build_registered_subject(registry: Registry, name: str, shape: OptionalShape, settings: Settings) -> Subject:
    """Return the subject of the entry `name`, which is built as a job builds it."""
    if registry is PRIORS:
        return _build_prior_subject(name, ComponentChoice(name, layers=(settings,)))
    if registry is SOLVERS:
        return _build_solver_subject(name, ComponentChoice(name, layers=(settings,)))
    entry = {"name": name, **settings}
    if registry is TASKS:
        return _build_task_subject(
            name, lambda size: build_simulated_tasks(entry, 0)[0].operator_factory(size, 0), shape
        )
    return _build_noise_subject(
        name, lambda: build_simulated_noises(entry, None, SIGMA)[0].build_model_for_image(np.ones(1)), shape
    )


def build_unregistered_subject(component: Any, shape: OptionalShape, settings: Settings) -> Subject:
    """Return the subject of an instance, a class, a weights file, a denoiser, or a prior or operator factory."""
    name, is_class = get_method_label(component), isinstance(component, type)
    component_class = component if is_class else type(component)
    if not is_class and not inspect.isroutine(component) and settings:
        raise InputError(f"{min(settings)} is a setting for a class or a name, but {name} is an instance")

    def build_component(group: str, **arguments: Any) -> Any:
        """Return the instance. A class receives those of `arguments` that it has parameters for."""
        if not is_class:
            return component
        supplied = {key: value for key, value in arguments.items() if key in inspect.signature(component).parameters}
        return build_factory(group, {TARGET_KEY: component, **settings}, supplied=tuple(supplied))(**supplied)

    def make_choice() -> ComponentChoice:
        return _make_factory_choice(component, settings) if is_class else ComponentChoice.from_value(component)

    if issubclass(component_class, Operator):
        space = shape if isinstance(shape, Space) else _get_image_shape(shape)[:2]
        return Subject("operator", name, partial(build_component, "operator", shape=space), operators.RULES)
    if issubclass(component_class, Noise):
        return _build_noise_subject(name, partial(build_component, "noise"), shape)
    if issubclass(component_class, Solver):
        return _build_solver_subject(name, make_choice())
    if issubclass(component_class, Prior | ArrayPrior | torch.nn.Module | str) or hasattr(component, "denoise"):
        return _build_prior_subject(name, make_choice())
    if is_class or not callable(component):
        raise InputError(
            f"{component_class.__name__} is not a pnp component; subclass pnp.Prior, pnp.Operator, pnp.Noise or "
            "pnp.Solver, or pass a function (x, sigma)"
        )
    return _build_function_subject(name, component, shape, settings)


def _build_function_subject(name: str, function: Any, shape: OptionalShape, settings: Settings) -> Subject:
    """Return the subject of a task, a prior factory or a denoiser, which the signature of `function` distinguishes."""
    parameters = inspect.signature(function).parameters
    if list(parameters)[:1] == ["shape"]:
        seed_argument = (0,) if "seed" in parameters else ()
        return _build_task_subject(name, lambda size: function(size, *seed_argument, **settings), shape)
    if all(key in settings or parameter.default is not parameter.empty for key, parameter in parameters.items()):
        return _build_prior_subject(name, _make_factory_choice(function, settings))
    return Subject("prior", name, partial(_wrap_denoiser, function, settings), priors.RULES)


def _make_factory_choice(target: Any, settings: Settings) -> ComponentChoice:
    return ComponentChoice(layers=({TARGET_KEY: target, **settings},))


def _get_image_shape(shape: OptionalShape) -> tuple[int, ...]:
    """Return `shape` as `(H, W)` or `(H, W, 3)`."""
    if not isinstance(shape, Space):
        return tuple(shape or DEFAULT_SHAPE)
    if not shape.is_real_2d:
        raise InputError(f"shape={shape} applies only to an operator; pass (height, width) for a task or a noise model")
    return shape.shape


def _build_prior_subject(name: str, choice: ComponentChoice) -> Subject:
    return Subject("prior", name, lambda: build_prior(choice).component, priors.RULES)


def _build_solver_subject(name: str, choice: ComponentChoice) -> Subject:
    def build_for_task(prior: Prior, task_kind: str) -> Solver:
        return build_solver(choice, prior, task_kind, {})[0].component

    return Subject("solver", name, partial(solvers.build_solver_fixture, build_for_task), solvers.RULES)


def _build_noise_subject(name: str, build_noise: Callable[[], Noise], shape: OptionalShape) -> Subject:
    image_shape = _get_image_shape(shape)
    return Subject("noise", name, lambda: noise.NoiseFixture(build_noise(), image_shape), noise.RULES)


def _build_task_subject(name: str, make_operator: Callable[..., Operator], shape: OptionalShape) -> Subject:
    size = _get_image_shape(shape)[:2]
    build_operator = partial(make_operator, size)
    return Subject(
        "task", name, lambda: operators.TaskFixture(build_operator(), size, build_operator), operators.TASK_RULES
    )


def _wrap_denoiser(function: Any, settings: Settings) -> Prior:
    """Return `function` as `pnp.from_denoiser` wraps it: for NumPy images, unless it accepts only tensors."""
    denoiser = (lambda x, sigma: function(x, sigma, **settings)) if settings else function
    numpy_prior, torch_prior = CallableDenoiser(denoiser, "numpy"), CallableDenoiser(denoiser, "torch")
    return torch_prior if not _can_denoise(numpy_prior) and _can_denoise(torch_prior) else numpy_prior


def _can_denoise(prior: Prior) -> bool:
    try:
        prior.denoise(make_test_image(), SIGMA)
    except Exception:  # the first rule reports it
        return False
    return True
