"""Path validation, atomic writes, file hashes and safe file names."""

import hashlib
import os
import re
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from priors.errors import InputError

CommitHook = Callable[[Path, Path], None]
"""Receives the destination and the complete temporary file just before the rename. An exception cancels the write."""

_TEMPORARY_NAME = re.compile(r"\.\d+-\d+-(?P<safe_name>.+)\.partial")


def require_existing_path(path: str | Path) -> Path:
    """Return `path` with `~` expanded, or raise InputError if it does not exist."""
    expanded = Path(path).expanduser()
    if not expanded.exists():
        raise InputError(f"{path}: no such file or directory")
    return expanded


def validate_output_path(
    path: Path, overwrite: bool, remedy: str = "choose another name, or add overwrite=true"
) -> None:
    """Raise InputError if `path` cannot be written, or exists while `overwrite` is False. Call it before any work."""
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists; {remedy}")
    if path.exists() and not _is_writable(path):
        raise InputError(f"{path} is read-only; choose another name")
    validate_output_directory(path.parent)


def validate_output_directory(directory: Path) -> None:
    """Raise InputError if no file can be created in `directory`, which need not exist yet."""
    ancestor = next(path for path in (directory.absolute(), *directory.absolute().parents) if path.exists())
    if not ancestor.is_dir():
        raise InputError(f"{ancestor} is a file, not a directory; choose another directory")
    try:
        tempfile.TemporaryFile(dir=ancestor).close()
    except OSError as error:
        raise InputError(f"{ancestor} is read-only ({error.strerror}); choose another directory") from error
    if not _is_writable(ancestor):
        raise InputError(f"{ancestor} is read-only; choose another directory")


def _is_writable(path: Path) -> bool:
    """Check the permission bits too, because `os.access` lets an administrator write to a read-only path."""
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)


@contextmanager
def open_atomic(path: Path, overwrite: bool = True, before_commit: CommitHook | None = None) -> Iterator[BinaryIO]:
    """Yield a temporary file, which is renamed to `path` if the block succeeds and deleted otherwise.

    Args:
        path: the destination. Missing parent directories are created.
        overwrite: if False, never replace a file, not even one that was created during the block.
        before_commit: called just before the rename.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{os.getpid()}-{threading.get_ident()}-{make_safe_filename(path.name)}.partial")
    try:
        with temporary_path.open("w+b") as file:
            yield file
        if before_commit:
            before_commit(path, temporary_path)
        if overwrite:
            temporary_path.replace(path)
        else:
            _rename_exclusively(temporary_path, path)
    finally:
        temporary_path.unlink(missing_ok=True)


def _rename_exclusively(temporary_path: Path, path: Path) -> None:
    try:
        os.link(temporary_path, path)  # fails if `path` exists, whereas a rename would replace it
    except OSError as error:
        if path.exists():
            raise InputError(f"{path} was created concurrently and is not replaced; choose another name") from error
        temporary_path.rename(path)  # FAT and exFAT have no hard links


def remove_temporary_files(directory: Path, names: Iterable[str]) -> None:
    """Delete the temporary files that a killed process left in `directory` while writing the files `names`."""
    safe_names = set(map(make_safe_filename, names))
    for path in directory.glob(".*.partial"):
        if (match := _TEMPORARY_NAME.fullmatch(path.name)) and match["safe_name"] in safe_names:
            path.unlink(missing_ok=True)


def write_text(path: Path, text: str, overwrite: bool = True) -> None:
    """Write `text` atomically as UTF-8."""
    with open_atomic(path, overwrite) as file:
        file.write(text.encode(errors="replace"))


def hash_file(path: Path) -> str:
    """Return the hexadecimal SHA-256 digest of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def make_safe_filename(name: str) -> str:
    """Return a file name for any string. Distinct strings get distinct names, even on case-insensitive file systems."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_+.=-]{0,59}", name):
        return name
    digest = hashlib.sha256(name.encode(errors="surrogateescape")).hexdigest()
    return re.sub(r"[^\w+.=-]+", "_", name)[:50].lstrip(".") + "~" + digest[:8]
