"""Hashes of everything that affects a result, so that a resumed run never reuses a stale one."""

import hashlib
import inspect
import json
import math
import re
import sys
import sysconfig
import uuid
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np
import torch

from pnp.config.method_schema import Method, MethodOverrides, TuningRecord
from pnp.config.plans import Plan
from pnp.config.registry import CONF_DIRECTORY
from pnp.io.files import hash_file
from priors.base import Prior

PACKAGE_DIRECTORY = Path(__file__).parent.parent
SOURCE_DIRECTORIES = (
    PACKAGE_DIRECTORY,
    PACKAGE_DIRECTORY.parent / "priors",
    PACKAGE_DIRECTORY.parent / "solvers",
    CONF_DIRECTORY,
)
PRESENTATION_DIRECTORIES = (PACKAGE_DIRECTORY / "cli", PACKAGE_DIRECTORY / "demos", PACKAGE_DIRECTORY / "report")
"""Their code cannot affect a restored image, so it is not hashed."""
LIBRARY_DIRECTORIES = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]
PROBE_SIDE = 32
"""The side in pixels of the image on which a prior's outputs are hashed."""
PROBE_SIGMAS = (0.02, 0.2)
"""The noise levels at which a prior's outputs are hashed: typical of a solver's last and first iterations."""


def compute_fingerprint(*values: Any) -> str:
    """Return the first 16 hexadecimal digits of the SHA-256 of arrays and JSON-serializable `values`."""
    sha = hashlib.sha256()
    for value in values:
        if isinstance(value, np.ndarray):
            sha.update(str(value.shape).encode() + value.tobytes())
        else:
            sha.update(json.dumps(value, sort_keys=True, default=serialize_object).encode())
    return sha.hexdigest()[:16]


def serialize_object(value: Any) -> str:
    """Return a string for a value that JSON cannot represent, which is the same in every process."""
    if isinstance(value, np.ndarray):
        return compute_fingerprint(value)
    if isinstance(value, torch.Tensor):
        return compute_fingerprint(value.detach().cpu().numpy())
    if isinstance(value, Method | MethodOverrides | TuningRecord):
        return compute_fingerprint(vars(value))
    return getattr(value, "__qualname__", re.sub(r" at 0x[0-9a-fA-F]+", "", str(value)))


def hash_runtime_objects(plan: Plan) -> dict[str, str]:
    """Return hashes of the state of `plan` that its settings and source files do not determine.

    These are the behavior of components that were passed as objects or defined without a source file, as in a
    notebook, and otherwise the parameters of the prior's torch modules, which it may have read from any file.
    """
    has_source_files = all(_get_module_path(sys.modules.get(name)) for name in plan.modules)
    hashes: dict[str, str] = {}
    for prefix, nested_plan in (("start", plan.initial), ("specialized", plan.specialized)):
        if isinstance(nested_plan, Plan):
            hashes |= {f"{prefix}_{key}": value for key, value in hash_runtime_objects(nested_plan).items()}
    if "object" in plan.settings["prior"] or not has_source_files:
        hashes["prior_outputs"] = _hash_prior_outputs(plan.prior)
    elif modules := Prior.get_trainable_modules(plan.prior):  # an override may prepare its modules for training
        hashes["prior_parameters"] = _hash_parameters(modules.values())
    if "object" in plan.settings["solver"] or not has_source_files:
        functions = filter(inspect.isfunction, vars(type(plan.solver)).values())
        bytecode = [_serialize_bytecode(function.__code__) for function in functions]
        hashes["solver_state"] = compute_fingerprint(vars(plan.solver), bytecode)
    return hashes


def hash_source_code(module_names: Iterable[str]) -> dict[str, str]:
    """Return the hash of pnp's source under the key `pnp`, and that of each other module behind `module_names`."""
    return {"pnp": _hash_package_source()} | _hash_user_modules(module_names)


def _hash_parameters(modules: Iterable[torch.nn.Module]) -> str:
    """Return the hash of the raw bytes of all initialized parameters, since NumPy lacks some of torch's dtypes."""
    parameters = (parameter for module in modules for parameter in module.parameters())
    initialized = (parameter.detach() for parameter in parameters if not torch.nn.parameter.is_lazy(parameter))
    return compute_fingerprint([parameter.contiguous().flatten().view(torch.uint8) for parameter in initialized])


def _hash_prior_outputs(prior: Prior) -> str:
    """Return the hash of the prior's outputs on a fixed input, which depend on its weights, closures and globals.

    The input has a shape that `prior.spec` declares. A prior that rejects it gets a unique hash, so its results are
    never reused.
    """
    channel_count, spatial_dims = (prior.spec.channels or (1,))[0], (prior.spec.spatial_dims or (2,))[0]
    side = math.ceil(PROBE_SIDE / prior.spec.size_multiple) * prior.spec.size_multiple
    x = torch.rand(1, channel_count, *[side] * spatial_dims, generator=torch.Generator().manual_seed(0))
    outputs = []
    for method_name in ("denoise", "score"):
        with suppress(Exception), torch.no_grad():  # the prior may lack the method, or accept only one image size
            outputs += [getattr(prior, method_name)(x.clone(), sigma) for sigma in PROBE_SIGMAS]
    return compute_fingerprint(outputs) if outputs else uuid.uuid4().hex


def _serialize_bytecode(code: CodeType) -> list[Any]:
    constants = [_serialize_bytecode(value) if isinstance(value, CodeType) else value for value in code.co_consts]
    return [code.co_code.hex(), code.co_names, constants]


@cache
def _hash_package_source() -> str:
    paths = {path for root in SOURCE_DIRECTORIES for suffix in ("py", "yaml") for path in root.rglob(f"*.{suffix}")}
    return compute_fingerprint(
        sorted(hash_file(path) for path in paths if not _is_within(path, PRESENTATION_DIRECTORIES))
    )


def _hash_user_modules(module_names: Iterable[str]) -> dict[str, str]:
    """Return the SHA-256 of each named module outside pnp, and of its transitive dependencies other than libraries."""
    pending = [sys.modules[name] for name in module_names if name in sys.modules]
    hashes: dict[str, str] = {}
    while pending:
        module = pending.pop()
        path = _get_module_path(module)
        if module.__name__ in hashes or not path or _is_within(path, SOURCE_DIRECTORIES):
            continue
        hashes[module.__name__] = hash_file(path)
        for dependency in (*_list_referenced_modules(module), *_list_sibling_modules(path)):
            dependency_path = _get_module_path(dependency)
            if dependency_path and not _is_library_file(dependency_path):
                pending.append(dependency)
    return dict(sorted(hashes.items()))


def _list_referenced_modules(module: ModuleType) -> list[ModuleType]:
    return list(filter(None, map(inspect.getmodule, vars(module).values())))


def _list_sibling_modules(path: Path) -> list[ModuleType]:
    """Return the imported modules in the directory of `path`, since `from helper import NUMBER` leaves no reference."""
    modules = filter(None, (sys.modules.get(sibling.stem) for sibling in path.parent.glob("*.py")))
    return [module for module in modules if (source := _get_module_path(module)) and source.parent == path.parent]


def _get_module_path(module: ModuleType | None) -> Path | None:
    filename = getattr(module, "__file__", None)
    return Path(filename) if filename and Path(filename).is_file() else None


def _is_library_file(path: Path) -> bool:
    """Return True for the standard library and installed packages, including those of a parent environment."""
    return _is_within(path, LIBRARY_DIRECTORIES) or not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def _is_within(path: Path, directories: Iterable[Path]) -> bool:
    return any(map(path.is_relative_to, directories))
