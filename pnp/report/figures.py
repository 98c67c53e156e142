"""Matplotlib building blocks. They avoid pyplot, and so open no window and keep no global state."""

import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from pnp.io.files import open_atomic
from priors.errors import InputError

Panel = tuple[str, np.ndarray | None]
"""A title, and an image in [0, 1] or `None` for an empty panel."""
type Curves = Mapping[str, tuple[Sequence[float], Sequence[float]] | np.ndarray]
"""The x and y values of each curve, by label."""
FONT_SIZE = 8
"""In points, for paper figures: the size of a journal's captions."""
LINE_HEIGHT = 1.2 * FONT_SIZE / 72
"""The baseline distance at `FONT_SIZE`, in inches."""
CHARACTER_WIDTH = 0.6 * FONT_SIZE / 72
"""Slightly more than the mean glyph width at `FONT_SIZE`, in inches."""
_METADATA: dict[str, dict[str, None]] = {"png": {}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}
"""By supported format. Timestamps are omitted, so that the files are reproducible."""
_FONT_RC_PARAMS: dict[Any, Any] = {"pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "pnp"}
"""Publishers reject the Type 3 fonts that Matplotlib embeds by default. SVG text stays editable."""


def escape_mathtext(text: str) -> str:
    """Return `text` escaped so that Matplotlib does not parse it as mathtext."""
    return text.replace("$", r"\$")


def wrap_text(text: str, width: float) -> list[str]:
    """Return the lines of `text` wrapped to `width` inches at `FONT_SIZE`."""
    return textwrap.wrap(text, max(int(width / CHARACTER_WIDTH), 1))


def draw_image(axes: Axes, image: np.ndarray | None, title: str) -> None:
    """Draw `image`, clipped to [0, 1], with a title and without ticks or spines."""
    if image is not None:
        axes.imshow(image.clip(0, 1), cmap="gray", vmin=0, vmax=1)
    axes.set_title(escape_mathtext(title), fontsize=9)
    axes.set_axis_off()


def build_image_grid(rows: Sequence[Sequence[Panel]], panel_size: float = 1.7) -> Figure:
    """Return a grid of titled images, each `panel_size` inches wide. Short rows are padded with empty panels."""
    column_count = max(map(len, rows))
    figure = Figure((panel_size * column_count, (panel_size + 0.35) * len(rows)), layout="constrained")
    for axes_row, panels in zip(figure.subplots(len(rows), column_count, squeeze=False), rows, strict=True):
        for axes, (title, image) in zip(axes_row, [*panels, *[("", None)] * column_count], strict=False):
            draw_image(axes, image, title)
    return figure


def draw_curve(axes: Axes, x: Any, y: Any, style_index: int, marker_scale: float = 1.0) -> Line2D:
    """Draw a curve or a single point. `style_index` selects a color, and a marker for grayscale print."""
    marker_size = marker_scale * (7 if len(x) == 1 else 4)
    return axes.plot(x, y, color=f"C{style_index % 10}", marker="osD^vP*X<"[style_index % 9], markersize=marker_size)[0]


def build_line_plot(title: str, curves: Curves, x_label: str, y_label: str) -> Figure:
    """Return one plot of `curves` for the screen, with the legend at its right."""
    figure = Figure((5.6, 3.8), layout="constrained")
    axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
    handles = [draw_curve(axes, x, y, index) for index, (x, y) in enumerate(curves.values())]
    axes.set_title(escape_mathtext(title), fontsize=10)
    axes.grid(alpha=0.3)
    labels = list(map(escape_mathtext, curves))
    axes.legend(handles, labels, fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5), ncols=1 + len(curves) // 18)
    return figure


def save_figure(figure: Figure, path: Path, dpi: int = 110) -> None:
    """Write `figure` atomically as PNG, PDF or SVG, according to the suffix of `path`."""
    suffix = path.suffix.lower().removeprefix(".")
    if suffix not in _METADATA:
        raise InputError(f"{path} has no figure suffix; use one of {', '.join(f'.{name}' for name in _METADATA)}")
    with open_atomic(path) as file, matplotlib.rc_context(_FONT_RC_PARAMS):
        figure.savefig(file, format=suffix, dpi=dpi, metadata=_METADATA[suffix])
