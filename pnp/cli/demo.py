"""`pnp demo`: list the lessons, write their slides, or serve one as a notebook."""

import json
import os
import runpy
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pnp import demos
from pnp.config.jobs.demo import DemoJob
from pnp.io.files import validate_output_path
from priors.errors import InputError

SLIDE_DPI = 200
"""A slide with three panels is then 1920 pixels wide."""


def run(job: DemoJob, command: str) -> int:
    """Write slides if `out` is set, serve the lesson if one is named, and otherwise list the lessons."""
    names = [demos.resolve_lesson_name(name) for name in job.names]
    if (job.plugins or job.prior) and names and "plug" not in names:
        raise InputError(f"plugins= and prior= apply only to the lesson `plug`, not to `{names[0]}`")
    if job.out:
        _write_slides(names or list(demos.LESSON_TITLES), Path(job.out).expanduser(), job)
    elif names:
        _serve_notebook(names[0], job)
    else:
        for number, (name, title) in enumerate(demos.LESSON_TITLES.items(), 1):
            print(f"{number}  {name:13} {title}")
        print("\n`pnp demo NAME` opens one; `pnp demo NAME out=DIRECTORY` writes its figures.")
    return 0


def _get_input_settings(job: DemoJob) -> dict[str, Any]:
    return {"image": job.image, "plugins": job.plugins, "prior": job.prior}


def _write_slides(names: list[str], output_directory: Path, job: DemoJob) -> None:
    from pnp.demos.inputs import DemoInputs
    from pnp.demos.layout import build_slide
    from pnp.report.figures import save_figure

    sections = {
        output_directory / f"{name}_{number}_{section.name}.{job.format}": section
        for name in names
        for number, section in enumerate(demos.load_lesson(name).sections, 1)
    }
    for path in sections:
        validate_output_path(path, job.overwrite)
    inputs = DemoInputs.from_settings(**_get_input_settings(job))
    # All sections are computed first, so that a failing user prior leaves no files that would block the next run.
    outputs = {path: section.compute_output(inputs) for path, section in sections.items()}
    for path, output in outputs.items():
        save_figure(build_slide(output.panels), path, dpi=SLIDE_DPI)
        print(f"Wrote {path}")


def _serve_notebook(name: str, job: DemoJob) -> None:
    """Run marimo's server in this process, bound to the loopback interface."""
    if find_spec("marimo") is None:
        raise InputError("interactive lessons require `pip install marimo`; or add out=DIRECTORY to write the figures")
    from pnp.demos.inputs import DemoInputs

    settings = _get_input_settings(job)
    DemoInputs.from_settings(**settings)  # reports an invalid file in the terminal instead of the browser
    os.environ[demos.SETTINGS_VARIABLE] = json.dumps(settings)
    options = ["--host", "127.0.0.1", *(["--port", str(job.port)] if job.port else [])]
    options += [] if job.browser else ["--headless"]
    notebook_path = str(Path(demos.__file__).with_name("notebook") / "lesson_page.py")
    os.environ["MARIMO_SERVER_SKIP_UPDATE_CHECK"] = "1"
    sys.argv = ["marimo", "run", notebook_path, *options, "--", "--lesson", name]
    runpy.run_module("marimo", run_name="__main__")
