"""Construction of a data set from the `data` settings."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pnp.arrays.validation import to_unit_range, validate_image_shape
from pnp.config.factories import TARGET_KEY, Factory, build_factory
from pnp.config.registry import DATA, YAML_SUFFIXES
from pnp.config.schema import Settings
from pnp.io.datasets import Loaders, Sample, build_directory_loaders, list_image_files, load_sample, pair_samples
from pnp.io.files import require_existing_path
from pnp.io.images import LoadedImage, read_image
from priors.errors import InputError

SampleLoaders = dict[str, Callable[[], Sample]]


@dataclass
class DataSelection:
    """The settings that every data set accepts."""

    name: str = ""
    crop: int | None = None
    """The side length of the center crop, in pixels."""
    colour: bool = True
    limit: int | None = None
    """The maximum number of images."""
    validation: str | None = None
    """The name of the validation set for training on this data set."""

    def __post_init__(self) -> None:
        for key, value in (("crop", self.crop), ("limit", self.limit)):
            if value is not None and value < 1:
                raise InputError(f"data.{key} must be a positive integer or null, not {value}")


@dataclass(frozen=True)
class DataSet:
    """Sample loaders by name. Loading is lazy, so a corrupt file fails only its own sample."""

    sample_loaders: SampleLoaders
    skipped_count: int = 0
    """The number of files in the directory that are not images."""
    selection: DataSelection = field(default_factory=DataSelection)
    settings: Settings = field(default_factory=dict)
    """The resolved settings, which a run records."""
    unmatched_files: list[Path] = field(default_factory=list)
    """Measurement files without a reference image."""


def open_dataset(data: Any, measured: str | Path | None = None) -> DataSet:
    """Return the data set that `data` specifies.

    Args:
        data: a data set name, a directory, a file, arrays (one, a list or a mapping), or the `data` settings.
        measured: a directory of real measurements. The images of `data` are then their references.
    """
    if isinstance(data, str | Path):
        data = {"name": str(data)}
    name = data["name"] if isinstance(data, Mapping) and isinstance(data.get("name"), str) else ""
    if measured:
        return _open_paired_dataset(data if name else {}, require_existing_path(measured))
    if not name:
        return _build_array_dataset(data)
    if name in DATA.list_names() or name.endswith(YAML_SUFFIXES):
        factory = build_factory("data", DATA[name], data, extras=DataSelection)
        loaders, skipped_count = factory(), 0
    elif Path(name).expanduser().exists():
        factory = _build_path_factory(build_directory_loaders, data)
        loaders, skipped_count = factory(require_existing_path(name))
    else:
        raise InputError(
            f"data={name} is not a directory, file or data set; the data sets are {', '.join(DATA.list_names())}"
        )
    return _apply_selection(loaders, factory, skipped_count)


def _build_path_factory(target: Callable[..., Any], data: Settings) -> Factory[DataSelection]:
    return build_factory("data", {TARGET_KEY: target}, data, extras=DataSelection, positional_count=1)


def _open_paired_dataset(data: Settings, measured: Path) -> DataSet:
    if not data or not Path(data["name"]).expanduser().exists():
        raise InputError(f"measured={measured} requires reference images as files; add data=DIRECTORY")
    factory = _build_path_factory(list_image_files, data)
    references, skipped_count = factory(require_existing_path(data["name"]))
    loaders, unmatched = pair_samples(references, list_image_files(measured)[0])
    dataset = _apply_selection(loaders, factory, skipped_count)
    return replace(dataset, settings=dataset.settings | {"measured": str(measured)}, unmatched_files=unmatched)


def _apply_selection(loaders: Loaders, factory: Factory[DataSelection], skipped_count: int) -> DataSet:
    selection = factory.extras
    sample_loaders: SampleLoaders = {
        name: partial(load_sample, loader, selection.crop, selection.colour)
        for name, loader in list(loaders.items())[: selection.limit]
    }
    return DataSet(sample_loaders, skipped_count, selection, vars(selection) | factory.keywords)


def _build_array_dataset(images: Any) -> DataSet:
    """Return the data set of one array, or of a list or mapping of arrays and file paths."""
    if isinstance(images, np.ndarray) and (images.ndim < 3 or images.shape[2:] == (3,)):
        images = [images]
    sample_loaders: SampleLoaders = {}
    for name, source in images.items() if isinstance(images, Mapping) else enumerate(images):
        if isinstance(source, str | Path):
            name = name if isinstance(images, Mapping) else source
            image = read_image(source)
        else:
            image = LoadedImage(to_unit_range(source).astype(np.float32), np.asarray(source).dtype)
            validate_image_shape(image.pixels.shape)
        sample_loaders[str(name)] = partial(load_sample, partial(LoadedImage, image.pixels, image.dtype), None, True)
    if not sample_loaders:
        raise InputError("there are no images in data; pass at least one array or file")
    return DataSet(sample_loaders)
