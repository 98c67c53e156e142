from pathlib import Path

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def input_bytes(cli, photo):
    Image.fromarray(np.round(255 * photo).astype(np.uint8)).save("in.png")
    return Path("in.png").read_bytes()


@pytest.mark.parametrize("path", ["in.png", "."])
def test_input_is_not_overwritten_by_default(cli, input_bytes, path):
    assert "overwrite=true" in cli.refused("restore", f"input={path}", f"output={path}")
    assert Path("in.png").read_bytes() == input_bytes


def test_overwrite_replaces_input(cli, input_bytes):
    cli("restore", "input=in.png", "output=in.png", "overwrite=true", "method=l2", "task.sigma=0.05")
    assert Path("in.png").read_bytes() != input_bytes


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("task.sigma=25", "25/255"),
        ("metod=tv", "did you mean method"),
        ("method=epl", "did you mean epll"),
        ("task=debur", "did you mean deblur"),
        ("task.sigm=1", "did you mean sigma"),
        ("output=a.xyz", "must end in"),
        ("input=none.png", "no such file"),
        ("input=nan.npy", "NaN"),
        ("input=cube.npy", "axes=TYX"),
        ("variable=y", "variable=y has no effect"),
        ("method.iterations=3", "not a setting"),
        ("task.offset=300", "300/255"),
        ("oops", "key=value"),
        ("overwrite=maybe", "true or false"),
    ],
)
def test_invalid_argument_is_rejected(cli, input_bytes, photo, argument, message):
    np.save("nan.npy", photo * np.nan)
    np.save("cube.npy", np.zeros((8, 8, 8)))
    assert message in cli.refused("restore", "input=in.png", argument)
