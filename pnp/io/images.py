"""Open image and array files as stacks or single images, and list the images of a directory."""

import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import tifffile

from pnp.arrays.axes import Axes
from pnp.arrays.validation import validate_image_shape
from pnp.io.arrays import ARRAY_SUFFIXES, ReadOptions, read_array
from pnp.io.files import require_existing_path
from pnp.io.pillow_formats import read_pillow_stack
from pnp.io.stacks import Stack, StackFormat
from pnp.io.tiff import read_tiff_stack
from priors.errors import InputError

TIFF_SUFFIXES = (".tif", ".tiff")
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".pgm", ".ppm", *TIFF_SUFFIXES, ".npy")


@dataclass(frozen=True)
class LoadedImage:
    """One grayscale or RGB image."""

    pixels: np.ndarray
    """float32, of shape `(H, W)` or `(H, W, 3)`. Integer files are divided by their full-scale value."""
    dtype: np.dtype = np.dtype(np.float32)
    """The data type in the file."""
    alpha: np.ndarray | None = None


def read_image(path: str | Path, variable: str | None = None, allow_nan: bool = False) -> LoadedImage:
    """Return the image in a file that contains exactly one. Three equal channels are read as grayscale."""
    with open_stack(path, ReadOptions(variable, is_measurement=allow_nan)) as stack:
        stack_format = stack.stack_format
        if stack_format.is_stack:
            raise InputError(f"{path} is a stack with the axes {stack_format.axes}; save each image in its own file")
        page = stack.read_page(0, str(path), allow_nan).astype(np.float32, copy=False)
    pixels = page[..., :3] if stack_format.is_color else page[..., 0]
    alpha = None if stack_format.alpha_index is None else page[..., stack_format.alpha_index]
    return LoadedImage(np.ascontiguousarray(pixels), stack_format.dtype, alpha)


@contextmanager
def open_stack(path: str | Path, options: ReadOptions) -> Iterator[Stack]:
    """Yield the pages of any supported file. Those of TIFF and .npy files are read lazily."""
    path = require_existing_path(path)
    suffix = path.suffix.lower()
    with ExitStack() as open_files:
        if suffix in ARRAY_SUFFIXES:
            stack = _read_array_stack(path, options)
        elif suffix in TIFF_SUFFIXES:
            options.reject_unused(path, "axes")
            with _wrap_decoder_errors(path):
                stack = read_tiff_stack(open_files.enter_context(tifffile.TiffFile(path)), path, options.axes)
        else:
            options.reject_unused(path)
            with _wrap_decoder_errors(path):
                stack = read_pillow_stack(path)

        def read_raw_page(page_index: int) -> np.ndarray:
            with _wrap_decoder_errors(path):
                return stack.read_raw_page(page_index)

        yield replace(stack, read_raw_page=read_raw_page)


@contextmanager
def _wrap_decoder_errors(path: Path) -> Iterator[None]:
    """Convert any exception to an InputError that names `path`."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow warns about metadata and size; `MAX_PIXELS` limits the size
            yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except Exception as error:  # the decoders have no common exception class for corrupt files
        raise InputError(f"{path} cannot be read as an image ({error}); save or copy it again") from error


def _read_array_stack(path: Path, options: ReadOptions) -> Stack:
    has_table_options = options.variable or options.header is not None or options.decimal
    is_memory_mapped = path.suffix.lower() == ".npy" and not has_table_options
    if is_memory_mapped:
        with _wrap_decoder_errors(path):
            array = np.load(path, mmap_mode="r")
    else:
        array = read_array(path, replace(options, axes=None))
    with _wrap_decoder_errors(path):
        axes = Axes.from_letters(options.axes, array.shape) if options.axes else Axes.from_shape(array.shape)
        validate_image_shape((axes.get_size("Y"), axes.get_size("X")))
    dtype = np.dtype(np.uint8) if array.dtype == bool else array.dtype.newbyteorder("=")
    resident_array = None if is_memory_mapped else array

    def read_raw_page(page_index: int) -> np.ndarray:
        # The file is mapped again for each page, so that earlier pages do not stay resident.
        page = axes.get_page(np.load(path, mmap_mode="r") if resident_array is None else resident_array, page_index)
        return page * np.uint8(255) if page.dtype == bool else np.array(page, dtype)

    stack = Stack(StackFormat.for_array(axes, dtype), read_raw_page)
    return stack.collapse_equal_channels() if axes.page_count == 1 else stack


def to_grayscale(image: LoadedImage) -> np.ndarray:
    """Return the luma (ITU-R BT.601). That of an 8-bit file is rounded to 8 bits, as in the standard test sets."""
    if image.pixels.ndim == 2:
        return image.pixels
    luma = image.pixels @ np.array([0.299, 0.587, 0.114], np.float32)
    return np.round(luma * 255) / 255 if image.dtype == np.uint8 else luma


def list_images(directory: Path, suffixes: tuple[str, ...] = IMAGE_SUFFIXES) -> tuple[list[Path], int]:
    """Return the non-hidden files with these suffixes in natural order, and the number of other files."""
    files = [path for path in directory.iterdir() if path.is_file()]
    matches = [path for path in files if path.suffix.lower() in suffixes and not path.name.startswith(".")]
    if not matches:
        file_type = "image" if suffixes == IMAGE_SUFFIXES else "array"
        raise InputError(
            f"{directory} contains no {file_type} files ({', '.join(suffixes)}); subdirectories are not searched"
        )
    return sorted(matches, key=_get_natural_sort_key), len(files) - len(matches)


def _get_natural_sort_key(path: Path) -> tuple[list[int | str], str]:
    """Return a key that sorts 2.png before 10.png."""
    tokens = re.split(r"(\d+)", path.name)
    return [int(token) if index % 2 else token.lower() for index, token in enumerate(tokens)], path.name
