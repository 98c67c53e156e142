import numpy as np
import pytest


def test_reinitialization_recovers_all_clusters(compute_sample_values):
    values = compute_sample_values("em")
    assert values["weights"]["plain EM"][2] < 0.01
    assert values["weights"]["reinitialized"] == pytest.approx([1 / 3] * 3, abs=0.01)
    assert values["log_likelihood"]["reinitialized"][-1] > values["log_likelihood"]["plain EM"][-1] + 0.5


@pytest.mark.slow
def test_high_contrast_patches_get_high_variance_components(compute_values):
    values = compute_values("choices")
    lowest_decile, *_, highest_decile = np.array_split(values["assignments"][values["contrast"].argsort()], 10)
    assert np.median(highest_decile) > np.median(lowest_decile) + 50  # a quarter of the 200 components
    assert (values["assignments"] == values["selected"]).sum() > 30


@pytest.mark.slow
def test_averaging_removes_seams_and_epll_raises_likelihood(compute_values):
    values = compute_values("epll")

    def compute_seam_ratio(name):
        differences = np.abs(np.diff(values["images"][name]))
        return differences[:, 7::8].mean() / differences.mean()

    assert compute_seam_ratio("blocks") > 1.5
    assert compute_seam_ratio("averaged") < 1.2
    assert (np.diff(list(values["log_likelihood"].values())) > 5).all()
    assert (np.diff(list(values["psnr"].values())) > 0.1).all()
