"""The ground-truth images of the benchmarks."""

from typing import Any

import numpy as np
import skimage.data

from pnp.config.data import open_dataset


def load_images(name: str, **settings: Any) -> list[np.ndarray]:
    """Return the images of the data set `name`, with `settings` such as `crop` and `limit`."""
    return [load_sample().image for load_sample in open_dataset({"name": name, **settings}).sample_loaders.values()]


def load_held_out_photograph(shape: tuple[int, ...]) -> np.ndarray:
    """Return a photograph that is in no tuning set, cropped or padded symmetrically to `shape`."""
    image = skimage.data.coffee()[60:, 150:] / np.float32(255)
    image = image if len(shape) == 3 else image.mean(2)
    return np.pad(image, [(0, n) for n in shape], "symmetric")[tuple(slice(n) for n in shape)].copy()
