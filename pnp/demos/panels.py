"""The images and plots of a lesson. A panel draws on whichever axes a slide or an HTML page provides."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from pnp.metrics.scoring import ScoringProtocol
from pnp.report.figures import draw_image, escape_mathtext

LABEL_FONT_SIZE = 12
"""In points, for all text except titles."""


@dataclass(frozen=True)
class Panel:
    """One titled image or plot."""

    title: str
    draw_on: Callable[[Axes], object]
    has_text: bool = False
    """Whether it has labels, and so needs a phone's full width. Other panels are displayed two per row."""


def make_image_panel(title: str, pixels: np.ndarray) -> Panel:
    """Return the panel of a grayscale or RGB image in [0, 1]."""
    return Panel(title, lambda axes: draw_image(axes, pixels, ""))


def compute_psnrs(truth: np.ndarray, images: Mapping[str, np.ndarray]) -> dict[str, float]:
    """Return the PSNR of each image, in dB."""
    return {name: ScoringProtocol().compute_psnr(image, truth) for name, image in images.items()}


def make_psnr_panels(truth: np.ndarray, images: Mapping[str, np.ndarray]) -> list[Panel]:
    """Return a panel for each image, with its PSNR in the title."""
    psnrs = compute_psnrs(truth, images)
    return [make_image_panel(f"{name}\n{psnr:.1f} dB", images[name]) for name, psnr in psnrs.items()]


def make_heatmap_panel(title: str, values: np.ndarray, minimum: float, maximum: float) -> Panel:
    """Return a heatmap of `values` above a color bar from `minimum` to `maximum`."""

    def draw_heatmap(axes: Axes) -> None:
        heatmap = axes.imshow(values, vmin=minimum, vmax=maximum)
        colorbar_axes = axes.inset_axes((0.05, -0.08, 0.9, 0.05))
        axes.figure.colorbar(heatmap, colorbar_axes, orientation="horizontal")
        colorbar_axes.tick_params(labelsize=LABEL_FONT_SIZE)
        axes.set_axis_off()

    return Panel(title, draw_heatmap, has_text=True)


def make_plot_panel(title: str, draw_data: Callable[[Axes], object], **axes_properties: Any) -> Panel:
    """Return the plot that `draw_data` draws, with a legend if it labels anything. Keywords go to `Axes.set`."""

    def draw_plot(axes: Axes) -> None:
        draw_data(axes)
        axes.set(**axes_properties)
        axes.tick_params(which="both", labelsize=LABEL_FONT_SIZE)
        for axis in (axes.xaxis, axes.yaxis):
            axis.label.set_fontsize(LABEL_FONT_SIZE)
        if axes.get_legend_handles_labels()[0]:
            axes.legend(fontsize=LABEL_FONT_SIZE, handlelength=1, handletextpad=0.4, labelspacing=0.2, borderpad=0.3)

    return Panel(title, draw_plot, has_text=True)


def make_line_panel(title: str, x: Any, series: Mapping[str, Any], style: str = "-", **axes_properties: Any) -> Panel:
    """Return a plot with one line per entry of `series`. An entry may be shorter than `x`."""

    def draw_lines(axes: Axes) -> None:
        for name, y in series.items():
            axes.plot(x[: len(y)], y, style, label=escape_mathtext(name))

    return make_plot_panel(title, draw_lines, **axes_properties)


def make_bar_panel(
    title: str, values: Mapping[str, float], label_format: str, colors: Any = "C0", **axes_properties: Any
) -> Panel:
    """Return a horizontal bar chart whose bars are labeled with the printf-style `label_format`."""

    def draw_bars(axes: Axes) -> None:
        bars = axes.barh(list(values), list(values.values()), color=colors)
        axes.bar_label(bars, fmt=label_format, padding=3, fontsize=LABEL_FONT_SIZE)
        axes.margins(x=0.3)
        axes.invert_yaxis()

    return make_plot_panel(title, draw_bars, **axes_properties)


def tile_patches(patches: Any, column_count: int) -> np.ndarray:
    """Return zero-mean patches of shape `(n, h, w)` as one grid image, each normalized to full contrast."""
    patches = np.asarray(patches)
    patches = 0.5 + patches / (2 * np.abs(patches).max((1, 2), keepdims=True) + 1e-12)
    cells = np.pad(patches, ((0, -len(patches) % column_count), (0, 1), (0, 1)), constant_values=1)
    return cells.reshape(-1, column_count, *cells.shape[1:]).swapaxes(1, 2).reshape(-1, column_count * cells.shape[2])


def highlight_pixels(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Return a grayscale image as RGB, with the pixels of `mask` in red."""
    return np.where(mask[..., None], [1, 0.2, 0.1], image[..., None])
