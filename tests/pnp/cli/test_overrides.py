from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pnp.io.images import read_image


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["scan (1).png", "Größe/été.png", "a,b.png", "rate=0.3/x.png", "2024/${x}.png", "it's [1].png", "a\\b.png"]
)
def test_path_is_taken_literally(cli, photo, name):
    Path(name).parent.mkdir(exist_ok=True)
    Image.fromarray((255 * photo).astype(np.uint8)).save(name)
    cli("restore", f"input={name}", f"output=new {name}", "method=l2", "task.sigma=0.05")
    assert read_image(f"new {name}").pixels.shape == photo.shape


@pytest.mark.slow
def test_list_may_exceed_the_file_name_limit(cli):
    Path("mine.yaml").write_text("base: l2\ntasks:\n  denoise:\n")  # an empty task entry is valid
    names = [f"a_method_with_a_long_name_{index}.yaml" for index in range(15)]
    for name in names:
        Path(name).write_text("base: mine.yaml\n")
    assert "name_14" in cli("compare", "task=denoise", "data.crop=16", "data.limit=1", f"methods=[{','.join(names)}]")


def test_unknown_list_item_is_rejected(cli):
    assert "valid: convergence" in cli.refused("compare", "views=[image]")
