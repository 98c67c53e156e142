"""Checks of the prior contract, which priors/base.py defines.

An input that the prior's `spec` declares reaches its own `denoise`. Every other input goes through `adapt_prior`, as
in a solve.
"""

import inspect
from contextlib import suppress
from functools import partial

import torch
from torch import Tensor

from pnp.checking import assertions
from pnp.checking.calibration import require_calibration
from pnp.checking.rules import CheckFailure, CheckWarning, Rule
from pnp.checking.samples import (
    IMAGE_SHAPE,
    IMAGE_SIZE,
    SIGMA,
    add_noise,
    draw_white_noise,
    make_heterogeneous_batch,
    make_test_image,
)
from pnp.config.plans import build_plan
from pnp.config.registry import SOLVERS
from pnp.config.solvers import find_compatible_solvers
from pnp.operators import SinglePixel
from pnp.solving.execution import run_plan
from priors.adapters.color import GreyPrior
from priors.adapters.denoiser import CallableDenoiser
from priors.adapters.selection import adapt_prior
from priors.base import AnalysisPrior, Prior, PriorSpec, Sigma, SupportsScore, SupportsSigmaMap, accepts_sigma_map
from priors.errors import format_exception
from solvers.fidelity import GaussianFidelity

EXTREME_SIGMAS = (1e-4, 1.0)
"""The minimum and the maximum that solvers commonly pass."""
TEST_SHAPES = {1: (IMAGE_SIZE,), 2: IMAGE_SHAPE, 3: (IMAGE_SIZE // 2,) * 3}
"""By number of spatial axes."""
TEST_CHANNEL_COUNTS = (1, 2, 3)
"""For a prior that declares `channels=None`."""
FINITE_DIFFERENCE_STEPS = {torch.float64: 1e-7, torch.float32: 1e-3}
"""The float64 step rarely crosses a discontinuity. The float32 step is for a prior that computes in float32 only."""
GRADIENT_TOLERANCE = 0.05
"""The relative error of a directional derivative. A detached term causes a far larger one."""


def _list_declared_dims(prior: Prior) -> tuple[int, ...]:
    return prior.spec.spatial_dims or tuple(TEST_SHAPES)


def _get_default_dims(prior: Prior) -> int:
    """Return 2, unless the prior requires volumes: adapters only reduce the number of axes."""
    return max(2, min(_list_declared_dims(prior)))


def _make_noisy_image(prior: Prior, channels: int = 1, sigma: float = SIGMA) -> Tensor:
    return add_noise(make_test_image(TEST_SHAPES[_get_default_dims(prior)], channels), sigma)


def _make_native_input(prior: Prior, channels: int | None = None, dims: int | None = None) -> tuple[Tensor, float]:
    """Return a noisy image and its sigma, which satisfy `prior.spec` without any adapter."""
    spec, declared_dims = prior.spec, _list_declared_dims(prior)
    shape = TEST_SHAPES[dims or (2 if 2 in declared_dims else declared_dims[0])]
    shape = tuple(size + -size % spec.size_multiple for size in shape)
    black, white = spec.value_range
    y = add_noise(make_test_image(shape, channels or min(spec.channels or (1,))))
    return black + (white - black) * y, (white - black) * SIGMA


def _call_denoise(prior: Prior, x: Tensor, sigma: Sigma = SIGMA, input_description: str = "") -> Tensor:
    """Return the validated result of `prior.denoise`. `input_description` identifies the input in a failure."""
    label = f"denoise {input_description}".rstrip()
    try:
        result = prior.denoise(x.clone(), sigma)
    except Exception as error:
        raise CheckFailure(f"{label} fails: {format_exception(error)}") from error
    return assertions.require_tensor_like(label, result, x)


def _adapt_to(prior: Prior, x: Tensor) -> Prior:
    return adapt_prior(prior, x.ndim - 2, x.shape[1])


def _call_adapted_denoise(prior: Prior, x: Tensor, sigma: Sigma = SIGMA, input_description: str = "") -> Tensor:
    return _call_denoise(_adapt_to(prior, x), x, sigma, input_description)


def _check_output(prior: Prior) -> None:
    if not isinstance(prior.spec, PriorSpec):
        raise CheckFailure(f"spec is {prior.spec!r}, not a PriorSpec", "Write `spec = pnp.PriorSpec(...)`.")
    _call_denoise(prior, *_make_native_input(prior))


def _check_statelessness(prior: Prior) -> None:
    y, sigma = _make_native_input(prior)
    assertions.require_determinism("denoise", partial(_call_denoise, prior, sigma=sigma), y)
    initial_result = _call_denoise(prior, y, sigma)
    solve_state = prior.begin()
    if not isinstance(solve_state, Prior):
        raise CheckFailure("begin returns no prior", "Return a copy of the prior from it.")
    if solve_state is not prior or type(prior).advance is not Prior.advance:
        solve_state.advance()
        label = "denoise within one iteration"
        assertions.require_determinism(label, partial(_call_denoise, solve_state, sigma=sigma), y)
        error = assertions.compute_relative_error(_call_denoise(prior, y, sigma), initial_result)
        if error > assertions.REPEATABILITY_TOLERANCE:
            raise CheckFailure("a solve modifies the prior", "Return a copy from `begin`, for `advance` to modify.")


def _check_input_unmodified(prior: Prior) -> None:
    y, sigma = _make_native_input(prior)
    assertions.require_unmodified_input("denoise", lambda x: prior.denoise(x, sigma), y)


def _check_calibration(prior: Prior) -> None:
    dims = _get_default_dims(prior)
    require_calibration(adapt_prior(prior, dims, 1), dims)


def _check_declared_channels(prior: Prior) -> None:
    for channels in prior.spec.channels or TEST_CHANNEL_COUNTS:
        _call_denoise(prior, *_make_native_input(prior, channels), f"of an image with {channels} channel(s)")


def _check_declared_dims(prior: Prior) -> None:
    for dims in _list_declared_dims(prior):
        _call_denoise(prior, *_make_native_input(prior, dims=dims), f"of a {dims}-D input")


def _check_sizes(shapes: list[tuple[int, int]], prior: Prior) -> None:
    for height, width in shapes:
        shape = (*TEST_SHAPES[_get_default_dims(prior)][:-2], height, width)
        description = f"of an image of {'x'.join(map(str, shape))} pixels"
        _call_adapted_denoise(prior, add_noise(make_test_image(shape)), SIGMA, description)


def _check_channel_adapters(prior: Prior) -> None:
    _call_adapted_denoise(prior, _make_noisy_image(prior, channels=3), SIGMA, "of a color image")
    y = _make_noisy_image(prior, channels=2)
    _call_denoise(adapt_prior(prior, y.ndim - 2, 2, is_complex=True), y, SIGMA, "of a complex image")


def _check_small_volume(prior: Prior) -> None:
    _call_adapted_denoise(prior, add_noise(make_test_image((6, 8, 9))), SIGMA, "of a volume of 6x8x9 voxels")


def _check_extreme_inputs(prior: Prior) -> None:
    y = _make_noisy_image(prior)
    _call_adapted_denoise(prior, torch.zeros_like(y), SIGMA, "of a black image")
    _call_adapted_denoise(prior, torch.full_like(y, 0.5), SIGMA, "of a constant image")
    for sigma in EXTREME_SIGMAS:
        _call_adapted_denoise(prior, _make_noisy_image(prior, sigma=sigma), sigma, f"at sigma={sigma:g}")


def _check_tensor_sigma(prior: Prior) -> None:
    y, sigma = _make_native_input(prior)
    _call_denoise(prior, y, torch.tensor(sigma), "with sigma as a tensor")


def _list_sigma_map_channels(prior: Prior) -> tuple[int, ...]:
    """Return the declared channel counts, or else those for which a solver would pass `prior` a sigma map."""
    supported_channels = prior.spec.channels or TEST_CHANNEL_COUNTS
    return prior.spec.sigma_map_channels or tuple(filter(partial(accepts_sigma_map, prior), supported_channels))


def _check_sigma_map(prior: Prior) -> None:
    if not isinstance(prior, SupportsSigmaMap):
        raise CheckFailure(f"spec.sigma_map_channels={prior.spec.sigma_map_channels}, but it has no denoise_unevenly")
    for channels in _list_sigma_map_channels(prior):
        y, sigma = _make_native_input(prior, channels)
        sigma_map = sigma * torch.linspace(0.5, 1.5, y.shape[-1]).expand(1, 1, *y.shape[2:])
        label = f"denoise_unevenly of an image with {channels} channel(s)"
        result = assertions.require_tensor_like(label, prior.denoise_unevenly(y.clone(), sigma_map), y)
        mirrored_result = prior.denoise_unevenly(y.clone(), sigma_map.flip(-1))
        if assertions.compute_relative_error(mirrored_result, result) < assertions.REPEATABILITY_TOLERANCE:
            raise CheckFailure(f"{label} gives the same result for a mirrored sigma map")


def _check_batch_independence(prior: Prior) -> None:
    batch = make_heterogeneous_batch(TEST_SHAPES[_get_default_dims(prior)])
    assertions.require_batch_independence("denoise", lambda x: _adapt_to(prior, x).begin().denoise(x, SIGMA), batch)


def _check_pickling(prior: Prior) -> None:
    is_wrapped_function = isinstance(prior, CallableDenoiser) and inspect.isfunction(prior.function)
    assertions.require_pickle_round_trip(
        prior,
        lambda copy: _call_denoise(copy, *_make_native_input(copy)),
        prior.function if is_wrapped_function else None,  # type: ignore[attr-defined]
    )


def _check_gradient(prior: Prior) -> None:
    """Compare autograd with finite differences. A prior that declares no `spec` of its own fails with a warning."""
    has_default_spec = isinstance(prior, CallableDenoiser) or prior.spec is Prior.spec or prior.spec is GreyPrior.spec
    with suppress(Exception):  # a prior need not support float64
        if _compute_gradient_error(prior, torch.float64) <= GRADIENT_TOLERANCE:
            return
    try:
        error = _compute_gradient_error(prior, torch.float32)
        message = f"the gradient of denoise differs from finite differences by {error:.0%}"
    except Exception as exception:
        error, message = torch.inf, f"autograd cannot differentiate denoise: {format_exception(exception)}"
    if error > GRADIENT_TOLERANCE:
        raise CheckWarning(message) if has_default_spec else CheckFailure(f"spec.is_differentiable=True, but {message}")


def _compute_gradient_error(prior: Prior, dtype: torch.dtype) -> float:
    """Return the relative error of uᵀJu from autograd, for the Jacobian J of `denoise` and white noise u."""
    y, sigma = _make_native_input(prior)
    y, step = y.to(dtype), FINITE_DIFFERENCE_STEPS[dtype]
    direction = sigma / SIGMA * draw_white_noise(y, seed=1)

    def project_result(offset: Tensor | float) -> Tensor:
        return (direction * prior.denoise(y + offset * direction, sigma)).double().sum()

    with torch.enable_grad():
        offset = torch.zeros((), dtype=dtype, requires_grad=True)
        (derivative,) = torch.autograd.grad(project_result(offset), offset)
    finite_difference = (project_result(step) - project_result(-step)) / (2 * step)
    return assertions.compute_relative_error(derivative, finite_difference)


def _check_score(prior: Prior) -> None:
    assert isinstance(prior, SupportsScore)
    y, sigma = _make_native_input(prior)
    score = assertions.require_tensor_like("score", prior.score(y.clone(), sigma), y)
    assertions.require_unmodified_input("score", lambda x: prior.score(x, sigma), y)
    assertions.require_batch_independence("score", lambda x: prior.score(x, sigma), torch.cat([y, 0.2 * y.flip(-1)]))
    if not score.any():
        raise CheckFailure("score is zero everywhere", "Return the gradient of log p, or omit score.")
    if (score * draw_white_noise(y)).sum() >= 0:  # the noise in y
        suggested_fix = "The score is the gradient of log p, which is the negative gradient of a penalty. Negate it."
        raise CheckFailure("score has the wrong sign: a step along it adds noise", suggested_fix)


def _check_regularizer(prior: Prior) -> None:
    assert isinstance(prior, AnalysisPrior)
    x = draw_white_noise(_make_native_input(prior)[0])
    filters = prior.form(x).filters
    responses = assertions.require_finite_tensor("filters.forward", filters.forward(x))
    gram_x = assertions.require_tensor_like("filters.adjoint", filters.adjoint(responses), x)
    if assertions.compute_relative_error((x * gram_x).sum(), responses.square().sum()) > assertions.ROUNDING_TOLERANCE:
        raise CheckFailure("filters.adjoint is not the adjoint of filters.forward")
    recovered_x = filters.spectrum.add_identity(1).solve(x + gram_x)
    if assertions.compute_relative_error(recovered_x, x) > assertions.ROUNDING_TOLERANCE:
        raise CheckFailure("filters.spectrum does not hold the eigenvalues of DᵀD, for the filters D")
    if not (weight := prior.weight(SIGMA, x.shape[1])) > 0:
        raise CheckFailure(f"weight returns {weight}; expected a positive number")


def _check_builtin_solvers(prior: Prior) -> None:
    op = SinglePixel(IMAGE_SHAPE, rate=0.5)
    noise_std = SIGMA / 5
    fidelity = GaussianFidelity(add_noise(op.forward(make_test_image()), noise_std), noise_std)
    for name in find_compatible_solvers(prior, op.kind, op):
        if name in SOLVERS.builtin_names:
            try:
                plan = build_plan({"prior": prior, "solver": {"name": name, "iterations": 2}}, op.kind, op)
                run_plan(plan, op, fidelity)
            except Exception as error:
                raise CheckFailure(f"in {name}: {format_exception(error)}") from error


RULES = (
    Rule(
        "returns a finite image with the shape and dtype of its input",
        _check_output,
        "It is called as denoise(x, sigma), where x is a float32 tensor of shape (batch, channel, H, W), or as `spec` "
        "declares. A function in `pnp.from_denoiser` receives a NumPy image instead, unless arrays='torch'.",
        "blocking",
    ),
    Rule("is deterministic", _check_statelessness, assertions.STATE_FIX, "blocking"),
    Rule("does not modify its input", _check_input_unmodified, assertions.MUTATION_FIX),
    Rule("removes noise of the given sigma", _check_calibration, "It must work for every sigma > 0."),
    Rule(
        "supports the channel counts in its spec",
        _check_declared_channels,
        "The default is 1 and 3. For a grayscale model, write `spec = pnp.PriorSpec(channels=(1,))`.",
    ),
    Rule(
        "supports the spatial dimensions in its spec",
        _check_declared_dims,
        "List in `spatial_dims` only the numbers of spatial axes that denoise accepts. A volume is then sliced.",
    ),
    Rule(
        "supports odd and non-square sizes",
        partial(_check_sizes, [(33, 39)]),
        "Read the size from x. If it must be a multiple of n, write `spec = pnp.PriorSpec(size_multiple=n)`.",
    ),
    Rule(
        "supports images smaller than a filter",
        partial(_check_sizes, [(3, 5), (1, 1)]),
        "This matters only for tiny images. Padding with mode='replicate' works at any size.",
        "advisory",
    ),
    Rule(
        "supports color and complex images, through adapters where needed",
        _check_channel_adapters,
        "Fix any FAULT above first.",
    ),
    Rule(
        "supports a small volume, by slices where needed",
        _check_small_volume,
        "A 2-D prior receives the slices along each axis, so it must support the shortest axis of a volume.",
        "advisory",
    ),
    Rule("is finite for constant images and extreme sigma", _check_extreme_inputs, "Solvers pass such inputs."),
    Rule(
        "accepts sigma as a tensor",
        _check_tensor_sigma,
        "damp and vamp pass sigma as a tensor with one element. Begin with `sigma = float(sigma)`.",
    ),
    Rule(
        "uses a sigma map",
        _check_sigma_map,
        "Implement denoise_unevenly(x, sigma_map), or declare `spec = pnp.PriorSpec(sigma_map_channels=())`.",
        is_applicable=lambda prior: bool(_list_sigma_map_channels(prior)),
    ),
    Rule("processes the images of a batch independently", _check_batch_independence, assertions.BATCH_FIX),
    Rule("can be pickled", _check_pickling, assertions.PICKLE_FIX),
    Rule(
        "is differentiable",
        _check_gradient,
        "Only `pnp.build_reconstructor` needs gradients. Compute in torch, without `detach` or `no_grad`, or declare "
        "`spec = pnp.PriorSpec(is_differentiable=False)`.",
        is_applicable=lambda prior: prior.spec.is_differentiable,
    ),
    Rule(
        "has a score that points toward cleaner images",
        _check_score,
        "It is called as score(x, sigma), with gradients disabled: use autograd only under `torch.enable_grad()`.",
        is_applicable=lambda prior: isinstance(prior, SupportsScore),
    ),
    Rule(
        "has filters that agree with their adjoint and spectrum",
        _check_regularizer,
        "priors/base.py defines what `form` and `weight` return.",
        is_applicable=lambda prior: isinstance(prior, AnalysisPrior),
    ),
    Rule(
        "runs in every compatible solver",
        _check_builtin_solvers,
        "Fix any FAULT above first.",
        is_applicable=lambda prior: _get_default_dims(prior) == 2,
    ),
)
