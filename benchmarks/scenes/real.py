"""Random crops of real images. A source with visible sensor noise is downsampled, so that it is nearly clean."""

from collections.abc import Callable
from functools import cache

import numpy as np
import skimage.data
from matplotlib.cbook import get_sample_data
from scipy import ndimage

from benchmarks.images import load_images
from benchmarks.scenes.base import SceneGenerator, crop_image, downsample_image, normalize_range
from pnp.config.data import open_dataset


def _build_generator(load_sources: Callable[[], list[np.ndarray]], downsampling: int = 1) -> SceneGenerator:
    """Return a generator of crops of the images of `load_sources`, which is called on first use."""

    @cache
    def load_downsampled_sources() -> list[np.ndarray]:
        return [downsample_image(image, downsampling) for image in load_sources()]

    def sample_crop(rng: np.random.Generator) -> np.ndarray:
        sources = load_downsampled_sources()
        return crop_image(sources[rng.integers(len(sources))], rng)

    return sample_crop


def _build_skimage_generator(*names: str, downsampling: int = 1) -> SceneGenerator:
    return _build_generator(lambda: [getattr(skimage.data, name)() / 255 for name in names], downsampling)


def _load_deep_field() -> list[np.ndarray]:
    """Return the Hubble deep field, blurred so that its sources have an FWHM above 1.2 pixels after 4x downsampling."""
    return [ndimage.gaussian_filter(skimage.data.hubble_deep_field() / 255, 2, axes=(0, 1))]


def _load_elevation_map() -> list[np.ndarray]:
    with np.load(get_sample_data("jacksboro_fault_dem.npz", asfileobj=False)) as arrays:
        return [normalize_range(arrays["elevation"])]


def _load_disparity_map() -> list[np.ndarray]:
    """Return a measured stereo disparity, with each unknown value replaced by the nearest known one."""
    disparity = skimage.data.stereo_motorcycle()[2]
    indices = ndimage.distance_transform_edt(~np.isfinite(disparity), return_distances=False, return_indices=True)
    return [normalize_range(disparity[tuple(indices)])]


def _load_fingerprint() -> list[np.ndarray]:
    return [open_dataset("set11").sample_loaders["fingerprint"]().image]


BUNDLED_SCENES = {
    "brick": _build_skimage_generator("brick"),
    "grass": _build_skimage_generator("grass"),
    "gravel": _build_skimage_generator("gravel"),
    "retina": _build_skimage_generator("retina", downsampling=4),
    "histology": _build_skimage_generator("immunohistochemistry"),
    "phase microscopy": _build_skimage_generator("cell", downsampling=4),
    "deep field": _build_generator(_load_deep_field, downsampling=4),
    "moon": _build_skimage_generator("moon", downsampling=2),
    "scanned page": _build_skimage_generator("page"),
    "handwriting": _build_skimage_generator("text"),
    "color photograph": _build_skimage_generator("astronaut", "chelsea", "coffee", "rocket", downsampling=2),
    "elevation map": _build_generator(_load_elevation_map),
    "depth map": _build_generator(_load_disparity_map),
}
"""The images that scikit-image and matplotlib install, by kind."""

DATASET_SCENES = {
    "brain MRI": _build_generator(lambda: load_images("mri_brain")),
    "confocal average": _build_generator(lambda: load_images("confocal", crop=None)),
    "fingerprint": _build_generator(_load_fingerprint, downsampling=2),
    "Set12": _build_generator(lambda: load_images("set12")),
    "Levin's sharp images": _build_generator(lambda: load_images("levin")),
}
"""The images of the test-only data sets, by kind."""
