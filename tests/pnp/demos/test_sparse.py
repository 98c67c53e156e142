import numpy as np
import pytest
from scipy.special import erfc


def test_smaller_exponent_has_higher_peak_and_tails(compute_values):
    values = compute_values("histogram")
    v, densities = values["v"], values["density"].values()
    is_tail = np.abs(v) > v.max() / 2
    assert (np.diff([density.max() for density in densities]) > 0).all()
    assert (np.diff([density[is_tail] for density in densities], axis=0) > 0).all()


def test_image_gradients_are_heavy_tailed(compute_values):
    mass = compute_values("histogram")["tail_mass"]
    assert [mass["p = 2"], mass["p = 1"]] == pytest.approx([erfc(4 / 2**0.5), np.exp(-4 * 2**0.5)])
    assert mass["image"] > 50 * mass["p = 2"]
    assert mass["image"] > mass["p = 1"]


def test_shrinkage_matches_closed_forms(compute_sample_values):
    values = compute_sample_values("shrinkage")
    v, w = values["v"], values["estimate"]
    assert w["p = 2"] == pytest.approx(v / 1.4, abs=1e-6)
    assert w["p = 1"] == pytest.approx(np.sign(v) * (np.abs(v) - 0.2).clip(0), abs=1e-6)
    assert w["p = 0.5"][-1] > 0.94 * v[-1]
    assert not w["p = 0.5"][np.abs(v) < 0.4].any()


@pytest.mark.slow
def test_radial_shrinkage_reduces_chroma_error(compute_values):
    error = compute_values("fringes")["chroma_error"]
    assert error["radial"] < 0.85 * error["per channel"]
