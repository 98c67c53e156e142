"""A lesson is a list of sections. Each is a function from control values to panels, whose docstring is its text."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pnp.demos.inputs import DemoInputs
from pnp.demos.panels import Panel

ControlOptions = Sequence[Any] | Callable[[DemoInputs], Sequence[Any]]
"""The values that a control offers, or a function that returns them for the given inputs."""


@dataclass(frozen=True)
class SectionOutput:
    """The panels of one section, and the values that support the claims of its text."""

    panels: list[Panel]
    values: dict[str, Any]


SectionFunction = Callable[..., SectionOutput]
"""Takes the `DemoInputs`, and each control's value as a keyword argument."""


@dataclass(frozen=True, eq=False)
class Section:
    """One figure with its text and controls. `name` appears in the file name of its slide."""

    name: str
    compute_output: SectionFunction
    control_options: dict[str, ControlOptions]

    @property
    def markdown(self) -> str:
        """The function's docstring, with its first line as a heading."""
        title, _, body = inspect.cleandoc(self.compute_output.__doc__ or "").partition("\n")
        return f"## {title.rstrip('.')}\n{body}"

    def resolve_controls(self, inputs: DemoInputs) -> dict[str, tuple[list[Any], Any]]:
        """Return each control's options and initial value: the parameter's default or, for `None`, the last option."""
        parameters = inspect.signature(self.compute_output).parameters
        controls = {}
        for name, options in self.control_options.items():
            values = list(options(inputs) if callable(options) else options)
            default = parameters[name].default
            controls[name] = (values, values[-1] if default is None else default)
        return controls


@dataclass(frozen=True)
class Lesson:
    """Sections, in the order of their definition."""

    sections: list[Section] = field(default_factory=list)

    def add_section(
        self, name: str, /, **control_options: ControlOptions
    ) -> Callable[[SectionFunction], SectionFunction]:
        """Return a decorator that appends its function as a section."""

        def append_section(function: SectionFunction) -> SectionFunction:
            self.sections.append(Section(name, function, control_options))
            return function

        return append_section


def add_gaussian_noise(values: np.ndarray, sigma: float) -> np.ndarray:
    """Return `values` plus white Gaussian noise. The seed is fixed, so that only a control changes a figure."""
    return values + sigma * np.random.default_rng(0).standard_normal(values.shape, np.float32)
