"""Read numeric arrays from NumPy, MATLAB and text files."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy  # its submodules load on first use

from pnp.arrays.validation import validate_finite_array
from pnp.io.files import require_existing_path
from priors.errors import InputError, make_unknown_name_error

TEXT_SUFFIXES = (".txt", ".csv", ".tsv", ".dat")
ARRAY_SUFFIXES = (".npy", ".npz", ".mat", *TEXT_SUFFIXES)


@dataclass(frozen=True)
class ReadOptions:
    """The settings that disambiguate a file's content. conf/restore.yaml describes the first four."""

    variable: str | None = None
    header: bool | None = None
    decimal: str | None = None
    axes: str | None = None
    variable_setting: str = "variable"
    """The name of the setting that holds `variable`, for error messages."""
    is_measurement: bool = False
    """Whether the file is a job's `input`. It may then contain complex values and NaN, and takes all four."""

    def reject_unused(self, path: Path, *used_names: str) -> None:
        """Raise InputError if an option that is not in `used_names` is set."""
        for name in ("variable", "header", "decimal", "axes"):
            if (value := getattr(self, name)) is not None and name not in used_names:
                setting = self.variable_setting if name == "variable" else name
                raise InputError(f"{setting}={value} has no effect on {path.name} in this task; omit it")


def read_array(path: str | Path, options: ReadOptions | str | None = None, sparse: bool = False) -> Any:
    """Return the only array in a file, or the one that `options` selects.

    Args:
        path: a file with one of `ARRAY_SUFFIXES`.
        options: read options, or just the name of a variable or column.
        sparse: return a sparse matrix as it is stored, instead of as a dense array.
    """
    path = require_existing_path(path)
    options = options if isinstance(options, ReadOptions) else ReadOptions(options)
    suffix = path.suffix.lower()
    if suffix not in ARRAY_SUFFIXES:
        raise InputError(f"{path} is not an array file; use one of {', '.join(ARRAY_SUFFIXES)}")
    if suffix in TEXT_SUFFIXES:
        options.reject_unused(path, "variable", "header", "decimal")
        array: Any = _read_text_array(path, options)
    else:
        options.reject_unused(path, *([] if suffix == ".npy" else ["variable"]))
        array = _select_variable(path, _read_variables(path), options)
    if scipy.sparse.issparse(array):
        validate_finite_array(np.append(array.data, 0), str(path))
        return array if sparse else array.toarray()
    return validate_finite_array(
        array, str(path), allow_complex=options.is_measurement, allow_nan=options.is_measurement
    )


def _read_text_array(path: Path, options: ReadOptions) -> np.ndarray:
    from pnp.io.tables import read_table  # pandas takes 0.25 s to import

    table = read_table(path, options.header, options.decimal, options.is_measurement)
    if options.variable or options.is_measurement:
        return table.select_columns(options.variable, options.variable_setting)
    return table.values


def _select_variable(path: Path, variables: dict[str, Any], options: ReadOptions) -> Any:
    """Return the variable named in `options`, or else the only one that is not a scalar."""
    if options.variable is not None:
        if options.variable not in variables:
            raise make_unknown_name_error(f"variable in {path}", options.variable, variables)
        return variables[options.variable]
    candidates = [name for name, array in variables.items() if array.size > 1] or list(variables)
    if not candidates:
        raise InputError(f"{path} contains no numeric array")
    if len(candidates) > 1:
        listing = ", ".join(f"{name} {variables[name].shape}" for name in candidates)
        raise InputError(f"{path} contains the arrays {listing}; select one with {options.variable_setting}=NAME")
    return variables[candidates[0]]


def _read_variables(path: Path) -> dict[str, Any]:
    """Return every numeric array of a binary file by name."""
    suffix = path.suffix.lower()
    try:
        if suffix == ".npy":
            return {"array": np.load(path, mmap_mode="r")}
        if suffix == ".npz":
            with np.load(path) as file:
                is_sparse = {"format", "shape", "data"} <= set(file) and file["format"].dtype.kind in "SU"
                return {"matrix": scipy.sparse.load_npz(path)} if is_sparse else _collect_arrays(dict(file))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about MATLAB objects, which are skipped
            return _read_matlab_variables(path)
    except Exception as error:  # the readers have no common exception class for corrupt files
        raise InputError(f"{path} cannot be read as a {suffix} file ({error}); save or copy it again") from error


def _read_matlab_variables(path: Path) -> dict[str, Any]:
    if scipy.io.matlab.matfile_version(str(path))[0] == 2:  # v7.3, which is HDF5
        from pymatreader import read_mat

        return _collect_arrays(read_mat(path))
    stored = _collect_arrays(scipy.io.loadmat(path, simplify_cells=True))
    if not any(array.dtype.kind in "ui" for array in stored.values()):
        return stored
    # MATLAB stores integer-valued doubles as small integers. mat_dtype=True restores their class, but discards
    # imaginary parts, so it is used only for the arrays that were stored as integers.
    by_class = _collect_arrays(scipy.io.loadmat(path, simplify_cells=True, mat_dtype=True))
    return {name: by_class[name] if array.dtype.kind in "ui" else array for name, array in stored.items()}


def _collect_arrays(value: Any, name: str = "") -> dict[str, Any]:
    """Flatten nested MATLAB structs and cells into numeric arrays named `struct.field` and `cell.1`."""
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = list(value.ravel("F"))
    if isinstance(value, dict | list):
        arrays: dict[str, Any] = {}
        for key, item in value.items() if isinstance(value, dict) else enumerate(value, 1):
            if not str(key).startswith("__"):
                arrays |= _collect_arrays(item, f"{name}.{key}".lstrip("."))
        return arrays
    array = scipy.sparse.csr_array(value) if scipy.sparse.issparse(value) else np.asarray(value)
    return {name: array} if array.dtype.kind in "buifc" else {}
