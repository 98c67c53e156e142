"""The tasks whose measurements form an image."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter

from pnp.arrays.validation import parse_fraction
from pnp.io.arrays import ARRAY_SUFFIXES, read_array
from pnp.io.datasets import load_levin_kernel
from pnp.io.images import LoadedImage, read_image
from pnp.operators import Bayer, Blur, Downsample, Identity, Mask, Operator
from pnp.operators.blur_kernels import BLUR_KERNELS
from pnp.operators.decimate import Decimate
from pnp.tasks.measured_kernels import preprocess_kernel
from priors.errors import InputError, make_unknown_name_error

Shape = tuple[int, ...]
RECORDED_KERNELS = {f"levin{number}": number for number in range(1, 9)}


def inpaint(
    shape: Shape, seed: int, missing: float, mask: str | None, known: str | None = None, hole: float = 1
) -> Operator:
    """Return a `Mask` that omits a random fraction `missing` of the pixels, in holes about `hole` pixels wide.

    If `mask` is given, it is that file instead, in which the known pixels have the color `known`: white or black.
    """
    if mask is None:
        if not 0 <= missing < 1:
            raise InputError(f"task.missing is a fraction from 0 to below 1 (0.7 for 70%), not {missing}")
        if not 1 <= hole <= max(shape):
            raise InputError(f"task.hole is a width from 1 pixel to the image's {max(shape)}, not {hole}")
        ranks = np.random.default_rng(seed).permutation(shape[0] * shape[1]).reshape(shape)
        if hole > 1:  # the sublevel sets of a Gaussian random field are about three standard deviations wide
            field = gaussian_filter(1.0 * ranks, hole / 3, mode="wrap")
            ranks = field.argsort(axis=None).argsort().reshape(shape)
        return Mask(ranks >= min(round(missing * ranks.size), ranks.size - 1))
    if known not in (None, "white", "black"):
        raise make_unknown_name_error("task.known", known, ("white", "black"))
    return Mask(read_binary_mask(mask, shape) ^ (known == "black"))


def read_binary_mask(mask: str, shape: Shape | None) -> np.ndarray:
    """Return a boolean array that is true where the file `mask` is white or, if it has transparency, opaque."""
    image = read_image(mask)
    alpha = image.alpha
    values = alpha if alpha is not None and alpha.min() < alpha.max() / 2 else image.pixels
    if shape and values.shape[:2] != tuple(shape):
        raise InputError(f"the mask is {values.shape[:2]} but the image is {tuple(shape)}; give both the same size")
    white = values > values.max() / 2  # antialiasing and JPEG leave intermediate values at the edges
    if white.ndim == 3 and (not white.any((0, 1)).all() or white.all((0, 1)).any()):  # painted in a single color
        return white.all(2) if white.all((0, 1)).any() else white.any(2)
    return white


def deblur(shape: Shape, seed: int, kernel: Any, size: int, boundary: str, background: Any = None) -> Blur:
    """Return a `Blur`. `kernel` is a file, an array, `levin1` to `levin8`, or a synthetic kernel of width `size`."""
    if not isinstance(kernel, str | Path):
        return Blur(shape, kernel, boundary)
    if kernel in BLUR_KERNELS:
        return Blur(shape, BLUR_KERNELS[str(kernel)](size, np.random.default_rng(seed)), boundary)
    if kernel in RECORDED_KERNELS:
        return Blur(shape, load_levin_kernel(RECORDED_KERNELS[str(kernel)]), boundary)
    background_value = None if background is None else parse_fraction(background)
    if background_value is not None and not np.isfinite(background_value):
        raise InputError(f"task.background must be a number, not {background!r}")
    array, corrections = preprocess_kernel(_read_kernel_file(Path(kernel).expanduser()), background_value)
    op = Blur(shape, array, boundary)
    op.preprocessing_note = f"kernel: {', '.join(corrections)}" if corrections else ""
    return op


def _read_kernel_file(path: Path) -> LoadedImage:
    if not path.suffix and not path.exists():
        raise make_unknown_name_error("kernel", str(path), [*BLUR_KERNELS, *RECORDED_KERNELS])
    if path.suffix.lower() not in ARRAY_SUFFIXES:
        return read_image(path)
    array = np.atleast_2d(read_array(path))
    if array.ndim == 3 and array.shape[0] == 3 != array.shape[2]:
        array = np.moveaxis(array, 0, 2)
    if array.shape[2:] not in ((), (1,), (3,)):
        raise InputError(f"{path}: a kernel is (height, width), or (height, width, 3) for color, not {array.shape}")
    return LoadedImage(array)


def denoise(shape: Shape, seed: int, mosaic: int = 1) -> Operator:
    """Return the `Identity`, for an image with a color filter array of the period `mosaic`."""
    return Identity(shape, mosaic)


def superres(shape: Shape, seed: int, factor: int, filter: str, kernel: Any = None, size: int = 9) -> Operator:
    """Return downsampling by `factor`: with an antialiasing `filter`, or by subsampling after a blur with `kernel`."""
    if kernel is None:
        return Downsample(shape, factor, filter)
    blur = deblur(shape, seed, kernel, size, "unknown")
    op = Decimate(shape, blur.kernel, factor)
    op.preprocessing_note = blur.preprocessing_note
    return op


def demosaic(shape: Shape, seed: int, pattern: str) -> Operator:
    """Return the `Bayer` color filter array with this `pattern`."""
    return Bayer(shape, pattern)
