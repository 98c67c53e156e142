"""Read PNG, JPEG, GIF, WebP, BMP and Netpbm files, still or animated, as an image viewer displays them."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from PIL import Image, ImageSequence

from pnp.arrays.axes import Axes
from pnp.arrays.validation import MAX_PIXELS, validate_image_shape
from pnp.io.metadata import Metadata, Tag, serialize_portable_exif
from pnp.io.stacks import Stack, StackFormat, apply_orientation, is_transposed
from priors.errors import InputError

ANIMATED_FORMATS = ("GIF", "PNG", "WEBP")
"""JPEG is excluded, because the additional frames of a camera's JPEG are previews."""
MAX_ANIMATION_PIXELS = 5 * MAX_PIXELS
"""An animation is held in memory, where this many RGBA pixels take 1 GB."""
_NETPBM_FIELD = rb"(?:\s|#[^\r\n]*)+(\d+)"
_NETPBM_HEADER = re.compile(rb"P([2356])" + 3 * _NETPBM_FIELD + rb"\s")


def read_pillow_stack(path: Path) -> Stack:
    """Return the frames of a file in any format that Pillow opens, with the EXIF orientation applied."""
    with Image.open(path) as image:
        validate_image_shape(image.size[::-1])
        if image.format == "PPM" and (header := _NETPBM_HEADER.match(data := path.read_bytes())):
            return _decode_netpbm(header, data)
        timing: dict[str, Any] = {}
        if image.format in ANIMATED_FORMATS and getattr(image, "n_frames", 1) > 1:
            frames, timing = _decode_animation(image)
        else:
            frames = [_decode_still_image(image, path)]
        exif = image.getexif()
        orientation = exif.get(Tag.Orientation, 1)
        dpi = image.info.get("dpi", (0, 0))[:: -1 if is_transposed(orientation) else 1]
        metadata = Metadata(
            resolution=(float(dpi[0]), float(dpi[1])) if all(value > 0 for value in dpi) else None,
            icc_profile=image.info.get("icc_profile"),
            exif=serialize_portable_exif(exif),
            timing=timing,
        )
    pages = [apply_orientation(np.atleast_3d(frame), orientation) for frame in frames]
    axes = Axes("TYX", (len(pages), 0, 0)) if timing else Axes("YX", (0, 0))
    stack_format = StackFormat.for_image(axes.with_page(pages[0].shape), pages[0].dtype, metadata)
    return Stack(stack_format, pages.__getitem__).collapse_equal_channels()


def _decode_still_image(image: Image.Image, path: Path) -> np.ndarray:
    if image.format == "PNG" and ";16" in str(image.tile[0][3]):  # type: ignore[attr-defined]
        return imagecodecs.png_decode(path.read_bytes())  # Pillow truncates 16-bit color to 8 bits
    if image.mode in ("L", "LA", "F", "I;16") and "transparency" not in image.info:
        return np.asarray(image)
    return np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))


def _decode_animation(image: Image.Image) -> tuple[list[np.ndarray], dict[str, Any]]:
    """Return the frames and the value of `Metadata.timing`. An alpha channel that is opaque everywhere is dropped."""
    pixel_count = getattr(image, "n_frames", 1) * image.width * image.height
    if pixel_count > MAX_ANIMATION_PIXELS:
        raise InputError(
            f"the animation has {pixel_count / 1e6:.0f} megapixels, and the limit is {MAX_ANIMATION_PIXELS // 10**6}; "
            "save it as a TIFF stack"
        )
    frames, durations = [], []
    for frame in ImageSequence.Iterator(image):
        frames.append(np.asarray(frame if frame.mode == "I;16" else frame.convert("RGBA")))
        durations.append(frame.info.get("duration", 0))
    if frames[0].ndim == 3 and all(frame[..., 3].min() == 255 for frame in frames):
        frames = [frame[..., :3] for frame in frames]
    return frames, {"duration": durations} | ({"loop": image.info["loop"]} if "loop" in image.info else {})


def _decode_netpbm(header: re.Match[bytes], data: bytes) -> Stack:
    """Decode a PGM or PPM file. Pillow would rescale its values and truncate color to 8 bits."""
    magic_number, width, height, full_scale = map(int, header.groups())
    shape = (height, width, 3 if magic_number in (3, 6) else 1)
    dtype = np.dtype(np.uint8 if full_scale < 256 else np.uint16)
    if magic_number in (2, 3):  # ASCII
        values = np.array(re.sub(rb"#.*", b"", data[header.end() :]).split(), dtype)
    else:
        values = np.frombuffer(data, dtype.newbyteorder(">"), height * width * shape[2], header.end()).astype(dtype)
    stack_format = replace(StackFormat.for_array(Axes("YX", (0, 0)).with_page(shape), dtype), full_scale=full_scale)
    return Stack.from_array(stack_format, values.reshape(shape)).collapse_equal_channels()
