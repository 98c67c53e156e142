import numpy as np
from scipy.fft import dctn
from scipy.stats import spearmanr


def test_components_are_narrowband_and_ordered_by_frequency(compute_values):
    values = compute_values("components")
    frequencies = np.hypot(*np.indices((8, 8)))
    for basis in values["bases"].values():
        power = dctn(basis, axes=(1, 2), norm="ortho") ** 2
        mean_frequency = (power * frequencies).sum((1, 2))
        bandwidth = np.sqrt((power * frequencies**2).sum((1, 2)) - mean_frequency**2 + 1e-5)
        assert spearmanr(range(63), mean_frequency).statistic > 0.9
        assert np.median(bandwidth) < 0.5 * frequencies.std()  # a random vector's bandwidth is frequencies.std()
    assert values["variances"][0] > 100 * values["variances"][-1]


def test_first_component_is_dc_and_others_are_heavy_tailed(compute_values):
    values = compute_values("marginal")
    assert values["first_component"].sum() / 8 > 0.98
    assert values["std"][1] > 4 * values["std"][5]
    assert values["kurtosis"][5] > 6


def test_map_estimate_equals_posterior_mean(compute_values):
    values = compute_values("posterior")
    assert values["max_difference"] < 1e-4
    assert values["psnr"]["Wiener filter"] > values["psnr"]["noisy"] + 3
