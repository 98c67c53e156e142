"""Noisy files are paired with their references by name."""

import pytest

from pnp.io.pairs import match_references

DISTINCT_NAMES = [
    ("a_1_mean.JPG a_11_mean.JPG", "a_1_real.JPG a_11_real.JPG"),
    ("cell_1_avg50.png cell_2_avg50.png", "cell_1_001.png cell_2_007.png"),
    ("0001_GT_SRGB_010.PNG 0001_GT_SRGB_011.PNG", "0001_NOISY_SRGB_010.PNG 0001_NOISY_SRGB_011.PNG"),
    ("a.tif b.tif", "a-noisy.png B_Noisy.png"),
]


def build_paths(directory, names):
    return [directory / name for name in names.split()]


@pytest.mark.parametrize(("reference_names", "noisy_names"), [("a.png b.png", "a.png b.png"), *DISTINCT_NAMES])
def test_pairs_match_across_directories(tmp_path, reference_names, noisy_names):
    references, noisy = build_paths(tmp_path / "clean", reference_names), build_paths(tmp_path / "noisy", noisy_names)
    assert match_references(references[::-1], noisy) == (dict(zip(noisy, references, strict=True)), [])


@pytest.mark.parametrize(("reference_names", "noisy_names"), DISTINCT_NAMES)
def test_pairs_match_within_one_directory(tmp_path, reference_names, noisy_names):
    references, noisy = build_paths(tmp_path / "all", reference_names), build_paths(tmp_path / "all", noisy_names)
    assert match_references(references + noisy, references + noisy) == (dict(zip(noisy, references, strict=True)), [])
