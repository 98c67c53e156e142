"""Lesson 4: Gaussian mixtures."""

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse
from torch import Tensor

import pnp
from pnp.demos.inputs import PATCH_SIZE, DemoInputs, extract_patches
from pnp.demos.lesson import Lesson, SectionOutput, add_gaussian_noise
from pnp.demos.panels import (
    Panel,
    compute_psnrs,
    highlight_pixels,
    make_bar_panel,
    make_heatmap_panel,
    make_image_panel,
    make_line_panel,
    make_plot_panel,
    make_psnr_panels,
    tile_patches,
)
from priors.gmm.em import reinitialize_small_components, run_expectation_step
from priors.gmm.mixture import Mixture, Posterior
from priors.gmm.patch_model import PatchModel

lesson = Lesson()
CLUSTERS = [([0, 2], [[1.2, 0], [0, 0.25]]), ([-2, -1], [[0.3, 0], [0.3, 0.8]]), ([2, -1], [[0.6, 0.5], [0, 0.3]])]
"""The mean of each cluster of points, and a square root of its covariance."""
MIN_MIXING_WEIGHT = 0.01
"""A component with a smaller weight has collapsed."""


def _run_em(points: Tensor, step_count: int, reinitialize: bool) -> list[Mixture]:
    """Return the initial mixture and the mixture after each EM step."""
    rng = np.random.default_rng(1)
    means = points.new_tensor([[-1, 1], [-0.5, 0], [5, 5]])
    mixtures = [Mixture.from_covariances(points.new_ones(3) / 3, means, 0.3 * torch.eye(2).expand(3, 2, 2), 0)]
    for _ in range(step_count):
        updated = run_expectation_step(mixtures[-1], [points]).run_maximization_step(1e-3, False, points)
        mixtures.append(reinitialize_small_components(updated, MIN_MIXING_WEIGHT, rng) if reinitialize else updated)
    return mixtures


def _make_mixture_panel(title: str, points: Tensor, mixture: Mixture) -> Panel:
    """Return the points, colored by responsibility, with each component's ellipse of two standard deviations."""

    def draw_mixture(axes: Axes) -> None:
        responsibilities = Posterior(mixture).log_joint(points).softmax(1).numpy()
        axes.scatter(points[:, 0], points[:, 1], c=0.85 * responsibilities, s=6)
        for color, weight, mean, eigenvectors, variances in zip("rgb", *vars(mixture).values(), strict=True):
            angle = float(eigenvectors[1, 0].atan2(eigenvectors[0, 0]).rad2deg())
            width, height = 4 * variances.sqrt()
            axes.add_patch(Ellipse(mean, width, height, angle=angle, fill=False, color=color, label=f"{weight:.1%}"))

    return make_plot_panel(title, draw_mixture, xlim=(-5, 7), ylim=(-4, 7), xticks=[], yticks=[])


@lesson.add_section("em", steps=[0, 1, 2, 3, 5, 8, 12, 20, 30, 40])
def show_em(inputs: DemoInputs, steps: int = 40) -> SectionOutput:
    """EM, step by step.

    Each step computes every component's responsibility for each point, and then refits each component to its weighted
    points. The blue one starts far away, collapses onto a few outliers and never recovers, so green must cover two
    clusters. Training reinitializes such a component by splitting the largest one. The two halves separate within a few
    steps, and then each cluster has its own component.
    """
    rng = np.random.default_rng(1)
    clusters = [mean + rng.standard_normal((200, 2)) @ np.array(root) for mean, root in CLUSTERS]
    points = torch.tensor(np.concatenate(clusters))
    runs = {"plain EM": _run_em(points, steps, False), "reinitialized": _run_em(points, steps, True)}
    log_likelihoods = {
        name: [float(Posterior(mixture).log_joint(points).logsumexp(1).mean()) for mixture in mixtures[1:]]
        for name, mixtures in runs.items()
    }
    panels = [
        *(_make_mixture_panel(name, points, mixtures[-1]) for name, mixtures in runs.items()),
        make_line_panel("mean log-likelihood", range(1, steps + 1), log_likelihoods, ".-", xlabel="step"),
    ]
    weights = {name: mixtures[-1].shares.numpy() for name, mixtures in runs.items()}
    return SectionOutput(panels, {"log_likelihood": log_likelihoods, "weights": weights})


@lesson.add_section("choices", decile=range(1, 11))
def show_assignments(inputs: DemoInputs, decile: int = 9) -> SectionOutput:
    """Each component models one type of patch.

    The built-in components are numbered here by increasing variance. The map shows each patch's most probable
    component: smooth regions have lower numbers than edges. The slider selects a decile of the patches, from low to
    high variance. The panels show its most frequent component, and mark in red the patches assigned to it.
    """
    model = PatchModel(None, "gmm")
    x = inputs.get_image(128)
    planes = torch.from_numpy(x)[None]
    by_variance = model.cast_like(planes).variances.sum(1).argsort()
    assignments = (by_variance.argsort()[model.log_joint(planes)[0].argmax(-1)] + 1).numpy()
    decile_assignments = np.array_split(np.sort(assignments, axis=None), 10)[decile - 1]
    selected = int(np.bincount(decile_assignments).argmax())
    eigenvectors = model.get_principal_components()[by_variance[selected - 1], :9]
    patch_centers = x[4:-3, 4:-3]
    panels = [
        make_heatmap_panel("the component of each patch", assignments, 1, len(by_variance)),
        make_image_panel(f"top eigenvectors of component {selected}", tile_patches(eigenvectors, 3)),
        make_image_panel("its patches", highlight_pixels(patch_centers, assignments == selected)),
    ]
    contrast = extract_patches(x).std((1, 2))
    return SectionOutput(panels, {"assignments": assignments.ravel(), "contrast": contrast, "selected": selected})


def _denoise_blocks(y: np.ndarray, sigma: float) -> np.ndarray:
    """Denoise each non-overlapping patch of the square image `y` independently."""
    count, size = len(y) // PATCH_SIZE, PATCH_SIZE
    blocks = torch.from_numpy(y).view(count, size, count, size).transpose(1, 2).reshape(-1, 1, size, size)
    denoised = pnp.prior("gmm", stride=4).prior.denoise(blocks, sigma)
    return denoised.view(count, count, size, size).transpose(1, 2).reshape(y.shape).numpy()


@lesson.add_section("epll", sigma=[0.05, 0.1, 0.15, 0.2, 0.3])
def show_epll(inputs: DemoInputs, sigma: float = 0.15) -> SectionOutput:
    """From patches to an image.

    Denoising each block independently leaves seams. Averaging overlapping patches removes them, but an average of
    likely patches need not be likely. EPLL maximizes the expected log-likelihood of the result's patches, by repeating
    that step with a decreasing sigma. The bars show this log-likelihood. The gain in PSNR is smaller, and may vanish on
    texture.
    """
    x = inputs.get_image(96)
    prior = pnp.prior("gmm")
    y = add_gaussian_noise(x, sigma)
    images = {
        "blocks": _denoise_blocks(y, sigma),
        "averaged": prior.denoise(y, sigma),
        "EPLL": pnp.restore(y, pnp.Identity(y.shape), "epll", sigma=sigma, scale=1).image,
    }
    log_likelihoods = {name: float(prior.log_likelihood(image).mean()) for name, image in images.items()}
    panels = [
        make_image_panel("ground truth", x),
        *make_psnr_panels(x, {"noisy": y}),
        make_bar_panel("log-likelihood of the patches", log_likelihoods, "%.0f", xlabel="mean, in nats"),
        *make_psnr_panels(x, images),
    ]
    values = {"images": images, "psnr": compute_psnrs(x, images), "log_likelihood": log_likelihoods}
    return SectionOutput(panels, values)
