import numpy as np
import pytest


@pytest.mark.slow
def test_solvers_converge_to_one_minimum(compute_values):
    values = compute_values("race")
    final_objectives = [history[-1] for history in values["objective"].values()]
    assert all(history[0] > 1.05 * history[-1] for history in values["objective"].values())
    assert max(final_objectives) < 1.002 * min(final_objectives)
    assert all(history[-1] > values["blurred"] + 4 for history in values["psnr"].values())


@pytest.mark.slow
def test_least_squares_converges_in_one_step(compute_sample_values):
    objectives = compute_sample_values("race", p=2)["objective"]
    for history in objectives.values():
        assert history[-1] == pytest.approx(objectives["least squares"][0], rel=1e-3)


@pytest.mark.slow
def test_nonconvex_penalty_gives_different_minima(compute_sample_values):
    final_objectives = [history[-1] for history in compute_sample_values("race", p=0.5)["objective"].values()]
    assert max(final_objectives) > 1.03 * min(final_objectives)


@pytest.mark.slow
def test_increasing_beta_reaches_lowest_objective(compute_values):
    small, large, increasing = compute_values("schedule")["objective"].values()
    assert small[4] < 0.9 * large[4]
    assert small[9] == pytest.approx(small[-1], rel=0.005)
    assert increasing[-1] < 0.97 * min(small[-1], large[-1])


def test_only_nonconvex_penalty_has_two_minima(compute_sample_values):
    minima = compute_sample_values("valleys")["minima"]
    first, second = minima["p = 0.5"]
    assert minima["p = 1"] == pytest.approx([0.85 - 0.4])
    assert first == 0
    assert second + 0.2 / second**0.5 == pytest.approx(0.85, abs=0.003)  # the derivative is zero


@pytest.mark.slow
def test_intermediate_exponent_is_not_the_worst(compute_values):
    psnr = compute_values("exponent")["psnr"]
    assert psnr["p = 1.5"] > min(psnr["p = 1"], psnr["p = 2"]) + 0.2


@pytest.mark.slow
def test_sample_psnr_increases_toward_p_1(compute_sample_values):
    psnr = compute_sample_values("exponent")["psnr"]
    assert (np.diff([psnr["p = 2"], psnr["p = 1.5"], psnr["p = 1"]]) > 0.8).all()
