"""Building a training recipe from `prior=` and the `train.` settings."""

from typing import Any

from pnp.config.factories import TARGET_KEY, get_last_value, omit_keys, resolve_target
from pnp.config.registry import RECIPES, Registry
from pnp.config.schema import Layer, validate_settings
from priors.training.trainer import Recipe
from priors.training.weights import get_initial_weights_path, read_header

PRESETS = Registry("train/presets")
ESTIMATORS = Registry("train/estimators")
PRESET_KEY = "preset"
"""The setting that names a file of overrides: one of `PRESETS`, or a user's YAML file."""
COLOR_KEY = "colour"
"""The key of a recipe's overrides for color images. A prior without it is trained on grayscale images."""
FINE_TUNING_KEY = "adapting"
"""The key of a recipe's overrides for continuing from trained weights."""


def supports_color_training(name: str) -> bool:
    """Return whether the prior `name` can be trained on color images."""
    return COLOR_KEY in RECIPES[name]


def build_recipe(name: str, *overrides: Layer, colour: bool = False) -> Recipe:
    """Return the recipe `conf/train/{name}.yaml`, changed by any preset and then by `overrides`.

    `colour` says whether the images have color. Initial weights determine the architecture, and override `colour`.
    """
    entry = RECIPES[name]
    schema: Any = resolve_target(entry)
    preset = get_last_value(PRESET_KEY, *overrides)
    overrides = (PRESETS[preset] if preset else {}, *(omit_keys(layer, PRESET_KEY) for layer in overrides))
    fine_tuning = {}
    if FINE_TUNING_KEY in entry and (start := get_last_value("start", *overrides)):
        model = read_header(get_initial_weights_path(str(start), name, colour), name)["recipe"]["model"]
        colour = model.get("channels") == 3
        fine_tuning = entry[FINE_TUNING_KEY] | {"model": model}
        if not model.get("rehearsed"):  # a new iterate-trained network needs a long run to beat the Gaussian denoiser
            fine_tuning = omit_keys(fine_tuning, "rehearsal")
    defaults = omit_keys(entry, TARGET_KEY, COLOR_KEY, FINE_TUNING_KEY)
    color_overrides = entry.get(COLOR_KEY, {}) if colour else {}
    return validate_settings(schema, "train", defaults, color_overrides, fine_tuning, *overrides)


def build_estimator_recipe(name: str, overrides: Layer) -> Recipe:
    """Return the recipe `conf/train/estimators/{name}.yaml`, changed by `overrides`."""
    entry = ESTIMATORS[name]
    schema: Any = resolve_target(entry)
    return validate_settings(schema, "train", omit_keys(entry, TARGET_KEY), overrides)


def matches_recorded_recipe(recipe: Recipe, record: Layer) -> bool:
    """Return whether `record`, from a weights file, equals `recipe`. Settings that it lacks take their defaults."""
    return validate_settings(type(recipe), "train", omit_keys(record, TARGET_KEY, "seed")) == recipe
