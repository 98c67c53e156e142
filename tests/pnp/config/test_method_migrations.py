import pytest

from pnp.config.method_schema import METHOD_FORMAT
from pnp.config.methods import load_method
from pnp.config.plans import build_plan

EPLL = {"prior": "gmm", "solver": "hqs", "tasks": {"deblur": {"solver": {"coupling": 0.3}}}}
TUNED_FORMAT_1 = {"format": 1, "tuned": {"images": ["0"]}}


def test_tuned_format_1_keeps_its_solver_defaults():
    solver = build_plan(EPLL | TUNED_FORMAT_1, "deblur").solver
    assert (solver.iterations, solver.momentum, solver.level, solver.unmeasured, solver.coupling) == (
        12,
        0.2,
        2,
        0,
        0.3,
    )


def test_untuned_format_1_gets_current_defaults():
    assert build_plan(EPLL | {"format": 1}, "deblur").solver.iterations is None


def test_loaded_method_has_current_format():
    assert load_method(EPLL | TUNED_FORMAT_1).file.format == METHOD_FORMAT


@pytest.mark.parametrize(
    ("method", "kind", "uses_iterate_prior"),
    [
        ({"format": 2, "prior": "cnn", "solver": "admm"}, "deblur", True),
        ({"format": 2, "prior": "cnn", "solver": "admm"}, "demosaic", False),
        ({"format": 2, "prior": "cnn", "solver": {"name": "admm", "haste": 2}}, "demosaic", True),
        ({"format": 2, "prior": "cnn", "solver": "hqs"}, "deblur", False),
        ({"format": 2, "base": "cnn", "solver": {"haste": None}}, "deblur", False),
        ({"prior": "cnn", "solver": "admm"} | TUNED_FORMAT_1, "deblur", False),
        ({"format": 3, "prior": "cnn", "solver": "admm"}, "deblur", False),
    ],
)
def test_iterate_prior_is_named_where_admm_used_it(method, kind, uses_iterate_prior):
    assert (build_plan(method, kind).specialized is not None) == uses_iterate_prior


def test_file_without_version_is_format_2(tmp_path):
    (tmp_path / "mine.yaml").write_text("prior: cnn\nsolver: admm\n")
    assert build_plan(tmp_path / "mine.yaml", "deblur").specialized.components.prior == "cnn_iterate"


@pytest.mark.parametrize(
    ("text", "kind", "uses_iterate_prior"),
    [
        ("base: cnn_plain", "deblur", False),
        ("base: cnn\ntasks: {demosaic: {specialized_prior: cnn_iterate}}", "demosaic", True),
    ],
)
def test_file_without_version_keeps_stated_specialized_prior(tmp_path, text, kind, uses_iterate_prior):
    (tmp_path / "mine.yaml").write_text(text)
    assert (build_plan(tmp_path / "mine.yaml", kind).specialized is not None) == uses_iterate_prior


@pytest.mark.parametrize("start", ["cnn+admm", {"prior": "cnn", "solver": "admm"}])
def test_start_method_is_migrated(start):
    plan = build_plan({"format": 2, "base": "l2", "tasks": {"deblur": {"start": start}}}, "deblur")
    assert plan.initial.specialized.components.prior == "cnn_iterate"
