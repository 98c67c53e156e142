"""Lesson 7: the single-pixel camera with RIDE."""

from functools import lru_cache

import numpy as np
import torch

import pnp
from pnp.demos.inputs import MIN_IMAGE_SIZE, DemoInputs
from pnp.demos.lesson import Lesson, SectionOutput
from pnp.demos.panels import (
    compute_psnrs,
    highlight_pixels,
    make_heatmap_panel,
    make_image_panel,
    make_line_panel,
    make_psnr_panels,
    tile_patches,
)

lesson = Lesson()
DISPLAYED_ITERATIONS = [1, 5, 10, 20, 40, 70, 100, 150, 200]
PATTERN_FAMILIES = {"scrambled": "scrambled_hadamard", "random": "gaussian", "hadamard": "hadamard"}
"""A mirror is on where the pattern of this family is positive."""


@lesson.add_section("readings", patterns=list(PATTERN_FAMILIES), rate=[0.05, 0.15, 0.3, 0.6, 1.0])
def show_readings(inputs: DemoInputs, patterns: str = "scrambled", rate: float = 0.3) -> SectionOutput:
    """One detector, many patterns.

    Each mirror directs its pixel's light to the detector or away from it, and the detector sums that light. Half of the
    mirrors are on, so a reading is about half of the total, and the image is encoded in the small differences. With
    fewer patterns than pixels, many images fit the readings. Without a prior, the result is the one of minimum norm.
    """
    x = inputs.get_image(MIN_IMAGE_SIZE)
    op = pnp.SinglePixel(x.shape, rate, patterns=PATTERN_FAMILIES[patterns], order="cake")
    frames = (op.adjoint(torch.eye(len(op(x)))[:, None])[:, 0] > 0).numpy()
    matrix = frames.reshape(len(frames), -1).astype(float)
    readings = matrix @ x.ravel()
    minimum_norm = np.linalg.lstsq(matrix, readings)[0].reshape(x.shape)
    panels = [
        make_image_panel(f"ground truth\n{x.size} pixels", x),
        make_image_panel("the first patterns", tile_patches(frames[:4] - 0.5, 2)),
        make_line_panel(
            f"{len(readings)} readings",
            range(len(readings)),
            {"": 100 * readings / x.sum()},
            xlabel="pattern",
            ylabel="% of the total light",
            ylim=(0, 105),
        ),
        *make_psnr_panels(x, {"minimum norm": minimum_norm}),
    ]
    return SectionOutput(panels, {"truth": x, "frames": frames, "readings": readings, "minimum_norm": minimum_norm})


@lru_cache(2)
def _record_iterates(inputs: DemoInputs) -> dict[int, np.ndarray]:
    x = inputs.get_image(64)
    iterates = dict[int, np.ndarray]()
    op = pnp.SinglePixel(x.shape, 0.3)
    pnp.restore(op(x), op, "ride_paper", sigma=0, scale=1, callback=iterates.__setitem__)
    return iterates


@lesson.add_section("emerging", iteration=DISPLAYED_ITERATIONS)
def show_iterates(inputs: DemoInputs, iteration: int = 200) -> SectionOutput:
    """From noise to the image.

    Start from random pixels. Take a gradient step on RIDE's log-likelihood, project onto the images that fit the
    readings, and repeat. This is the paper's projected gradient ascent, at a sampling rate of 30%.
    """
    x = inputs.get_image(64)
    candidates = DISPLAYED_ITERATIONS[: DISPLAYED_ITERATIONS.index(iteration) + 1]
    iterations = [candidates[round(fraction * (len(candidates) - 1))] for fraction in (0, 0.4, 0.5, 0.65, 1)]
    images = {f"iteration {number}": _record_iterates(inputs)[number] for number in iterations}
    panels = [*make_psnr_panels(x, images), make_image_panel("ground truth", x)]
    return SectionOutput(panels, {"psnr": compute_psnrs(x, images)})


@lesson.add_section("samples", seed=range(8))
def show_samples(inputs: DemoInputs, seed: int = 0) -> SectionOutput:
    """Samples from RIDE.

    RIDE is autoregressive: it predicts each pixel from those above it and to its left, so it can sample images. They
    have smooth regions, textures and edges, but no objects. The recovery above uses no other knowledge.
    """
    ride = pnp.prior("ride")
    samples = {f"sample {index + 1}": ride.sample((64, 64), index) for index in (2 * seed, 2 * seed + 1)}
    panels = [make_image_panel(name, image) for name, image in samples.items()]
    return SectionOutput(panels, {"samples": list(samples.values())})


@lesson.add_section("entropy", threshold=[2.0, 2.5, 3.0, 3.5, 4.0, 4.5])
def show_entropy(inputs: DemoInputs, threshold: float = 3.0) -> SectionOutput:
    """Where RIDE is uncertain.

    The posterior entropy measures, in bits, how many of the 32 mixture components could explain a pixel. Where many
    could, the prior's gradient may only blur. The paper therefore masks the terms of pixels above a threshold, which
    are marked in red.
    """
    x = inputs.get_image(128, "astronaut")
    entropy = pnp.prior("ride").entropy(x)
    is_masked = entropy > threshold
    panels = [
        make_image_panel("the image", x),
        make_image_panel(f"{is_masked.mean():.0%} masked", highlight_pixels(x, is_masked)),
        make_heatmap_panel("entropy (bits)", entropy, 0, 5),
    ]
    return SectionOutput(panels, {"entropy": entropy, "masked_fraction": float(is_masked.mean())})
