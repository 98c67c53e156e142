"""What `pnp restore` and `pnp rank` share: the input settings, and the summary line of an observation."""

from pathlib import Path

import numpy as np

from pnp.acquisition.task import Acquisition
from pnp.arrays.validation import parse_fraction
from pnp.config.jobs.restoring import FileJobConfig
from pnp.config.noise import NoiseRequest
from pnp.estimation.screening import InvalidMeasurementCounts
from pnp.io.arrays import ReadOptions
from pnp.io.files import require_existing_path
from pnp.io.stacks import StackFormat
from pnp.noise.base import Noise
from pnp.operators import Operator
from pnp.operators.abilities import ImageDomainOperator
from priors.errors import InputError

MIN_UNNORMALIZED_SCALE = 2
"""Integer files are normalized to 0..1, so a `scale` of at least this is in the file's stored units."""


def get_input_path(job: FileJobConfig) -> Path:
    """Return the existing path in `input`, which has no default."""
    if not job.input:
        raise InputError("input is required, as in input=photo.png")
    return require_existing_path(job.input)


def get_read_options(job: FileJobConfig) -> ReadOptions:
    """Return the options for reading `input`."""
    return ReadOptions(job.variable, job.header, job.decimal, job.axes, is_measurement=True)


def get_intensity_scale(job: FileJobConfig, input_format: StackFormat) -> float | None:
    """Return `scale` in the normalized units of the input, or `None` if it is to be estimated."""
    if job.scale is None:
        return None
    scale = parse_fraction(job.scale)
    if not 0 < scale < np.inf:
        raise InputError(f"scale must be a positive number, not {job.scale!r}")
    return scale / input_format.full_scale if scale >= MIN_UNNORMALIZED_SCALE else scale


def format_observation_summary(
    acquisition: Acquisition,
    request: NoiseRequest,
    noise: Noise,
    sigma: float,
    invalid_counts: InvalidMeasurementCounts,
    scale: float,
) -> str:
    """Return one line with the noise, the invalid measurements, the intensity scale and any preprocessing."""
    op = acquisition.op
    sigma_8_bit = f" = {255 * sigma:.3g}/255" if acquisition.input_format.full_scale == 255 else ""
    interval = ", 90% interval {:.3g} to {:.3g}".format(*noise.sigma_interval) if noise.sigma_interval else ""
    clauses = [
        f"noise {sigma:.4g}{sigma_8_bit} ({'estimated' if request.is_estimated else 'given'}){interval}, {noise}",
        str(invalid_counts),
        f"intensity scale {scale:.4g}",
        op.preprocessing_note,
    ]
    if not isinstance(op, ImageDomainOperator) and _has_zero_dc_response(op):
        clauses.append("no pattern measures the mean, so the image's mean intensity is arbitrary")
    return "; ".join(filter(None, clauses))


def _has_zero_dc_response(op: Operator) -> bool:
    constant_image = np.ones((*op.shape, 3) if op.channels == 3 else op.shape, np.float32)
    return bool(np.linalg.norm(op(constant_image)) < 1e-3 * op.gain)
