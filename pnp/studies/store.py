"""The run directory. Each result is written atomically when it finishes, under a hash of all its inputs."""

import json
import platform
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch
import yaml

from pnp.io.files import (
    make_safe_filename,
    open_atomic,
    require_existing_path,
    validate_output_directory,
    validate_output_path,
    write_text,
)
from pnp.io.images import IMAGE_SUFFIXES
from pnp.io.writing import write_image
from pnp.studies.fingerprints import serialize_object
from pnp.studies.rows import Row
from priors.errors import InputError

RUN_FORMAT = 1
RECORD_FILENAME = "run.json"
OUTPUT_NAMES = (
    *("results.csv", "summary.csv", "config.yaml", "report.html", "images"),
    *("table.md", "table.tex", "table.csv", "details.tex", "figure.png", "figure.pdf", "figure.svg"),
)
"""The entries of a run directory that are replaced only with `overwrite`."""
RECORDED_PACKAGES = ("pnp-priors", "torch", "numpy", "scipy", "scikit-image", "numba", "hydra-core")


class RunDirectory:
    """The writable directory of one run.

    Args:
        path: a new directory, or one whose run has the same `fingerprint`. Any other raises InputError.
        fingerprint: the hash of the run's resolved configuration.
        overwrite: accept a directory that holds other results.
        stores_floats: store each estimate as the float array that was scored, in addition to its 8-bit PNG.
    """

    def __init__(self, path: Path, fingerprint: str, overwrite: bool, stores_floats: bool = True) -> None:
        self.path = path
        self.fingerprint = fingerprint
        self.stores_floats = stores_floats
        if path.exists() and not path.is_dir():
            raise InputError(f"out={path} is a file; give a directory")
        validate_output_directory(path)
        has_record = (path / RECORD_FILENAME).exists()
        self._may_replace_record = overwrite or has_record
        if has_record:
            has_other_results = _read_record(path)["identity"] != fingerprint
        else:
            has_other_results = any((path / name).exists() for name in OUTPUT_NAMES)
            if not has_other_results and any(file.suffix.lower() in IMAGE_SUFFIXES for file in path.glob("*")):
                raise InputError(f"out={path} holds images, which the figures would be mixed with; choose another out=")
        if has_other_results and not overwrite:
            raise InputError(f"out={path} holds other results; choose another out=, or add overwrite=true")

    def write_record(self, config: dict[str, Any], rows: list[Row] | None, **metadata: Any) -> dict[str, Any]:
        """Write run.json and config.yaml, and return the stored record. `rows` is `None` until the run is complete."""
        machine = {
            "python": platform.python_version(),
            "system": platform.platform(),
            "threads": torch.get_num_threads(),
        }
        versions = {name: version(name) for name in RECORDED_PACKAGES}
        record = {"format": RUN_FORMAT, "identity": self.fingerprint, "machine": machine, "versions": versions}
        text = json.dumps(record | metadata | {"config": config, "rows": rows}, default=serialize_object)
        # A concurrent run may have created the record since the constructor checked.
        write_text(self.path / RECORD_FILENAME, text, overwrite=self._may_replace_record)
        self._may_replace_record = True
        record = json.loads(text)
        write_text(self.path / "config.yaml", yaml.safe_dump(record["config"], sort_keys=False, allow_unicode=True))
        return record

    def load_row(self, key: str) -> Row | None:
        """Return the row stored under `key`, or `None` if it or its image file is missing."""
        path = self.path / "rows" / f"{key}.json"
        row = json.loads(path.read_bytes()) if path.exists() else None
        return row if row and (self.path / row["file"]).exists() else None

    def save_row(self, key: str, row: Row) -> None:
        """Store `row` under `key`."""
        write_text(self.path / "rows" / f"{key}.json", json.dumps(row))

    def save_result(self, key: str, row: Row, estimate: np.ndarray, truth: np.ndarray) -> Row:
        """Store `estimate` and then `row`, and return the row with the relative paths of its files."""
        # Seeds can share their measurements, while a stochastic solver gives each another estimate.
        name = f"{row['method']}-seed{row['seed']}" if row["seed"] else row["method"]
        row = row | {"file": self.save_image(row, name, estimate)}
        if self.stores_floats:
            row["floats"], row["truth_floats"] = (
                row[path_key].removesuffix("png") + "npy" for path_key in ("file", "truth_file")
            )
            self._save_float_image(row["floats"], estimate)
            if not (self.path / row["truth_floats"]).exists():
                self._save_float_image(row["truth_floats"], truth)
        self.save_row(key, row)
        return row

    def save_image(self, row: Row, name: str, image: np.ndarray) -> str:
        """Write `image` as an 8-bit PNG in the directory of the case of `row`, and return its relative path."""
        case_directory = f"{make_safe_filename(row['image'])}-{row['case'][:6]}"
        stem = f"{make_safe_filename(name)}-{row['method_hash'][:6]}" if "method_hash" in row else name
        relative_path = f"images/{case_directory}/{stem}.png"
        write_image(self.path / relative_path, image, np.dtype(np.uint8))
        return relative_path

    def _save_float_image(self, relative_path: str, image: np.ndarray) -> None:
        with open_atomic(self.path / relative_path) as file:
            np.save(file, image)


@dataclass(frozen=True)
class Run:
    """The directory of a finished run, and the content of its run.json."""

    path: Path
    record: dict[str, Any]


def read_float_image(directory: Path, relative_path: str | None) -> np.ndarray | None:
    """Return the float array that was scored, or `None` if the run did not store it."""
    return np.load(directory / relative_path) if relative_path and (directory / relative_path).exists() else None


def validate_report_directory(output_directory: Path, runs: list[Run], overwrite: bool) -> None:
    """Raise InputError if a report of `runs` would replace another run's files, or any file without `overwrite`."""
    is_own_directory = [run.path.resolve() for run in runs] == [output_directory.resolve()]
    if (output_directory / RECORD_FILENAME).exists() and not is_own_directory:
        raise InputError(f"out={output_directory} holds a run of its own; choose another out=")
    for name in OUTPUT_NAMES:
        validate_output_path(output_directory / name, overwrite)


def find_runs(directories: Iterable[str | Path]) -> list[Run]:
    """Return the comparisons in `directories` and their subdirectories. Raise InputError for an unfinished one."""
    runs = []
    for directory in map(require_existing_path, directories):
        # The jobs of a sweep are in numbered directories, which are sorted numerically.
        paths = sorted(
            directory.rglob(RECORD_FILENAME),
            key=lambda path: [part.zfill(9) if part.isdigit() else part for part in path.parts],
        )
        candidates = [Run(path.parent, _read_record(path.parent)) for path in paths]
        if not (comparisons := [run for run in candidates if run.record.get("job") == "compare"]):
            raise InputError(f"{directory} holds no run of `pnp compare`")
        runs += comparisons
    for run in runs:
        if run.record["rows"] is None:
            raise InputError(f"{run.path} is not finished; run its command again to resume it")
    return list({run.path.resolve(): run for run in runs}.values())


def _read_record(directory: Path) -> dict[str, Any]:
    path = directory / RECORD_FILENAME
    try:
        record = json.loads(path.read_bytes())
        run_format = record["format"]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is corrupt or was not written by pnp; choose another directory") from error
    if run_format != RUN_FORMAT:
        raise InputError(
            f"{directory} has format version {run_format}, and this pnp reads version {RUN_FORMAT}; upgrade pnp"
        )
    return record
