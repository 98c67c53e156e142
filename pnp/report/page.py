"""Render report.html, a single file with embedded images, CSS and JavaScript."""

import base64
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader
from PIL import Image

from pnp import __version__
from pnp.io.files import write_text
from pnp.report.latex import format_latex
from pnp.report.tables import WINNER_MARK, Table, format_table_csv

MAX_SAMPLE_COUNT = 30_000_000
"""The pixel values in one page, about 25 MB. Beyond this, images are center-cropped; they are never resampled."""


@dataclass(frozen=True)
class PageCase:
    """One case of the image viewer. The mappings are keyed by image label.

    A curve is a list of `[iteration, seconds, PSNR]` points.
    """

    name: str
    image_paths: dict[str, Path]
    captions: dict[str, str]
    curves: dict[str, list[list[float]]]


@dataclass(frozen=True)
class PageSection:
    """One table, with its image viewer and plots. `points` holds each method's `(seconds, score)`."""

    table: Table
    points: dict[str, tuple[float, float]]
    cases: list[PageCase]
    score_label: str = "PSNR (dB)"


def write_page(path: Path, sections: list[PageSection], commands: list[str]) -> None:
    """Write the report. The template escapes all text, and the scripts insert text only through `textContent`."""
    image_paths = [image for section in sections for case in section.cases for image in case.image_paths.values()]
    crop_size = _find_crop_size(image_paths)
    data = [
        {
            "scoreLabel": section.score_label,
            "points": list(section.points.items()),
            "cases": [_serialize_case(case, crop_size) for case in section.cases],
            "exports": {"tex": format_latex(section.table), "csv": format_table_csv(section.table)},
        }
        for section in sections
    ]
    template = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True).get_template("page.html")
    html = template.render(
        sections=sections,
        data=data,
        commands=commands,
        crop_size=crop_size,
        winner_mark=WINNER_MARK,
        version=__version__,
    )
    write_text(path, html)


def _find_crop_size(image_paths: list[Path]) -> int | None:
    """Return the largest square crop that keeps the page within `MAX_SAMPLE_COUNT`, or `None` if none is needed."""
    shapes = []
    for path in image_paths:
        with Image.open(path) as image:
            shapes.append((*image.size, len(image.getbands())))

    def count_samples(crop_size: float) -> float:
        return sum(min(width, crop_size) * min(height, crop_size) * channels for width, height, channels in shapes)

    if count_samples(float("inf")) <= MAX_SAMPLE_COUNT:
        return None
    return next((size for size in range(4096, 32, -8) if count_samples(size) <= MAX_SAMPLE_COUNT), 32)


def _serialize_case(case: PageCase, crop_size: int | None) -> dict[str, Any]:
    images = [
        {
            "name": label,
            "url": _encode_data_url(path, crop_size),
            "caption": case.captions.get(label, ""),
            "curve": case.curves.get(label, []),
        }
        for label, path in case.image_paths.items()
    ]
    return {"name": case.name, "images": images}


def _encode_data_url(path: Path, crop_size: int | None) -> str:
    """Return the PNG at `path` as a data URL, center-cropped to `crop_size` pixels if that is given."""
    png = path.read_bytes()
    if crop_size:
        with Image.open(path) as image:
            left, top = (max(size - crop_size, 0) // 2 for size in image.size)
            box = (left, top, min(left + crop_size, image.width), min(top + crop_size, image.height))
            buffer = io.BytesIO()
            image.crop(box).save(buffer, "png")
        png = buffer.getvalue()
    return "data:image/png;base64," + base64.b64encode(png).decode()
