"""Short lessons on why priors work. Each lesson is a module of this package, and one marimo notebook displays any."""

from importlib import import_module
from typing import TYPE_CHECKING

from priors.errors import make_unknown_name_error

if TYPE_CHECKING:
    from pnp.demos.lesson import Lesson

LESSON_TITLES = {
    "sparse": "Sparsity: gradient statistics, shrinkage, and color fringes",
    "solvers": "Four solvers on one deblurring problem",
    "gaussian": "Gaussian patches: Fourier-like components, and MAP equals mean",
    "mixtures": "Mixtures: EM step by step, and from patches to EPLL",
    "dictionaries": "Dictionaries: a patch approximated atom by atom",
    "plug": "Plug and play: swap the denoiser, keep the solver",
    "camera": "The single-pixel camera with RIDE",
    "noise": "Why real noise is not white",
}
SETTINGS_VARIABLE = "PNP_LESSON_SETTINGS"
"""The environment variable that passes the arguments of `DemoInputs.from_settings` to the notebook, as JSON."""


def resolve_lesson_name(name_or_number: str) -> str:
    """Return the name of a lesson, given its name or its one-based number."""
    names_by_number = {str(number): name for number, name in enumerate(LESSON_TITLES, 1)}
    name = names_by_number.get(name_or_number, name_or_number)
    if name not in LESSON_TITLES:
        raise make_unknown_name_error("lesson", name, LESSON_TITLES)
    return name


def load_lesson(name_or_number: str) -> Lesson:
    """Import a lesson's module and return its lesson."""
    return import_module(f"pnp.demos.{resolve_lesson_name(name_or_number)}").lesson
