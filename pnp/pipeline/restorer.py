"""The settings of a restoration, applied to any number of images."""

import time
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pnp.config.method_labels import get_method_label
from pnp.config.methods import DEFAULT_METHOD, select_method
from pnp.config.noise import NoiseRequest
from pnp.config.plans import Plan, build_plan
from pnp.estimation.noise_agreement import agrees_with_estimate
from pnp.estimation.preparation import PreparedData, prepare_data
from pnp.estimation.screening import InvalidMeasurementCounts
from pnp.noise.base import Noise
from pnp.operators.base import Operator
from pnp.pipeline.callbacks import map_callback
from pnp.pipeline.error_maps import estimate_error_map
from pnp.pipeline.ranking import rank_prepared
from pnp.pipeline.restoration import restore_observation
from priors.errors import InputError
from solvers.driver import Callback, History, Status

AUTO_METHOD = "auto"


@dataclass(frozen=True)
class Result:
    """What `restore` returns, with each argument as an attribute. Values are in the units of the measurements.

    Args:
        image: the restored image or stack. It is not clipped.
        history: one row per iteration, with `iteration`, `seconds`, and the metrics of the solver and the callback.
        seconds: the duration of the whole restoration.
        status: "converged" if the solver met its stopping criterion, or "completed" if it ran all its iterations.
        noise: the noise model, as stated or estimated. It can be passed as `noise=` again.
        sigma: the root-mean-square standard deviation of that noise.
        untrusted: the counts of invalid measurements: `missing`, `saturated` and `wrong` (outliers).
        scale: the image value that counted as white.
        method: the name of the method.
        error: each pixel's standard error, if `uncertainty` requested it.
        noises: the noise model that the frames of each channel of a stack share. The other fields then describe its
            first plane.
        prior: the name of the prior that ran.
        weights: the short SHA-256 of that prior's weights, after their path if one was given. Empty if it has none.
        solver: the name of the solver that ran.
        plane_noises: the model with which each plane of a stack was restored, in the order of its pages. It is the
            channel's entry of `noises`, or the plane's own estimate if that differs significantly.

    Example:
        >>> result = pnp.restore(np.tri(16), pnp.Identity((16, 16)), "tv", sigma=0.1)
        >>> result.method, result.prior, result.solver, result.noise.name, result.image.shape
        ('tv', 'tv', 'hqs', 'gaussian', (16, 16))
    """

    image: np.ndarray
    history: History
    seconds: float
    status: Status
    noise: Noise
    sigma: float
    untrusted: InvalidMeasurementCounts
    scale: float
    method: str
    error: np.ndarray | None = field(default=None, repr=False)
    noises: tuple[Noise, ...] = ()
    prior: str = ""
    weights: str = ""
    solver: str = ""
    plane_noises: tuple[Noise, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class Restorer:
    """The arguments of `pnp.restore` that do not depend on the image."""

    method: Any
    prior: Any
    solver: Any
    request: NoiseRequest
    strength: float
    scale: float | None
    nonnegative: bool
    uncertainty: int
    device: str
    seed: int = 0
    shared_noise: Noise | None = None
    """The model of a stack's channel. It replaces the estimate of each image that agrees with it."""
    shared_method: Any = None
    """The method that "auto" selected under `shared_noise`."""
    _plans: dict[tuple[str, str], Plan] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        for name in ("uncertainty", "seed"):
            if not isinstance(value := getattr(self, name), int | np.integer) or value < 0:
                raise InputError(f"{name} must be a non-negative integer, not {value!r}")

    def __call__(self, y: Any, op: Operator, callback: Callback[np.ndarray] | None = None) -> Result:
        """Restore one image."""
        start_time = time.perf_counter()
        if isinstance(op, Operator) and self.method != AUTO_METHOD:
            self._get_plan(self.method, op)  # an invalid pairing fails before the noise is estimated
        data = self.prepare_data(y, op)
        method = self.resolve_method(data)
        plan = self._get_plan(method, op)
        restoration = restore_observation(plan, data.observation, map_callback(callback, data.to_user_array))
        error = None
        if self.uncertainty:
            error = np.abs(
                data.to_user_array(estimate_error_map(plan, data.observation, restoration.image, self.uncertainty))
            )
        pairing = {"prior": self.prior, "solver": self.solver} if self.prior else DEFAULT_METHOD
        return Result(
            image=data.to_user_array(restoration.image),
            history=restoration.history,
            seconds=time.perf_counter() - start_time,
            status=restoration.status,
            noise=data.observation.noise,
            sigma=data.observation.compute_rms_sigma(),
            untrusted=data.untrusted,
            scale=data.scale,
            method=get_method_label(method or pairing) or DEFAULT_METHOD,
            error=error,
            noises=(self.shared_noise,) if self.shared_noise else (),
            **restoration.components._asdict(),
        )

    def prepare_data(self, y: Any, op: Operator) -> PreparedData:
        """Return the observation of `y`, with estimates of whatever was not stated."""
        data = prepare_data(y, op, self.request, self.scale, self.device, self.nonnegative, int(self.seed))
        if self.shared_noise and agrees_with_estimate(self.shared_noise, data.observation):
            return replace(data, observation=replace(data.observation, noise=self.shared_noise))
        return data

    def resolve_method(self, data: PreparedData) -> Any:
        """Return the stated method or, for "auto", the winner of a ranking on `data`."""
        if self.shared_method and data.observation.noise is self.shared_noise:
            return self.shared_method
        return rank_prepared(data, returns_images=False)[0].method if self.method == AUTO_METHOD else self.method

    def _get_plan(self, method: Any, op: Operator) -> Plan:
        """Return the plan of `method`, which is built once per kind of task."""
        key = (get_method_label(method), op.kind)
        if key not in self._plans:
            selected = select_method(method, self.prior, self.solver).scale_strength(self.strength)
            self._plans[key] = build_plan(selected, op.kind, op)
        return self._plans[key]
