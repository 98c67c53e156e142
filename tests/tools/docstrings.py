"""Parsing of the docstrings and signatures of public names."""

import inspect
import re
import textwrap

SECTION_HEADING = re.compile(r"^(Args|Returns|Example):\n", re.MULTILINE)


def parse_sections(public_object):
    """Return the text of each docstring section by heading. The description has the key ""."""
    description, *rest = SECTION_HEADING.split(inspect.cleandoc(public_object.__doc__))
    bodies = (textwrap.dedent(body).strip() for body in rest[1::2])
    return {"": description.strip(), **dict(zip(rest[::2], bodies, strict=True))}


def parse_argument_descriptions(public_object):
    """Return the entries of the `Args` section. Each key is the tuple of the arguments that an entry describes."""
    entries = re.split(r"\n(?=\S)", parse_sections(public_object).get("Args", ""))
    pairs = (" ".join(entry.split()).split(": ", 1) for entry in entries if entry)
    return {tuple(names.split(", ")): description for names, description in pairs}


def get_call_signature(public_object):
    """Return the signature without `self` and without annotations."""
    if inspect.isclass(public_object) and issubclass(public_object, Exception):
        return inspect.signature(lambda message: None)
    parameters = inspect.signature(public_object).parameters.values()
    return inspect.Signature([p.replace(annotation=p.empty) for p in parameters if p.name != "self"])
