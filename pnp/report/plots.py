"""Line plots for a paper: a grid of a given width, with one shared legend below it."""

import math
from collections.abc import Mapping
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, StrMethodFormatter

from pnp.report.figures import CHARACTER_WIDTH, FONT_SIZE, LINE_HEIGHT, Curves, draw_curve, escape_mathtext, wrap_text

MIN_PLOT_WIDTH = 1.6
"""In inches, so that two plots fit a paper's column."""
AXES_ASPECT_RATIO = 0.6
"""The height of the axes divided by their width."""
RC_PARAMS: dict[Any, Any] = {
    "font.size": FONT_SIZE,
    "lines.linewidth": 1,
    "axes.linewidth": 0.6,
    "axes.labelpad": 2,
    "axes.xmargin": 0.08,
    "axes.ymargin": 0.1,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.labelspacing": 0.2,
    "legend.columnspacing": 0.8,
    "legend.handlelength": 1.2,
    "legend.handletextpad": 0.3,
}


def build_plot_grid(
    plots: Mapping[str, Curves], x_label: str, y_label: str, width: float, log_x: bool = False
) -> Figure:
    """Return a figure `width` inches wide, with a plot for each title. A label has one color and marker throughout.

    The margins are computed from the font size, because Matplotlib's layout engine would take longer than the drawing.
    """
    labels = list(dict.fromkeys(label for curves in plots.values() for label in curves))
    column_count = min(len(plots), max(int(width / MIN_PLOT_WIDTH), 1))
    row_count = math.ceil(len(plots) / column_count)
    y_values = (value for curves in plots.values() for _, y in curves.values() for value in y)
    tick_length = max((len(f"{value:.3g}") for value in y_values), default=0)
    left_margin = 1.6 * LINE_HEIGHT + CHARACTER_WIDTH * (tick_length + 1)  # for the y label and the tick labels
    axes_width = width / column_count - left_margin - LINE_HEIGHT
    axes_height = max(AXES_ASPECT_RATIO * axes_width, 1)
    titles = [wrap_text(title, axes_width + 2 * LINE_HEIGHT) for title in plots]
    title_height = LINE_HEIGHT * (max(map(len, titles)) + 0.6)
    row_height = title_height + axes_height + 2.5 * LINE_HEIGHT
    legend_texts = ["\n".join(wrap_text(label, width - 4 * LINE_HEIGHT)) for label in labels]
    legend_column_count = max(int(width / (CHARACTER_WIDTH * max(map(len, labels)) + 2.5 * LINE_HEIGHT)), 1)
    legend_line_count = math.ceil(len(labels) / legend_column_count) + sum(text.count("\n") for text in legend_texts)
    height = row_count * row_height + 1.1 * LINE_HEIGHT * (legend_line_count + 0.5)

    with matplotlib.rc_context(RC_PARAMS):
        figure = Figure((width, height))
        handles: dict[str, Line2D] = {}
        for index, (title_lines, curves) in enumerate(zip(titles, plots.values(), strict=True)):
            left = index % column_count * width / column_count + left_margin
            bottom = height - index // column_count * row_height - title_height - axes_height
            axes = figure.add_axes((left / width, bottom / height, axes_width / width, axes_height / height))
            handles |= {label: draw_curve(axes, x, y, labels.index(label), 0.7) for label, (x, y) in curves.items()}
            axes.set_title(escape_mathtext("\n".join(title_lines)), size=FONT_SIZE, pad=3, y=1)
            axes.set(xlabel=escape_mathtext(x_label), ylabel=escape_mathtext(y_label))
            _set_ticks(axes, log_x)
        figure.legend(
            [handles[label] for label in labels],
            list(map(escape_mathtext, legend_texts)),
            loc="lower center",
            ncols=legend_column_count,
        )
    return figure


def _set_ticks(axes: Axes, log_x: bool) -> None:
    """Use few ticks in plain notation, so that their labels fit a narrow plot."""
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.tick_params(labelsize=FONT_SIZE, length=2, pad=1.5)
    axes.grid(alpha=0.3)
    if log_x:
        axes.set_xscale("log")
        low, high = np.log10(axes.get_xlim())
        half_range = max(high - low, 1) / 2  # at least a decade, so that two ticks are visible
        axes.set_xlim(10 ** ((low + high) / 2 - half_range), 10 ** ((low + high) / 2 + half_range))
        axes.xaxis.set_major_locator(LogLocator(subs=(1,) if half_range > 0.75 else (1, 3), numticks=5))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.xaxis.set_minor_locator(NullLocator())
