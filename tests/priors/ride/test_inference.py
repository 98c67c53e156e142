import numpy as np
import pytest
from support import draw_uniform, to_batch

import pnp

pytestmark = pytest.mark.slow


def test_text_threshold_zeroes_uncertain_pixels(ride, photo):
    prior = pnp.prior("ride", threshold=3.5, form="text")
    is_uncertain = prior.entropy(photo) > 3.5
    assert 0 < is_uncertain.mean() < 1
    np.testing.assert_allclose(prior.score(photo), ride.score(photo) * ~is_uncertain, atol=1e-3)


def test_code_threshold_keeps_gradient_from_later_pixels(photo):
    prior = pnp.prior("ride", threshold=3.5, form="code")
    assert prior.score(photo)[prior.entropy(photo) > 3.5].any()


def test_joint_entropy_bounds_component_entropy(photo):
    joint, marginal = (pnp.prior("ride", form=form).entropy(photo) for form in ("text", "code"))
    assert (joint >= marginal - 1e-5).all()


def test_sample_is_typical_of_model(ride):
    image = ride.sample((24, 31), seed=1)
    assert image.shape == (24, 31) and image.std() > 0.005
    assert ride.log_likelihood(image).mean() > 1.5 > 0.5 > ride.log_likelihood(draw_uniform(24, 31)).mean()


def test_chunked_likelihood_matches_model(ride, photo, monkeypatch):
    monkeypatch.setattr("priors.ride.inference.MIXTURE_PIXEL_COUNT", 50)
    x = to_batch(photo[:9, :11])
    expected = ride.prior.network.cast_like(x).log_likelihood(x[0])
    np.testing.assert_allclose(ride.prior.log_likelihood(x)[0], expected)
