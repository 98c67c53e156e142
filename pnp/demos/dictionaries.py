"""Lesson 5: dictionaries."""

import numpy as np
import torch
from torch import Tensor

import pnp
from pnp.demos.inputs import DemoInputs, extract_patches
from pnp.demos.lesson import Lesson, SectionOutput
from pnp.demos.panels import make_image_panel, make_line_panel, tile_patches
from priors.dictionary.ksvd import Dictionary, build_overcomplete_dct
from priors.gmm.patch_model import PatchModel

lesson = Lesson()
COMPARISON_SPARSITY = 4
"""The number of atoms per patch when two dictionaries are compared."""


def _load_learned_dictionary() -> Dictionary:
    return pnp.prior("dictionary").prior.build_global_dictionary(torch.empty(0))


def _approximate_patches(dictionary: Dictionary, patches: Tensor, atom_count: int) -> Tensor:
    """Return the OMP approximation of `patches`, of shape `(n, 64)`, by `atom_count` atoms each."""
    return dictionary.synthesize_patches(dictionary.compute_codes(patches, 0.0, atom_count))


@lesson.add_section("atoms")
def show_atoms(inputs: DemoInputs) -> SectionOutput:
    """Atoms are templates.

    K-SVD starts from 256 DCT atoms. It alternates between coding each training patch with a few atoms, and refitting
    each atom to the patches that use it. Many become edges and lines at different positions and orientations. The error
    is the RMS residual of this image's patches with four atoms. The learned atoms reduce it, if the image resembles a
    photograph.
    """
    patches = torch.tensor(extract_patches(inputs.get_image(128))[::7]).flatten(1)
    patches -= patches.mean(1, keepdim=True)
    dictionaries = {
        "DCT": Dictionary([build_overcomplete_dct(8, 256).to(patches)]),
        "learned": _load_learned_dictionary(),
    }
    errors = {
        name: float((_approximate_patches(dictionary, patches, COMPARISON_SPARSITY) - patches).std())
        for name, dictionary in dictionaries.items()
    }
    atoms = {name: dictionary.atoms.view(-1, 8, 8).numpy() for name, dictionary in dictionaries.items()}
    panels = [make_image_panel(f"{name}\nerror {errors[name]:.4f}", tile_patches(atoms[name], 16)) for name in atoms]
    return SectionOutput(panels, {"atoms": atoms, "error": errors})


@lesson.add_section("pursuit", terms=[3, 4, 5, 6, 8, 12, 16], patch=[1, 2, 3, 4, 5, 6])
def show_pursuit(inputs: DemoInputs, terms: int = 8, patch: int = 2) -> SectionOutput:
    """A patch, atom by atom.

    Orthogonal matching pursuit adds whichever of the 256 atoms best explains the residual. The Gaussian mixture selects
    one component, and then adds that component's eigenvectors in their fixed order. Both models are unions of
    low-dimensional subspaces, and in both a few terms capture most of the patch's 64 pixels.
    """
    patches = extract_patches(inputs.get_image(128))
    by_decreasing_contrast = np.argsort(-patches.std((1, 2)))
    selected = torch.tensor(patches[by_decreasing_contrast[patch * len(patches) // 40]])  # within the top sixth
    target = (selected - selected.mean()).view(1, 64)
    dictionary = _load_learned_dictionary()
    model = PatchModel(None, "gmm")
    eigenvectors = model.get_principal_components()[model.log_joint(selected[None]).argmax()].flatten(1)
    term_counts = range(1, terms + 1)
    approximations = {
        "atoms": [_approximate_patches(dictionary, target, count) for count in term_counts],
        "GMM": [target @ eigenvectors[:count].T @ eigenvectors[:count] for count in term_counts],
    }
    errors = {
        name: [float(target.std()), *(float((approximation - target).std()) for approximation in sequence)]
        for name, sequence in approximations.items()
    }
    display_range = 2 * target.abs().max() + 1e-12
    images = {f"{count} of the atoms": approximations["atoms"][count - 1] for count in (1, 2, terms)}
    images |= {"the patch": target, f"{terms} GMM eigenvectors": approximations["GMM"][-1]}
    panels = [
        make_image_panel(name, (0.5 + image / display_range).view(8, 8).numpy()) for name, image in images.items()
    ]
    panels.append(make_line_panel("RMS error", range(terms + 1), errors, "o-", xlabel="terms", ylim=(0, None)))
    return SectionOutput(panels, {"error": errors})
