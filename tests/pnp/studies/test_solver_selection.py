import pytest

import pnp
from pnp.config.plans import build_plan

pytestmark = pytest.mark.slow
UNDERCONVERGED = {"prior": "gmm", "solver": {"name": "hqs", "iterations": 1}}


def get_solver_name(method, kind):
    return build_plan(method, kind).components.solver


def test_tuning_replaces_poor_solver(photo, tmp_path):
    x, path = photo[:24, :24], tmp_path / "mine.yaml"
    assert get_solver_name(pnp.tune(x, "inpaint", UNDERCONVERGED, budget=2, out=path), "inpaint") != "hqs"
    tuned, admm = pnp.compare(x, "inpaint", {"tuned": path, "admm": "gmm+admm"})["psnr"]
    assert tuned >= admm - 1e-3


def test_tuning_keeps_named_solver(photo):
    assert get_solver_name(pnp.tune(photo[:24, :24], "inpaint", "tv+irls", budget=1), "inpaint") == "irls"


def test_keep_solver_applies_to_one_kind(photo):
    method = UNDERCONVERGED | {"tasks": {"inpaint": {"keep_solver": True}}}
    for task in ("spc", "inpaint"):
        method = pnp.tune(photo[:24, :24], task, method, budget=1)
    assert get_solver_name(method, "random") != "hqs" == get_solver_name(method, "inpaint")
