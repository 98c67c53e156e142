"""Checks of the noise model contract, which pnp/noise/base.py defines."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from pnp.api.restore import restore
from pnp.arrays.tensors import to_array
from pnp.checking import assertions
from pnp.checking.rules import CheckFailure, Rule
from pnp.checking.samples import make_test_image
from pnp.noise.base import Noise, SupportsFit, compute_noise_mean
from pnp.noise.impulse import Impulse
from pnp.operators import Identity
from priors.errors import format_exception

TEST_INTENSITIES = (0.2, 0.5, 0.8)
SAMPLE_COUNT = 100_000
"""Per intensity. The sample variance is then accurate to 3%, even if only one sample in 50 is independent."""
MAX_VARIANCE_RATIO = 1.25
"""The bound on sample variance / stated variance, and on its inverse."""
MAX_BIAS = 0.15
"""The bound on the mean of the noise, in standard deviations."""


@dataclass(frozen=True)
class NoiseFixture:
    """A noise model, and the `(H, W)` or `(H, W, channels)` shape of its test image."""

    noise: Noise
    shape: tuple[int, ...]

    def make_clean_measurements(self) -> Tensor:
        """Return noise-free measurements in [0.2, 0.9]."""
        return 0.2 + 0.7 * make_test_image(self.shape[:2], self.shape[2] if len(self.shape) > 2 else 1)

    def compute_variance(self, clean: Tensor) -> Tensor:
        """Return the stated variance, broadcast to the shape of `clean`."""
        return torch.as_tensor(self.noise.variance(clean)).to(clean).expand_as(clean)

    def draw_measurements(self, clean: Tensor, seed: int = 0) -> Tensor:
        """Return `clean` with noise."""
        return self.noise.draw(clean, np.random.default_rng(seed))


def _require_valid_variance(noise: Noise, clean: Tensor, label: str = "variance") -> None:
    value = noise.variance(clean.clone())
    variance = assertions.require_finite_tensor(label, torch.tensor(value) if np.isscalar(value) else value)
    try:
        variance.expand_as(clean)
    except RuntimeError:
        shapes = f"shape {tuple(variance.shape)} for measurements of shape {tuple(clean.shape)}"
        raise CheckFailure(f"variance returns {shapes}") from None
    if variance.min() < 0:
        raise CheckFailure(f"{label} is negative", "Keep it non-negative, as `clean.clamp(min=0)` does.")


def _check_variance(fixture: NoiseFixture) -> None:
    clean = fixture.make_clean_measurements()
    _require_valid_variance(fixture.noise, clean)
    assertions.require_determinism("variance", fixture.compute_variance, clean)


def _check_non_positive_measurements(fixture: NoiseFixture) -> None:
    clean = fixture.make_clean_measurements()
    _require_valid_variance(fixture.noise, torch.zeros_like(clean), "variance of zero measurements")
    label = "variance of negative measurements, which noise and signed patterns produce,"
    _require_valid_variance(fixture.noise, -clean, label)


def _check_input_unmodified(fixture: NoiseFixture) -> None:
    clean = fixture.make_clean_measurements()
    assertions.require_unmodified_input("variance", fixture.compute_variance, clean)
    assertions.require_unmodified_input("draw", fixture.draw_measurements, clean)


def _check_generator_use(fixture: NoiseFixture) -> None:
    clean = fixture.make_clean_measurements()
    first_draw = assertions.require_tensor_like("draw", fixture.draw_measurements(clean.clone()), clean)
    if not torch.equal(fixture.draw_measurements(clean.clone()), first_draw):
        raise CheckFailure("draw does not use rng: one seed gives different noise, so methods get different data")
    has_noise = fixture.compute_variance(clean.clone()).any()
    if has_noise and torch.equal(fixture.draw_measurements(clean.clone(), seed=1), first_draw):
        raise CheckFailure("draw does not use rng: every seed gives the same measurements")


def _check_sample_moments(fixture: NoiseFixture) -> None:
    for intensity in TEST_INTENSITIES:
        clean = torch.full_like(fixture.make_clean_measurements(), intensity)
        seeds = range(math.ceil(SAMPLE_COUNT / clean.numel()))
        mean = compute_noise_mean(fixture.noise, clean)
        samples = torch.cat([fixture.draw_measurements(clean.clone(), seed) - mean for seed in seeds])
        sample_mean, sample_variance = float(samples.mean()), float(samples.var())
        if abs(sample_mean) > MAX_BIAS * sample_variance**0.5 + 1e-6:
            raise CheckFailure(
                f"draw is biased: for clean={intensity} its mean is {intensity + sample_mean:.3g}",
                "Return the noisy measurements, in the units of `clean` and with `clean` as their mean.",
            )
        stated_variance = float(fixture.compute_variance(clean.clone()).mean())
        if not _variances_agree(stated_variance, sample_variance):
            is_standard_deviation = _variances_agree(stated_variance**2, sample_variance)
            raise CheckFailure(
                f"for clean={intensity}, variance returns {stated_variance:.3g}, "
                f"but draw gives a variance of {sample_variance:.3g}",
                "variance returns the standard deviation. Square it." if is_standard_deviation else None,
            )


def _variances_agree(stated_variance: float, sample_variance: float) -> bool:
    return stated_variance / MAX_VARIANCE_RATIO <= sample_variance <= stated_variance * MAX_VARIANCE_RATIO


def _check_batch_independence(fixture: NoiseFixture) -> None:
    clean = fixture.make_clean_measurements()
    assertions.require_batch_independence("variance", fixture.compute_variance, torch.cat([clean, 0.3 * clean]))


def _check_fit(fixture: NoiseFixture) -> None:
    assert isinstance(fixture.noise, SupportsFit)
    clean = fixture.make_clean_measurements()
    fitted_noise = fixture.noise.fit(fixture.draw_measurements(clean.clone()))
    if not isinstance(fitted_noise, Noise):
        raise CheckFailure(f"fit returns {type(fitted_noise).__name__}, not a noise model")
    _require_valid_variance(fitted_noise, clean, "variance of the fitted model")


def _check_pickling(fixture: NoiseFixture) -> None:
    assertions.require_pickle_round_trip(fixture, lambda copy: copy.compute_variance(copy.make_clean_measurements()))


def _check_restoration(fixture: NoiseFixture) -> None:
    y = to_array(fixture.draw_measurements(fixture.make_clean_measurements()))
    try:
        restore(y, Identity(y.shape), "l2", noise=fixture.noise, scale=1)
    except Exception as error:
        raise CheckFailure(f"denoising the result of draw fails: {format_exception(error)}") from error


RULES = (
    Rule(
        "returns a variance for each measurement",
        _check_variance,
        "variance(clean) receives a tensor of shape (batch, channel, ...), and returns a scalar or a tensor of that "
        "shape. If the model requires a certain image size, or color, pass that as shape=.",
        "blocking",
    ),
    Rule(
        "has a variance at zero and negative values",
        _check_non_positive_measurements,
        "Such data will raise an error.",
        "advisory",
    ),
    Rule(
        "draws its noise from the given generator",
        _check_generator_use,
        "It is called as draw(clean, rng). Take every random number from rng, which is a NumPy generator.",
        "blocking",
    ),
    Rule("does not modify its input", _check_input_unmodified, assertions.MUTATION_FIX),
    Rule(
        "draws noise with the variance that it states",
        _check_sample_moments,
        "Solvers use variance and comparisons use draw, so fix the one that is wrong.",
        # The variance of impulse noise is that of its inliers.
        is_applicable=lambda fixture: not isinstance(fixture.noise, Impulse),
    ),
    Rule("processes the images of a batch independently", _check_batch_independence, assertions.BATCH_FIX),
    Rule(
        "fits a model to data",
        _check_fit,
        "fit(y) returns a new model with the estimated parameters.",
        is_applicable=lambda fixture: isinstance(fixture.noise, SupportsFit),
    ),
    Rule("can be pickled", _check_pickling, assertions.PICKLE_FIX),
    Rule("works in a restoration", _check_restoration, "Fix any FAULT or note above first."),
)
