"""The metadata that are copied from an input file to its output."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from PIL import ExifTags, Image

INCH_UNIT = 2
"""The value of TIFF's ResolutionUnit tag for inches."""
UNITS_PER_INCH = {INCH_UNIT: 1.0, 3: 2.54, 4: 25.4, 5: 25400.0}
"""By ResolutionUnit: inches, centimeters, and tifffile's extensions for millimeters and micrometers."""
Tag = ExifTags.Base
TEXT_TAGS = (Tag.DocumentName, Tag.Make, Tag.Model, Tag.DateTime, Tag.Artist, Tag.HostComputer, Tag.Copyright)
"""The descriptive EXIF tags that a TIFF file stores among its layout tags."""


@dataclass(frozen=True)
class Metadata:
    """Format-independent metadata. Each writer stores the fields that its format supports."""

    resolution: tuple[float, float] | None = None
    """Pixels per `resolution_unit`, as `(x, y)`."""
    resolution_unit: int = INCH_UNIT
    icc_profile: bytes | None = None
    exif: bytes | None = None
    description: str | None = None
    imagej: dict[str, Any] | None = None
    ome: dict[str, Any] | None = None
    """In the layout of tifffile's `metadata` argument."""
    colormap: np.ndarray | None = None
    """The lookup table with which ImageJ displays grayscale values."""
    is_bit_packed: bool = False
    """Whether a TIFF file stores only the bits that its full-scale value needs."""
    timing: dict[str, Any] = field(default_factory=dict)
    """Pillow's `duration` (per frame) and `loop` arguments for an animation."""

    @property
    def dpi(self) -> tuple[float, float] | None:
        """The resolution in pixels per inch, or `None` if its unit is not a length."""
        if self.resolution is None or self.resolution_unit not in UNITS_PER_INCH:
            return None
        factor = UNITS_PER_INCH[self.resolution_unit]
        return self.resolution[0] * factor, self.resolution[1] * factor

    def get_matching_profile(self, is_color: bool) -> bytes | None:
        """Return the ICC profile if its color space is that of the output. A CMYK profile does not apply to RGB."""
        color_space = b"RGB " if is_color else b"GRAY"
        return self.icc_profile if self.icc_profile and self.icc_profile[16:20] == color_space else None

    def scale_resolution(self, factor: float) -> Metadata:
        """Return the metadata of the same field of view with `factor` times as many pixels along each axis."""
        if factor == 1:
            return self
        resolution = self.resolution and (self.resolution[0] * factor, self.resolution[1] * factor)
        ome = self.ome and self.ome | {
            key: float(self.ome[key]) / factor for key in ("PhysicalSizeX", "PhysicalSizeY") if key in self.ome
        }
        imagej = self.imagej and {
            key: value * factor if key in ("xorigin", "yorigin") else value
            for key, value in self.imagej.items()
            if key not in ("ROI", "Overlays")  # their coordinates refer to the input's pixel grid
        }
        return replace(self, resolution=resolution, ome=ome, imagej=imagej)

    def to_pillow_options(self, is_color: bool) -> dict[str, Any]:
        """Return the keyword arguments of `Image.save` that store these metadata."""
        exif = self.exif and parse_exif(self.exif)
        if exif and self.dpi and Tag.XResolution in exif:
            exif.update({Tag.XResolution: self.dpi[0], Tag.YResolution: self.dpi[1], Tag.ResolutionUnit: INCH_UNIT})
        options = {"dpi": self.dpi, "icc_profile": self.get_matching_profile(is_color), "exif": exif and exif.tobytes()}
        return {key: value for key, value in options.items() if value}


def parse_exif(data: bytes) -> Image.Exif:
    """Return the tags of a serialized EXIF block."""
    exif = Image.Exif()
    exif.load(data)
    return exif


def serialize_portable_exif(exif: Image.Exif) -> bytes | None:
    """Remove the orientation and size tags, which do not apply to the output, and return the rest serialized."""
    exif.pop(Tag.Orientation, None)
    if ExifTags.IFD.Exif in exif:
        for tag in (Tag.ExifImageWidth, Tag.ExifImageHeight):
            exif.get_ifd(ExifTags.IFD.Exif).pop(tag, None)
    return exif.tobytes() if exif else None
