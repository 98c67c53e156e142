"""The tests of a lesson check the claims of its text against the values behind its figures."""

from functools import cache
from pathlib import Path

import pytest
import skimage.data

from pnp import demos
from pnp.demos.inputs import DemoInputs

STUDENT_PLUGIN = """import pnp
from scipy.ndimage import gaussian_filter

@pnp.register_prior("<b>$mine$", width=3)
def build_blur(width):
    return pnp.from_denoiser(lambda x, sigma: gaussian_filter(x, width))
"""


@cache
def load_inputs(file_name):
    return DemoInputs.from_settings(file_name and Path(skimage.data.__file__).parent / file_name)


@pytest.fixture(scope="session")
def sections():
    return {section.name: section for name in demos.LESSON_TITLES for section in demos.load_lesson(name).sections}


@pytest.fixture(params=[None, "chelsea.png"], ids=["samples", "user_image"])
def compute_values(request, sections):
    """Returns a section's values, once for the sample photographs and once for a user's image."""
    return lambda name, **controls: sections[name].compute_output(load_inputs(request.param), **controls).values


@pytest.fixture
def compute_sample_values(sections):
    """Returns a section's values for the sample photographs."""
    return lambda name, **controls: sections[name].compute_output(load_inputs(None), **controls).values


@pytest.fixture
def student_plugin(tmp_path):
    """The file `mine.py`, which registers a prior whose name needs escaping in HTML and in Matplotlib."""
    path = tmp_path / "mine.py"
    path.write_text(STUDENT_PLUGIN)
    return path
