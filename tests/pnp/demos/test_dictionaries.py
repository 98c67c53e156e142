import numpy as np
import pytest

pytestmark = pytest.mark.slow


def test_learned_atoms_are_oblique_and_fit_better(compute_values):
    values = compute_values("atoms")
    # An axis-aligned atom is separable apart from its mean, so its rank is at most 2.
    oblique = {name: np.mean(np.linalg.svdvals(atoms)[:, 2] > 0.15) for name, atoms in values["atoms"].items()}
    assert oblique["DCT"] == 0
    assert oblique["learned"] > 1 / 4
    assert values["error"]["learned"] < 0.9 * values["error"]["DCT"]


def test_few_terms_capture_most_of_a_patch(compute_values):
    for errors in compute_values("pursuit")["error"].values():
        assert (np.diff(errors) < 0).all()
        assert errors[-1] < 0.4 * errors[0]
