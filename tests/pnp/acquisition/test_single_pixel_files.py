"""The file formats and layouts in which labs save single-pixel readings and patterns."""

from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image
from scipy.io import savemat
from scipy.linalg import hadamard
from scipy.sparse import csr_array, save_npz
from support import compute_psnr, draw_uniform

import pnp

pytestmark = pytest.mark.slow

SHAPE = (6, 8)
TRUTH = np.add.outer(np.linspace(0, 0.3, 6), np.linspace(0.1, 0.7, 8) ** 2)
PATTERNS = draw_uniform(40, *SHAPE).round()
MATRIX = PATTERNS.reshape(40, -1)
Y = MATRIX @ TRUTH.ravel()


def save_mat_v73(name, **arrays):
    with h5py.File(name, "w", userblock_size=512) as file:
        for key, array in arrays.items():
            file.create_dataset(key, data=np.atleast_2d(array).T).attrs["MATLAB_class"] = np.bytes_("double")
    with open(name, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def save_pattern_directory(name):
    Path(name).mkdir()
    for number, pattern in enumerate(PATTERNS, 1):
        Image.fromarray((255 * pattern).astype(np.uint8)).save(f"{name}/{number}.png")


@pytest.fixture
def run_restore(cli):
    """Restores `y.npy` with the patterns `p.npy`, unless its arguments override them, and returns the image."""
    np.save("y.npy", Y)
    np.save("p.npy", PATTERNS)

    def run_with(*arguments):
        defaults = ("task=spc", "task.sigma=0", "method=l2", "output=x.npy", "overwrite=true")
        cli("restore", "input=y.npy", "task.patterns=p.npy", *defaults, *arguments)
        return np.load("x.npy")

    return run_with


READING_WRITERS = {
    "column.npy": lambda name: np.save(name, Y[:, None]),
    "row.npz": lambda name: np.savez(name, y=Y[None], exposure=3),
    "v5.mat": lambda name: savemat(name, {"run": {"y": Y, "note": "text"}}),
    "v73.mat": lambda name: save_mat_v73(name, y=Y),
    "plain.txt": lambda name: np.savetxt(name, Y),
    "windows.csv": lambda name: np.savetxt(
        name, Y, header="Signal (µV)", comments="", newline="\r\n", encoding="utf-8-sig"
    ),
    "row.csv": lambda name: np.savetxt(name, Y[None], delimiter=","),
}
PATTERN_WRITERS = {
    "flat.npy": lambda name: np.save(name, MATRIX.astype(bool)),
    "columns.npy": lambda name: np.save(name, MATRIX.T),
    "last.npy": lambda name: np.save(name, np.moveaxis(PATTERNS, 0, 2)),
    "matlab.mat": lambda name: savemat(name, {"Phi": PATTERNS.reshape(40, -1, order="F")}),
    "stack73.mat": lambda name: save_mat_v73(name, Phi=np.moveaxis(PATTERNS, 0, 2)),
    "directory": save_pattern_directory,
    "sparse.npz": lambda name: save_npz(name, csr_array(MATRIX)),
    "pandas.csv": lambda name: pd.DataFrame(MATRIX.astype(int)).to_csv(name),
    "frames.tif": lambda name: tifffile.imwrite(name, (255 * PATTERNS).astype(np.uint8)),
}


@pytest.mark.parametrize(
    ("key", "name"),
    [*(("input", name) for name in READING_WRITERS), *(("task.patterns", name) for name in PATTERN_WRITERS)],
)
def test_file_layout_does_not_change_result(run_restore, key, name):
    (READING_WRITERS | PATTERN_WRITERS)[name](name)
    expected = run_restore()
    assert compute_psnr(expected, TRUTH) > 35
    np.testing.assert_allclose(run_restore(f"{key}={name}", "task.shape=[6,8]"), expected, atol=1e-3)


def test_several_variables_are_listed(cli):
    savemat("all.mat", {"y": Y, "Phi": MATRIX})
    arguments = ("task=spc", "input=all.mat", "task.patterns=all.mat", "task.shape=[6,8]")
    assert "y (40,), Phi (40, 48)" in cli.refused("restore", *arguments)


def test_variable_flatten_and_offset_settings(run_restore):
    savemat("all.mat", {"y": Y + 7, "Phi": MATRIX})
    files = ("input=all.mat", "task.patterns=all.mat", "task.shape=[6,8]")
    image = run_restore(*files, "variable=y", "task.variable=Phi", "task.flatten=C", "task.offset=7")
    np.testing.assert_allclose(image, run_restore(), atol=1e-3)


@pytest.mark.parametrize("pairs", ["interleaved", "halves"])
@pytest.mark.parametrize("stored_patterns", ["all", "positive", "signed"])
def test_differential_pairs_cancel_ambient_light(run_restore, pairs, stored_patterns):
    rows = np.stack([MATRIX, 1 - MATRIX], int(pairs == "interleaved")).reshape(80, -1)
    np.save("y.npy", rows @ TRUTH.ravel() + 100)
    np.save("p.npy", {"all": rows, "positive": MATRIX, "signed": 2 * MATRIX - 1}[stored_patterns])
    assert compute_psnr(run_restore(f"task.pairs={pairs}", "task.shape=[6,8]"), TRUTH) > 35


def test_blockwise_readings(run_restore):
    np.save("p.npy", MATRIX[:10, :12])
    np.save("y.npy", pnp.Matrix(MATRIX[:10, :12], SHAPE, block=(3, 4))(TRUTH))
    assert compute_psnr(run_restore("task.block=[3,4]", "task.shape=[6,8]"), TRUTH) > 30


def test_named_hadamard_patterns(run_restore):
    np.save("y.npy", pnp.SinglePixel((4, 8), 19 / 32, patterns="hadamard", order="cake")(TRUTH[:4]))
    assert compute_psnr(run_restore("task.patterns=hadamard", "task.order=cake", "task.shape=[4,8]"), TRUTH[:4]) > 30


@pytest.mark.parametrize("is_signed", [True, False])
def test_matlab_hadamard_readings_are_column_major(run_restore, is_signed):
    rows = hadamard(32) if is_signed else hadamard(32) > 0
    savemat("y.mat", {"y": rows @ TRUTH[:4].ravel("F")})
    image = run_restore("input=y.mat", "task.patterns=hadamard", "task.order=natural", "task.shape=[4,8]")
    np.testing.assert_allclose(image / 32**0.5, TRUTH[:4], atol=1e-5)


def test_count_mismatch_names_both_counts(run_restore, cli):
    np.save("short.npy", Y[:39])
    assert "39 readings but 40 patterns" in cli.refused("restore", "input=short.npy", "task=spc", "task.patterns=p.npy")


def test_assumed_flatten_order_is_printed(run_restore, cli):
    savemat("p.mat", {"Phi": PATTERNS.reshape(40, -1, order="F")})
    printed = cli("restore", "input=y.npy", "task=spc", "task.patterns=p.mat", "task.shape=[6,8]", "method=l2")
    assert "column-major, as MATLAB" in printed


def test_two_columns_require_pairs_setting(run_restore, cli):
    np.savetxt("pairs.csv", np.c_[Y, (1 - MATRIX) @ TRUTH.ravel()] + 100, delimiter=",")
    assert "task.pairs=columns" in cli.refused("restore", "input=pairs.csv", "task=spc", "task.patterns=p.npy")
    assert compute_psnr(run_restore("input=pairs.csv", "task.pairs=columns"), TRUTH) > 35


def test_sinogram_is_flattened(run_restore):
    np.save("sinogram.npy", Y.reshape(8, 5))
    np.testing.assert_array_equal(run_restore("input=sinogram.npy"), run_restore())


def test_index_and_time_columns_are_ignored(run_restore):
    pd.DataFrame({"volts": Y, "index": range(40), "time": 0.1 * np.arange(40)}).to_csv("y.csv", index=False)
    np.testing.assert_allclose(run_restore("input=y.csv"), run_restore(), atol=1e-6)


def test_several_quantities_require_variable(run_restore, cli):
    pd.DataFrame({"volts": Y, "lamp": Y[::-1], "kelvin": 290 + Y % 1}).to_csv("y.csv")
    assert "volts, lamp, kelvin" in cli.refused("restore", "input=y.csv", "task=spc", "task.patterns=p.npy")
    np.testing.assert_allclose(run_restore("input=y.csv", "variable=volts"), run_restore(), atol=1e-6)
