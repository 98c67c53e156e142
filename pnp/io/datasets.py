"""Data sets of ground-truth images. `photos`, `published`, `published_pairs`, `ride_paper` and `levin` are the
`_target_`s of conf/data/, and run directories store these names."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pnp.arrays.validation import to_unit_range
from pnp.io.arrays import read_array
from pnp.io.download import fetch, list_registered_files
from pnp.io.images import LoadedImage, list_images, read_image, to_grayscale
from pnp.io.pairs import match_references
from priors.errors import InputError

UNIT_RANGE_TOLERANCE = 0.05
"""Resampling can move the values of an image in [0, 1] this far outside that range."""
MIN_CAMERA_COUNT_PEAK = 100
"""A float image whose maximum exceeds this is assumed to hold a camera's integer counts."""


@dataclass(frozen=True)
class Sample:
    """One item of a data set."""

    image: np.ndarray
    """The ground truth in [0, 1], of shape `(H, W)` or `(H, W, 3)`."""
    measurements: np.ndarray | None = None
    """The real measurements in the same units, if the data set has them."""
    kernel: np.ndarray | None = None
    """The blur kernel of `recorded`, if it is known."""
    original: np.ndarray | None = None
    """The image before cropping, grayscale conversion and normalization."""
    black: float = 0.0
    white: float = 1.0
    """`black` and `white` are the values of `original` that were mapped to 0 and 1."""


class ImagePair(NamedTuple):
    """A real measurement and its reference image."""

    reference: LoadedImage
    measurement: LoadedImage


Loader = Callable[[], LoadedImage | ImagePair | Sample]
Loaders = dict[str, Loader]


def photos(names: dict[str, int]) -> Loaders:
    """Return loaders of scikit-image's sample photographs. `names` maps each name to its downsampling factor."""
    return {name: partial(_load_photo, name, factor) for name, factor in names.items()}


def _load_photo(name: str, factor: int) -> LoadedImage:
    import skimage.data

    pixels = to_unit_range(getattr(skimage.data, name)())
    height, width = (size // factor for size in pixels.shape[:2])
    blocks = pixels[: height * factor, : width * factor].reshape(height, factor, width, factor, *pixels.shape[2:])
    return LoadedImage(np.round(blocks.mean((1, 3)) * 255) / 255, np.dtype(np.uint8))


def published(folders: list[str], first: int = 0, last: int | None = None) -> Loaders:
    """Return loaders of the slice `[first:last]` of the files in the registered directories `folders`."""
    names = [name for directory in folders for name in list_registered_files(directory + "/")][first:last]
    return {Path(name).stem: partial(read_image, fetch(name)) for name in names}


def published_pairs(folder: str, containing: str = "", lacking: str | None = None) -> Loaders:
    """Return loaders of the image pairs in a registered directory.

    Only files whose names contain the text `containing`, and not the text `lacking`, are used.
    """
    names = list_registered_files(folder + "/")
    files = [fetch(name) for name in names if containing in name and not (lacking and lacking in name)]
    return pair_samples(files, files)[0]


def ride_paper(size: int) -> Loaders:
    """Return loaders of the top-left `size` x `size` crops of the five images in the RIDE recovery paper."""
    images = read_array(fetch("ride_paper/img_data.mat")).astype(np.float32)
    names = ("car", "monument", "building", "statue", "bird")
    return {name: partial(LoadedImage, image[:size, :size]) for name, image in zip(names, images, strict=False)}


def levin() -> Loaders:
    """Return loaders of Levin's real blurred photographs. The published kernels are flipped along both axes."""
    loaders: Loaders = {}
    for name in list_registered_files("levin/blurred/"):
        image_name, kernel_name, _ = Path(name).stem.split("_")
        sharp, blurred = (read_image(fetch(file)).pixels for file in (f"levin/sharp/{image_name}.png", name))
        kernel = load_levin_kernel(int(kernel_name[-1]))[::-1, ::-1]
        loaders[f"{image_name}_{kernel_name}"] = partial(Sample, sharp, blurred, kernel)
    return loaders


def load_levin_kernel(number: int) -> np.ndarray:
    """Return Levin's measured camera-shake kernel `number`, from 1 to 8."""
    return read_array(fetch("levin/Levin09.mat"), f"kernels.{number}")


def load_brain_mask(percent: int) -> np.ndarray:
    """Return the brain MRI benchmark's radial mask for this sampling percentage, with the DC term at [0, 0]."""
    return read_array(fetch(f"mri_brain/masks/mask_{percent}.mat"))


def pair_samples(references: list[Path], measurements: list[Path]) -> tuple[Loaders, list[Path]]:
    """Return a loader for each measurement file that has a reference, and the measurement files that have none."""
    pairs, unmatched = match_references(references, measurements)
    return {path.name: partial(_read_pair, reference, path) for path, reference in pairs.items()}, unmatched


def _read_pair(reference: Path, measurement: Path) -> ImagePair:
    return ImagePair(read_image(reference), read_image(measurement, allow_nan=True))


def list_image_files(path: Path) -> tuple[list[Path], int]:
    """Return the image files of a directory, or `path` itself if it is a file, and the number of skipped files."""
    return list_images(path) if path.is_dir() else ([path], 0)


def build_directory_loaders(path: Path) -> tuple[Loaders, int]:
    """Return a loader for each file of `list_image_files(path)`, and the number of skipped files."""
    files, skipped_count = list_image_files(path)
    return {file.name: partial(read_image, file) for file in files}, skipped_count


def load_sample(loader: Loader, crop_size: int | None, keep_color: bool) -> Sample:
    """Call `loader` and return its image normalized to [0, 1]. A `Sample` is returned unchanged.

    Args:
        loader: a value of `Loaders`.
        crop_size: the side of the central square to keep, or `None` for the whole image.
        keep_color: False converts to grayscale.
    """
    loaded = loader()
    if isinstance(loaded, Sample):
        return loaded
    reference, measurement = loaded if isinstance(loaded, ImagePair) else (loaded, None)
    black, white = _infer_intensity_range(reference)

    def normalize_image(source: LoadedImage) -> np.ndarray:
        pixels = source.pixels if keep_color else to_grayscale(source)
        return (_crop_center(pixels, crop_size) - black) / (white - black)

    image = normalize_image(reference)
    if measurement is None:
        return Sample(image, original=reference.pixels, black=black, white=white)
    if crop_size and measurement.pixels.shape[:2] != reference.pixels.shape[:2]:
        raise InputError(
            f"data.crop={crop_size} requires measurements of the reference's size {reference.pixels.shape[:2]}, "
            f"got {measurement.pixels.shape[:2]}; set data.crop=null"
        )
    recorded = normalize_image(measurement)
    if image.ndim < recorded.ndim:  # the reference has three equal channels, which were read as one
        image = np.dstack([image] * 3)
    return Sample(image, recorded, original=reference.pixels, black=black, white=white)


def _infer_intensity_range(image: LoadedImage) -> tuple[float, float]:
    """Return (black, white): (0, 2^bits - 1) for camera counts, (0, 1) if the image fits, or else its extrema."""
    minimum, maximum = float(image.pixels.min()), float(image.pixels.max())
    full_scale = 65535 if image.dtype == np.uint16 else 1
    has_unused_bits = full_scale > 1 and 0 < maximum < 0.25
    if has_unused_bits or (maximum > MIN_CAMERA_COUNT_PEAK and 0 <= minimum < maximum / 2):
        bit_depth = np.ceil(np.log2(maximum * full_scale + 1))
        return 0.0, float(np.float32((2**bit_depth - 1) / full_scale))
    if minimum >= -UNIT_RANGE_TOLERANCE * min(maximum, 1) and maximum <= 1 + UNIT_RANGE_TOLERANCE:
        return 0.0, 1.0
    return (minimum, maximum) if minimum < maximum else (minimum, minimum + abs(minimum))


def _crop_center(image: np.ndarray, crop_size: int | None) -> np.ndarray:
    if not crop_size:
        return image
    top, left = (max(size - crop_size, 0) // 2 for size in image.shape[:2])
    return image[top : top + crop_size, left : left + crop_size]
