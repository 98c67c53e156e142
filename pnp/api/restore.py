"""`pnp.restore`: from a user's measurements to an image, in the user's units."""

from typing import Any

import numpy as np

from pnp.arrays.validation import fill_masked_values, validate_finite_array
from pnp.config.noise import parse_noise_request
from pnp.operators.base import Operator
from pnp.pipeline.restorer import Restorer, Result
from pnp.pipeline.stacks import infer_stack_axes, restore_stack
from solvers.driver import Callback


def restore(
    y: Any,
    op: Operator,
    method: Any = None,
    *,
    prior: Any = None,
    solver: Any = None,
    noise: Any = None,
    sigma: float | None = None,
    strength: float = 1.0,
    scale: float | None = None,
    nonnegative: bool = False,
    axes: str | None = None,
    uncertainty: int = 0,
    device: str = "cpu",
    seed: int = 0,
    callback: Callback[np.ndarray] | None = None,
) -> Result:
    """Restore an image from measurements `y = noise(op(image))`.

    Args:
        y: the measurements, in any units, shaped as `op` returns them. Color adds a last axis of length three.
            NaN, or a masked entry of a `numpy.ma` array, is a missing measurement.
        op: the forward operator.
        method: a method's name or file, or "auto" for the winner of `rank`. The default is "cnn".
        prior, solver: any pairing, as names, objects or mappings such as `{"name": "lp", "p": 0.5}`.
            With a method, they replace or adjust its components.
        noise: a noise model's name, or a mapping such as `{"name": "poisson", "gain": 1}`, in the units of `y`.
            Whatever is not stated is estimated, including the type.
        sigma: short for white Gaussian noise of this standard deviation.
        strength: a factor on the prior's tuned weight.
        scale: the image value that counts as white, with 0 as black. `None` estimates both.
        nonnegative: whether the image has no negative pixel, which helps most if much of it is black.
        axes: the axes of a stack, such as "TZCYX". Each plane is restored with `op`. The frames of a channel share
            one noise model, except those whose own estimate differs from it.
        uncertainty: the number of bootstrap restorations for `result.error`; 8 is enough for a map.
        device: where the solver runs: "cpu", or a torch device such as "cuda".
        seed: the seed of the solver's random numbers.
        callback: receives each iteration's number and image, and may return metrics for the history.

    Returns:
        a `Result`, whose `image` is the restored array.

    Example:
        >>> op = pnp.SinglePixel((16, 16), rate=0.5)
        >>> pnp.restore(op(np.tri(16)), op, "tv", sigma=0).image.shape
        (16, 16)
    """
    request = parse_noise_request(noise, sigma)
    restorer = Restorer(method, prior, solver, request, strength, scale, nonnegative, uncertainty, device, seed)
    y = fill_masked_values(y)
    if stack_axes := infer_stack_axes(y, op, axes):
        return restore_stack(restorer, validate_finite_array(y, "y", allow_nan=True), stack_axes, op, callback)
    return restorer(y, op, callback)
