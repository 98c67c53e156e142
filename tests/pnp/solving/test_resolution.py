"""The result names the prior and the solver that ran."""

import numpy as np
import pytest
from support import build_task_operator

import pnp
from priors.cnn.iterate_prior import IterateCNNPrior

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("task", "settings", "arguments", "expected"),
    [
        ("deblur", {}, {}, ("cnn_iterate", "admm")),
        ("deblur", {}, {"method": "cnn_plain"}, ("cnn", "admm")),
        ("deblur", {}, {"method": "cnn+admm"}, ("cnn", "admm")),
        ("deblur", {}, {"prior": {"rehearse": False}}, ("cnn", "admm")),
        ("deblur", {}, {"solver": {"iterations": 41}}, ("cnn", "admm")),
        ("deblur", {}, {"solver": "hqs"}, ("cnn", "hqs")),
        ("deblur", {}, {"method": "cnn", "prior": "gmm"}, ("gmm", "admm")),
        ("inpaint", {"missing": 0.8}, {}, ("cnn_iterate", "admm")),
        ("inpaint", {"missing": 0.2}, {}, ("cnn", "admm")),
        ("denoise", {}, {}, ("cnn", "hqs")),
    ],
)
def test_result_names_components_that_ran(photo, monkeypatch, task, settings, arguments, expected):
    calls = []
    denoise = IterateCNNPrior.denoise
    monkeypatch.setattr(IterateCNNPrior, "denoise", lambda *values: calls.append(1) or denoise(*values))
    op = build_task_operator(task, (24, 24), **settings)
    result = pnp.restore(op(photo[:24, :24]), op, sigma=0.02, **arguments)
    assert (result.prior, result.solver) == expected
    assert bool(calls) == (result.prior == "cnn_iterate")


def test_result_names_weights_by_hash():
    result = pnp.restore(np.tri(16), pnp.Identity((16, 16)), "gaussian", sigma=0.1)
    assert result.weights == pnp.prior("gaussian").prior.header["sha256"][:8]


def test_result_names_user_denoiser():
    def halve(x, sigma):
        return x / 2

    result = pnp.restore(np.tri(16), pnp.Identity((16, 16)), prior=pnp.from_denoiser(halve), sigma=0.1)
    assert (result.prior, result.weights) == ("halve", "")


@pytest.mark.parametrize(("rate", "iteration_count"), [(0.3, 200), (0.25, 400)])
def test_ride_paper_doubles_iterations_at_low_rate(photo, rate, iteration_count):
    op = pnp.SinglePixel((15, 17), rate)
    assert len(pnp.restore(op(photo[:15, 20:37]), op, "ride_paper", sigma=0).history) == iteration_count
