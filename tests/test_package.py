"""The public names are lazy, typed and documented, and the source follows the naming convention."""

import doctest
import pkgutil
import re
import subprocess
import sys
from functools import reduce
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from docstrings import get_call_signature, parse_argument_descriptions

import pnp

ROOT = Path(pnp.__file__).parent.parent
PACKAGES = ("pnp", "priors", "solvers")
ENTRY_POINT_AND_MARIMO_MODULES = ("pnp.__main__", "pnp.demos.widgets", "pnp.demos.notebook.lesson_page")
MAX_ONE_WORD_FRACTION = 0.25


@pytest.mark.slow
def test_every_module_is_reachable_by_dotted_name():
    for module in pkgutil.walk_packages(pnp.__path__, "pnp."):
        if module.name not in ENTRY_POINT_AND_MARIMO_MODULES:
            assert import_module(module.name) is reduce(getattr, module.name.split(".")[1:], pnp)


def test_no_module_shadows_public_name():
    assert not {module.name for module in pkgutil.iter_modules(pnp.__path__)} & set(pnp.__all__)
    assert all(callable(getattr(pnp, name)) for name in pnp.__all__)


@pytest.mark.parametrize("name", pnp.__all__)
def test_docstring_describes_every_argument(name):
    described = {argument for arguments in parse_argument_descriptions(getattr(pnp, name)) for argument in arguments}
    assert described == set(get_call_signature(getattr(pnp, name)).parameters)


@pytest.mark.slow
@pytest.mark.usefixtures("cli")  # clears what an example registers
@pytest.mark.parametrize("name", pnp.__all__)
def test_docstring_example_runs(name):
    (example,) = doctest.DocTestFinder(recurse=False).find(getattr(pnp, name), globs={"pnp": pnp, "np": np})
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


@pytest.mark.slow
def test_mypy_sees_public_signatures(tmp_path):
    pytest.importorskip("mypy")
    script = tmp_path / "script.py"
    script.write_text("import pnp\nreveal_type(pnp.restore([[1.0]], pnp.Identity((1, 1)), sigma='a').seconds)\n")
    output = subprocess.run([sys.executable, "-m", "mypy", script], cwd=ROOT, capture_output=True, text=True).stdout
    assert 'Argument "sigma" to "restore" has incompatible type' in output
    assert 'float"' in output.split("Revealed")[1]


@pytest.mark.parametrize("package", PACKAGES)
def test_package_is_marked_as_typed(package):
    assert (ROOT / package / "py.typed").exists()


def test_few_functions_have_one_word_names():
    source = "\n".join(path.read_text(encoding="utf-8") for name in PACKAGES for path in (ROOT / name).rglob("*.py"))
    names = re.findall(r"^ *def (?!__)(\w+)", source, re.MULTILINE)
    one_word_names = [name for name in names if "_" not in name.strip("_")]
    assert len(one_word_names) / len(names) <= MAX_ONE_WORD_FRACTION
