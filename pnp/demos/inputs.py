"""The inputs of a lesson: the sample photographs or the user's image, and the user's priors."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

import pnp
from pnp.config.array_prior import ArrayPrior
from pnp.config.data import open_dataset
from pnp.config.plugins import Paths, load_plugins
from pnp.config.registry import PRIORS
from pnp.config.schema import Settings
from pnp.io.datasets import load_sample
from pnp.io.files import require_existing_path
from pnp.io.images import LoadedImage, read_image, to_grayscale
from priors.errors import InputError

SAMPLE_NAMES = ("camera", "astronaut", "coffee")
"""Freely licensed photographs of conf/data/photos.yaml."""
PATCH_SIZE = 8
"""The patch side of the patch priors. The side of every lesson image is a multiple of it."""
MIN_IMAGE_SIZE = 32
"""The image side in the single-pixel lesson. A smaller image is enlarged to it."""
MAX_IMAGE_SIZE = 160
"""The largest side that a lesson uses, so that the controls respond quickly."""
MIN_CONTRAST = 1e-5
"""Less than one quantization step of a 16-bit file."""


@dataclass(frozen=True, eq=False)
class DemoInputs:
    """What the user supplies to a lesson."""

    image: np.ndarray | None = None
    """A square in [0, 1], as `load_user_image` returns it. If it is `None`, each section uses a sample photograph."""
    priors: dict[str, ArrayPrior] = field(default_factory=dict)

    @classmethod
    def from_settings(
        cls, image: str | Path | None = None, plugins: Paths = None, prior: Settings | None = None
    ) -> DemoInputs:
        """Return the inputs for these settings of `pnp demo`."""
        return cls(None if image is None else load_user_image(image), _build_user_priors(plugins, prior))

    def get_image(self, max_size: int, sample_name: str = "camera", color: bool = False) -> np.ndarray:
        """Return the user's image, or else the named sample, as a square of at most `max_size` pixels per side."""
        source = load_sample_photo(sample_name) if self.image is None else self.image
        resized = _resize_square(source, min(max_size, len(source)))
        if not color:
            return to_grayscale(LoadedImage(resized))
        return resized if resized.ndim == 3 else np.dstack([resized] * 3)


@cache
def load_sample_photo(name: str) -> np.ndarray:
    """Return the central square of one of `SAMPLE_NAMES`."""
    return open_dataset({"name": "photos", "crop": MAX_IMAGE_SIZE, "colour": True}).sample_loaders[name]().image


def load_user_image(path: str | Path) -> np.ndarray:
    """Return a file's central square, resized, and stretched to the range [0, 1] that the lessons' sigmas assume."""
    if require_existing_path(path).is_dir():
        raise InputError(f"image={path} is a directory; give one image file")
    loaded = read_image(path)
    shorter_side = min(loaded.pixels.shape[:2])
    square = load_sample(lambda: loaded, shorter_side, keep_color=True).image
    size = int(np.clip(shorter_side - shorter_side % PATCH_SIZE, MIN_IMAGE_SIZE, MAX_IMAGE_SIZE))
    resized = _resize_square(square, size)
    if np.ptp(to_grayscale(LoadedImage(resized))) < MIN_CONTRAST:
        raise InputError(f"the center of {path} is constant, so a lesson would show nothing; choose another image")
    return (resized - resized.min()) / np.ptp(resized)


def _resize_square(square: np.ndarray, size: int) -> np.ndarray:
    if square.ndim == 3:
        return np.dstack([_resize_square(channel, size) for channel in np.moveaxis(square, 2, 0)])
    # The Hamming filter is as sharp as the box filter of the sample photographs, and uniform at non-integer ratios.
    return np.array(Image.fromarray(square.astype(np.float32)).resize((size, size), Image.Resampling.HAMMING))


def _build_user_priors(plugins: Paths, prior: Settings | None) -> dict[str, ArrayPrior]:
    """Return, by label, the prior that `prior` selects, or else all priors that the plugins register."""
    previous_entries = dict(PRIORS.user_entries)
    load_plugins(plugins)
    new_names = [name for name, entry in PRIORS.user_entries.items() if entry is not previous_entries.get(name)]
    if plugins and not new_names and not prior:
        raise InputError(f"plugins={plugins} registers no prior; decorate yours with @pnp.register_prior('NAME')")
    user_priors = [pnp.prior(choice) for choice in ([prior] if prior else new_names)]
    return {f"your {user_prior.name or 'prior'}": user_prior for user_prior in user_priors}


def extract_patches(image: np.ndarray) -> np.ndarray:
    """Return all overlapping patches of a grayscale image, of shape `(n, 8, 8)`."""
    return np.lib.stride_tricks.sliding_window_view(image, (PATCH_SIZE, PATCH_SIZE)).reshape(-1, PATCH_SIZE, PATCH_SIZE)


def compute_differences(image: np.ndarray) -> np.ndarray:
    """Return all horizontal and then all vertical finite differences, as one vector."""
    return np.concatenate([np.diff(image, axis=axis).ravel() for axis in (1, 0)])
