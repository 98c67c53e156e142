"""The peer benchmarks: for each, the inputs, pnp's workload and the baseline workloads."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import skimage.data
import torch

import pnp
from benchmarks.images import load_images
from benchmarks.pnp_workloads import build_recovery_operator
from benchmarks.worker import Inputs, compute_psnr, compute_tv_objective
from pnp.config.plans import build_plan
from pnp.demos.lesson import add_gaussian_noise
from pnp.operators.blur_kernels import BLUR_KERNELS
from priors.gmm.patch_model import PatchModel, build_dct_basis, compute_dct_coefficients
from solvers.fidelity import GaussianFidelity
from solvers.problem import Objective, Problem


@dataclass(frozen=True)
class PeerBenchmark:
    """Each workload is the `module:function` of its builder. Those of `peer_workloads` run in the peer environment."""

    title: str
    build_inputs: Callable[[], Inputs]
    workload: str
    baselines: dict[str, str]


def _load_camera_image(size: int) -> np.ndarray:
    factor = 512 // size
    image = skimage.data.camera()[: size * factor, : size * factor].reshape(size, factor, size, factor).mean((1, 3))
    return (image / 255).astype(np.float32)


def _build_denoising_inputs(size: int, method: str = "", sigma: float = 25 / 255) -> Inputs:
    truth = _load_camera_image(size)
    return {"truth": truth, "y": add_gaussian_noise(truth, sigma), "sigma": sigma, "method": method}


def _build_epll_inputs() -> Inputs:
    mixture, basis = PatchModel(None, "gmm").cast_like(torch.empty(0)), build_dct_basis(8).value.float()
    covariances = basis.T @ mixture.compose_matrices(mixture.variances) @ basis + 0.25  # a large DC variance
    return _build_denoising_inputs(256, "epll") | {
        "mixture_weights": mixture.shares.numpy(),
        "covariances": covariances.numpy(),
    }


def _build_tv_inputs() -> Inputs:
    inputs = _build_denoising_inputs(512) | {"weight": 0.08, "tolerance": 1e-4}
    converged = pnp.prior("tv", tolerance=1e-7).prior.prox(torch.from_numpy(inputs["y"])[None, None], inputs["weight"])
    return inputs | {"objective": compute_tv_objective(converged, inputs)}


def _build_recovery_inputs(task: str) -> Inputs:
    inputs: Inputs = {"truth": _load_camera_image(256), "sigma": 0.0, "tolerance": 0.05}
    if task == "deblur":
        inputs |= {"kernel": BLUR_KERNELS["shake"](17, np.random.default_rng(0)), "sigma": 0.01}
    op = build_recovery_operator(inputs)
    inputs["y"] = add_gaussian_noise(op(inputs["truth"]), inputs["sigma"])
    y, plan = op.parse_measurements(inputs["y"]), build_plan("tv", op.kind, op)
    inputs["weight"] = Objective(
        Problem(op, GaussianFidelity(y, inputs["sigma"]), plan.strength), plan.prior, op.adjoint(y)
    ).weight
    converged = pnp.restore(
        inputs["y"], op, "tv", solver={"iterations": 1000, "tolerance": 0}, sigma=inputs["sigma"], scale=1
    )
    arrays = {"transfer": op.get_transfer_function(y)[0]} if task == "deblur" else {}
    arrays |= {key: getattr(op.patterns, key).value for key in ("signs", "order", "rows") if task == "spc"}
    return (
        inputs
        | {key: value.numpy() for key, value in arrays.items()}
        | {"psnr": compute_psnr(converged.image, inputs["truth"])}
    )


def _build_color_inputs(task: str) -> Inputs:
    truth = skimage.data.astronaut() / np.float32(255)
    if task == "demosaic":
        return {"truth": truth, "y": pnp.Bayer(truth.shape[:2])(truth), "sigma": 0.0}
    kernel = BLUR_KERNELS["shake"](19, np.random.default_rng(0))
    y = add_gaussian_noise(pnp.Blur(truth.shape[:2], kernel, "periodic")(truth), 0.01)
    return {"truth": truth, "y": y, "sigma": 0.01, "kernel": kernel}


def _build_radon_inputs(is_adjoint: bool) -> Inputs:
    truth = _load_camera_image(256)
    angles = np.linspace(0, 180, 60, endpoint=False)
    return {"truth": truth, "angles": angles, "y": pnp.Radon(truth.shape, angles)(truth), "is_adjoint": is_adjoint}


def _sample_patches(count: int) -> torch.Tensor:
    windows = torch.from_numpy(_load_camera_image(512)).unfold(0, 8, 2).unfold(1, 8, 2).flatten(0, 1)
    return windows[torch.randperm(len(windows), generator=torch.Generator().manual_seed(0))[:count]]


def _build_omp_inputs() -> Inputs:
    x = _sample_patches(20_000).flatten(1)
    atoms = pnp.prior("dictionary").prior.build_global_dictionary(x).atoms
    return {"x": (x - x.mean(1, keepdim=True)).numpy(), "atoms": atoms.numpy()}


def _build_em_inputs() -> Inputs:
    x = compute_dct_coefficients(_sample_patches(50_000))
    mixture = PatchModel(None, "gmm").cast_like(x.double())
    arrays = {"x": x, "mixture_weights": mixture.shares / mixture.shares.sum(), "means": mixture.means}
    return {
        key: value.float().numpy()
        for key, value in (arrays | {"precisions": mixture.compose_matrices(1 / mixture.variances)}).items()
    }


def _build_crop_inputs(method: str, baseline: str) -> Inputs:
    truth = np.stack(load_images("ride_paper"))
    return {"truth": truth, "method": method, "baseline": baseline}


_SCORE_BASELINES = {
    "autograd": "pnp_workloads:build_ride_autograd_score",
    "matrix products only": "pnp_workloads:build_matrix_products",
}
_RECOVERY_BASELINES = {
    "deepinv": "peer_workloads:build_deepinv_tv_recovery",
    "PyProximal": "peer_workloads:build_pyproximal_tv_recovery",
}
_DPIR_BASELINES = {"deepinv's DPIR": "peer_workloads:build_deepinv_dpir"}
_RADON_BASELINES = {"scikit-image": "peer_workloads:build_skimage_radon_transform"}
PEER_BENCHMARKS = {
    "score160": PeerBenchmark(
        "RIDE score, 160x160", partial(_build_denoising_inputs, 160), "pnp_workloads:build_ride_score", _SCORE_BASELINES
    ),
    "score512": PeerBenchmark(
        "RIDE score, 512x512", partial(_build_denoising_inputs, 512), "pnp_workloads:build_ride_score", _SCORE_BASELINES
    ),
    "ride": PeerBenchmark(
        "ride, 30%, five crops",
        partial(_build_crop_inputs, "ride", "ride_paper"),
        "pnp_workloads:build_crop_recovery",
        {"ride_paper": "pnp_workloads:build_baseline_crop_recovery"},
    ),
    "epll": PeerBenchmark(
        "epll denoising, 256x256",
        _build_epll_inputs,
        "pnp_workloads:build_denoising",
        {"deepinv": "peer_workloads:build_deepinv_epll"},
    ),
    "cnn": PeerBenchmark(
        "cnn denoising, 512x512",
        partial(_build_denoising_inputs, 512, "cnn"),
        "pnp_workloads:build_denoising",
        {"DnCNN-17": "peer_workloads:build_deepinv_dncnn"},
    ),
    "tv": PeerBenchmark(
        "TV denoising, 512x512",
        _build_tv_inputs,
        "pnp_workloads:build_tv_denoising",
        {
            "scikit-image": "peer_workloads:build_skimage_tv_denoising",
            "deepinv": "peer_workloads:build_deepinv_tv_denoising",
        },
    ),
    "deblur": PeerBenchmark(
        "TV deblurring, 256x256",
        partial(_build_recovery_inputs, "deblur"),
        "pnp_workloads:build_tv_recovery",
        _RECOVERY_BASELINES,
    ),
    "spc": PeerBenchmark(
        "TV single-pixel, 256x256",
        partial(_build_recovery_inputs, "spc"),
        "pnp_workloads:build_tv_recovery",
        _RECOVERY_BASELINES,
    ),
    "dpir": PeerBenchmark(
        "cnn deblurring, 512x512x3",
        partial(_build_color_inputs, "deblur"),
        "pnp_workloads:build_color_restoration",
        _DPIR_BASELINES,
    ),
    "mosaic": PeerBenchmark(
        "cnn demosaicing, 512x512x3",
        partial(_build_color_inputs, "demosaic"),
        "pnp_workloads:build_color_restoration",
        _DPIR_BASELINES,
    ),
    "radon": PeerBenchmark(
        "Radon, 256x256, 60 views",
        partial(_build_radon_inputs, False),
        "pnp_workloads:build_radon_transform",
        _RADON_BASELINES,
    ),
    "iradon": PeerBenchmark(
        "Radon adjoint", partial(_build_radon_inputs, True), "pnp_workloads:build_radon_transform", _RADON_BASELINES
    ),
    "omp": PeerBenchmark(
        "OMP, 20,000 patches, 6 atoms",
        _build_omp_inputs,
        "pnp_workloads:build_omp",
        {"scikit-learn": "peer_workloads:build_sklearn_omp"},
    ),
    "em": PeerBenchmark(
        "EM iteration, 50,000 patches",
        _build_em_inputs,
        "pnp_workloads:build_em_iteration",
        {"scikit-learn": "peer_workloads:build_sklearn_em_iteration"},
    ),
    "damp": PeerBenchmark(
        "cnn, 30%, five crops",
        partial(_build_crop_inputs, "cnn", "damp"),
        "pnp_workloads:build_crop_recovery",
        {"BM3D in D-AMP": "pnp_workloads:build_baseline_crop_recovery"},
    ),
}
