"""Lesson 1: sparsity."""

import numpy as np
import torch
from matplotlib.axes import Axes
from scipy.stats import gennorm

import pnp
from pnp.demos.inputs import DemoInputs, compute_differences
from pnp.demos.lesson import Lesson, SectionOutput, add_gaussian_noise
from pnp.demos.panels import compute_psnrs, make_bar_panel, make_image_panel, make_plot_panel, make_psnr_panels
from priors.numerics.penalty import LpPenalty

lesson = Lesson()
EXPONENTS = {"p = 2": 2, "p = 1": 1, "p = 0.5": 0.5}
TAIL_THRESHOLD = 4
"""In standard deviations. Beyond it, a smaller exponent has a larger density."""
HISTOGRAM_HALF_WIDTH = 8
"""In standard deviations."""
CHROMA_DISPLAY_GAIN = 4


def _compute_bin_edges(std: float) -> np.ndarray:
    """Return bins about `std / 4` wide, which all contain the same integer number of 8-bit quantization steps."""
    step_count = np.ceil(255 * std / 4)
    edges = step_count * np.arange(-4 * HISTOGRAM_HALF_WIDTH, 4 * HISTOGRAM_HALF_WIDTH + 1)
    return (edges - step_count // 2 - 0.5) / 255


@lesson.add_section("histogram")
def show_gradient_histogram(inputs: DemoInputs) -> SectionOutput:
    """Most gradients are small, and a few are very large.

    A penalty |v|ᵖ on gradients corresponds to the density exp(−|v / s|ᵖ). All three curves have the variance of this
    image's gradients. The Gaussian, p = 2, has the lowest peak and the lightest tails: it makes edges almost
    impossible. A smaller p has a sharper peak and heavier tails, as do photographs other than uniform textures.
    """
    x = inputs.get_image(160)
    gradients = compute_differences(x)
    std = float(np.sqrt(np.mean(gradients**2)))
    distributions = {name: gennorm(p, scale=std / gennorm.std(p)) for name, p in EXPONENTS.items()}
    v = std * np.linspace(-HISTOGRAM_HALF_WIDTH, HISTOGRAM_HALF_WIDTH, 601)
    densities = {name: distribution.pdf(v) for name, distribution in distributions.items()}
    tail_masses = {"image": np.mean(np.abs(gradients) > TAIL_THRESHOLD * std)}
    tail_masses |= {name: 2 * distribution.sf(TAIL_THRESHOLD * std) for name, distribution in distributions.items()}
    bin_edges = _compute_bin_edges(std)

    def draw_densities(axes: Axes) -> None:
        histogram = np.histogram(gradients, bin_edges)[0] / (len(gradients) * np.diff(bin_edges))
        axes.stairs(histogram, bin_edges, fill=True, color="0.8")
        for name, density in densities.items():
            axes.plot(v, density, label=name)

    panels = [
        make_image_panel("the image", x),
        make_plot_panel(
            "its gradients (gray)",
            draw_densities,
            xlabel="finite difference",
            ylabel="density",
            yscale="log",
            xlim=(v[0], v[-1]),
            ylim=(1e-4 / std, 300 / std),
        ),
        make_bar_panel(
            f"edges: gradients above {TAIL_THRESHOLD}σ",
            {name: 100 * mass for name, mass in tail_masses.items()},
            "%.2g",
            ["0.8", "C0", "C1", "C2"],
            xlabel="% of all gradients",
        ),
    ]
    return SectionOutput(panels, {"v": v, "density": densities, "tail_mass": tail_masses})


@lesson.add_section("shrinkage", weight=[0.02, 0.05, 0.1, 0.2, 0.3, 0.5])
def show_shrinkage(inputs: DemoInputs, weight: float = 0.2) -> SectionOutput:
    """The proximal operator of each penalty.

    The curves are argmin ½(w − v)² + weight |w|ᵖ. For p = 2, all values are scaled down, edges and noise alike. For
    p = 1, small values become zero and large ones are reduced by a constant. For p < 1, large ones barely change.
    """
    v = torch.linspace(-1.5, 1.5, 601)
    estimates = {name: LpPenalty(p).shrink(v, weight).numpy() for name, p in EXPONENTS.items()}

    def draw_curves(axes: Axes) -> None:
        for name, w in estimates.items():
            axes.plot(v, w, label=name)
        axes.plot(v, v, ":", color="0.5", label="identity")

    panel = make_plot_panel("shrinkage", draw_curves, xlabel="noisy value v", ylabel="estimate w")
    return SectionOutput([panel], {"v": v.numpy(), "estimate": estimates})


@lesson.add_section("fringes", sigma=[0.05, 0.1, 0.15, 0.2, 0.3])
def show_color_fringes(inputs: DemoInputs, sigma: float = 0.15) -> SectionOutput:
    """Shrink the channels jointly.

    With per-channel shrinkage, an edge can survive in red and vanish in blue, which leaves a color fringe. Radial
    shrinkage acts on the norm of the whole gradient vector, so all channels keep or lose an edge together. The last two
    images show only the chroma error, amplified four times.
    """
    x = inputs.get_image(96, "astronaut", color=True)
    y = add_gaussian_noise(x, sigma)
    radial_modes = {"per channel": "directions", "radial": "all"}
    images = {name: pnp.prior("tv", radial=mode).denoise(y, sigma) for name, mode in radial_modes.items()}
    chroma_errors = {name: (image - x) - (image - x).mean(2, keepdims=True) for name, image in images.items()}
    chroma_rms = {name: float(error.std()) for name, error in chroma_errors.items()}
    panels = [
        *make_psnr_panels(x, {"noisy": y, **images}),
        make_image_panel("ground truth", x),
        *(
            make_image_panel(f"{name}\nchroma error {chroma_rms[name]:.3f}", 0.5 + CHROMA_DISPLAY_GAIN * error)
            for name, error in chroma_errors.items()
        ),
    ]
    return SectionOutput(panels, {"psnr": compute_psnrs(x, images), "chroma_error": chroma_rms})
