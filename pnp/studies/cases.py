"""Build the test case of one image, and evaluate one method's plan on it."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from pnp.acquisition.task import REQUIRED_SETTINGS
from pnp.arrays.tensors import image_to_tensor, to_array
from pnp.config.noise import NoiseOptions, NoiseRequest, parse_noise_request
from pnp.config.plans import Plan
from pnp.config.tasks import Task
from pnp.estimation.noise_model import adapt_noise_to_operator
from pnp.estimation.observation import Observation
from pnp.estimation.preparation import build_observation
from pnp.estimation.units import Units
from pnp.io.datasets import Sample
from pnp.metrics.scoring import ScoringProtocol
from pnp.noise.base import Noise
from pnp.noise.gaussian import Gaussian
from pnp.noise.impulse import Impulse
from pnp.operators import Blur, Operator
from pnp.pipeline.restoration import restore_observation
from pnp.studies.fingerprints import compute_fingerprint
from pnp.studies.rows import Row
from priors.errors import InputError
from solvers.driver import History
from solvers.operator import get_measurement_mask

MAX_CURVE_POINT_COUNT = 30
"""The iterations that a stored convergence curve keeps, spaced logarithmically."""
MAX_CURVE_IMAGE_SIZE = 2**21
"""In pixel values. For a larger image, the PSNR of every iterate would take longer than a fast method does."""


@dataclass(frozen=True)
class Case:
    """The inputs that all methods share: one operator, one set of measurements and one noise model."""

    truth: np.ndarray
    op: Operator
    y: Tensor
    observation: Observation
    """`op` and `y` restricted to the valid measurements, with the noise model."""
    source_hash: str
    """The hash of the image from which `truth` was cropped."""

    @property
    def fingerprint(self) -> str:
        """The hash of the ground truth, the measurements, the noise model and any named data fidelity."""
        noise = self.observation.noise
        noise_key = np.asarray(noise.sigma, float).tolist() if isinstance(noise, Gaussian) else str(noise)
        fidelity_key = filter(None, [self.observation.fidelity])  # stored runs have no entry for the default
        return compute_fingerprint(self.truth, self.y.cpu().numpy(), noise_key, *fidelity_key)


def build_case_operator(sample: Sample, task: Task, allow_placeholder: bool = False) -> Operator:
    """Return the operator that measures `sample`. `allow_placeholder` accepts a cheaper one of the same kind."""
    shape = sample.image.shape
    if sample.kernel is not None:
        if task.name != "deblur":
            raise InputError(f"task={task.name} does not apply to photographs with real blur; use task=deblur")
        if "kernel" in task.user_settings:
            raise InputError("these photographs come with their own kernels; omit task.kernel")
        return Blur(shape, sample.kernel)
    # A task draws this setting at random in a simulation, which cannot match recorded measurements.
    required_setting = REQUIRED_SETTINGS.get(task.name, "")
    if (
        sample.measurements is not None
        and required_setting in task.operator_factory.keywords
        and not task.user_settings.get(required_setting)
    ):
        raise InputError(f"for measured pairs give task=denoise, or task={task.name} with its task.{required_setting}")
    op = (task.build_placeholder_operator if allow_placeholder else task.build_operator)((shape[0], shape[1]))
    if op.shape != shape[:2]:
        raise InputError(f"the image has shape {shape[:2]}, but the operator is for {op.shape}")
    if op.channels == 3 and len(shape) == 2:
        raise InputError(f"task={task.name} needs color images; add data.colour=true, or choose other data")
    return op


@torch.no_grad()
def build_case(sample: Sample, task: Task, estimate_noise: bool = False, device: str = "cpu") -> Case:
    """Return the case of `sample`, with its recorded measurements or simulated ones.

    Simulated measurements depend only on the seed, the image and the task. `estimate_noise` replaces their true noise
    model with an estimate.
    """
    truth = sample.image
    op = build_case_operator(sample, task)
    if sample.measurements is None:
        y, noise = _simulate_measurements(truth, op, task)
        options = NoiseOptions(fidelity=task.noise.settings.get("fidelity"))
        if estimate_noise:
            request = NoiseRequest(options=options)
        else:  # the methods get the noise model, but not the positions of outliers
            request = NoiseRequest(noise, None, replace(options, outliers=isinstance(noise, Impulse)))
    else:
        y = _parse_recorded_measurements(sample.measurements, truth, op)
        request = _parse_recorded_noise(task)
    observation = replace(build_observation(op, y, request, Units()).observation, device=device, seed=task.seed)
    source_hash = compute_fingerprint(truth if sample.original is None else sample.original)
    return Case(truth, op, y.nan_to_num(), observation, source_hash)


def build_setting_label(sample: Sample, op: Operator, task: Task, estimate_noise: bool) -> str:
    """Return the value of the `setting` column. Raise InputError if the task's noise is invalid for `op`."""
    if sample.measurements is None:
        adapt_noise_to_operator(task.noise.model, op, 0.0)
        labels = [task.label, task.noise.label]
    else:
        request = _parse_recorded_noise(task)
        estimate_noise = request.is_estimated
        labels = ["real blur"] if sample.kernel is not None else [task.label, "measured"]
        if request.model:
            labels.append(request.model.name if estimate_noise else task.noise.label)
    setting = " ".join(filter(None, labels))
    return f"{setting}, noise estimated".lstrip(", ") if estimate_noise else setting


def evaluate_plan(plan: Plan, case: Case, scoring: ScoringProtocol, record_curve: bool) -> tuple[Row, np.ndarray]:
    """Restore `case`, and return the row's measured values and the estimate as it is scored.

    With `record_curve`, the row's `curve` lists `[iteration, seconds, PSNR]` for a subset of the iterations.
    """

    def score_iterate(iteration: int, x: Tensor) -> dict[str, float]:
        return {"psnr": scoring.compute_psnr(to_array(x), case.truth)}

    record_curve = record_curve and not scoring.align and case.truth.size <= MAX_CURVE_IMAGE_SIZE
    if (device := torch.device(case.observation.device)).type != "cpu":
        torch.accelerator.synchronize(device)  # or work that the warm-up has queued would count in `seconds`
    solution = restore_observation(plan, case.observation, score_iterate if record_curve else None)
    estimate = scoring.align_estimate(to_array(solution.image), case.truth)
    row = {
        "psnr": scoring.compute_psnr(estimate, case.truth),
        "seconds": solution.seconds,
        "iterations": len(solution.history),
        "curve": _subsample_history(solution.history) if record_curve else [],
        **solution.components._asdict(),
    }
    return row, estimate


def _parse_recorded_noise(task: Task) -> NoiseRequest:
    """Return the noise that the user stated. The defaults of the task and of the noise model are for simulations."""
    sigma = task.user_settings.get("sigma")
    if isinstance(sigma, list):
        raise InputError(f"task.sigma={sigma} is a list, but measured pairs have their own noise; give one or omit it")
    return parse_noise_request(task.user_settings["noise"], sigma)


def _simulate_measurements(truth: np.ndarray, op: Operator, task: Task) -> tuple[Tensor, Noise]:
    """Return noisy measurements of `truth`, and their true noise model."""
    rng = np.random.default_rng([task.seed, int(compute_fingerprint(truth), 16)])
    noiseless = op.forward(op.extend(image_to_tensor(truth, torch.float32)))
    noise = adapt_noise_to_operator(task.noise.build_model_for_image(truth), op, float(truth.mean()))
    return noise.draw(noiseless, rng) * get_measurement_mask(op).cast_like(noiseless), noise


def _parse_recorded_measurements(recorded: np.ndarray, truth: np.ndarray, op: Operator) -> Tensor:
    if truth.ndim == 3 and not op.channels and recorded.ndim == 2:
        raise InputError("the reference is a color image, but its measurement is grayscale; add data.colour=false")
    return op.parse_measurements(recorded, torch.float32)


def _subsample_history(history: History) -> list[list[float]]:
    if not history:
        return []
    indices = np.unique(np.geomspace(1, len(history), MAX_CURVE_POINT_COUNT).round().astype(int)) - 1
    entries = (history[index] for index in indices)
    return [[entry["iteration"], round(entry["seconds"], 4), round(entry["psnr"], 3)] for entry in entries]
