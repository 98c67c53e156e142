"""Write images and stacks with the input's data type, axes and metadata, as far as the output format supports them."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
import tifffile
from PIL import ExifTags, Image

from pnp.arrays.axes import Axes
from pnp.arrays.validation import get_full_scale, validate_finite_array
from pnp.io.files import CommitHook, open_atomic
from pnp.io.images import TIFF_SUFFIXES
from pnp.io.metadata import TEXT_TAGS, parse_exif
from pnp.io.stacks import StackFormat
from priors.errors import InputError

NETPBM_SUFFIXES = (".pgm", ".ppm")
ANIMATION_SUFFIXES = (".png", ".gif", ".webp")
OPAQUE_SUFFIXES = (".jpg", ".jpeg", ".bmp", *NETPBM_SUFFIXES)
OUTPUT_SUFFIXES = (".png", *TIFF_SUFFIXES, ".npy", ".jpg", ".jpeg", ".bmp", ".gif", ".webp", *NETPBM_SUFFIXES)
ENCODER_OPTIONS: dict[str, dict[str, Any]] = {"JPEG": {"quality": 98, "subsampling": 0}, "WEBP": {"lossless": True}}
"""The options of `Image.save` that minimize the compression loss."""
PNG_HEADER_SIZE = 33
"""The size in bytes of the PNG signature and the IHDR chunk."""

PageWriter = Callable[[int, np.ndarray], None]
"""Takes a page index and the page, of shape `(H, W, samples)`, in which 1 is the full-scale value."""


def select_output_format(path: Path, stack_format: StackFormat) -> StackFormat:
    """Return the format closest to `stack_format` that the suffix of `path` supports.

    Raises InputError if pages, channels, the alpha channel or bit depth would be lost.
    """
    suffix = path.suffix.lower()
    axes, dtype = stack_format.axes, stack_format.dtype
    if suffix not in OUTPUT_SUFFIXES:
        raise InputError(f"{path}: the output must end in one of {', '.join(OUTPUT_SUFFIXES)}")
    if suffix == ".npy" or (suffix in TIFF_SUFFIXES and dtype.kind not in "ui"):
        return replace(stack_format, dtype=np.dtype(np.float64 if dtype == np.float64 else np.float32), full_scale=1)
    if suffix in TIFF_SUFFIXES:
        return stack_format
    is_animation = suffix in ANIMATION_SUFFIXES and dtype == np.uint8 and axes.letters.rstrip("S")[1:] == "YX"
    if len(stack_format.sample_groups) > 1 or (axes.page_count > 1 and not is_animation):
        raise InputError(f"{path}: {suffix} cannot store a stack with the axes {axes}; use .tif or .npy")
    if stack_format.alpha_index is not None and suffix in OPAQUE_SUFFIXES:
        raise InputError(f"{path}: {suffix} cannot store the alpha channel; use .png or .tif")
    if suffix in NETPBM_SUFFIXES and dtype in (np.uint8, np.uint16):
        return stack_format
    if dtype != np.uint8 and suffix not in (".png", *NETPBM_SUFFIXES):
        raise InputError(f"{path}: {suffix} would truncate {dtype} data to 8 bits; use .png, .tif or .npy")
    output_dtype = np.dtype(np.uint8 if dtype == np.uint8 else np.uint16)
    return replace(stack_format, dtype=output_dtype, full_scale=get_full_scale(output_dtype))


@contextmanager
def open_stack_writer(
    path: Path, stack_format: StackFormat, overwrite: bool = True, before_commit: CommitHook | None = None
) -> Iterator[PageWriter]:
    """Yield a function that writes one page. The file is created atomically, as by `open_atomic`.

    TIFF and .npy stacks are streamed to disk. Other formats are buffered in memory.
    """
    suffix = path.suffix.lower()
    axes = stack_format.axes
    with open_atomic(path, overwrite, before_commit) as file:
        if axes.page_count == 1 or suffix not in (".npy", *TIFF_SUFFIXES):
            array = np.empty(axes.shape, stack_format.dtype)
            yield lambda page_index, page: np.copyto(
                axes.get_page(array, page_index), _quantize_page(page, stack_format)
            )
            _write_array(file, suffix, array, stack_format)
            return
        data_offset = _write_header(file, suffix, stack_format)

        def write_page(page_index: int, page: np.ndarray) -> None:
            # The file is mapped again for each page, so that earlier pages do not stay resident.
            mapped = np.memmap(file, stack_format.dtype, "r+", data_offset, axes.shape)
            axes.get_page(mapped, page_index)[:] = _quantize_page(page, stack_format)

        yield write_page


def write_image(path: Path, pixels: np.ndarray, dtype: np.dtype) -> None:
    """Write `pixels`, of shape `(H, W)` or `(H, W, 3)`, as `dtype`. An integer type's maximum represents 1."""
    with open_stack_writer(path, StackFormat.for_array(Axes("YXS"[: pixels.ndim], pixels.shape), dtype)) as write_page:
        write_page(0, np.atleast_3d(pixels))


def _quantize_page(page: np.ndarray, stack_format: StackFormat) -> np.ndarray:
    """Return `page` in the stored data type. Integers are scaled, rounded and clipped, and floats are only cast."""
    validate_finite_array(page, "the result")
    dtype, full_scale = stack_format.dtype, stack_format.full_scale
    if dtype.kind == "f":
        return page.astype(dtype, copy=False)
    limits = np.iinfo(dtype)
    return np.clip(np.round(page * full_scale), limits.min, limits.max if full_scale == 1 else full_scale).astype(dtype)


def _write_header(file: BinaryIO, suffix: str, stack_format: StackFormat) -> int:
    """Write everything except the pixel values of a .npy or TIFF file, and return the offset of those values."""
    shape, dtype = stack_format.axes.shape, stack_format.dtype
    if suffix == ".npy":
        np.lib.format.write_array_header_1_0(file, {"descr": dtype.str, "fortran_order": False, "shape": shape})
        offset = file.tell()
    else:
        extent = tifffile.imwrite(
            file, shape=shape, dtype=dtype, returnoffset=True, **_build_tiff_options(stack_format)
        )
        assert extent
        offset = extent[0]
    file.flush()
    return offset


def _write_array(file: BinaryIO, suffix: str, array: np.ndarray, stack_format: StackFormat) -> None:
    axes = stack_format.axes
    if suffix == ".npy":
        np.save(file, array)
    elif suffix in TIFF_SUFFIXES and not _requires_pillow(stack_format):
        is_bit_packed = stack_format.metadata.is_bit_packed and stack_format.dtype.kind == "u"
        bit_depth = stack_format.full_scale.bit_length() if is_bit_packed else None
        tifffile.imwrite(file, array, bitspersample=bit_depth, **_build_tiff_options(stack_format))
    elif suffix in NETPBM_SUFFIXES:
        page = axes.get_page(array, 0)
        magic_number = 6 if stack_format.is_color else 5
        file.write(f"P{magic_number}\n{page.shape[1]} {page.shape[0]}\n{stack_format.full_scale}\n".encode())
        file.write(page.astype(stack_format.dtype.newbyteorder(">")).tobytes())
    else:
        _write_pillow_format(
            file, suffix, [axes.get_page(array, index) for index in range(axes.page_count)], stack_format
        )


def _write_pillow_format(file: BinaryIO, suffix: str, pages: list[np.ndarray], stack_format: StackFormat) -> None:
    metadata = stack_format.metadata
    is_color = stack_format.is_color or bool(metadata.get_matching_profile(is_color=True))
    if is_color and not stack_format.is_color:  # three equal channels were collapsed, but the RGB profile needs them
        pages = [np.dstack([page[..., :1], page[..., :1], page]) for page in pages]
    pages = [np.ascontiguousarray(page[..., 0] if page.shape[2] == 1 else page) for page in pages]
    options = metadata.to_pillow_options(is_color)
    if suffix == ".png" and len(pages) == 1:  # Pillow cannot write 16-bit color
        # Full LZ77 matching takes three times as long as RLE, and does not compress photographs further.
        png = imagecodecs.PNG
        encoded = bytes(imagecodecs.png_encode(pages[0], level=1, strategy=png.STRATEGY.RLE, filter=png.FILTER.PAETH))
        file.write(encoded[:PNG_HEADER_SIZE] + _encode_png_metadata(options) + encoded[PNG_HEADER_SIZE:])
        return
    first_frame, *other_frames = map(Image.fromarray, pages)
    if other_frames:
        options |= {"save_all": True, "append_images": other_frames, **metadata.timing}
    format_name = Image.registered_extensions()[suffix]
    first_frame.save(file, format_name, **options, **ENCODER_OPTIONS.get(format_name, {}))


def _encode_png_metadata(options: dict[str, Any]) -> bytes:
    """Return the chunks that Pillow writes between IHDR and IDAT for these options of `Image.save`."""
    buffer = io.BytesIO()
    Image.new("L", (1, 1)).save(buffer, "PNG", **options)
    encoded = buffer.getvalue()
    return encoded[PNG_HEADER_SIZE : encoded.rindex(b"IDAT") - 4]


def _requires_pillow(stack_format: StackFormat) -> bool:
    """Return True for a TIFF photograph with Exif or GPS IFDs, which Pillow can write and tifffile cannot."""
    metadata, full_scale = stack_format.metadata, stack_format.full_scale
    exif = parse_exif(metadata.exif or b"")
    has_camera_ifds = ExifTags.IFD.Exif in exif or ExifTags.IFD.GPSInfo in exif
    has_pillow_mode = full_scale == 255 or (full_scale == 65535 and stack_format.axes.letters == "YX")
    is_calibrated = metadata.imagej is not None or metadata.ome is not None
    return has_camera_ifds and has_pillow_mode and len(stack_format.sample_groups) == 1 and not is_calibrated


def _build_tiff_options(stack_format: StackFormat) -> dict[str, Any]:
    """Return the keyword arguments of `tifffile.imwrite`."""
    metadata, is_color = stack_format.metadata, stack_format.is_color
    letters = stack_format.axes.letters
    options: dict[str, Any] = {"photometric": "rgb" if is_color else "minisblack", "metadata": {"axes": letters}}
    if "S" in letters:
        extra_indices = range(3 if is_color else 1, stack_format.axes.get_size("S"))
        extra_samples = [
            "unassalpha" if index == stack_format.alpha_index else "unspecified" for index in extra_indices
        ]
        options["extrasamples"] = extra_samples or None
        options["planarconfig"] = "contig" if letters.endswith("S") else "separate"
    if metadata.resolution:
        options |= {"resolution": metadata.resolution, "resolutionunit": metadata.resolution_unit}
    exif = parse_exif(metadata.exif or b"")
    options["extratags"] = [(int(tag), "s", 0, str(exif[tag]).encode(), True) for tag in TEXT_TAGS if tag in exif]
    options["iccprofile"] = metadata.get_matching_profile(is_color)
    if metadata.ome is not None and set(letters) <= set("TZCYXS"):
        return options | {"ome": True, "metadata": metadata.ome | {"axes": letters}}
    if metadata.imagej is not None and _is_imagej_compatible(stack_format):
        colormap = metadata.colormap if stack_format.dtype == np.uint8 and not is_color else None
        options |= {"imagej": True, "metadata": metadata.imagej | {"axes": letters.replace("I", "Z")}}
        return options | ({} if colormap is None else {"photometric": None, "colormap": colormap})
    return options | {"ome": False, "description": metadata.description and metadata.description.encode()}


def _is_imagej_compatible(stack_format: StackFormat) -> bool:
    """Return True if ImageJ supports the data type, and the axes are in its order TZCYXS."""
    letters = stack_format.axes.letters.replace("I", "Z")
    is_ordered = letters == "".join(letter for letter in "TZCYXS" if letter in letters)
    return is_ordered and stack_format.dtype.char in ("B" if "S" in letters else "BHhf")
