from pathlib import Path

import pytest
import yaml

import pnp
from pnp.config.method_schema import METHOD_FORMAT
from pnp.config.methods import load_method
from pnp.config.plans import build_plan
from pnp.studies.tuning import build_standalone_settings

RELEASED = Path(__file__).parents[2] / "released"


def assert_reproduces_search(images, task, path, **options):
    (expected,) = yaml.safe_load(path.read_text())["tuned"]["psnr"].values()
    assert pnp.compare(images, task, [path], **options)["psnr"].mean() == pytest.approx(expected, abs=0.0051)


@pytest.mark.slow
@pytest.mark.parametrize("filename", ["tv.yaml", "derived.yaml"])
def test_format_1_is_written_in_current_format(small_photo, filename):
    task = {"name": "deblur", "size": 5}
    settings = pnp.tune(small_photo, task, RELEASED / filename, budget=1, search=["strength"])
    assert settings["format"] == METHOD_FORMAT
    original, rewritten = pnp.compare(small_photo, task, {"original": RELEASED / filename, "new": settings})["psnr"]
    assert rewritten == pytest.approx(original, abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["cnn", {"base": "cnn"}], ids=["standalone", "derived"])
def test_specialized_prior_survives_tuning(tmp_path, small_photo, method):
    path = tmp_path / "tuned.yaml"
    settings = pnp.tune(small_photo, "inpaint", method, budget=2, search=["solver.level"], out=path)
    assert {settings["tasks"][kind]["specialized_prior"] for kind in ("inpaint", "deblur")} == {"cnn_iterate"}
    row = pnp.compare(small_photo, "inpaint", [path]).iloc[0]
    assert row["prior"] == "cnn_iterate"
    assert row["psnr"] == pytest.approx(settings["tuned"]["psnr"]["inpaint"], abs=0.0051)


def test_disabled_specialized_prior_stays_disabled():
    method = {
        "prior": "l2",
        "solver": "hqs",
        "specialized_prior": "tv",
        "tasks": {"deblur": {"specialized_prior": False}},
    }
    settings = build_standalone_settings(load_method(method))
    assert build_plan(settings, "inpaint").specialized and not build_plan(settings, "deblur").specialized


@pytest.mark.slow
def test_solver_change_drops_specialized_prior(small_photo):
    inpaint = {"specialized_prior": "l2", "solver": {"name": "hqs", "iterations": 1}, "start": "random"}
    settings = pnp.tune(
        small_photo, "inpaint", {"prior": "l2", "solver": "hqs", "tasks": {"inpaint": inpaint}}, budget=1
    )
    assert settings["tasks"]["inpaint"]["solver"]["name"] != "hqs" and not build_plan(settings, "inpaint").specialized


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "noise"), [("inpaint", None), ("denoise", {"name": "impulse", "share": 0.4})], ids=["inpaint", "impulse"]
)
def test_tuned_file_reproduces_search(tmp_path, small_photo, task, noise):
    """Impulse noise turns denoising into inpainting, so the result depends on the entry of another task kind."""
    method = {"prior": "l2", "solver": "lstsq", "tasks": {"inpaint": {"strength": 30}}}
    pnp.tune(small_photo, task, method, noise=noise, budget=3, out=tmp_path / "tuned.yaml")
    assert_reproduces_search(small_photo, task, tmp_path / "tuned.yaml", noise=noise)


@pytest.mark.slow
def test_prior_object_is_tuned_like_its_name(small_photo):
    by_name, by_object = (
        pnp.tune(small_photo, "denoise", {"prior": prior, "solver": "lstsq"}, budget=3)
        for prior in ("l2", pnp.prior("l2"))
    )
    assert by_object["tuned"] == by_name["tuned"]
    assert (
        pnp.compare(small_photo, "denoise", {"m": by_object})["psnr"].round(2).item()
        == by_name["tuned"]["psnr"]["denoise"]
    )


def test_prior_object_cannot_be_written_to_file(tmp_path, small_photo):
    with pytest.raises(pnp.InputError, match="register it by name"):
        pnp.tune(small_photo, "denoise", pnp.prior("l2"), out=tmp_path / "tuned.yaml")
