import numpy as np
import pytest

from pnp.demos.layout import build_slide
from pnp.demos.panels import make_image_panel

PHONE_WIDTH = 390


@pytest.mark.slow
def test_slide_titles_are_legible_and_do_not_overlap():
    figure = build_slide([make_image_panel("a long title, such as a student's prior may have", np.eye(4))] * 7)
    figure.draw_without_rendering()
    titles = [text for subfigure in figure.subfigs for text in subfigure.texts]
    assert titles[0].get_fontsize() / 72 / figure.get_figwidth() * PHONE_WIDTH > 10
    assert not titles[0].get_window_extent().overlaps(titles[1].get_window_extent())
