import numpy as np
import pytest


def test_sensor_noise_is_white(compute_values):
    values = compute_values("pipeline")
    assert abs(values["correlation"]["sensor"]) < 0.03
    assert values["spectrum"]["sensor"] == pytest.approx(np.ones(8), abs=0.25)


@pytest.mark.parametrize("stage", ["demosaiced", "JPEG"])
def test_processed_noise_is_correlated(compute_values, stage):
    values = compute_values("pipeline")
    assert values["correlation"][stage] > 0.4
    assert values["spectrum"][stage][0] > 10 * values["spectrum"][stage][-1]


def test_count_variance_equals_mean(compute_values):
    values = compute_values("counting")
    assert values["variance"] == pytest.approx(values["mean"], rel=0.12)
    assert values["variance"][-1] > 2 * values["variance"][0]


@pytest.mark.slow
def test_white_noise_assumption_fails_on_correlated_noise(compute_values):
    psnr = compute_values("mistaken")["psnr"]
    assert psnr["white noise"] == pytest.approx(psnr["camera noise"], abs=0.2)
    assert psnr["assumed white"] < psnr["camera noise"] + 2 < psnr["white, denoised"] - 3  # 3 dB is half the power
    assert (np.diff([psnr["assumed white"], psnr["known spectrum"], psnr["white, denoised"]]) > 0.8).all()
