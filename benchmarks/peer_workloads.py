"""The workloads of the peer libraries. This module runs in their virtual environment, which does not contain pnp.

Each TV solver gets the closed-form data proximal operator, float32, and the best of a grid of step sizes.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.fft

from benchmarks.worker import Inputs, Workload, compute_psnr, find_fastest_workload

STEP_SIZES = (0.003, 0.006, 0.012, 0.025, 0.05, 0.1)


def build_skimage_tv_denoising(inputs: Inputs) -> Workload:
    from skimage.restoration import denoise_tv_chambolle

    return find_fastest_workload(
        lambda n, _: denoise_tv_chambolle(inputs["y"], inputs["weight"], eps=0, max_num_iter=n), [None], inputs
    )


def build_deepinv_tv_denoising(inputs: Inputs) -> Workload:
    import torch
    from deepinv.models import TVDenoiser

    y = torch.from_numpy(inputs["y"])[None, None]
    return find_fastest_workload(
        lambda n, tau: TVDenoiser(tau=tau, n_it_max=n, crit=0)(y, inputs["weight"]), (0.025, 0.05, 0.1), inputs
    )


def _build_data_prox(inputs: Inputs) -> tuple[Callable[[np.ndarray, float], np.ndarray], np.ndarray]:
    """Return the map (z, t) → argmin ½‖x − z‖² + t ‖Ax − y‖² / (2 weight), and the initial estimate."""
    y, shape, weight = inputs["y"], inputs["truth"].shape, inputs["weight"]
    if "transfer" in inputs:
        power, adjoint_spectrum = np.abs(inputs["transfer"]) ** 2, inputs["transfer"].conj() * scipy.fft.rfft2(y)

        def solve_blur_prox(z: np.ndarray, step_size: float) -> np.ndarray:
            return scipy.fft.irfft2(
                (scipy.fft.rfft2(z) + step_size / weight * adjoint_spectrum) / (1 + step_size / weight * power)
            )

        return solve_blur_prox, y
    signs, order, rows, inverse_order = inputs["signs"], inputs["order"], inputs["rows"], inputs["order"].argsort()

    def solve_data_prox(z: np.ndarray, step_size: float) -> np.ndarray:
        coefficients = scipy.fft.dctn((z.ravel() * signs)[order].reshape(shape), norm="ortho").ravel()
        coefficients[rows] += step_size / (step_size + weight) * (y - coefficients[rows])
        return (scipy.fft.idctn(coefficients.reshape(shape), norm="ortho").ravel()[inverse_order] * signs).reshape(
            shape
        )

    return solve_data_prox, solve_data_prox(np.full(shape, 0.5, np.float32), 1.0)


def build_pyproximal_tv_recovery(inputs: Inputs) -> Workload:
    import pylops
    import pyproximal

    solve_data_prox, initial = _build_data_prox(inputs)

    class DataFidelity(pyproximal.ProxOperator):
        def __call__(self, x: np.ndarray) -> float:
            return 0.0

        def prox(self, x: np.ndarray, tau: float) -> np.ndarray:
            return solve_data_prox(x.reshape(initial.shape), float(tau)).ravel()

    gradient = pylops.Gradient(initial.shape, edge=False, kind="forward", dtype="float32")

    def run_solver(iteration_count: int, tau: float) -> np.ndarray:
        method = pyproximal.optimization.primaldual.PrimalDual
        return method(
            DataFidelity(), pyproximal.L21(2), gradient, initial.ravel(), tau, 1 / (8 * tau), niter=iteration_count
        )

    return find_fastest_workload(run_solver, STEP_SIZES, inputs)


def build_deepinv_tv_recovery(inputs: Inputs) -> Workload:
    import deepinv
    import torch
    from deepinv.models import TVDenoiser

    solve_data_prox, initial = _build_data_prox(inputs)
    x = torch.from_numpy(initial)[None, None]

    class DataFidelity(deepinv.optim.DataFidelity):
        def prox(self, z: Any, y: Any, physics: Any, gamma: float) -> Any:
            return torch.from_numpy(solve_data_prox(z[0, 0].numpy(), float(gamma)))[None, None]

    def run_solver(iteration_count: int, tau: float) -> Any:
        return deepinv.optim.PDCP(
            TVDenoiser.nabla,
            TVDenoiser.nabla_adjoint,
            DataFidelity(),
            deepinv.optim.L12Prior(),
            stepsize=tau,
            stepsize_dual=1 / (8 * tau),
            max_iter=iteration_count,
            g_first=True,
            cost_fn=lambda *_: None,
            custom_init=lambda y, physics: {"est": (x, x, torch.zeros(*x.shape, 2))},
        )(x, deepinv.physics.Denoising())

    return find_fastest_workload(run_solver, STEP_SIZES, inputs)


def build_deepinv_epll(inputs: Inputs) -> Workload:
    """Return EPLL with pnp's mixture. Patches are processed in batches, to bound the memory."""
    import deepinv
    import torch

    epll = deepinv.optim.EPLL(n_components=len(inputs["mixture_weights"]), patch_size=8, pretrained=None)
    epll.GMM.set_weights(torch.from_numpy(inputs["mixture_weights"]))
    epll.GMM.set_cov(torch.from_numpy(inputs["covariances"]))
    y, physics = torch.from_numpy(inputs["y"])[None, None], deepinv.physics.Denoising()
    return Workload(
        lambda: epll(y, physics, inputs["sigma"], batch_size=512),
        lambda x: f"{compute_psnr(x, inputs['truth']):.2f} dB",
    )


def build_deepinv_dncnn(inputs: Inputs) -> Workload:
    """Return one pass of DnCNN with random weights, in the faster channels-last memory format."""
    import deepinv
    import torch

    network = deepinv.models.DnCNN(1, 1, depth=17, pretrained=None).requires_grad_(False)
    network, y = network.to(memory_format=torch.channels_last), torch.from_numpy(inputs["y"])[None, None]
    return Workload(lambda: network(y), lambda x: "random weights")


def build_deepinv_dpir(inputs: Inputs) -> Workload:
    """Return DPIR with a channels-last DRUNet of random weights: 8 iterations to deblur, or 40 to demosaic."""
    import deepinv
    import torch

    network = deepinv.models.DRUNet(pretrained=None).requires_grad_(False).to(memory_format=torch.channels_last)
    x = torch.from_numpy(inputs["truth"]).permute(2, 0, 1)[None]
    if "kernel" in inputs:
        physics = deepinv.physics.BlurFFT(x.shape[1:], torch.from_numpy(inputs["kernel"]).float()[None, None])
    else:
        physics = deepinv.physics.Demosaicing(x.shape[1:])
    iterations = 8 if "kernel" in inputs else 40
    sigmas = np.geomspace(49 / 255, max(inputs["sigma"], 0.6 / 255), iterations)  # the schedule of Zhang et al. 2021
    settings = {"g_param": sigmas.tolist(), "stepsize": (sigmas**2 / sigmas[-1] ** 2 / 0.23).tolist()}
    model = deepinv.optim.optim_builder(
        "HQS", iterations, params_algo=settings, data_fidelity=deepinv.optim.L2(), prior=deepinv.optim.PnP(network)
    )
    y = physics(x)
    return Workload(lambda: model(y, physics), lambda _: f"random weights, {iterations} iterations")


def build_skimage_radon_transform(inputs: Inputs) -> Workload:
    from skimage.transform import iradon, radon

    if inputs["is_adjoint"]:
        return Workload(
            lambda: iradon(inputs["y"], inputs["angles"], len(inputs["truth"]), filter_name=None, circle=False)
        )
    return Workload(lambda: radon(inputs["truth"], inputs["angles"], circle=False))


def build_sklearn_omp(inputs: Inputs) -> Workload:
    from sklearn.linear_model import orthogonal_mp_gram

    x, atoms = inputs["x"], inputs["atoms"]
    return Workload(
        lambda: orthogonal_mp_gram(atoms @ atoms.T, atoms @ x.T, n_nonzero_coefs=6).T,
        lambda codes: f"residual {(x - codes @ atoms).std():.5f}",
    )


def build_sklearn_em_iteration(inputs: Inputs) -> Workload:
    """Return one E-step and one M-step. `fit` would add an initialization and a second E-step."""
    from sklearn.mixture import GaussianMixture

    x, initial = inputs["x"], {"weights_init": inputs["mixture_weights"], "means_init": inputs["means"]}
    mixture = GaussianMixture(
        len(inputs["mixture_weights"]), reg_covar=1e-6, precisions_init=inputs["precisions"], **initial
    )

    def run_em_iteration() -> np.ndarray:
        mixture._initialize(x, None)
        mixture._m_step(x, mixture._e_step(x)[1])
        return mixture.weights_

    return Workload(run_em_iteration, lambda weights: f"largest weight {weights.max():.4f}")


warnings.simplefilter("ignore")
