"""The default of every setting, from the code and conf/, and its description, from the comments in conf/.

A key's description is its inline comment, including continuation lines. A setting that the file does not assign is
written `# key: default  # description`. The description `as in NAME` refers to the same key in the file of NAME.
"""

import inspect
import re
from dataclasses import MISSING, dataclass, fields, is_dataclass

from pnp.acquisition.task import KSpaceOptions, SinglePixelOptions
from pnp.config.data import DataSelection
from pnp.config.factories import TARGET_KEY, omit_keys, resolve_target
from pnp.config.jobs import SCHEMAS
from pnp.config.jobs.comparing import FigureSettings
from pnp.config.noise import NoiseOptions
from pnp.config.registry import CONF_DIRECTORY
from pnp.config.schema import read_yaml
from pnp.config.solvers import TuningOptions
from pnp.tasks.single_pixel import MEASUREMENT_DERIVED_SETTINGS

KEY_LINE = re.compile(r"(?P<indent>  (?:- )?)?(?P<commented># )?(?P<key>[\w.]+):(?P<value>.*?)\s+# (?P<description>.*)")
CONTINUATION_LINE = re.compile(r" {8,}# (.*)")
REAL_DATA_SCHEMAS = {"task": (SinglePixelOptions, KSpaceOptions), "noise": (NoiseOptions,)}
NESTED_SCHEMAS = {
    "compare": {"data": (DataSelection,), "figure": (FigureSettings,)},
    "restore": REAL_DATA_SCHEMAS,
    "rank": REAL_DATA_SCHEMAS,
}
"""By job and key, the schemas of nested settings that no other file describes."""
EXCLUDED_KEYS = {
    "job": {"defaults", "data.name", "data.validation", "noise.peak"},
    "prior": {"method", "lacking", "solvers"},
    "solver": {"tasks", "filters"},
    "task": {"shape", "seed", *MEASUREMENT_DERIVED_SETTINGS},
    "train": {"model", "colour", "adapting"},
}
"""Keys that are valid only in a file, and arguments that pnp supplies itself."""
NESTED_BLOCK_KEYS = {"compare": "metric", "patterns": "task"}
"""The key under which a job's file assigns nested settings."""


@dataclass(frozen=True)
class Setting:
    name: str
    default: object
    description: str


def get_config_path(group, name):
    return CONF_DIRECTORY / ("" if group == "job" else group) / f"{name}.yaml"


def list_config_names(group):
    return list(SCHEMAS) if group == "job" else sorted(path.stem for path in (CONF_DIRECTORY / group).glob("*.yaml"))


def parse_comments(path):
    """Return the description of each key, and the YAML text of each commented-out default."""
    descriptions, commented_defaults = {}, {}
    parent = key = ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if match := KEY_LINE.fullmatch(line):
            key = f"{parent}.{match['key']}" if match["indent"] == "  " else match["key"]
            parent = parent if match["indent"] else key
            descriptions[key] = match["description"]
            if match["commented"] and match["value"]:
                commented_defaults[key] = match["value"]
        elif continuation := CONTINUATION_LINE.fullmatch(line):
            descriptions[key] += f" {continuation[1]}"
    return descriptions, commented_defaults


def _get_field_defaults(schema, prefix=""):
    defaults = {}
    for field in fields(schema):
        if is_dataclass(field.type):
            defaults |= _get_field_defaults(field.type, f"{field.name}.")
        else:
            has_factory = field.default_factory is not MISSING
            defaults[prefix + field.name] = field.default_factory() if has_factory else field.default
    return defaults


def _get_code_defaults(group, name, entry):
    if group == "job":
        defaults = _get_field_defaults(SCHEMAS[name])
        for key, schemas in NESTED_SCHEMAS.get(name, {}).items():
            for schema in schemas:
                defaults |= _get_field_defaults(schema, f"{key}.")
        return defaults
    target = resolve_target(entry)
    if is_dataclass(target):
        return _get_field_defaults(target) | (_get_field_defaults(TuningOptions) if group == "solver" else {})
    return {key: argument.default for key, argument in inspect.signature(target).parameters.items()}


def collect_defaults(group, name):
    """Return the default of every setting in the file or the code. The file takes precedence."""
    entry = read_yaml(get_config_path(group, name))
    block = NESTED_BLOCK_KEYS.get(name) if group == "job" else "model"
    file_defaults = entry | {f"{block}.{key}": value for key, value in entry.get(block, {}).items()}
    if group == "job" and name == "compare":
        file_defaults |= entry["defaults"][-1]
    return omit_keys(_get_code_defaults(group, name, entry) | file_defaults, TARGET_KEY, *EXCLUDED_KEYS.get(group, ()))


def collect_settings(group, name):
    """Return the settings in file order. An undocumented setting has an empty description."""
    descriptions = parse_comments(get_config_path(group, name))[0]
    defaults = collect_defaults(group, name)
    if group == "train":  # `pnp train --help` describes what the recipes do not
        job_descriptions = {
            key.removeprefix("train."): text for key, text in parse_comments(get_config_path("job", "train"))[0].items()
        }
        descriptions = {key: text for key, text in job_descriptions.items() if key in defaults} | descriptions
    elif (group, name) == ("job", "train"):
        descriptions = {key: text for key, text in descriptions.items() if not key.startswith("train.")}
    settings = []
    for key in omit_keys(descriptions | defaults, *EXCLUDED_KEYS.get(group, ())):
        description = descriptions.get(key, "")
        if reference := re.fullmatch(r"as in (\w+)", description):
            description = parse_comments(get_config_path(group, reference[1]))[0][key]
        settings.append(Setting(key, defaults.get(key, MISSING), description))
    return settings
