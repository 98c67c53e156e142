"""Detect photon noise in a volume whose voxels are measured directly."""

from dataclasses import replace

from pnp.config.noise import NoiseRequest
from pnp.estimation.noise_model import fit_noise_model
from pnp.estimation.observation import Observation
from pnp.estimation.sampled_noise import concatenate_slices
from pnp.noise.poisson import Poisson
from pnp.operators import Identity
from pnp.operators.restriction import restrict_measurements
from pnp.operators.sampling import samples_pixels


def fit_volume_photon_noise(observation: Observation, request: NoiseRequest) -> Poisson | None:
    """Return the Poisson model that the image estimator finds in the slices of a volume, or None if it finds none."""
    op = observation.op
    may_be_poisson = request.model is None or (isinstance(request.model, Poisson) and request.is_estimated)
    if not (may_be_poisson and len(op.domain) > 2 and samples_pixels(op)):
        return None
    y, mask = concatenate_slices(observation.y), concatenate_slices(observation.get_mask())
    identity = Identity(y.shape[2:])
    slices = replace(observation, op=identity if mask.all() else restrict_measurements(identity, mask), y=y)
    noise = fit_noise_model(slices, request)
    return noise if isinstance(noise, Poisson) else None
