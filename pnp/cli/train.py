"""`pnp train`."""

from pathlib import Path

import numpy as np

from pnp.arrays.validation import validate_device
from pnp.cli.terminal import print_message, show_progress
from pnp.config.data import open_dataset
from pnp.config.jobs.training import TrainJob
from pnp.config.recipes import build_estimator_recipe, build_recipe, supports_color_training
from pnp.config.registry import RECIPES
from pnp.config.schema import Settings
from pnp.estimation.weights import get_weights_path
from pnp.training.datasets import split_images
from pnp.training.loop import train_prior
from priors.errors import InputError


def _load_images(settings: Settings) -> tuple[list[np.ndarray], str | None]:
    """Return the readable images of a data set, and the name of its validation set if it has one."""
    dataset = open_dataset(settings)
    images = []
    for load_sample in dataset.sample_loaders.values():
        try:
            images.append(load_sample().image)
        except InputError as error:
            print_message(f"Skipped: {error}")
    if not images:
        raise InputError(f"no image of data={settings['name']} can be read")
    return images, dataset.selection.validation


def _validate_job(job: TrainJob) -> str:
    """Return the name of the model, or raise InputError for settings that are invalid whatever the images are."""
    name = job.prior.get("name", "")
    if job.estimator and job.prior:
        raise InputError("give either prior= or estimator=, not both")
    if not job.estimator and (name not in RECIPES.list_names() or len(job.prior) > 1):
        raise InputError(
            f"give prior= one of {', '.join(RECIPES.list_names())}; the recipe's settings are under train."
        )
    if "name" not in job.data:
        raise InputError("data is not set; give the training images, as in data=DIRECTORY")
    if job.estimator:
        build_estimator_recipe(job.estimator, job.train)
        return job.estimator
    if job.data.get("colour") and not supports_color_training(name):
        raise InputError(f"prior={name} is trained on grayscale images only; omit data.colour=true")
    build_recipe(name, job.train)
    return name


def run(job: TrainJob, command: str) -> int:
    """Train a prior or an estimator, or resume its training, and return the exit status."""
    name = _validate_job(job)
    device = str(validate_device(job.device))
    accepts_color = job.estimator or supports_color_training(name)
    images, validation_name = _load_images(job.data if accepts_color else job.data | {"colour": False})
    has_color = any(image.ndim == 3 for image in images)
    recipe = (
        build_estimator_recipe(name, job.train) if job.estimator else build_recipe(name, job.train, colour=has_color)
    )
    if validation_name:
        validation, _ = _load_images({"name": validation_name, "colour": has_color})
    else:
        training, validation = split_images(images)
        images = training or images  # a single image is used for both
    output_directory = Path(job.out or f"runs/train-{name}").expanduser()
    print_message(f"Training {name} on {len(images)} images, validating on {len(validation)}.")
    with show_progress(recipe.steps) as update_progress:
        path = train_prior(
            recipe,
            images,
            validation,
            Path(job.data["name"]).name,
            output_directory,
            job.seed,
            device,
            lambda step, message: update_progress(message, step),
        )
    usage = (
        f"Copy it to {get_weights_path(name)} to use it"
        if job.estimator
        else f"Use it with prior={name} prior.weights={path}"
    )
    print_message(f"Wrote {path}. {usage}")
    return 0
