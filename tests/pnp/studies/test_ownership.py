"""A user's components are timed, ranked and tuned like the built-in ones."""

import time

import numpy as np
import pandas as pd
import pytest

import pnp
from pnp.config.factories import omit_keys
from pnp.config.plans import build_plan
from pnp.config.registry import PRIORS, SOLVERS

FIRST_CALL_SECONDS = 1000


@pytest.fixture
def slow_start_prior(monkeypatch):
    """A subclass of the built-in `wavelet` prior whose first call advances the clock by `FIRST_CALL_SECONDS`."""
    offsets = []
    read_clock = time.perf_counter
    monkeypatch.setattr(time, "perf_counter", lambda: read_clock() + sum(offsets))
    plan = build_plan("wavelet+hqs", "denoise")

    class SlowStartPrior(type(plan.prior)):
        def denoise(self, x, sigma):
            offsets[:] = [FIRST_CALL_SECONDS]
            return super().denoise(x, sigma)

    yield SlowStartPrior(**omit_keys(plan.settings["prior"], "name"))
    assert offsets


@pytest.mark.slow
@pytest.mark.parametrize("order", [("user", "builtin"), ("builtin", "user")], ids="-".join)
def test_user_subclass_gets_same_timing_and_verdict(tmp_path, photo, slow_start_prior, order):
    priors = {"user": slow_start_prior, "builtin": "wavelet"}
    methods = {label: {"prior": priors[label], "solver": "hqs"} for label in order}
    images = [photo[:16, :16], photo[16:32, 16:32]]
    rows = pnp.compare(images, "denoise", methods, out=tmp_path, figure={"formats": []})
    assert (rows["seconds"] < FIRST_CALL_SECONDS / 2).all()
    summary = pd.read_csv(tmp_path / "summary.csv", index_col="method").drop(columns=["seconds", "prior"])
    pd.testing.assert_series_equal(summary.loc["user"], summary.loc["builtin"], check_names=False)
    assert not summary["winner"].any() and (tmp_path / "table.md").read_text().count("| best |") == 2


def test_user_prior_is_warmed_up_without_run_directory(small_photo, slow_start_prior):
    rows = pnp.compare(small_photo, "denoise", {"user": {"prior": slow_start_prior, "solver": "hqs"}})
    assert rows["seconds"].item() < FIRST_CALL_SECONDS / 2


class MeanSolver(pnp.Solver):
    def iterate(self, problem, prior, x):
        yield pnp.Step(problem.y.mean((2, 3), keepdim=True).expand_as(x))


@pytest.mark.slow
@pytest.mark.parametrize("names", [("tied_a", "tied_b"), ("tied_b", "tied_a")], ids="-".join)
def test_solver_tie_is_independent_of_registration_order(monkeypatch, names):
    monkeypatch.setattr(PRIORS, "user_entries", {})
    monkeypatch.setattr(SOLVERS, "user_entries", {})
    pnp.register_prior("identity")(lambda: pnp.from_denoiser(lambda x, sigma: x))
    for name in names:
        pnp.register_solver(name)(MeanSolver)
    settings = pnp.tune(np.full((16, 16), 0.5), "denoise", "identity", budget=1)
    assert settings["tasks"]["denoise"]["solver"]["name"] == "tied_a"
