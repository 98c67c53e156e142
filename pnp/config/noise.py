"""Parse `noise=` and `sigma=` into a noise model, for real data or for a simulation."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from pnp.arrays.validation import parse_fraction
from pnp.config.factories import TARGET_KEY, build_factory, omit_keys
from pnp.config.registry import NOISES
from pnp.config.schema import Layer, Settings
from pnp.io.arrays import ARRAY_SUFFIXES, read_array
from pnp.noise.base import Noise, validate_noise_parameter
from pnp.noise.gaussian import Gaussian
from pnp.noise.poisson import Poisson
from pnp.noise.speckle import Speckle
from priors.errors import InputError, make_unknown_name_error

FIDELITY_NAMES = ("huber", "poisson")
LIST_VALUED_SETTINGS = ("tones",)
"""A list in any other setting gives one simulation per value."""
MAGNITUDE_PARAMETERS: dict[type, str] = {Poisson: "gain", Speckle: "looks"}
"""The parameter that sets the magnitude of a model's noise, where that is not `sigma`."""


@dataclass
class NoiseOptions:
    """The keys of `noise.` that are not parameters of the model."""

    outliers: bool | None = None
    """Whether outliers and saturated measurements are detected. By default they are, unless the data are fully
    described: as noiseless, or with both their Gaussian noise and their scale. Under speckle, whose tail resembles
    outliers, they are not."""
    peak: float | None = None
    """In a simulation of photon counts, the mean count of the brightest pixel."""
    fidelity: str | None = None
    """One of `FIDELITY_NAMES`. By default the noise is whitened, and the fidelity is weighted least squares."""

    def __post_init__(self) -> None:
        if self.fidelity not in (None, *FIDELITY_NAMES):
            raise make_unknown_name_error("noise.fidelity", self.fidelity, FIDELITY_NAMES)


@dataclass(frozen=True)
class NoiseRequest:
    """What a user states about the noise. Without a `model`, its type is estimated too."""

    model: Noise | None = None
    given: frozenset[str] | None = frozenset()
    """The stated parameters of the model. The others are fitted. `None` means that the model is complete."""
    options: NoiseOptions = field(default_factory=NoiseOptions)

    @property
    def is_estimated(self) -> bool:
        """Whether the magnitude of the noise is estimated from the data."""
        return self.given is not None and MAGNITUDE_PARAMETERS.get(type(self.model), "sigma") not in self.given


@dataclass(frozen=True)
class Simulation:
    """A noise model to draw from, its `settings` with its name, and the `label` of its table."""

    model: Noise
    peak: float | None
    settings: Settings
    label: str

    def build_model_for_image(self, image: np.ndarray) -> Noise:
        """Return the model, with the gain at which `image` has the count `peak` (as in Azzari and Foi 2016)."""
        if self.peak is None or not isinstance(self.model, Poisson):
            return self.model
        return replace(self.model, gain=(float(image.max()) or 1.0) / self.peak)


def parse_sigma(value: Any) -> float | None:
    """Return `task.sigma` as a number, or `None` if it is null."""
    if value is None:
        return None
    sigma = parse_fraction(value)
    if not 0 <= sigma < np.inf:
        raise InputError(f"task.sigma must be 0 or more, as in 0.1 or 25/255, not {value!r}")
    return sigma


def parse_noise_request(noise: Any, sigma: Any = None) -> NoiseRequest:
    """Return the request of a name, a mapping or a model, and of `sigma`, which is short for `noise.sigma`."""
    if isinstance(noise, Noise):
        _reject_duplicate_sigma(sigma)
        return NoiseRequest(noise, None, _apply_default_options(noise, NoiseOptions()))
    name, settings = _split_name_and_settings(noise, sigma)
    if "peak" in settings:
        raise InputError("noise.peak is for simulated counts; for real data give noise.gain, or leave it to be fitted")
    if name is None and settings.get("fidelity") == "poisson":
        name = "poisson"
    entry = NOISES[name or "gaussian"]
    has_estimator = name is None or (name in NOISES.builtin_names and name not in NOISES.user_entries)
    model, options = _build_model({TARGET_KEY: entry[TARGET_KEY]} if has_estimator else entry, settings)
    options = _apply_default_options(model, options)
    given = frozenset(omit_keys(settings, "outliers", "fidelity"))
    if not has_estimator or (isinstance(model, Gaussian) and given):
        return NoiseRequest(model, None, options)
    return NoiseRequest(model if name else None, given, options)


def _apply_default_options(model: Noise, options: NoiseOptions) -> NoiseOptions:
    return replace(options, outliers=False) if isinstance(model, Speckle) and options.outliers is None else options


def build_simulated_noises(noise: Any, sigma: Any, task_sigma: Any) -> list[Simulation]:
    """Return one simulation per table. `task_sigma` is the task's default, which holds if nothing else is stated."""
    if isinstance(noise, Noise):
        _reject_duplicate_sigma(sigma)
        return [Simulation(noise, None, {"name": noise.name}, str(noise))]
    name, settings = _split_name_and_settings(noise, sigma)
    name = name or "gaussian"
    if name == "gaussian":
        settings = {"sigma": task_sigma or 0} | settings
    sweeps = {
        key: value for key, value in settings.items() if isinstance(value, list) and key not in LIST_VALUED_SETTINGS
    }
    combinations = (dict(zip(sweeps, values, strict=True)) for values in product(*sweeps.values()))
    return [_build_simulation(name, settings | combination) for combination in combinations]


def _build_simulation(name: str, settings: Settings) -> Simulation:
    if {"gain", "peak"} <= settings.keys():
        raise InputError("noise.peak sets the gain; give it or noise.gain, not both")
    entry = omit_keys(NOISES[name], "peak") if "gain" in settings else NOISES[name]
    model, options = _build_model(entry, settings)
    if options.outliers is not None:
        raise InputError("noise.outliers is for real data; to simulate outliers, use noise=impulse")
    resolved = _parse_numbers(omit_keys(entry, TARGET_KEY) | settings)
    sigma = np.max(resolved.get("sigma", 0))
    if sigma > 1:
        raise InputError(f"task.sigma={sigma:g} is for images that lie in 0..1; did you mean {sigma:g}/255?")
    terms = [
        f"{key}={_format_setting(key, value)}"
        for key, value in resolved.items()
        if key in (*settings, "peak", "share", "sigma", "looks") and (isinstance(value, str) or np.any(value))
    ]
    label = " ".join(terms if name == "gaussian" else [Path(name).stem, *terms])
    return Simulation(model, options.peak, {"name": name} | resolved, label)


def _format_setting(key: str, value: Any) -> str:
    if np.size(value) > 5 or isinstance(value, str):
        return value if isinstance(value, str) else "array"
    return ",".join(f"{255 * number:.4g}/255" if key == "sigma" else f"{number:g}" for number in np.ravel(value))


def _reject_duplicate_sigma(sigma: Any) -> None:
    if sigma is not None:
        raise InputError(f"sigma={sigma} is short for noise.sigma; give it or the noise's own, not both")


def _split_name_and_settings(noise: Any, sigma: Any) -> tuple[str | None, Settings]:
    mapping = dict(noise) if isinstance(noise, Mapping) else {"name": noise}
    settings = {key: value for key, value in omit_keys(mapping, "name").items() if value is not None}
    if "sigma" in settings:
        _reject_duplicate_sigma(sigma)
    name = None if mapping.get("name") in (None, "auto") else str(mapping["name"])
    return name, settings | ({} if sigma is None else {"sigma": sigma})


def _build_model(entry: Layer, settings: Layer) -> tuple[Noise, NoiseOptions]:
    factory = build_factory("noise", _parse_numbers(entry), _parse_numbers(settings), extras=NoiseOptions)
    model = factory()
    if not isinstance(model, Noise):
        raise InputError(f"a {type(model).__name__} is no noise model; subclass pnp.Noise")
    if factory.extras.peak is not None:
        if not isinstance(model, Poisson):
            raise InputError("noise.peak is for photon counts; add noise=poisson")
        validate_noise_parameter("noise.peak", factory.extras.peak, above_zero=True)
    return model, factory.extras


def _parse_numbers(settings: Layer) -> Settings:
    """Return `settings` with fractions such as 25/255 evaluated, and with array files read."""

    def parse_value(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(parse_value, value))
        if not isinstance(value, str):
            return value
        if Path(value).suffix.lower() in ARRAY_SUFFIXES:
            return read_array(value)
        return value if np.isnan(parse_fraction(value)) else parse_fraction(value)

    return {key: parse_value(value) for key, value in settings.items()}
