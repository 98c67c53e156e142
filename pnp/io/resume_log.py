"""Record the finished steps and outputs of a job, so that the same command resumes after a failure or a kill."""

import json
import shutil
from pathlib import Path
from typing import Any, TypedDict

from pnp.io.files import hash_file, make_safe_filename, write_text


class FileSignature(TypedDict):
    """Identifies a file's content. `mtime_ns` only saves hashing a file that has not been touched."""

    size: int
    mtime_ns: int
    sha256: str


def compute_file_signature(path: Path) -> FileSignature:
    """Return the signature of an existing file."""
    status = path.stat()
    return FileSignature(size=status.st_size, mtime_ns=status.st_mtime_ns, sha256=hash_file(path))


def matches_signature(path: Path, signature: FileSignature) -> bool:
    """Return True if `path` exists and has the content of `signature`, even if it has been copied or touched since."""
    if not path.is_file() or (status := path.stat()).st_size != signature["size"]:
        return False
    return status.st_mtime_ns == signature["mtime_ns"] or hash_file(path) == signature["sha256"]


class ResumeLog:
    """A persistent mapping from step names to JSON values, with one atomically written file per step.

    Args:
        output_directory: the job's output directory. The log is its hidden subdirectory `.pnp-{identity}`.
        identity: distinguishes the logs of different jobs, usually a hash of the settings.
    """

    def __init__(self, output_directory: Path, identity: str) -> None:
        self.directory = output_directory / f".pnp-{identity}"

    def _get_step_path(self, step: str) -> Path:
        return self.directory / f"{make_safe_filename(step)}.json"

    def __contains__(self, step: str) -> bool:
        return self._get_step_path(step).exists()

    def __getitem__(self, step: str) -> Any:
        return json.loads(self._get_step_path(step).read_bytes())

    def __setitem__(self, step: str, value: Any) -> None:
        write_text(self._get_step_path(step), json.dumps(value))

    def _read_output_records(self, path: Path) -> list[dict[str, Any]]:
        step = f"output {path.name}"
        return self[step] if step in self else []  # noqa: SIM401 (the log has no `get`)

    def record_output(self, path: Path, temporary_path: Path, **details: Any) -> None:
        """Record that the job writes the file `path`.

        Called as the `before_commit` hook of `open_atomic`, it leaves no moment at which a killed job has an
        unrecorded output. Earlier records of `path` are kept, because the rename may never happen.

        Args:
            path: a file in the output directory.
            temporary_path: the complete file that is about to be renamed to `path`.
            details: JSON values to store in the record.
        """
        record = {"signature": compute_file_signature(temporary_path), **details}
        self[f"output {path.name}"] = [record, *self._read_output_records(path)]

    def find_output_record(self, path: Path) -> dict[str, Any] | None:
        """Return the newest record that matches the current content of `path`, or `None` if there is none."""
        records = self._read_output_records(path)
        return next((record for record in records if matches_signature(path, record["signature"])), None)

    def has_written(self, path: Path) -> bool:
        """Return True if `path` is an unmodified output of this job."""
        return self.find_output_record(path) is not None

    def delete_directory(self) -> None:
        """Delete the log of a complete job."""
        shutil.rmtree(self.directory, ignore_errors=True)
