import time

import numpy as np
import pytest
from support import add_noise, build_task_operator

import pnp

SPOT = np.exp(-(np.hypot(*np.ogrid[-10:22, -14:18]) ** 2) / 6)


def rank_with_low_frequency_patterns(methods):
    op = pnp.SinglePixel(SPOT.shape, patterns="hadamard", order="cake")
    return pnp.rank(add_noise(op(SPOT), 0.01), op, methods, sigma=0.01)


@pytest.mark.slow
def test_useless_and_failing_priors_rank_last(photo):
    op = build_task_operator("inpaint", photo.shape)
    methods = {
        "failing": pnp.from_denoiser(lambda x, sigma: 1 / 0),
        "zero": pnp.from_denoiser(lambda x, sigma: 0 * x),
        "tv": "tv",
    }
    rows = pnp.rank(op(photo), op, methods, sigma=0)
    assert [row.method for row in rows] == ["tv", "zero", "failing"]
    assert "ZeroDivisionError" in rows[2].status


@pytest.mark.slow
def test_tuning_psnr_breaks_ties():
    rows = rank_with_low_frequency_patterns(["tv", "lp", "cnn"])
    assert rows[0].method == "cnn"
    assert sum(row.tied for row in rows) > 1


def build_tuned_method(base, psnr, images=("0123456789abcdef",)):
    """Return a user's method file with a tuning record."""
    return {"base": base, "tuned": {"psnr": dict.fromkeys(("structured", "random"), psnr), "images": list(images)}}


@pytest.fixture(scope="module")
def tied_methods():
    """Two tied methods, with the smaller error first."""
    rows = rank_with_low_frequency_patterns({name: {"base": name} for name in ("tv", "wavelet")})
    assert all(row.tied for row in rows)
    return [row.method for row in rows]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("images", "expected"),
    [(["0123456789abcdef"], "runner_up"), (["fedcba9876543210"], "leader")],
    ids=["same", "other"],
)
def test_user_tuning_record_breaks_ties_on_same_images(tied_methods, images, expected):
    leader, runner_up = tied_methods
    methods = {"leader": build_tuned_method(leader, 20), "runner_up": build_tuned_method(runner_up, 30, images)}
    assert rank_with_low_frequency_patterns(methods)[0].method == expected


@pytest.mark.slow
def test_untuned_method_is_never_overtaken(tied_methods):
    leader, runner_up = tied_methods
    methods = {"a": build_tuned_method(leader, 20), "b": {"base": leader}, "c": build_tuned_method(runner_up, 30)}
    assert [row.method for row in rank_with_low_frequency_patterns(methods)] == ["a", "b", "c"]


class FirstCallIsSlow:
    """A user's denoiser with a one-time cost, which advances a simulated clock."""

    def __init__(self, monkeypatch):
        self.delay = 0
        read_clock = time.perf_counter
        monkeypatch.setattr(time, "perf_counter", lambda: read_clock() + self.delay)

    def __call__(self, x, sigma):
        self.delay = 1000
        return 0.9 * x + 0.1 * x.mean()


@pytest.mark.parametrize("rates", [None, [0.4]])
def test_user_prior_is_warmed_up_before_timing(monkeypatch, rates):
    op, denoiser = pnp.SinglePixel((16, 16), rate=0.5), FirstCallIsSlow(monkeypatch)
    method = {"prior": pnp.from_denoiser(denoiser), "solver": {"name": "hqs", "iterations": 3}}
    (row,) = pnp.rank(op(np.tri(16)), op, {"user": method}, sigma=0.01, rates=rates)
    assert denoiser.delay > row.seconds


@pytest.fixture(scope="module")
def noisy_image(photo):
    return add_noise(photo[:24, :24], 0.1)


def test_user_prior_scores_as_identical_builtin(noisy_image):
    solver = {"name": "hqs", "split": "image", "iterations": 1}
    priors = {"builtin": pnp.prior("wavelet"), "user": pnp.from_denoiser(pnp.prior("wavelet").denoise)}
    methods = {label: {"prior": prior, "solver": solver} for label, prior in priors.items()}
    first, second = pnp.rank(noisy_image, pnp.Identity((24, 24)), methods, sigma=0.1)
    assert first.error == pytest.approx(second.error, rel=1e-3)


def test_ranking_is_independent_of_method_order(noisy_image):
    failing = pnp.from_denoiser(lambda x, sigma: 1 / 0)
    methods = {"a": "l2", "b": "l2", "c": "wavelet", "d": failing, "e": failing}
    forward, backward = (
        [
            (row.method, str(row.error), row.tied)
            for row in pnp.rank(noisy_image, pnp.Identity((24, 24)), order, sigma=0.1)
        ]
        for order in (methods, dict(reversed(methods.items())))
    )
    assert forward == backward


@pytest.mark.parametrize("method", ["l2", pytest.param("cnn", marks=pytest.mark.slow)])
@pytest.mark.parametrize("rates", [None, [0.5]])
def test_row_names_components_as_restore_does(method, rates):
    op = pnp.SinglePixel((16, 16), rate=0.5)
    y = op(np.tri(16))
    (row,), result = pnp.rank(y, op, [method], sigma=0.01, rates=rates), pnp.restore(y, op, method, sigma=0.01)
    assert row.prior.startswith(method)
    assert (row.prior, row.weights, row.solver) == (result.prior, result.weights, result.solver)
