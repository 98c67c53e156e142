"""pnp's workloads in the peer benchmarks. They use default settings, and the public API where it exists."""

from typing import Any

import numpy as np
import torch

import pnp
from benchmarks.worker import Inputs, Workload, compute_psnr, compute_tv_objective, find_fastest_workload
from pnp.metrics.scoring import ScoringProtocol
from priors.dictionary.omp import solve_omp
from priors.gmm.em import run_expectation_step
from priors.gmm.patch_model import PatchModel
from priors.kernels.compilation import apply_linear
from priors.ride.inference import compute_autograd_score


def build_ride_score(inputs: Inputs) -> Workload:
    prior, x = pnp.prior("ride").prior.begin(), torch.from_numpy(inputs["y"])[None, None]
    prior.score(x)
    return Workload(lambda: prior.score(x), lambda score: f"norm {score.norm():.5g}")


def build_ride_autograd_score(inputs: Inputs) -> Workload:
    model, x = pnp.prior("ride").prior.network.module, torch.from_numpy(inputs["y"])[None]
    return Workload(lambda: compute_autograd_score(model, x), lambda score: f"norm {score.norm():.5g}")


def build_matrix_products(inputs: Inputs) -> Workload:
    """Return dense oneDNN products with the multiplication count of RIDE's score, as a lower bound on its time."""
    weights = pnp.prior("ride").prior.network.module.knots[0].named_parameters()  # a score uses one knot
    products_per_pixel = 2 * sum(value.numel() for name, value in weights if value.ndim == 2 and "log_" not in name)
    matrix = torch.rand(2048, 1024)
    call_count = round(products_per_pixel * inputs["y"].size / (matrix.numel() * 1024))
    row_scale = products_per_pixel * inputs["y"].size / (call_count * matrix.numel() * 1024)
    matrix = torch.rand(round(2048 * row_scale), 1024)
    return Workload(lambda: [apply_linear(matrix, matrix[:1024])[0, 0] for _ in range(call_count)][0])


def build_denoising(inputs: Inputs) -> Workload:
    op = pnp.Identity(inputs["y"].shape)
    prior_settings = {"bfloat16": False} if inputs["method"] == "cnn" else None  # the precision of the peer
    return Workload(
        lambda: pnp.restore(inputs["y"], op, inputs["method"], prior=prior_settings, sigma=inputs["sigma"]).image,
        lambda x: f"{compute_psnr(x, inputs['truth']):.2f} dB",
    )


def build_tv_denoising(inputs: Inputs) -> Workload:
    prior, y = pnp.prior("tv").prior, torch.from_numpy(inputs["y"])[None, None]
    return Workload(
        lambda: prior.prox(y, inputs["weight"]),
        lambda x: f"error {compute_tv_objective(x, inputs) / inputs['objective'] - 1:.2g}",
    )


def build_recovery_operator(inputs: Inputs) -> Any:
    shape = inputs["truth"].shape
    return pnp.Blur(shape, inputs["kernel"], "periodic") if "kernel" in inputs else pnp.SinglePixel(shape, 0.3)


def build_tv_recovery(inputs: Inputs) -> Workload:
    op, settings = build_recovery_operator(inputs), {"sigma": inputs["sigma"], "scale": 1}
    return find_fastest_workload(
        lambda n, _: pnp.restore(inputs["y"], op, "tv", solver={"iterations": n}, **settings).image, [0], inputs
    )


def build_color_restoration(inputs: Inputs) -> Workload:
    """Return `cnn` deblurring or demosaicing in float32, with the noise level given as it is to the peer."""
    shape = inputs["truth"].shape[:2]
    op = pnp.Blur(shape, inputs["kernel"], "periodic") if "kernel" in inputs else pnp.Bayer(shape)
    return Workload(
        lambda: pnp.restore(inputs["y"], op, prior={"bfloat16": False}, sigma=inputs["sigma"]),
        lambda result: f"{compute_psnr(result.image, inputs['truth']):.2f} dB in {len(result.history)} iterations",
    )


def build_radon_transform(inputs: Inputs) -> Workload:
    op = pnp.Radon(inputs["truth"].shape, inputs["angles"])
    return Workload(lambda: op.adjoint(inputs["y"]) if inputs["is_adjoint"] else op(inputs["truth"]))


def build_omp(inputs: Inputs) -> Workload:
    x, atoms = torch.from_numpy(inputs["x"]), torch.from_numpy(inputs["atoms"])
    return Workload(lambda: solve_omp(x, atoms, 6), lambda codes: f"residual {(x - codes @ atoms).std():.5f}")


def build_em_iteration(inputs: Inputs) -> Workload:
    x = torch.from_numpy(inputs["x"])
    mixture = PatchModel(None, "gmm").cast_like(x)
    return Workload(
        lambda: run_expectation_step(mixture, [x]).run_maximization_step(1e-6, False, x),
        lambda fitted: f"largest weight {fitted.shares.max():.4f}",
    )


def _build_crop_recovery(inputs: Inputs, method: str) -> Workload:
    op = pnp.SinglePixel(inputs["truth"].shape[1:], 0.3)
    warmup_operator = pnp.SinglePixel((16, 16))
    pnp.restore(
        warmup_operator(inputs["truth"][0, :16, :16]), warmup_operator, method, solver={"iterations": 1}, sigma=0
    )

    def format_quality(results: list[Any]) -> str:
        mean_psnr = np.mean(
            [
                ScoringProtocol(2).compute_psnr(result.image, x)
                for result, x in zip(results, inputs["truth"], strict=True)
            ]
        )
        return f"{mean_psnr:.2f} dB in {len(results[0].history)} iterations"

    return Workload(lambda: [pnp.restore(op(x), op, method, sigma=0, scale=1) for x in inputs["truth"]], format_quality)


def build_crop_recovery(inputs: Inputs) -> Workload:
    return _build_crop_recovery(inputs, inputs["method"])


def build_baseline_crop_recovery(inputs: Inputs) -> Workload:
    return _build_crop_recovery(inputs, inputs["baseline"])
