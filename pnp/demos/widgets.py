"""Display a lesson with marimo widgets."""

import json
import os
import tempfile
import traceback
from dataclasses import replace
from functools import lru_cache
from html import escape
from pathlib import Path
from typing import Any

import marimo as mo

from pnp.demos import LESSON_TITLES, SETTINGS_VARIABLE, load_lesson, resolve_lesson_name
from pnp.demos.inputs import SAMPLE_NAMES, DemoInputs, load_sample_photo, load_user_image
from pnp.demos.layout import render_html
from pnp.demos.lesson import Section
from priors.errors import InputError

DEFAULT_IMAGE_OPTION = "default"


class LessonPage:
    """The page of one lesson. Sections are cached by image and control values, so a control redraws only its own."""

    def __init__(self, name: str) -> None:
        self.title = LESSON_TITLES[resolve_lesson_name(name)]
        self.sections = load_lesson(name).sections
        self.inputs = DemoInputs.from_settings(**json.loads(os.environ.get(SETTINGS_VARIABLE, "{}")))
        self._select_inputs_cached = lru_cache(4)(self._select_inputs)
        self._render_section_cached = lru_cache(64)(_render_section)

    def build_controls(self) -> Any:
        """Return the image selectors and the controls of every section, as one marimo element."""

        def build_section_controls(section: Section) -> Any:
            controls = section.resolve_controls(self.inputs)
            return mo.ui.dictionary({name: _build_control(name, *control) for name, control in controls.items()})

        return mo.ui.dictionary(
            {
                "sample": _build_control("image", [DEFAULT_IMAGE_OPTION, *SAMPLE_NAMES], DEFAULT_IMAGE_OPTION),
                "file": mo.ui.file(label="use your own image"),
                "sections": mo.ui.array([build_section_controls(section) for section in self.sections]),
            }
        )

    def render_lesson(self, controls: Any) -> Any:
        """Return the whole lesson at the current values of `controls`."""
        upload = controls["file"]
        blocks = [mo.md(f"# {self.title}"), _render_row([controls["sample"], upload])]
        try:
            inputs = self._select_inputs_cached(controls["sample"].value, upload.name(), upload.contents())
        except InputError as error:
            return mo.vstack([*blocks, _render_error(str(error))])
        for section, section_controls in zip(self.sections, controls["sections"], strict=True):
            blocks += [
                mo.md(section.markdown),
                _render_row(list(section_controls.values())),
                self._render_section_cached(section, inputs, **section_controls.value),
            ]
        return mo.vstack(blocks)

    def _select_inputs(self, sample_name: str, upload_name: str | None, upload_content: bytes | None) -> DemoInputs:
        """Return the inputs with the selected image. An uploaded file takes precedence over the menu."""
        if upload_name is None or upload_content is None:
            if sample_name == DEFAULT_IMAGE_OPTION:
                return self.inputs
            return replace(self.inputs, image=load_sample_photo(sample_name))
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "image").with_suffix(Path(upload_name).suffix)
            path.write_bytes(upload_content)
            try:
                return replace(self.inputs, image=load_user_image(path))
            except InputError as error:
                raise InputError(str(error).replace(str(path), upload_name)) from error


def _build_control(name: str, options: list[Any], initial_value: Any) -> Any:
    """Return a dropdown for strings, and a slider for numbers."""
    if isinstance(initial_value, str):
        return mo.ui.dropdown(options, initial_value, label=name, allow_select_none=False)
    return mo.ui.slider(steps=options, value=initial_value, label=name, show_value=True, debounce=True)


def _render_section(section: Section, inputs: DemoInputs, **control_values: Any) -> Any:
    try:
        panels = section.compute_output(inputs, **control_values).panels
    except (InputError, ArithmeticError) as error:
        return _render_error(str(error))
    except Exception as error:  # a user's prior may raise anything, and marimo would only report "internal error"
        return _render_error("".join(traceback.format_exception(error, limit=-3)))
    return mo.Html(f'<section id="{section.name}">{render_html(panels)}</section>')


def _render_row(controls: list[Any]) -> Any:
    return mo.hstack(controls, justify="start", gap=1, wrap=True)


def _render_error(message: str) -> Any:
    style = "white-space:pre-wrap;overflow-wrap:anywhere;color:#b00020"
    return mo.Html(f'<p role="alert" style="{style}">{escape(message)}</p>')
