"""`pnp.check` identifies each defect of a user's noise model, and passes correct ones."""

import pytest
import torch
from check_reports import (
    assert_first_fault_contains,
    assert_passes_with_note,
    assert_passes_without_notes,
    make_subclass,
)

import pnp


def make_noise(variance=lambda clean: 0.01 * clean.abs(), draw=None, **members):
    if draw:
        members["draw"] = lambda self, clean, rng: draw(clean, rng)
    return make_subclass(pnp.Noise, variance=lambda self, clean: variance(clean), **members)


def draw_normal(like, rng):
    return torch.from_numpy(rng.standard_normal(like.shape)).to(like)


def make_gaussian_draw(sigma):
    return lambda clean, rng: clean + sigma * draw_normal(clean, rng)


FAULTY_MODELS = {
    "variance returns a NumPy array": make_noise(lambda clean: clean.numpy()),
    "variance returns shape (5,)": make_noise(lambda clean: torch.ones(5)),
    "variance is negative": make_noise(lambda clean: clean - 0.5),
    "variance modifies its input": make_noise(lambda clean: clean.mul_(0.01)),
    "variance mixes the images": make_noise(lambda clean: 0.01 * clean / clean.max()),
    "returns the standard deviation": make_noise(lambda clean: 0.1, make_gaussian_draw(0.1)),
    "but draw gives a variance": make_noise(lambda clean: 0.01, make_gaussian_draw(0.2)),
    "does not use rng": make_noise(lambda clean: 0.01, lambda clean, rng: clean + 0.1 * torch.randn_like(clean)),
    "draw is biased": make_noise(lambda clean: 0.01, lambda clean, rng: 0.1 * draw_normal(clean, rng)),
    "fit returns NoneType": make_noise(fit=lambda self, y: None),
}
VALID_MODELS = {
    "variance only": make_noise(),
    "scalar variance": make_noise(lambda clean: 0.01),
    "photon counts": make_noise(
        lambda clean: clean.clamp(min=0) / 30,
        lambda clean, rng: torch.from_numpy(rng.poisson(30 * clean.numpy()) / 30).to(clean),
    ),
    "with fit": make_noise(fit=lambda self, y: self),
}


@pytest.mark.parametrize("expected_text", FAULTY_MODELS)
def test_defect_is_first_fault(expected_text):
    assert_first_fault_contains(pnp.check(FAULTY_MODELS[expected_text]), expected_text)


@pytest.mark.parametrize("name", VALID_MODELS)
def test_valid_model_passes(name):
    assert_passes_without_notes(pnp.check(VALID_MODELS[name]))


def test_negative_variance_of_negative_measurements_gets_note():
    assert_passes_with_note(pnp.check(make_noise(lambda clean: clean / 300)), "negative measurements")
