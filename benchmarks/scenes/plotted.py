"""Anti-aliased graphics that matplotlib renders."""

from collections.abc import Callable
from functools import partial

import matplotlib.style
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from benchmarks.scenes.base import IMAGE_SIZE, SceneGenerator, sample_smooth_field

POINTS_PER_INCH = 72
"""Used as the resolution, so that one point is one pixel."""
FORMULA_TERMS = (
    r"\int_0^\infty e^{-t^2}\,dt",
    r"\sum_{k=1}^{n} k^{-s}",
    r"\frac{\partial^2 u}{\partial x_i^2}",
    r"\sqrt{\alpha^2 + \beta_j}",
    r"\|A\hat{x} - y\|_2^2",
    r"\nabla \times \vec{B}",
    r"\prod_p (1 - p^{-z})",
    r"\ddot{q} \cdot \dot{\theta}",
)


def _render_figure(draw: Callable[[Figure, np.random.Generator], None], rng: np.random.Generator) -> np.ndarray:
    """Return the figure of `draw`, independent of the user's style, and in grayscale if its channels are equal."""
    with matplotlib.style.context("default"):
        figure = Figure(figsize=(IMAGE_SIZE / POINTS_PER_INCH,) * 2, dpi=POINTS_PER_INCH)
        canvas = FigureCanvasAgg(figure)
        draw(figure, rng)
        canvas.draw()
    image = np.asarray(canvas.buffer_rgba())[..., :3] / 255
    return image if np.ptp(image, axis=2).any() else image[..., 0]


def _draw_contour_map(figure: Figure, rng: np.random.Generator) -> None:
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    field, level_count = sample_smooth_field(rng), int(rng.integers(6, 20))
    if rng.random() < 0.5:
        axes.contourf(field, level_count, cmap=str(rng.choice(["terrain", "viridis", "coolwarm"])))
    axes.contour(field, level_count, colors="black", linewidths=rng.uniform(0.5, 1.2))


def _draw_scatter_plot(figure: Figure, rng: np.random.Generator) -> None:
    axes = figure.add_axes((0.17, 0.14, 0.8, 0.83))
    axes.tick_params(labelsize=7)
    for marker in rng.choice(list("o+x^s"), 3, replace=False):
        points = rng.normal(size=(rng.integers(20, 120), 2)) @ rng.normal(size=(2, 2)) + rng.normal(0, 2, 2)
        axes.plot(*points.T, str(marker), markersize=rng.uniform(1.5, 4), markeredgewidth=0.6)


def _draw_formulas(figure: Figure, rng: np.random.Generator) -> None:
    font_size, font_family = rng.uniform(9, 15), str(rng.choice(["cm", "stix", "dejavuserif"]))
    for baseline in np.arange(6, IMAGE_SIZE - font_size, 2.6 * font_size):
        formula = "${} = {} + {}$".format(*rng.choice(FORMULA_TERMS, 3, replace=False))
        figure.text(0.03, baseline / IMAGE_SIZE, formula, fontsize=font_size, math_fontfamily=font_family)


PLOTTED_SCENES: dict[str, SceneGenerator] = {
    "contour map": partial(_render_figure, _draw_contour_map),
    "scatter plot": partial(_render_figure, _draw_scatter_plot),
    "formulas": partial(_render_figure, _draw_formulas),
}
