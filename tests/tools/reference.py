"""`python tests/tools/reference.py` writes docs/reference.md from the docstrings and from conf/."""

import inspect
import re
import textwrap
from dataclasses import MISSING
from pathlib import Path

import yaml
from docstrings import get_call_signature, parse_argument_descriptions, parse_sections
from setting_descriptions import collect_settings, get_config_path, list_config_names

import pnp
from pnp.config.method_schema import TASK_KINDS
from pnp.config.methods import load_method
from pnp.config.registry import CONF_DIRECTORY, METHODS

PAGE_PATH = Path(__file__).parents[2] / "docs" / "reference.md"
LINE_WIDTH = 110
MAX_DEFAULT_LENGTH = 60
"""A longer default would make its table row unreadable, so the row refers to the file."""
TOPICS = {
    "Restoring and comparing": "restore Result build_reconstructor rank compare rescore tune prior from_denoiser "
    "InputError Diverged",
    "Operators": "Space Identity Mask Blur Downsample Bayer SinglePixel Matrix Fourier Radon",
    "Custom components": "Prior PriorSpec GreyPrior Operator Noise Solver Step register_prior register_task "
    "register_noise register_solver register_metric load_plugins check",
}
GROUPS = {
    "job": ("Jobs", "Pass a setting as `pnp JOB key=value`. `pnp JOB --help` prints the same descriptions."),
    "prior": ("Priors", 'Override a setting as `prior.p=0.5`, or in Python as `pnp.prior("lp", p=0.5)`.'),
    "solver": (
        "Solvers",
        "Override a setting as `solver.iterations=50`. These defaults are the lowest of "
        "[several layers](configuration.md#settings): the solver's file overrides some per task type, and a "
        "method overrides more. A run's `config.yaml` holds the values that it used.",
    ),
    "task": ("Tasks", "Override a setting as `task.rate=0.2`. Real data have [additional settings](#job-restore)."),
    "noise": (
        "Noise models",
        "Override a setting as `noise.peak=10`. The defaults are for the noise that a comparison simulates. "
        "For real data, every omitted parameter is estimated.",
    ),
    "train": (
        "Recipes",
        "Override a setting as `train.steps=2000`. The file of `cnn` overrides some defaults for color images, and for "
        "fine-tuning trained weights.",
    ),
}
INTRODUCTION = """# Reference

This page lists every public name of the Python package, every setting of the command, and the solvers of every method.
`python tests/tools/reference.py` generates it from the docstrings and the comments in `conf/`, so edit those and
not this page. The examples begin with `import numpy as np` and `import pnp`."""
METHODS_TEXT = """## Methods

A method is a prior with the solver that [tuning](comparing.md#tuning) selected for each task type. `random` and
`structured` are the two types of single-pixel patterns. "From" names an initial estimate other than the
default. "With" names the `specialized_prior`, which replaces the method's prior on the problems that it
supports. Each method's file holds its tuned settings."""


def _format_anchor_link(title, text=None):
    return f"[{text or title}](#{title.lower().replace(' ', '-').replace('.', '')})"


def _format_file_link(text, path):
    return f"[{text}](../conf/{path.relative_to(CONF_DIRECTORY).as_posix()})"


def _format_table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def _format_public_title(name):
    """The prefix "class" distinguishes the anchor of `pnp.Prior` from that of `pnp.prior`."""
    return f"{'class ' * inspect.isclass(getattr(pnp, name))}pnp.{name}"


def _render_public_name(name):
    public_object = getattr(pnp, name)
    sections = parse_sections(public_object)
    signature = re.sub(r"<class '(\w+)'>", r"\1", str(get_call_signature(public_object)))
    call = textwrap.fill(f"pnp.{name}{signature}", LINE_WIDTH, subsequent_indent="    ")
    yield f"### {_format_public_title(name)}"
    yield f"```text\n{call}\n```"
    yield sections[""]
    if arguments := parse_argument_descriptions(public_object):
        rows = [[", ".join(f"`{argument}`" for argument in names), text] for names, text in arguments.items()]
        yield _format_table(["Argument", "Meaning"], rows)
    for method in sorted(getattr(public_object, "__abstractmethods__", ())):
        required = getattr(public_object, method)
        yield f"A subclass must implement `{method}{get_call_signature(required)}`.\n\n> {inspect.getdoc(required)}"
    if "Returns" in sections:
        yield f"**Returns** {sections['Returns']}"
    yield f"```pycon\n{sections['Example']}\n```"


def _format_default(value):
    if value is MISSING or value in ({}, {"name": None}):
        return ""
    is_name_only = isinstance(value, dict) and list(value) == ["name"]
    flow_list = yaml.safe_dump([value["name"] if is_name_only else value], default_flow_style=True, sort_keys=False)
    text = flow_list.strip()[1:-1]
    return f"`{text}`" if len(text) <= MAX_DEFAULT_LENGTH else "see the file"


def _format_config_title(group, name):
    return f"{'Recipe' if group == 'train' else group.capitalize()} {name}"


def _render_settings(group, name):
    path = get_config_path(group, name)
    heading = re.match(r"(# .*\n)*", path.read_text(encoding="utf-8"))[0]
    summary = "" if group == "job" else heading.replace("# ", "")
    rows = [
        [f"`{setting.name}`", _format_default(setting.default), setting.description]
        for setting in collect_settings(group, name)
    ]
    yield f"### {_format_config_title(group, name)}"
    yield f"{summary}Its file is {_format_file_link(f'`{path.name}`', path)}."
    yield _format_table(["Setting", "Default", "Meaning"], rows) if rows else "It has no settings."


def _format_variant(variant):
    specialization = f" with {variant.specialized_prior}" if variant.specialized_prior else ""
    initialization = f" from {variant.start}" if variant.start else ""
    return variant.solver.name + specialization + initialization


def _render_method_table():
    kinds = [*TASK_KINDS, pnp.Fourier.kind, pnp.Radon.kind]
    rows = []
    for name in METHODS.builtin_names:
        variants = [load_method(name).resolve_variant(kind) for kind in kinds]
        link = _format_file_link(f"`{name}`", get_config_path("method", name))
        rows.append([link, variants[0].prior.name, *map(_format_variant, variants)])
    return _format_table(["Method", "Prior", *kinds], rows)


def _generate_contents_rows():
    for topic, names in TOPICS.items():
        yield [
            _format_anchor_link(topic),
            ", ".join(_format_anchor_link(_format_public_title(name), name) for name in names.split()),
        ]
    for group, (title, _) in GROUPS.items():
        yield [
            _format_anchor_link(title),
            ", ".join(
                _format_anchor_link(_format_config_title(group, name), name) for name in list_config_names(group)
            ),
        ]
    yield [_format_anchor_link("Methods"), "the solver of each method, for each task type"]


def render_page():
    blocks = [INTRODUCTION, _format_table(["Section", "Entries"], _generate_contents_rows())]
    for topic, names in TOPICS.items():
        blocks += [f"## {topic}", *(block for name in names.split() for block in _render_public_name(name))]
    for group, (title, text) in GROUPS.items():
        blocks += [f"## {title}", textwrap.fill(text, LINE_WIDTH)]
        blocks += [block for name in list_config_names(group) for block in _render_settings(group, name)]
    return "\n\n".join([*blocks, METHODS_TEXT, _render_method_table()]) + "\n"


if __name__ == "__main__":
    PAGE_PATH.write_text(render_page(), encoding="utf-8")
