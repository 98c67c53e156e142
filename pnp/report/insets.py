"""The paper figure of restored images, each with a magnified inset. Lengths are in inches unless stated otherwise."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image
from scipy.ndimage import uniform_filter

from pnp.report.figures import FONT_SIZE, LINE_HEIGHT, escape_mathtext, wrap_text

MIN_PANEL_WIDTH = 0.62
"""Fits the captions `28.12 dB` and `measured`."""
PANEL_GAP = 0.03
REGION_FRACTION = 1 / 5
"""The side of an automatically selected region, as a fraction of the image's shorter side."""
INSET_FRACTION = 1 / 2
"""The side of an inset, as a fraction of the image's shorter side: a magnification of 2.5 for a selected region."""
MAX_PANEL_PIXELS = 768
"""A panel's longer side is downsampled to this, which exceeds print resolution. Insets are cropped beforehand."""
FRAME_COLOR = "#ffb000"
"""Amber is visible on dark and bright images, and in grayscale print."""


class Region(NamedTuple):
    """A square, in pixels from the top-left corner."""

    left: int
    top: int
    side: int

    def clamp_to_shape(self, shape: tuple[int, ...]) -> Region:
        """Return the region translated, and shrunk if necessary, to lie inside an image of `shape`."""
        side = min(self.side, *shape[:2])
        return Region(min(self.left, shape[1] - side), min(self.top, shape[0] - side), side)


@dataclass(frozen=True)
class FigureRow:
    """One case of the figure. Each panel is `(label, score, image)`; all images are uint8 and have one shape."""

    title: str
    panels: list[tuple[str, str, np.ndarray]]
    region: Region | None


def select_inset_region(truth: np.ndarray, estimates: list[np.ndarray]) -> Region:
    """Return the square with the largest variance across `estimates`. A single estimate is compared with `truth`."""
    images = estimates if len(estimates) > 1 else [*estimates, truth]
    stride = math.ceil(max(truth.shape[:2]) / MAX_PANEL_PIXELS)
    variance = np.atleast_3d(np.var([image[::stride, ::stride] for image in images], 0, np.float32)).sum(2)
    side = max(round(REGION_FRACTION * min(truth.shape[:2])), 1)
    window_size = max(side // stride, 1)
    local_variance = uniform_filter(variance, window_size, mode="constant")
    center = np.unravel_index(local_variance.argmax(), local_variance.shape)
    top, left = (max(int(index) - window_size // 2, 0) * stride for index in center)
    return Region(left, top, side).clamp_to_shape(truth.shape)


class FigureLayout:
    """A figure of fixed width to which rows are appended. One `Axes` holds all panels, which draws much faster."""

    def __init__(self, width: float) -> None:
        self.width = width
        self.height = 0.0
        self._figure = Figure()
        self._axes: Axes = self._figure.add_axes((0, 0, 1, 1))
        self._axes.set_axis_off()

    def append_row(self, row: FigureRow) -> None:
        """Draw the title of `row`, then its panels in the fewest equally long lines that fit the width."""
        max_panel_count = max(int((self.width + PANEL_GAP) / (MIN_PANEL_WIDTH + PANEL_GAP)), 1)
        panels_per_line = math.ceil(len(row.panels) / math.ceil(len(row.panels) / max_panel_count))
        pitch = (self.width + PANEL_GAP) / panels_per_line
        panel_width = pitch - PANEL_GAP
        image_height, image_width = row.panels[0][2].shape[:2]
        pixel_size = panel_width / max(image_width, image_height / 2)  # a very tall image gets a narrower panel
        title_lines = wrap_text(row.title, self.width)
        self.height += LINE_HEIGHT / 2 if self.height else 0
        self._draw_text(0, title_lines, "left")
        self.height += LINE_HEIGHT * len(title_lines) + PANEL_GAP
        for start in range(0, len(row.panels), panels_per_line):
            panels = row.panels[start : start + panels_per_line]
            for index, (_, _, image) in enumerate(panels):
                left = index * pitch + (panel_width - image_width * pixel_size) / 2
                self._draw_panel(image, left, pixel_size, row.region)
            self.height += image_height * pixel_size + PANEL_GAP
            captions = [wrap_text(label, pitch) + wrap_text(score, pitch) for label, score, _ in panels]
            for index, caption in enumerate(captions):
                self._draw_text(index * pitch + panel_width / 2, caption, "center")
            self.height += LINE_HEIGHT * max(map(len, captions)) + PANEL_GAP

    def build_figure(self, is_vector: bool) -> Figure:
        """Return the figure. A vector format embeds the pixels of each image; a raster format resamples them."""
        self._figure.set_size_inches(self.width, self.height)
        self._axes.set(xlim=(0, self.width), ylim=(self.height, 0))
        for image in self._axes.images:
            image.set_interpolation("none" if is_vector else "antialiased")
        return self._figure

    def _draw_text(self, x: float, lines: list[str], alignment: str) -> None:
        for index, line in enumerate(lines):
            baseline = self.height + (index + 0.75) * LINE_HEIGHT
            self._axes.text(x, baseline, escape_mathtext(line), size=FONT_SIZE, ha=alignment, va="baseline")

    def _draw_panel(self, image: np.ndarray, left: float, pixel_size: float, region: Region | None) -> None:
        top = self.height
        height, width = (size * pixel_size for size in image.shape[:2])
        self._draw_image(image, left, top, width, height)
        if region is None:
            return
        x, y, side = (value * pixel_size for value in region)
        self._draw_frame(left + x, top + y, side)
        # The inset goes in the corner farthest from its region. It shrinks to avoid it, down to a magnification of 1.5.
        clearance = max(x, y, width - x - side, height - y - side)
        inset_side = min(INSET_FRACTION * min(width, height), max(clearance, 1.5 * side))
        left += (width - inset_side) * (x + side / 2 < width / 2)
        top += (height - inset_side) * (y + side / 2 < height / 2)
        crop = image[region.top : region.top + region.side, region.left : region.left + region.side]
        self._draw_image(crop, left, top, inset_side, inset_side)
        self._draw_frame(left, top, inset_side)

    def _draw_image(self, image: np.ndarray, left: float, top: float, width: float, height: float) -> None:
        thumbnail = Image.fromarray(image)
        thumbnail.thumbnail((MAX_PANEL_PIXELS, MAX_PANEL_PIXELS), Image.Resampling.LANCZOS)
        extent = (left, left + width, top + height, top)
        self._axes.imshow(np.asarray(thumbnail.convert("RGBA")), extent=extent, aspect="auto")

    def _draw_frame(self, left: float, top: float, side: float) -> None:
        self._axes.add_artist(Rectangle((left, top), side, side, fill=False, edgecolor=FRAME_COLOR, linewidth=0.5))
