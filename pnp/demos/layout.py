"""Lay out panels as one Matplotlib slide, or as HTML that wraps to the width of the viewport."""

import base64
import io
import math
import textwrap
from html import escape

from matplotlib.figure import Figure

from pnp.demos.panels import Panel
from pnp.report.figures import escape_mathtext

PANEL_INCHES = 3.2
"""The side of a panel. On a phone, a plot's labels are then about 16 pixels high."""
TITLE_FONT_SIZE = 19
"""In points. When a three-column slide is scaled to a phone's 390 pixels, titles are still 10 pixels high."""
TITLE_LINE_LENGTH = 21
"""The number of characters that fit above a panel."""
TITLE_INCHES = 0.7
"""The height of a two-line title."""
HTML_DPI = 180
"""Sufficient for a device pixel ratio of 2."""


def build_slide(panels: list[Panel]) -> Figure:
    """Return a figure with up to three panels per row. Four panels form a 2x2 grid."""
    column_count = 2 if len(panels) == 4 else min(len(panels), 3)
    row_count = math.ceil(len(panels) / column_count)
    width = PANEL_INCHES * max(column_count, 1.5)  # a single plot is wider than it is high
    figure = Figure((width, (PANEL_INCHES + TITLE_INCHES) * row_count), layout="constrained")
    # Each panel has a subfigure, so that a plot's labels do not shrink the images in its row and column.
    for subfigure, panel in zip(figure.subfigures(row_count, column_count, squeeze=False).flat, panels, strict=False):
        panel.draw_on(subfigure.add_subplot(anchor="N"))
        subfigure.suptitle(escape_mathtext(_wrap_title(panel.title)), fontsize=TITLE_FONT_SIZE)
    return figure


def _wrap_title(title: str) -> str:
    """Return `title` wrapped and padded to at least two lines, so that the panels of a row are aligned."""
    lines = [wrapped for line in title.splitlines() for wrapped in textwrap.wrap(line, TITLE_LINE_LENGTH)]
    return "\n".join([""] * (2 - len(lines)) + lines)


def render_html(panels: list[Panel]) -> str:
    """Return the panels as a flexbox. Titles are HTML text, so they keep their size when the images shrink."""
    style = "display:flex;flex-wrap:wrap;align-items:flex-end;gap:12px"
    return f'<div style="{style}">{"".join(map(_render_figure, panels))}</div>'


def _render_figure(panel: Panel) -> str:
    figure = Figure((PANEL_INCHES, PANEL_INCHES), layout="constrained")
    panel.draw_on(figure.add_subplot())
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=HTML_DPI)
    encoded = base64.b64encode(png.getvalue()).decode()
    width = "min(100%,320px)" if panel.has_text else "min(50% - 6px,320px)"
    title = escape(panel.title)
    caption_style = "font-size:15px;text-align:center;white-space:pre-line;overflow-wrap:anywhere"
    return (
        f'<figure style="margin:0;width:{width}"><figcaption style="{caption_style}">{title}</figcaption>'
        f'<img alt="{title}" style="width:100%" src="data:image/png;base64,{encoded}">'
        "</figure>"
    )
