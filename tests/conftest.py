import gc
import os
import sys
from pathlib import Path

import numpy as np
import pytest
import skimage.data
from hypothesis import settings

from pnp.cli.main import GC_THRESHOLD, run_command
from pnp.config.registry import METRICS, NOISES, PRIORS, SOLVERS, TASKS

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    gc.set_threshold(GC_THRESHOLD)  # as the command does
    if config.getoption("numprocesses", None):  # workers that each took every core would crawl
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("PNP_DATA"):
        pytest.skip("needs the research data: set PNP_DATA to their folder")
    return Path(os.environ["PNP_DATA"])


@pytest.fixture(scope="session")
def camera():
    return (skimage.data.camera() / 255).astype(np.float32)


@pytest.fixture(scope="session")
def photo(camera):
    """Odd, not square, with edges and flat parts."""
    return camera[100:190:2, 190:292:2].copy()


@pytest.fixture(scope="session")
def color_photo():
    return (skimage.data.astronaut()[60:192:4, 150:306:4] / 255).astype(np.float32)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs `pnp ...` in an empty folder and returns what it printed. `refused` expects a one-line refusal."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())  # plugins add their folders

    def call(*arguments, status=0):
        capsys.readouterr()
        found = run_command([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert found == status, out + err
        return err if status == 2 else out

    def refused(*arguments):
        before = {path for path in tmp_path.rglob("*") if path.is_file()}
        message = call(*arguments, status=2)
        assert len(message.strip().splitlines()) == 1, message
        assert {path for path in tmp_path.rglob("*") if path.is_file()} == before
        return message

    call.refused = refused
    yield call
    for registry in (METRICS, NOISES, PRIORS, SOLVERS, TASKS):
        registry.user_entries.clear()
