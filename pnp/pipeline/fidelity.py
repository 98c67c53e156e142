"""Select the data fidelity of an observation, and the kind of task whose tuned settings suit it."""

from torch import Tensor

from pnp.estimation.observation import Observation
from pnp.noise.base import broadcast_parameter
from pnp.noise.poisson import Poisson
from pnp.operators import Identity, Operator
from pnp.operators.abilities import ImageDomainOperator
from pnp.operators.restriction import get_base_operator
from priors.base import Prior, accepts_sigma_map
from priors.errors import InputError
from priors.numerics.smoothing import apply_box_filter
from solvers.fidelity import CensoredFidelity, DataFidelity, GaussianFidelity, HuberFidelity, PoissonFidelity
from solvers.problem import MIN_NOISE_STD

MAX_UNIFORM_VARIATION = 0.1
"""Noise whose coefficient of variation is below this counts as uniform. Weights would gain about its square."""
MIN_STD_RATIO = 0.2
"""The minimum noise of a measurement relative to the RMS. Larger weights would slow down the data step."""
MAX_SIGMA_MAP_ROUGHNESS = 0.15
"""The largest local variation of log sigma for which a sigma map beats weights. On smooth noise it gains 1.5 dB."""


def is_uniform(stds: Tensor) -> bool:
    """Return True if the noise's standard deviations are close enough to count as one."""
    return stds.numel() == 1 or bool(stds.std() <= MAX_UNIFORM_VARIATION * stds.mean())


def build_fidelity(observation: Observation) -> DataFidelity:
    """Return the fidelity that the user named, or else least squares with inverse-variance weights.

    Saturated measurements make least squares censored.
    """
    y, noise = observation.y, observation.noise
    stds = observation.compute_stds()
    sigma = observation.compute_rms_sigma(stds)
    if observation.fidelity == "poisson" and sigma:
        if not isinstance(noise, Poisson):
            raise InputError(f"noise.fidelity=poisson needs photon counts, not {noise.name} noise; add noise=poisson")
        gain = broadcast_parameter(noise.gain, y)
        return PoissonFidelity(y, sigma, gain=gain, offset=noise.dark - noise.sigma**2 / gain)
    if observation.model_error_std is not None:
        min_std = MIN_NOISE_STD * observation.units.span
        stds, sigma = stds.clamp(min=min_std).hypot(observation.model_error_std), max(sigma, min_std)
    weights = None if is_uniform(stds) else (sigma / stds.clamp(min=MIN_STD_RATIO * sigma)).square()
    if observation.fidelity == "huber" and sigma:
        return HuberFidelity(y, sigma, weights)
    if (is_censored := observation.censored_mask) is not None and is_censored.any():
        return CensoredFidelity(y, sigma, weights, is_censored=is_censored)
    return noise.build_fidelity(y, sigma, weights)


def find_sigma_map(observation: Observation, fidelity: DataFidelity, prior: Prior) -> Tensor | None:
    """Return each pixel's noise relative to `fidelity.sigma`, if that serves `prior` better than weights."""
    is_weighted = isinstance(fidelity, GaussianFidelity) and not fidelity.is_white
    if not (is_weighted and isinstance(observation.op, Identity) and accepts_sigma_map(prior, fidelity.y.shape[1])):
        return None
    stds = observation.compute_stds()
    if not stds.min() > 0:
        return None
    log_stds = stds.float().log()
    return stds / fidelity.sigma if (log_stds - apply_box_filter(log_stds, 2)).std() < MAX_SIGMA_MAP_ROUGHNESS else None


def select_task_kind(op: Operator, fidelity: DataFidelity) -> str:
    """Return `op.kind`, unless the fidelity makes the problem resemble another kind of task."""
    base_op = get_base_operator(op)
    if fidelity.is_white and (op.kind != "denoise" or op is base_op):
        return op.kind
    if op.kind == "denoise" or (isinstance(base_op, ImageDomainOperator) and op.orthonormal and not op.channels):
        return "inpaint"  # a pixel of low weight is nearly missing
    # Message passing, which the settings for random patterns use, predicts the error of equally weighted rows.
    return op.kind if isinstance(base_op, ImageDomainOperator) else Operator.kind
