import numpy as np
import pytest
import torch
import torch.nn.functional as F

from priors.dictionary.ksvd import Dictionary, update_atoms


@pytest.mark.slow
def test_ksvd_recovers_generating_atoms():
    torch.manual_seed(0)
    true_atoms = F.normalize(torch.randn(20, 16))
    x = (torch.randn(3000, 20) * (torch.rand(3000, 20).argsort(1) < 2)) @ true_atoms
    dictionary = Dictionary([F.normalize(x[:20])])
    for rms_error in np.geomspace(0.2, 0.03, 30):
        dictionary = dictionary.run_ksvd_iteration(x, rms_error)
    assert ((true_atoms @ dictionary.atoms.T).abs().max(1).values > 0.99).sum() >= 15  # K-SVD has local minima


def test_atom_update_ignores_zero_weight_pixels():
    torch.manual_seed(0)
    true_atom, codes, known = F.normalize(torch.randn(1, 9)), torch.randn(200, 1), (torch.rand(200, 9) < 0.5).float()
    x, initial_atom = codes @ true_atom + 10 * (1 - known), F.normalize(true_atom + 0.3)
    np.testing.assert_allclose(update_atoms(initial_atom, codes, x - codes @ initial_atom, known), true_atom, atol=1e-4)


def test_fine_scale_atoms_are_embedded_in_each_quadrant():
    fine_atom = F.normalize(torch.arange(1.0, 5)[None])
    embedded_atoms = Dictionary([torch.full((1, 16), 0.25), fine_atom]).atoms[1:].view(4, 4, 4)
    for atom, (top, left) in zip(embedded_atoms, [(0, 0), (0, 2), (2, 0), (2, 2)], strict=True):
        assert torch.equal(atom, F.pad(fine_atom.view(2, 2), (left, 2 - left, top, 2 - top)))
