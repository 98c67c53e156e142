"""The names under which methods appear in tables."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pnp.config.choices import WEIGHTS_SUFFIX, ComponentChoice
from pnp.config.registry import METHODS, YAML_SUFFIXES
from pnp.io.names import get_unique_path_labels
from priors.errors import InputError


def get_method_label(method: Any) -> str:
    """Return the default label of a method, given in any form that `load_method` takes."""
    if isinstance(method, str | Path):
        path = Path(method)
        if path.name == f"weights{WEIGHTS_SUFFIX}" and path.parent.name:  # `pnp train` gives every file that name
            return path.parent.name
        return path.stem if is_method_path(path) else str(method)
    if isinstance(method, Mapping):
        components = [ComponentChoice.from_value(method.get(key)).identity for key in ("prior", "solver")]
        pairing = "+".join(get_method_label(component) for component in components if component is not None)
        return str(method.get("name") or pairing or get_method_label(method.get("base") or "method"))
    return getattr(method, "name", None) or getattr(method, "__name__", type(method).__name__)


def is_label_mapping(methods: Any) -> bool:
    """Return True if `methods` maps labels to methods. A mapping with the keys of a method file is one method."""
    return isinstance(methods, Mapping) and not {"base", "prior", "solver"} & methods.keys()


def label_methods(methods: Any) -> dict[str, Any]:
    """Return methods by their unique labels, from a list, one method, or a mapping of labels to methods."""
    if is_label_mapping(methods):
        return {str(label): method for label, method in methods.items()}
    method_list = list(methods) if isinstance(methods, list | tuple) else [methods]
    labels = [str(_read_stated_name(method) or get_method_label(method)) for method in method_list]
    pairs = list(zip(labels, method_list, strict=True))
    labeled = {}
    for label, method in pairs:
        if labels.count(label) > 1 and is_method_path(method):
            namesakes = [Path(other) for other_label, other in pairs if other_label == label and is_method_path(other)]
            label = get_file_label(label, Path(method), namesakes)
        labeled[label] = method
    if not method_list or len(labeled) < len(method_list):
        raise InputError(f"methods must be one or more with different names, not {labels}; label them: [a=tv,b=tv]")
    return labeled


def is_method_path(method: Any) -> bool:
    """Return True if `method` is the path of a method file or of a weights file."""
    return isinstance(method, str | Path) and Path(method).suffix in (*YAML_SUFFIXES, WEIGHTS_SUFFIX)


def get_file_label(name: str, path: Path, namesakes: list[Path]) -> str:
    """Return the label of a file that has another method's `name`: `tuned/tv.yaml` beside `tv` is `tv (tuned)`."""
    directory = get_unique_path_labels([namesake.parent for namesake in namesakes])[path.parent]
    return f"{name} ({directory or 'file'})"


def _read_stated_name(method: Any) -> str | None:
    return METHODS[str(method)].get("name") if is_method_path(method) and Path(method).suffix in YAML_SUFFIXES else None
