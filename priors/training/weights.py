"""Weights files and checkpoints: safetensors with one JSON header."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from priors.errors import InputError

FORMAT_VERSION = 1
PACKAGE_DIRECTORY = Path(__file__).parent.parent


class Header(TypedDict):
    """The JSON header of a weights file. `recipe` holds the fields of the prior's `Recipe`, and the seed."""

    format: int
    kind: str
    sha256: str
    recipe: Any
    data: dict[str, str | int]
    step: int
    validation: dict[str, str | float]


@dataclass(frozen=True)
class Weights:
    """The tensors and the header of a weights file."""

    tensors: dict[str, Tensor]
    header: Header
    path: Path

    def validate_shapes(self, shapes: dict[str, tuple[int, ...]]) -> None:
        """Raise InputError unless the tensors have exactly the names and `shapes` that the file's recipe implies."""
        if {name: tuple(tensor.shape) for name, tensor in self.tensors.items()} != shapes:
            raise InputError(f"{self.path}: the arrays do not match the recipe in the file; train it again")


def _hash_tensors(tensors: dict[str, Tensor]) -> str:
    """Return the SHA-256 of the tensors' names and values."""
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(name.encode() + tensors[name].contiguous().numpy().tobytes())
    return digest.hexdigest()


def write_weights(path: Path, kind: str, tensors: dict[str, Tensor], **header: Any) -> None:
    """Write `tensors` and `header` to `path` atomically, so that an interrupted run leaves the previous file intact."""
    tensors = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    header = {"format": FORMAT_VERSION, "kind": kind, "sha256": _hash_tensors(tensors), **header}
    temporary_path = path.with_name(path.name + ".partial")
    temporary_path.write_bytes(save(tensors, {"pnp": json.dumps(header)}))
    temporary_path.replace(path)


def get_shipped_weights_path(kind: str, colour: bool = False) -> Path:
    """Return the path of the weights that ship with the prior `kind`."""
    return PACKAGE_DIRECTORY / kind / f"{'colour' if colour else 'weights'}.safetensors"


def read_header(path: str | Path | None, kind: str | None) -> Header:
    """Return the header of the file `path`, by default the shipped one. It must be of the prior `kind`, if given."""
    path = _resolve_path(path, kind)
    if not path.is_file():
        raise InputError(f"{path}: no such weights file; give the weights.safetensors that `pnp train` wrote")
    try:
        with safe_open(path, "pt") as file:
            header: Header = json.loads((file.metadata() or {})["pnp"])
        version, stored_kind, _ = header["format"], header["kind"], header["sha256"]
    except (SafetensorError, KeyError, ValueError) as error:
        raise InputError(f"{path} is damaged or was not written by `pnp train`; copy or train it again") from error
    if version != FORMAT_VERSION:
        raise InputError(f"{path} has format version {version}, but this pnp reads {FORMAT_VERSION}; upgrade pnp")
    if kind and stored_kind != kind:
        raise InputError(f"{path} holds a {stored_kind}, not a {kind}; give the weights of `pnp train prior={kind}`")
    return header


def read_weights(path: str | Path | None, kind: str | None) -> Weights:
    """Return the file that `read_header` describes, after verifying the checksum of its tensors."""
    header = read_header(path, kind)
    path = _resolve_path(path, kind)
    with safe_open(path, "pt") as file:
        # Cloned, because Windows cannot replace a file while a tensor maps it.
        tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    if header["sha256"] != _hash_tensors(tensors):
        raise InputError(f"{path} is damaged: its checksum does not match; copy or train it again")
    return Weights(tensors, header, path)


def _resolve_path(path: str | Path | None, kind: str | None) -> Path:
    return get_shipped_weights_path(str(kind)) if path is None else Path(path).expanduser()


def get_initial_weights_path(start: str, kind: str, colour: bool) -> Path:
    """Return the path that `train.start` denotes: a file, or `shipped`."""
    return get_shipped_weights_path(kind, colour) if start == "shipped" else Path(start)


def read_kind(path: str | Path) -> str:
    """Return the name of the prior whose weights the file `path` holds."""
    return read_header(path, None)["kind"]
