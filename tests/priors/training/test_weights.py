import re
import shlex
from pathlib import Path

import pytest
import torch
from omegaconf import OmegaConf

import pnp
import priors
from pnp.config.recipes import build_recipe, matches_recorded_recipe
from pnp.config.registry import RECIPES
from priors.training.weights import read_weights, write_weights

ROOT = Path(priors.__file__).parent


def documented_last_stages():
    """The settings of the manual's last command for each shipped file that went on from earlier weights."""
    manual = (Path(__file__).parents[3] / "docs" / "training.md").read_text(encoding="utf-8")
    stages = {}
    for line in re.findall(r"pnp train (.*start=shipped seed=.*)", manual.replace("\\\n", "")):
        settings = OmegaConf.to_container(OmegaConf.from_dotlist(shlex.split(line.replace("data.colour", "colour"))))
        stages[settings["prior"], settings.get("colour", True)] = settings
    return stages


def test_shipped_weights_are_small_and_come_from_the_shipped_recipes():
    files = list(ROOT.glob("*/*.safetensors"))
    assert sum(file.stat().st_size for file in files) < 38e6
    assert sorted({file.parent.name for file in files}) == RECIPES.list_names()
    for file in files:
        name, colour = file.parent.name, file.stem == "colour"
        header = read_weights(file, name).header
        changes = documented_last_stages().get((name, colour), {"train": {}, "seed": 0})
        assert matches_recorded_recipe(build_recipe(name, changes["train"], colour=colour), header["recipe"])
        assert (header["format"], header["step"]) == (1, header["recipe"]["steps"])
        assert header["recipe"]["seed"] == changes["seed"]
        data = ("colour_train", 450) if name == "cnn" else ("bsds_train", 370)
        assert (header["data"]["name"], header["data"]["images"]) == data


@pytest.mark.parametrize(
    ("damage", "message"),
    [(lambda b: b[:-100], "damaged"), (lambda b: b[:-1] + b"\x01", "checksum"), (lambda b: b"hello", "damaged")],
)
def test_a_damaged_file_is_refused(tmp_path, damage, message):
    (tmp_path / "w.safetensors").write_bytes(damage((ROOT / "ride/weights.safetensors").read_bytes()))
    with pytest.raises(pnp.InputError, match=message):
        pnp.prior("ride", weights=tmp_path / "w.safetensors")


def test_a_mismatched_file_is_refused(tmp_path):
    path, recipe = tmp_path / "w.safetensors", RECIPES["ride"]
    with pytest.raises(pnp.InputError, match="holds a ride, not a cnn"):
        pnp.prior("cnn", weights=ROOT / "ride/weights.safetensors")
    write_weights(path, "ride", {"a": torch.zeros(1)}, recipe=recipe)
    with pytest.raises(pnp.InputError, match="do not match"):
        pnp.prior("ride", weights=path)
    write_weights(path, "ride", {}, format=2)
    with pytest.raises(pnp.InputError, match="format version 2"):
        pnp.prior("ride", weights=path)
