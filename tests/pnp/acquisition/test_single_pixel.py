"""Dark levels, consistency checks and tables of several images."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy.linalg import hadamard
from support import add_noise, compute_psnr

import pnp

pytestmark = pytest.mark.slow

RESTORE = ("restore", "input=y.npy", "task=spc")
HADAMARD = ("task.patterns=hadamard", "task.shape=[32,32]")


@pytest.fixture
def truth(camera):
    return camera[60:316:8, 150:406:8]


@pytest.fixture(scope="module")
def binary_hadamard_rows():
    rows = pnp.SinglePixel((32, 32), patterns="hadamard", order="cake").patterns.rows.value.numpy()
    return hadamard(1024)[rows] > 0


@pytest.mark.parametrize("order", ["sequency", "natural", "cake", "zigzag"])
def test_wrong_order_error_names_the_correct_one(cli, truth, order):
    np.save("y.npy", add_noise(pnp.SinglePixel(truth.shape, patterns="hadamard", order=order)(truth), 0.01))
    command = (*RESTORE, *HADAMARD, "method=l2")
    assert f"task.order={order}" in cli.refused(*command, f"task.order={'cake' if order == 'sequency' else 'sequency'}")
    cli(*command, f"task.order={order}", "task.sigma=0.01")


def test_dark_level_is_removed_for_named_patterns(cli, truth, binary_hadamard_rows):
    for dark_level in (0, 40, 2000):
        np.save("y.npy", binary_hadamard_rows @ truth.ravel() + dark_level)
        cli(*RESTORE, *HADAMARD, "task.order=cake", "method=l2", "task.sigma=0", f"output={dark_level}.npy")
        assert compute_psnr(np.load(f"{dark_level}.npy") / 32, np.load("0.npy") / 32) > 38


@pytest.mark.parametrize("family", ["random", "hadamard"])
def test_dark_level_is_removed_for_pattern_file(cli, truth, binary_hadamard_rows, rng, family):
    matrix = rng.random((307, 1024)) > 0.5 if family == "random" else binary_hadamard_rows
    np.save("patterns.npy", matrix.reshape(-1, 32, 32))
    scores = []
    for dark_level in (0, 8, -700):
        np.save("y.npy", 0.01 * (add_noise(matrix @ truth.ravel(), 0.05) + dark_level))
        cli(*RESTORE, "task.patterns=patterns.npy", "method=tv", f"output={dark_level}.npy")
        scores.append(compute_psnr(np.load(f"{dark_level}.npy") / 0.01, truth))
    assert scores[0] > 19
    assert min(scores) > scores[0] - 0.3


@pytest.mark.parametrize(
    ("wrong_settings", "remedy"),
    [
        (["task.pairs=interleaved"], "task.pairs=halves"),
        (["task.pairs=halves"], "task.pairs=interleaved"),
        ([], "task.flatten=F"),
        (["task.flatten=F"], "task.flatten=C"),
        ([], "task.check=false"),
    ],
)
def test_inconsistency_error_names_the_remedy(cli, camera, rng, wrong_settings, remedy):
    x = camera[60:316:8, 100:484:8]
    signs = rng.choice([-1.0, 1.0], (700, x.size))
    positive, negative = (signs > 0) @ x.ravel(), (signs < 0) @ x.ravel()
    readings_by_remedy = {
        "task.pairs=halves": np.r_[positive, negative],
        "task.pairs=interleaved": np.c_[positive, negative].ravel(),
        "task.flatten=F": signs @ x.ravel("F"),
        "task.flatten=C": signs @ x.ravel(),
        "task.check=false": np.roll(positive - negative, 1),
    }
    np.save("signs.npy", signs)
    np.save("y.npy", readings_by_remedy[remedy])
    command = (*RESTORE, "task.patterns=signs.npy", "task.shape=[32,48]", "method=l2")
    assert remedy in cli.refused(*command, *wrong_settings)
    cli(*command, remedy, "output=x.npy")
    assert remedy == "task.check=false" or compute_psnr(np.load("x.npy"), x) > 20


@pytest.mark.parametrize(("family", "other_setting"), [("scrambled", "seed=1"), ("hadamard", "task.order=cake")])
def test_readings_of_another_sequence_are_rejected(cli, truth, family, other_setting):
    write_patterns = ("patterns", f"task.patterns={family}", "task.shape=[32,32]", "task.rate=0.5", "array=true")
    cli(*write_patterns, "out=displayed", "task.pairs=halves")
    cli(*write_patterns, "out=interleaved")
    cli(*write_patterns, "out=other", "task.pairs=halves", other_setting)
    np.save("y.npy", (np.load("displayed/frames.npy") * truth).sum((1, 2)))
    command = (*RESTORE, "method=l2")
    assert "task.pairs=halves" in cli.refused(*command, "task.patterns=interleaved")
    assert "task.check=false" in cli.refused(*command, "task.patterns=other")
    cli(*command, "task.patterns=interleaved", "task.pairs=halves")
    assert compute_psnr(np.load("y_restored.npy") / 255, truth) > 19


@pytest.mark.parametrize("images_in_rows", [False, True])
def test_table_of_readings_gives_a_stack(cli, camera, images_in_rows):
    images = np.stack([camera[130:138, 210 + shift : 218 + shift] for shift in range(5)])
    cli("patterns", "task.shape=[8,8]", "task.rate=1", "array=true")
    table = np.einsum("fhw,shw->fs", np.load("patterns/frames.npy") / 255, images)
    np.save("y.npy", table.T if images_in_rows else table)
    cli(*RESTORE, "task.patterns=patterns", "task.sigma=0")
    expected = images if images_in_rows else images.transpose(1, 2, 0)
    np.testing.assert_allclose(np.load("y_restored.npy"), expected, atol=1e-5)


def test_table_matches_directory_of_its_columns(cli, camera, rng):
    images = np.stack([camera[130:142, 210 + shift : 222 + shift] for shift in range(0, 12, 3)])
    patterns = rng.standard_normal((70, 12, 12))
    np.save("patterns.npy", patterns)
    table = np.einsum("phw,shw->ps", patterns, images)
    np.savetxt("table.csv", table, delimiter=",")
    Path("columns").mkdir()
    for index, readings in enumerate(table.T):
        np.savetxt(f"columns/{index}.csv", readings)
    command = ("restore", "task=spc", "task.patterns=patterns.npy", "method=tv", "task.sigma=0")
    cli(*command, "input=columns", "output=separate")
    cli(*command, "input=table.csv", "output=stack.npy")
    separate = np.dstack([tifffile.imread(f"separate/{index}.csv.tif") for index in range(4)])
    np.testing.assert_allclose(np.load("stack.npy"), separate, atol=1e-4)
    assert compute_psnr(separate, images.transpose(1, 2, 0)) > 27
