import pickle
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from support import compute_psnr

import pnp


class Finite(pnp.Solver):
    def iterate(self, problem, prior, x):
        for _ in range(200):
            yield pnp.Step(x)


class Endless(pnp.Solver):
    def iterate(self, problem, prior, x):
        while True:
            yield pnp.Step(x)


class WithClassAttribute(Endless):
    iterations = 70


@dataclass(frozen=True, kw_only=True)
class WithField(Endless):
    iterations: int = 40


class Stochastic(pnp.Solver):
    def iterate(self, problem, prior, x):
        yield pnp.Step(x + torch.randn(x.shape, generator=problem.generator))


def restore_with(solver, prior="l2", **arguments):
    return pnp.restore(np.tri(8), pnp.Identity((8, 8)), prior=prior, solver=solver, sigma=0.1, **arguments)


@pytest.mark.parametrize(
    ("solver", "expected"),
    [
        (Finite(), 200),
        (Finite(iterations=30), 30),
        (Endless(), 1000),
        (WithClassAttribute(), 70),
        (pickle.loads(pickle.dumps(WithClassAttribute())), 70),
        (WithClassAttribute(iterations=5), 5),
        (WithField(), 40),
    ],
)
def test_iteration_limit(solver, expected):
    assert len(restore_with(solver).history) == expected


def test_generator_follows_seed():
    first, repeated, other = (restore_with(Stochastic(), seed=seed).image for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, repeated)
    assert np.abs(first - other).mean() > 0.1


def test_callback_metrics_join_history(photo, rng):
    op = pnp.Mask(rng.random(photo.shape) < 0.3)
    solver = {"name": "hqs", "iterations": 4, "split": "image"}
    result = pnp.restore(
        op(photo), op, prior="l2", solver=solver, sigma=0, callback=lambda _, x: {"psnr": compute_psnr(x, photo)}
    )
    assert [row["iteration"] for row in result.history] == [1, 2, 3, 4]
    assert result.status == "completed"
    assert result.history[-1]["psnr"] > result.history[0]["psnr"]


def test_non_finite_iterate_raises():
    with pytest.raises(pnp.Diverged):
        restore_with(None, pnp.from_denoiser(lambda x, sigma: x * np.nan))


def test_wrong_denoiser_output_names_prior():
    class ReturnsArray(pnp.Prior):
        def denoise(self, x, sigma):
            return x.numpy()

    with pytest.raises(pnp.InputError, match=r"ReturnsArray \(.*, line \d+\) must return a tensor"):
        restore_with("hqs", ReturnsArray())


def test_wrong_step_type_names_solver():
    class YieldsTensor(pnp.Solver):
        def iterate(self, problem, prior, x):
            yield x

    with pytest.raises(pnp.InputError, match=r"YieldsTensor \(.*, line \d+\) must yield"):
        restore_with(YieldsTensor())


FAULTY_PLUGIN = """import pnp
@pnp.register_prior("zero")
class Zero(pnp.Prior):
    def denoise(self, x, sigma):
        return 1 / 0
pnp.register_task("lens")(lambda shape, seed: lens)
"""


@pytest.mark.slow
def test_directory_job_names_failing_plugin_line(cli):
    Path("mine.py").write_text(FAULTY_PLUGIN)
    Path("in").mkdir()
    Image.fromarray(np.uint8(200 * np.tri(16))).save("in/a.png")
    assert "mine.py, line 5" in cli("restore", "plugins=mine.py", "input=in", "prior=zero", "task.sigma=0.1", status=1)


@pytest.mark.slow
def test_sweep_names_failing_plugin_line(cli, monkeypatch):
    monkeypatch.setenv("PYTHONSAFEPATH", "")  # a sweep sets it, and later tests must not inherit that
    Path("mine.py").write_text(FAULTY_PLUGIN)
    sweep = ("compare", "-m", "plugins=mine.py", "task=lens", "seed=0,1", "methods=[l2]", "data.crop=16")
    assert "job 0: mine.py, line 6" in cli(*sweep, status=2)
