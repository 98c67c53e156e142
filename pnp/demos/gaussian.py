"""Lesson 3: Gaussian patches."""

import numpy as np
import torch
from matplotlib.axes import Axes
from scipy.stats import kurtosis, norm

import pnp
from pnp.demos.inputs import DemoInputs, extract_patches
from pnp.demos.lesson import Lesson, SectionOutput, add_gaussian_noise
from pnp.demos.panels import (
    Panel,
    compute_psnrs,
    make_image_panel,
    make_line_panel,
    make_plot_panel,
    make_psnr_panels,
    tile_patches,
)
from priors.gmm.patch_model import build_dct_basis

lesson = Lesson()


def _compute_principal_components(patches: np.ndarray) -> np.ndarray:
    """Return the covariance eigenvectors of `patches`, of shape `(n, 64)`, as rows by decreasing eigenvalue."""
    components = np.linalg.eigh(np.cov(patches.T))[1].T[::-1]
    return np.where(components.sum(1, keepdims=True) < 0, -components, components)


@lesson.add_section("components")
def show_components(inputs: DemoInputs) -> SectionOutput:
    """Principal components resemble a Fourier basis.

    These are the eigenvectors of the built-in Gaussian prior on 8×8 patches, by decreasing variance, and those of this
    image alone. Nothing constrains them to be sinusoids. Image statistics are stationary, and the eigenvectors of a
    stationary covariance are close to a Fourier basis. Low frequencies come first, and have far more variance.
    """
    prior = pnp.prior("gaussian").prior
    patches = extract_patches(inputs.get_image(160)).reshape(-1, 64)
    image_components = _compute_principal_components(patches - patches.mean(1, keepdims=True))
    frequencies = np.hypot(*np.indices((8, 8))).ravel()[1:]
    bases = {
        "built-in prior": prior.get_principal_components().numpy(),
        "this image": image_components[:-1].reshape(-1, 8, 8),
        "DCT, by frequency": build_dct_basis(8).value.view(-1, 8, 8).numpy()[frequencies.argsort()],
    }
    variances = prior.model.cast_like(torch.empty(0)).variances[0].numpy()
    panels = [
        *(make_image_panel(name, tile_patches(basis, 8)) for name, basis in bases.items()),
        make_line_panel("the prior's variances", range(1, 64), {"": variances}, ".", xlabel="component", yscale="log"),
    ]
    return SectionOutput(panels, {"bases": bases, "variances": variances})


def _make_histogram_panel(title: str, coefficients: np.ndarray) -> Panel:
    def draw_histogram(axes: Axes) -> None:
        bin_edges = axes.hist(coefficients, 61, density=True, log=True, color="0.8")[1]
        bottom, top = axes.get_ylim()
        axes.plot(bin_edges, norm.pdf(bin_edges, coefficients.mean(), coefficients.std()), label="Gaussian")
        axes.set_ylim(min(bottom, top / 100), 4 * top)

    return make_plot_panel(title, draw_histogram, xlabel="coefficient", ylabel="density")


@lesson.add_section("marginal", component=[2, 3, 5, 10, 30, 64])
def show_marginals(inputs: DemoInputs, component: int = 5) -> SectionOutput:
    """The first component differs from all others.

    If the mean is not removed, the first component is a patch's brightness. It depends on the illumination, and its
    distribution is broad and often multimodal, so the prior does not model it. The others are narrow. In an image with
    both smooth regions and edges they have a sharp peak and heavy tails, which one Gaussian cannot fit: their kurtosis
    exceeds its value of 3.
    """
    patches = extract_patches(inputs.get_image(160)).reshape(-1, 64)
    components = _compute_principal_components(patches)
    numbers = (1, component)
    coefficients = {number: patches @ components[number - 1] for number in numbers}
    kurtoses = {number: float(kurtosis(coefficients[number], fisher=False)) for number in numbers}
    panels = [
        make_image_panel(f"component {number}", 0.5 + 1.8 * components[number - 1].reshape(8, 8)) for number in numbers
    ]
    panels += [
        _make_histogram_panel(f"component {number}\nkurtosis {kurtoses[number]:.1f}", coefficients[number])
        for number in numbers
    ]
    stds = {number: float(coefficients[number].std()) for number in numbers}
    return SectionOutput(panels, {"first_component": components[0], "kurtosis": kurtoses, "std": stds})


@lesson.add_section("posterior", sigma=[0.02, 0.05, 0.1, 0.2, 0.3])
def show_posterior(inputs: DemoInputs, sigma: float = 0.1) -> SectionOutput:
    """For a Gaussian, the MAP estimate is the posterior mean.

    A Gaussian prior times a Gaussian likelihood is a Gaussian, whose mode equals its mean. So least squares, which
    finds the mode, and the Wiener filter, which computes the mean, return the same image.
    """
    x = inputs.get_image(128)
    y = add_gaussian_noise(x, sigma)
    mean = pnp.prior("gaussian").denoise(y, sigma)
    mode = pnp.restore(y, pnp.Identity(y.shape), prior="gaussian", solver="lstsq", sigma=sigma, scale=1).image
    w = np.linspace(-0.4, 0.6, 400)
    prior_density, likelihood = norm.pdf(w, 0, 0.1), norm.pdf(w, 0.3, sigma)
    densities = {"prior": prior_density, "likelihood": likelihood, "posterior": prior_density * likelihood}
    normalized = {name: density / density.max() for name, density in densities.items()}
    images = {"noisy": y, "Wiener filter": mean, "least squares": mode}
    panels = [make_line_panel("one coefficient", w, normalized, yticks=[], ylim=(0, 1.5)), *make_psnr_panels(x, images)]
    return SectionOutput(panels, {"psnr": compute_psnrs(x, images), "max_difference": float(np.abs(mean - mode).max())})
