"""Translate command-line arguments to Hydra's override grammar, which rejects or misreads many ordinary paths."""

import os
import re

from pnp.cli.experiments import resolve_experiment_name
from pnp.config.jobs.comparing import NAMED_GROUPS
from pnp.config.schema import escape_interpolation
from priors.errors import InputError

LITERAL_KEYS = (
    *NAMED_GROUPS,
    "input",
    "image",
    "output",
    "out",
    "method",
    "methods",
    "metrics",
    "figure.images",
    "measured",
    "plugins",
    "variable",
    "task.kernel",
    "task.mask",
    "task.patterns",
    "task.indices",
    "task.angles",
    "task.variable",
    "prior.weights",
    "train.start",
)
"""The keys whose values are names or paths, which are taken literally."""
LIST_KEYS = (
    *("task", "data", "methods", "metrics", "plugins", "figure.images"),
    *("task.kernel", "task.mask", "task.indices", "task.angles"),
)
"""The literal keys that also accept a list."""
OPTIONAL_BRACKET_KEYS = ("methods", "metrics", "figure.images")
"""The list keys whose brackets may be omitted."""


def translate_arguments(job_name: str, arguments: list[str], is_sweep: bool) -> list[str]:
    """Return Hydra overrides. Positional arguments (`report`'s directories, `demo`'s lesson) become `names`."""
    overrides, positionals = [], []
    for argument in arguments:
        is_run_directory = job_name == "report" and os.path.exists(argument)  # its name may contain "="
        if is_run_directory or (job_name in ("report", "demo") and "=" not in argument):
            positionals.append(quote_string(argument))
        else:
            overrides.append(_translate_assignment(job_name, argument, is_sweep))
    return overrides + ([f"names=[{','.join(positionals)}]"] if positionals else [])


def quote_string(text: str) -> str:
    """Return `text` as a quoted Hydra string in which nothing is interpolated."""
    text = escape_interpolation(text)
    return "'" + re.sub(r"(\\*)('|$)", lambda match: 2 * match[1] + ("\\'" if match[2] else ""), text) + "'"


def _translate_assignment(job_name: str, argument: str, is_sweep: bool) -> str:
    prefixed_key, equals_sign, text = argument.partition("=")
    key = prefixed_key.lstrip("+")
    if not equals_sign:
        list_remedy = "the shell may have split a list, so quote it: 'methods=[a,b]'"
        remedy = list_remedy if "]" in argument else f"see `pnp {job_name} --help`"
        raise InputError(f"{argument!r} is not of the form key=value; {remedy}")
    if key in ("task", "data") and text.startswith("[") and job_name != "compare" and not os.path.exists(text):
        raise InputError(f"{key}={text} is a list, which only `pnp compare` accepts; give `pnp {job_name}` one value")
    value = _translate_literal(key, text, is_sweep) if key in LITERAL_KEYS else text
    if key == "experiment" and job_name == "compare":
        names = _split_at_commas(text) if is_sweep and not os.path.exists(text) else [text]
        return f"experiment={','.join(resolve_experiment_name(_strip_quotes(name)) for name in names)}"
    if key in NAMED_GROUPS and text.startswith("{"):
        return f"++{key}={text}"
    if key in (*NAMED_GROUPS, "method"):  # overriding the group itself would make Hydra load a file of conf/
        return f"++{key}.name={value}"
    # With ++, Hydra accepts any key, and the job's schema validates it.
    return f"{prefixed_key}={value}" if key.startswith(("hydra", "~")) else f"++{key}={value}"


def _translate_literal(key: str, text: str, is_sweep: bool) -> str:
    """Return the Hydra value for one of `LITERAL_KEYS`. An existing path is never parsed."""
    if os.path.exists(text) and key != "figure.images":  # unlike Path.exists, it accepts text that is too long
        return quote_string(text)
    if text == "null":
        return text
    if is_sweep and key not in ("out", "output") and len(choices := _split_at_commas(text)) > 1:
        return ",".join(_translate_literal(key, choice, False) for choice in choices)
    if key == "methods" and (pairs := _parse_label_mapping(text)):
        return "[" + ",".join(_format_labeled_method(label, method) for label, method in pairs) + "]"
    if key in OPTIONAL_BRACKET_KEYS and text.startswith("{"):
        return text
    has_brackets = text.startswith("[") and text.endswith("]")
    is_implicit_list = key in OPTIONAL_BRACKET_KEYS and (key == "figure.images" or len(_split_at_commas(text)) > 1)
    if (key in LIST_KEYS and has_brackets) or is_implicit_list:
        if key in ("task.indices", "task.angles"):
            return text
        items = _split_at_commas(text[1:-1] if has_brackets else text)
        return "[" + ",".join(_translate_item(key, item) for item in items if item) + "]"
    return _translate_item(key, text) if key == "methods" else quote_string(_strip_quotes(text))


def _translate_item(key: str, text: str) -> str:
    """Return the Hydra value of one list item. In `methods`, `Tuned=tuned/tv.yaml` labels a method."""
    if os.path.exists(text):
        return quote_string(text)
    if text == "null" or text.startswith(("{", "[")):
        return text
    label, equals_sign, method = _strip_quotes(text).rpartition("=")
    if key == "methods" and equals_sign:
        return _format_labeled_method(label, method)
    return quote_string(_strip_quotes(text))


def _parse_label_mapping(text: str) -> list[tuple[str, str]]:
    """Return the (label, method) pairs of a mapping such as `{TV: tv, Tuned: tuned/tv.yaml}`, or [] for other text."""
    if not re.fullmatch(r"\{[^{}\[\]]*\}", text):
        return []
    entries = (item.partition(":") for item in _split_at_commas(text[1:-1]))
    pairs = [(label.strip(), method) for label, _, method in entries]
    is_inline_method = {"base", "prior", "solver"} & dict(pairs).keys()
    return [] if is_inline_method else pairs


def _format_labeled_method(label: str, method: str) -> str:
    name, base = (quote_string(_strip_quotes(text.strip())) for text in (label, method))
    return f"{{name:{name},base:{base}}}"


def _strip_quotes(text: str) -> str:
    """Remove the enclosing quotes that a user adds for Hydra's own grammar."""
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] in "'\"" and text[0] not in text[1:-1] else text


def _split_at_commas(text: str) -> list[str]:
    """Split `text` at the commas that are outside all brackets and quotes."""
    items = [""]
    depth = 0
    for token in re.findall(r"""(?<!\w)'[^']*'|(?<!\w)"[^"]*"|.""", text, re.DOTALL):
        depth += (token in ("[", "{", "(")) - (token in ("]", "}", ")"))
        if token == "," and depth <= 0:
            items.append("")
        else:
            items[-1] += token
    return [item.strip() for item in items]
