"""Read TIFF files, including ImageJ and OME-TIFF, one page at a time and as an image viewer displays them."""

from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile
from PIL import ExifTags, Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from pnp.arrays.axes import MAX_CHANNEL_COUNT, Axes
from pnp.arrays.validation import get_full_scale, validate_image_shape
from pnp.io.metadata import INCH_UNIT, TEXT_TAGS, Metadata, Tag, parse_exif, serialize_portable_exif
from pnp.io.stacks import Stack, StackFormat, apply_orientation, is_transposed
from priors.errors import InputError

IMAGEJ_LAYOUT_KEYS = ("ImageJ", "images", "channels", "slices", "frames", "hyperstack")
OME_LAYOUT_KEYS = ("ID", "SamplesPerPixel", "TheC", "TheT", "TheZ")
"""Layout keys are not copied, because tifffile derives them from the axes when it writes."""
OME_CALIBRATION_PREFIXES = ("PhysicalSize", "TimeIncrement")


def read_tiff_stack(file: tifffile.TiffFile, path: Path, axis_letters: str | None) -> Stack:
    """Return the pages of an open TIFF file, without thumbnails. `axis_letters` overrides the stored axis names."""
    series_list = _drop_thumbnails(list(file.series))
    keyframe = series_list[0].keyframe
    validate_image_shape((keyframe.imagelength, keyframe.imagewidth))
    stored_axes = _get_stored_axes(series_list)
    axes = _resolve_axes(stored_axes, axis_letters)
    metadata = _read_metadata(file, keyframe, path)
    page_size = keyframe.imagelength * keyframe.imagewidth
    has_stored_page_axes = _get_page_axes(axes) == _get_page_axes(stored_axes)
    if not has_stored_page_axes or stored_axes.get_size("Y") * stored_axes.get_size("X") != page_size:
        # The image planes are not the TIFF pages, so the whole file is loaded.
        array = np.stack([series.asarray() for series in series_list])
        return Stack.from_array(replace(StackFormat.for_array(axes, array.dtype), metadata=metadata), array)

    converter = _PhotometricConverter(keyframe, apply_palette=metadata.colormap is None)

    def decode_page(page_index: int) -> np.ndarray:
        series_index, index_in_series = divmod(page_index, stored_axes.page_count // len(series_list))
        stored = _read_stored_page(series_list[series_index], index_in_series, path)
        return converter.convert_page(Axes(keyframe.axes, keyframe.shape).get_page(stored, 0))

    first_page = decode_page(0)
    stack_format = StackFormat(
        axes.with_page(first_page.shape),
        first_page.dtype,
        converter.full_scale,
        converter.is_color,
        converter.alpha_index,
        metadata,
    )
    stack = Stack(stack_format, lambda page_index: decode_page(page_index) if page_index else first_page)
    return stack.collapse_equal_channels() if stored_axes.page_count == 1 else stack


def _drop_thumbnails(series_list: list[Any]) -> list[Any]:
    """Return the full-size series. Pages that were appended one by one are a series each."""
    largest = max(series_list, key=lambda series: (not series.keyframe.is_reduced, series.keyframe.size)).keyframe

    def is_thumbnail(page: Any) -> bool:
        height_ratio = page.imagelength / largest.imagelength
        width_ratio = page.imagewidth / largest.imagewidth
        is_downscaled = height_ratio <= 0.5 and abs(height_ratio / width_ratio - 1) < 0.4
        return page is not largest and (page.is_reduced or is_downscaled)

    full_size = [series for series in series_list if not is_thumbnail(series.keyframe)]
    if len({(series.shape, series.dtype) for series in full_size}) > 1:
        listing = ", ".join(f"{series.shape} {series.dtype}" for series in full_size[:4])
        raise InputError(f"the series differ in shape or data type, {listing}; save each in its own file")
    return full_size


def _get_stored_axes(series_list: list[Any]) -> Axes:
    """Return the file's axes without singleton ones. Several series add the leading axis `I`."""
    first = series_list[0]
    entries = [("I", len(series_list)), *zip(first.axes, first.shape, strict=True)]
    letters, shape = zip(*((letter, size) for letter, size in entries if size > 1 or letter in "YX"), strict=True)
    return Axes("".join(letters), shape)


def _resolve_axes(stored_axes: Axes, axis_letters: str | None) -> Axes:
    if axis_letters:
        return Axes.from_letters(axis_letters, stored_axes.shape)
    shape = stored_axes.shape
    is_channels_last_array = stored_axes.letters == "QYX" and MAX_CHANNEL_COUNT * shape[2] <= min(shape[:2])
    return Axes.from_shape(shape) if is_channels_last_array else stored_axes


def _get_page_axes(axes: Axes) -> list[tuple[int, str]]:
    return [(index, letter) for index, letter in enumerate(axes.letters) if letter in "YXS"]


def _read_stored_page(series: Any, index: int, path: Path) -> np.ndarray:
    page = series.keyframe
    if series.is_truncated:  # ImageJ's layout above 4 GB: the frames follow the first one, without their own tags
        dtype = np.dtype(series.parent.byteorder + page.dtype.char)
        return np.fromfile(path, dtype, page.size, offset=series.dataoffset + index * page.nbytes).astype(page.dtype)
    if series[index] is None:
        raise InputError(f"page {index + 1} is missing; put the other files of the series in the same directory")
    is_jpeg = page.compression in (COMPRESSION.OJPEG, COMPRESSION.JPEG)
    if page.photometric == PHOTOMETRIC.YCBCR and not is_jpeg:  # the JPEG decoder already returns RGB
        with Image.open(path) as image:
            image.seek(series[index].index)
            return _revert_orientation(np.asarray(image.convert("RGB")), page.tags.valueof(Tag.Orientation, 1))
    return series.asarray(key=index)


def _revert_orientation(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Invert the orientation that Pillow applies when it loads a TIFF page."""
    return apply_orientation(pixels, {6: 8, 8: 6}.get(orientation, orientation))


class _PhotometricConverter:
    """Convert stored samples to grayscale or RGB intensities with unassociated alpha, in display orientation."""

    def __init__(self, page: Any, apply_palette: bool) -> None:
        self.photometric = page.photometric
        if self.photometric in (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB, PHOTOMETRIC.ITULAB):
            raise InputError("the color space L*a*b* is not supported; save the file as RGB")
        self.orientation = page.tags.valueof(Tag.Orientation, 1)
        self.palette = None
        if self.photometric == PHOTOMETRIC.PALETTE and apply_palette:
            self.palette = _reduce_palette_depth(page.colormap.T)
            self.full_scale = get_full_scale(self.palette.dtype)
        elif page.dtype.kind == "u" and np.ndim(page.bitspersample) == 0 and page.bitspersample < 16:
            self.full_scale = 2**page.bitspersample - 1
        else:
            self.full_scale = 255 if page.dtype == bool else get_full_scale(page.dtype)
        color_photometrics = (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR, PHOTOMETRIC.SEPARATED)
        self.is_color = self.palette is not None or self.photometric in color_photometrics
        self.intensity_sample_count = 3 if self.is_color else 1
        alpha_offsets = [offset for offset, extra in enumerate(page.extrasamples) if extra != EXTRASAMPLE.UNSPECIFIED]
        self.alpha_index = self.intensity_sample_count + alpha_offsets[0] if alpha_offsets else None
        self.is_premultiplied = bool(alpha_offsets) and page.extrasamples[alpha_offsets[0]] == EXTRASAMPLE.ASSOCALPHA

    def convert_page(self, stored: np.ndarray) -> np.ndarray:
        """Return the displayed page of `stored`. Both have the shape `(H, W, samples)`."""
        if self.palette is not None:
            extras = stored[..., 1:].astype(self.palette.dtype) * (self.full_scale // get_full_scale(stored.dtype))
            pixels = np.dstack([self.palette[stored[..., 0].astype(np.intp)], extras])
        else:
            pixels = stored * np.uint8(255) if stored.dtype == bool else stored
        if self.photometric == PHOTOMETRIC.MINISWHITE:
            pixels = np.dstack([self.full_scale - pixels[..., :1], pixels[..., 1:]])
        if self.photometric == PHOTOMETRIC.SEPARATED:  # CMYK
            rgb = (self.full_scale - pixels[..., :3]) * (1 - pixels[..., 3:4] / self.full_scale)
            pixels = np.dstack([_round_to_dtype(rgb, pixels.dtype), pixels[..., 4:]])
        if self.is_premultiplied:
            intensities, extras = np.split(pixels, [self.intensity_sample_count], 2)
            alpha = pixels[..., self.alpha_index, None] / self.full_scale
            pixels = np.dstack([_round_to_dtype(intensities / np.where(alpha > 0, alpha, 1), pixels.dtype), extras])
        return apply_orientation(pixels, self.orientation)


def _round_to_dtype(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    return (values if dtype.kind == "f" else values.round().clip(0, np.iinfo(dtype).max)).astype(dtype)


def _reduce_palette_depth(palette: np.ndarray) -> np.ndarray:
    """Return a 16-bit palette as uint8 if it holds 8 bits: in the high byte, in both, or wrongly in the low one."""
    high_bytes, low_bytes = np.divmod(palette, 256)
    if not high_bytes.any():
        return low_bytes.astype(np.uint8)
    return high_bytes.astype(np.uint8) if not low_bytes.any() or (low_bytes == high_bytes).all() else palette


def _read_metadata(file: tifffile.TiffFile, page: Any, path: Path) -> Metadata:
    tags = page.tags
    resolution = None
    if Tag.XResolution in tags and Tag.YResolution in tags and all(tags.valueof(Tag.XResolution)):
        resolution = page.get_resolution()[:: -1 if is_transposed(tags.valueof(Tag.Orientation, 1)) else 1]
    imagej = file.imagej_metadata
    has_structured_description = file.is_imagej or file.is_ome or file.is_shaped
    return Metadata(
        resolution=resolution,
        resolution_unit=int(tags.valueof(Tag.ResolutionUnit, INCH_UNIT)),
        icc_profile=tags.valueof(Tag.InterColorProfile),
        exif=_read_exif(tags, path),
        description=None if has_structured_description else page.description or None,
        imagej=imagej and {key: value for key, value in imagej.items() if key not in IMAGEJ_LAYOUT_KEYS},
        ome=_parse_ome_xml(file.ome_metadata) if file.ome_metadata else None,
        colormap=page.colormap if file.is_imagej and page.photometric == PHOTOMETRIC.PALETTE else None,
        is_bit_packed=page.bitspersample in (2, 4, 10, 12, 14),
    )


def _read_exif(tags: Any, path: Path) -> bytes | None:
    exif = Image.Exif()
    exif.update({tag: tags.valueof(tag) for tag in TEXT_TAGS if tag in tags})
    for ifd in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo):
        if ifd in tags:
            with path.open("rb") as stream:
                stored = Image.Exif()
                stored.load_from_fp(stream)
                exif[ifd] = {tag: value for tag, value in stored.get_ifd(ifd).items() if tag != ExifTags.IFD.Interop}
    return serialize_portable_exif(parse_exif(exif.tobytes()))


def _parse_ome_xml(xml: str) -> dict[str, Any]:
    """Return the first image's calibration and name, and the attributes common to all channels or all planes."""
    image = ElementTree.fromstring(xml).find("{*}Image")
    pixels = None if image is None else image.find("{*}Pixels")
    if image is None or pixels is None:
        return {}
    ome: dict[str, Any] = {key: value for key, value in pixels.items() if key.startswith(OME_CALIBRATION_PREFIXES)}
    ome |= {key: value for key, value in image.items() if key == "Name"}
    ome |= {key: text for key in ("AcquisitionDate", "Description") if (text := image.findtext("{*}" + key))}
    outer_axes = pixels.get("DimensionOrder", "XYCZT")[:1:-1]
    for name in ("Channel", "Plane"):
        elements = pixels.findall("{*}" + name)
        elements.sort(key=lambda element: [int(element.get("The" + axis, 0)) for axis in outer_axes])
        common_keys = set.intersection(*(set(element.keys()) for element in elements)) if elements else set()
        if keys := sorted(common_keys - set(OME_LAYOUT_KEYS)):
            ome[name] = {key: [element.get(key) for element in elements] for key in keys}
    return ome
