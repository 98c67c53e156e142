"""Simulated tasks: an operator factory for images of any shape, and a noise model."""

import inspect
import json
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from pnp.config.factories import Factory, build_factory, get_last_value, omit_keys, resolve_target
from pnp.config.noise import Simulation, build_simulated_noises
from pnp.config.registry import TASKS
from pnp.config.schema import Layer, Settings
from pnp.config.unused_settings import reject_unused_settings
from pnp.operators import Fourier, Operator, Radon
from pnp.operators.dense import validate_matrix_size
from pnp.operators.single_pixel import PATTERN_NAMES
from pnp.operators.validation import validate_operator
from pnp.tasks.image_domain import Shape
from pnp.tasks.scanners import MASK_NAMES
from pnp.tasks.single_pixel import MEASUREMENT_DERIVED_SETTINGS, spc
from priors.errors import InputError

TITLE_SETTINGS = ("rate", "missing", "factor")
"""Settings that the title of a table always shows."""
SWEEP_SETTINGS = (*TITLE_SETTINGS, "kernel", "mask")
"""Settings for which a list of values gives one task per value."""
MAX_LABEL_VALUE_LENGTH = 40


@dataclass
class SimulationOptions:
    """The settings of a task file that are not arguments of its operator factory."""

    sigma: Any = 0


@dataclass
class Task:
    """A simulated measurement process. The most recent operator is cached, so a dense matrix is built once."""

    name: str
    operator_factory: Factory[Any]
    """The operator factory, which is called with `(shape, seed)`."""
    noise: Simulation
    seed: int = 0
    label: str = ""
    """The operator settings that distinguish this task from the others, as `key=value` pairs."""
    user_settings: Settings = field(default_factory=dict)
    """The task settings that the user stated, and the noise settings under `noise`. Real data use only these."""
    _cached_operator: Operator | None = field(default=None, repr=False)

    def build_operator(self, shape: Shape) -> Operator:
        """Return the validated operator for images of `shape`."""
        if self._cached_operator is None or self._cached_operator.shape != shape:
            self.release_operator()
            self._cached_operator = _require_real_2d_input(validate_operator(self.operator_factory(shape, self.seed)))
        return self._cached_operator

    def build_placeholder_operator(self, shape: Shape) -> Operator:
        """Return an operator with the `kind` and the errors of `build_operator`, but no dense Gaussian matrix."""
        if self.operator_factory.target is not spc or self.operator_factory.keywords["patterns"] != "gaussian":
            return self.build_operator(shape)
        op = self.operator_factory(shape, self.seed, patterns="scrambled")
        validate_matrix_size(op.output.layout[0], shape[0] * shape[1])
        return op

    @property
    def is_operator_instance(self) -> bool:
        """Whether the task is a user's operator or function, and so has no settings."""
        return self.operator_factory.extras is None

    def release_operator(self) -> None:
        """Free the cached operator."""
        self._cached_operator = None


def build_task_factory(extras: type[Any], *layers: Layer) -> Factory[Any]:
    """Return the validated factory `(shape, seed) -> Operator` of a task's settings."""
    supplied = MEASUREMENT_DERIVED_SETTINGS if resolve_target(*layers) is spc else ()
    return build_factory("task", *layers, extras=extras, positional_count=2, supplied=supplied)


def build_simulated_tasks(task: Any, seed: int, sigma: Any = None, noise: Any = None) -> list[Task]:
    """Return one task for each combination of swept settings and noise models.

    Args:
        task: a name, settings, an operator, a function of the image shape, or a list of these.
        seed: the seed of random operators.
        sigma: one or several noise standard deviations, which override that of the task.
        noise: the `noise` settings.
    """
    if isinstance(task, Mapping) and isinstance(task.get("name"), list):
        task = _distribute_common_settings(task["name"], omit_keys(task, "name"))
    if isinstance(task, list):
        if not task:
            raise InputError("the list of tasks is empty; `pnp list` shows their names")
        tasks = [variant for entry in task for variant in build_simulated_tasks(entry, seed, sigma, noise)]
        return _number_duplicate_labels(tasks)
    if isinstance(task, Operator):
        _require_real_2d_input(task)
    if callable(task):
        factory: Factory[Any] = Factory(partial(_get_user_operator, task), {}, None)
        return [
            Task(_infer_task_name(task), factory, simulation, seed, user_settings={"noise": noise, "sigma": sigma})
            for simulation in build_simulated_noises(noise, sigma, 0)
        ]
    entry = _to_settings(task)
    name = entry.get("name")
    defaults = TASKS[name] if name else {}
    user_settings = omit_keys(entry, "name") | ({} if sigma is None else {"sigma": sigma})
    sweeps = _find_sweeps(defaults, user_settings)
    tasks = []
    for sweep_values in _expand_sweeps(sweeps):
        factory = build_task_factory(SimulationOptions, omit_keys(defaults, *sweeps), user_settings | sweep_values)
        label = _format_task_label(factory.keywords, defaults, [*sweeps])
        for simulation in build_simulated_noises(noise, user_settings.get("sigma"), factory.extras.sigma):
            stated_settings = user_settings | {"noise": noise}
            tasks.append(Task(Path(name or "task").stem, factory, simulation, seed, label, stated_settings))
    reject_unused_settings(name, user_settings, [variant.operator_factory.keywords for variant in tasks])
    return tasks


def _require_real_2d_input(op: Operator) -> Operator:
    """Return `op`, or raise InputError if its images cannot be simulated and scored."""
    if not op.input_space.is_real_2d:
        raise InputError(
            f"compare and tune simulate real 2-D images, not {op.input_space}; use pnp.restore or pnp.rank"
        )
    return op


def _to_settings(task: Any) -> Settings:
    return dict(task) if isinstance(task, Mapping) else {"name": task}


def _distribute_common_settings(tasks: list[Any], common_settings: Settings) -> list[Settings]:
    """Return the settings of each task, with those of `common_settings` that it uses.

    A setting that no task uses goes to all of them, so that the first one raises the error that explains why.
    """
    entries = list(map(_to_settings, tasks))
    inherited: list[Settings] = [{} for _ in entries]
    for key, value in common_settings.items():
        indices = [index for index, entry in enumerate(entries) if _uses_setting(entry, common_settings, key)]
        for index in indices or range(len(entries)):
            inherited[index][key] = value
    return [settings | entry for settings, entry in zip(inherited, entries, strict=True)]


def _uses_setting(entry: Settings, common_settings: Settings, key: str) -> bool:
    defaults = TASKS[entry["name"]] if "name" in entry else {}
    parameters = inspect.signature(resolve_target(defaults, entry)).parameters
    if key not in (*vars(SimulationOptions()), *defaults, *parameters):
        return False
    settings = defaults | common_settings | entry
    variants = [settings | sweep_values for sweep_values in _expand_sweeps(_find_sweeps(settings))]
    try:
        reject_unused_settings(entry.get("name"), {key: common_settings[key]}, variants)
    except InputError:
        return False
    return True


def _find_sweeps(*layers: Layer) -> dict[str, list[Any]]:
    """Return the values of each setting that is swept. A nested list is one value: a kernel."""
    return {key: values for key in SWEEP_SETTINGS if _is_flat_list(values := get_last_value(key, *layers))}


def _is_flat_list(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(item, list) for item in value)


def _expand_sweeps(sweeps: dict[str, list[Any]]) -> list[Settings]:
    """Return the Cartesian product of the swept values."""
    return [dict(zip(sweeps, values, strict=True)) for values in product(*sweeps.values())]


def _number_duplicate_labels(tasks: list[Task]) -> list[Task]:
    """Append `#1`, `#2`, ... to the labels of tasks that would share a table, as two operators of one `kind` do."""
    keys = [(task.name, task.label, task.noise.label) for task in tasks]
    key_counts = Counter(keys)
    return [
        replace(task, label=f"{task.label} #{keys[: index + 1].count(key)}".strip()) if key_counts[key] > 1 else task
        for index, (task, key) in enumerate(zip(tasks, keys, strict=True))
    ]


def _get_user_operator(task: Operator | Callable[[Shape], Operator], shape: Shape, seed: int) -> Operator:
    return task if isinstance(task, Operator) else task(shape)


def _infer_task_name(task: Operator | Callable[[Shape], Operator]) -> str:
    if not isinstance(task, Operator):
        return getattr(task, "__name__", "task").replace("<lambda>", "task")
    if isinstance(task, Fourier | Radon):
        return "mri" if isinstance(task, Fourier) else "ct"
    return "spc" if task.kind in ("random", "structured") else task.kind


def _format_task_label(settings: Settings, defaults: Settings, swept_keys: list[str]) -> str:
    """Return `key=value` for the title settings, the swept settings and those that differ from `defaults`."""
    label_keys = [
        key
        for key in defaults | settings
        if key in settings
        and (key in (*TITLE_SETTINGS, *swept_keys) or _format_value(settings[key]) != _format_value(defaults.get(key)))
    ]
    has_pattern_file = settings.get("patterns", PATTERN_NAMES[0]) not in PATTERN_NAMES
    if has_pattern_file or settings.get("mask") not in (None, *MASK_NAMES) or settings.get("indices") is not None:
        label_keys = [key for key in label_keys if key not in ("rate", "missing")]
    return " ".join(f"{key}={_format_value(settings[key])}" for key in label_keys)


def _format_value(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value, default=str)[:MAX_LABEL_VALUE_LENGTH]
