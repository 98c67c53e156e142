import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from pnp import demos
from pnp.demos.inputs import DemoInputs

STUDENT_LABEL = "your <b>$mine$"


@pytest.fixture
def without_marimo(monkeypatch):
    monkeypatch.setitem(sys.modules, "marimo", None)


@pytest.fixture
def user_image(cli, photo):
    name = "my photo, [1].png"
    Image.fromarray(np.uint8(255 * photo)).save(name)
    return name


def test_lessons_are_listed(cli, without_marimo):
    printed = cli("demo")
    assert all(name in printed for name in demos.LESSON_TITLES)


@pytest.mark.slow
def test_png_slides_are_written_once(cli, without_marimo):
    cli("demo", "sparse", "out=slides")
    assert [Image.open(path).convert("L").getextrema() for path in Path("slides").glob("*.png")] == [(0, 255)] * 3
    assert "overwrite=true" in cli.refused("demo", "1", "out=slides")


@pytest.mark.slow
def test_vector_slides(cli, without_marimo):
    cli("demo", "dictionaries", "out=slides", "format=pdf")
    assert Path("slides/dictionaries_1_atoms.pdf").read_bytes().startswith(b"%PDF")
    cli("demo", "dictionaries", "out=slides", "format=svg")
    assert ElementTree.parse("slides/dictionaries_1_atoms.svg").getroot().tag.endswith("svg")


@pytest.mark.slow
def test_slides_use_user_image_and_prior(cli, sections, user_image, student_plugin):
    cli("demo", "plug", f"image={user_image}", "plugins=mine.py", "out=a", "format=svg")
    psnr = sections["ladder"].compute_output(DemoInputs.from_settings(user_image, "mine.py")).values["restoration"]
    assert next(iter(psnr)) == STUDENT_LABEL
    assert psnr[STUDENT_LABEL] < psnr["blur"]
    assert f"{psnr['cnn']:.1f} dB" in Path("a/plug_2_ladder.svg").read_text()
    assert "mine" in Path("a/plug_1_swap.svg").read_text()


def test_prior_setting_configures_user_prior(sections, user_image, student_plugin):
    def compute_psnr(prior):
        inputs = DemoInputs.from_settings(user_image, "mine.py", prior)
        return sections["swap"].compute_output(inputs).values["psnr"][STUDENT_LABEL]

    assert compute_psnr({"name": "<b>$mine$", "width": 0.7}) > compute_psnr(None) + 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("spars", "did you mean sparse"),
        ("sparse out=a format=jpg", "pdf, png, svg"),
        ("sparse format=pdf", "add out="),
        ("sparse out=a imgae=constant.npy", "did you mean image"),
        ("image=constant.npy", "name the lesson"),
        ("sparse image=absent.png", "no such file"),
        ("sparse out=a image=.", "is a directory"),
        ("sparse out=a image=constant.npy", "is constant"),
        ("sparse out=a prior=lp", "only to the lesson `plug`"),
        ("plug out=a prior=tvv", "did you mean tv"),
        ("plug out=a plugins=empty.py", "registers no prior"),
    ],
)
def test_invalid_argument_is_rejected(cli, monkeypatch, arguments, message):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    if "absent" in arguments:
        pytest.importorskip("marimo")
    np.save("constant.npy", np.full((40, 50), 0.5))
    Path("empty.py").touch()
    assert message in cli.refused("demo", *arguments.split())
