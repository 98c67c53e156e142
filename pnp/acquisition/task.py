"""The validated task settings for real data, and the operator and measurements that a file yields under them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from pnp.arrays.axes import Axes
from pnp.arrays.validation import parse_fraction, validate_image_shape
from pnp.config.factories import Factory, omit_keys
from pnp.config.noise import parse_sigma
from pnp.config.registry import TASKS
from pnp.config.schema import Settings
from pnp.config.tasks import build_task_factory
from pnp.config.unused_settings import reject_unused_settings
from pnp.io.stacks import StackFormat
from pnp.operators import Operator
from pnp.operators.single_pixel import PATTERN_NAMES
from pnp.tasks.sequences import PatternSequence
from priors.errors import InputError

REQUIRED_SETTINGS = {"deblur": "kernel", "inpaint": "mask", "spc": "patterns", "ct": "angles"}
"""By task, the setting that a simulation may sample at random, but that real data must specify."""


@dataclass
class AcquisitionOptions:
    """The task settings that describe real data. conf/restore.yaml documents each."""

    sigma: Any = None
    offset: Any = 0
    shape: Any = None

    def __post_init__(self) -> None:
        if not np.isfinite(parse_fraction(self.offset)):
            raise InputError(f"task.offset must be a number, not {self.offset!r}")
        self.offset = parse_fraction(self.offset)
        self.sigma = parse_sigma(self.sigma)
        self.shape = None if self.shape is None else validate_image_shape(self.shape)


@dataclass
class SinglePixelOptions(AcquisitionOptions):
    """The acquisition options of `task=spc`."""

    pairs: str | None = None
    check: bool = True


@dataclass
class KSpaceOptions(AcquisitionOptions):
    """The acquisition options of `task=mri`."""

    origin: str | None = None


@dataclass(frozen=True)
class AcquisitionTask:
    """A task with validated settings, shared by all files of a job."""

    name: str
    factory: Factory[Any]
    """Builds the operator from a shape and a seed."""
    rate: float | None = None
    """The sampling rate that the user specified. It must agree with the number of measurements."""
    sequence: PatternSequence | None = None
    """The pattern sequence, if `task.patterns` is a directory that `pnp patterns` wrote."""
    _operator_cache: dict[str, Operator] = field(default_factory=dict, repr=False, compare=False)

    @property
    def options(self) -> Any:
        """The `AcquisitionOptions`, or the task's subclass of them."""
        return self.factory.extras

    @property
    def operator_settings(self) -> Settings:
        """The keyword arguments of the operator."""
        return self.factory.keywords

    @property
    def settings(self) -> Settings:
        """All resolved settings, as a run directory records them."""
        return {"name": self.name} | self.operator_settings | vars(self.options)

    @property
    def has_array_input(self) -> bool:
        """Whether the input files contain arrays of measurements instead of images."""
        return self.name in ("spc", "mri")

    def build_operator(self, seed: int, **arguments: Any) -> Operator:
        """Return the operator for `task.shape`.

        The last operator is cached, so that a directory job reads and factorizes its patterns once.
        """
        key = repr((seed, arguments))
        if key not in self._operator_cache:
            self._operator_cache.clear()
            self._operator_cache[key] = self.factory(self.options.shape, seed, **arguments)
        return self._operator_cache[key]


@dataclass(frozen=True)
class Acquisition:
    """The operator and the measurements of one file: a single image, or each page of a stack."""

    op: Operator
    input_format: StackFormat
    result_format: StackFormat
    """The format of the restored pages, with the data type of the input."""
    read_measurements: Callable[[int], list[np.ndarray]]
    """Takes a page index, and returns one `y` for each sample group of that page."""
    read_alpha: Callable[[int], np.ndarray | None] = lambda page_index: None
    """Takes a page index, and returns the alpha channel of the restored page, if there is one."""

    @classmethod
    def from_measurements(cls, op: Operator, y: np.ndarray) -> Acquisition:
        """Return the acquisition of a single image, from measurements in memory."""
        is_color = op.channels == 3 or (not op.channels and y.size == 3 * np.prod(op.output.layout))
        axes = Axes("YX", op.shape).with_page((*op.shape, 3 if is_color else 1))
        stack_format = StackFormat.for_array(axes, np.dtype(np.float32))
        return cls(op, stack_format, stack_format, lambda page_index: [y])


def build_acquisition_task(settings: Settings) -> AcquisitionTask:
    """Validate the user's `task` settings and return the task.

    The default `sigma` in conf/task/ applies only to simulations, so the noise is estimated unless the user sets it.
    """
    name = settings["name"]
    defaults = omit_keys(TASKS[name], "sigma")
    for task_name, key in REQUIRED_SETTINGS.items():
        if name == task_name and name != "inpaint" and not settings.get(key):  # an image's alpha or NaN can be the mask
            raise make_missing_setting_error(name)
        if key in settings and key not in defaults and name in TASKS.builtin_names:
            raise InputError(f"task.{key} is not a setting of task={name}; add task={task_name}")
    options_class = {"spc": SinglePixelOptions, "mri": KSpaceOptions}.get(name, AcquisitionOptions)
    factory = build_task_factory(options_class, defaults, omit_keys(settings, "name"))
    reject_unused_settings(name, settings, [factory.keywords], is_real=True)
    if name != "spc":
        return AcquisitionTask(name, factory)
    patterns = settings["patterns"]
    sequence = None if patterns in PATTERN_NAMES else PatternSequence.read_description(Path(patterns).expanduser())
    for key in ("shape", "rate", "flatten", "block", "variable"):
        if sequence and settings.get(key) is not None:
            raise InputError(f"task.patterns={patterns} already describes its patterns; omit task.{key}")
    return AcquisitionTask(name, factory, settings.get("rate"), sequence)


def make_missing_setting_error(task_name: str) -> InputError:
    """Return the error for real data without the task's entry of `REQUIRED_SETTINGS`."""
    key = REQUIRED_SETTINGS[task_name]
    return InputError(f"task={task_name} requires the {key} of your data; add task.{key}=FILE")
