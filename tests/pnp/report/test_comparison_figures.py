import re
from xml.etree import ElementTree

import pytest
from PIL import Image

from pnp.cli.main import run_command

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def run_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("figures") / "run"
    settings = ["data.crop=20", "data.limit=2", "methods=[l2,$x$ y=guess]", "figure.images=astronaut"]
    assert run_command(["compare", *settings, f"out={directory}"]) == 0
    return directory


@pytest.mark.parametrize("stem", ["figure", "psnr_vs_seconds"])
def test_figure_has_column_width(run_directory, stem):
    assert Image.open(run_directory / f"{stem}.png").width == 3.25 * 300
    assert b"/MediaBox [ 0 0 234 " in (run_directory / f"{stem}.pdf").read_bytes()


@pytest.mark.parametrize("stem", ["figure", "psnr_vs_seconds"])
def test_text_is_literal_eight_point_type(run_directory, stem):
    assert b"/Type3" not in (run_directory / f"{stem}.pdf").read_bytes()
    texts = list(ElementTree.parse(run_directory / f"{stem}.svg").iterfind(".//{*}text"))
    assert {re.search(r"([\d.]+)px", text.get("style"))[1] for text in texts} == {"8"}
    assert "$x$ y" in [text.text for text in texts]


def test_figure_shows_only_selected_images(run_directory):
    svg = (run_directory / "figure.svg").read_text()
    assert "astronaut" in svg and "camera" not in svg
