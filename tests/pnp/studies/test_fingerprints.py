import pytest
import torch
from scipy.ndimage import uniform_filter

import pnp
from pnp.config.plans import build_plan
from pnp.studies.fingerprints import hash_runtime_objects


@pytest.mark.slow
def test_run_is_reused_only_for_equal_objects(tmp_path, small_photo):
    def run_comparison(image=small_photo, size=3, mask=small_photo > 0.1):
        prior = pnp.from_denoiser(lambda x, sigma: uniform_filter(x, size))
        return pnp.compare(image, pnp.Mask(mask), {"box": prior}, out=tmp_path, figure={"formats": []})

    first = run_comparison()
    assert first["status"].item() == "ok" and run_comparison()["seconds"].item() == first["seconds"].item()
    for change in ({"size": 5}, {"image": 1 - small_photo}, {"mask": small_photo > 0.2}):
        with pytest.raises(pnp.InputError, match="holds other results"):
            run_comparison(**change)


class ColorOnlyPrior(pnp.Prior):
    spec = pnp.PriorSpec(channels=(3,))

    def __init__(self, gain):
        self.gain = gain

    def denoise(self, x, sigma):
        return torch.einsum("ij,bjhw->bihw", self.gain * torch.eye(3), x)


def test_prior_is_probed_with_declared_channels():
    first, same, other = (hash_runtime_objects(build_plan(ColorOnlyPrior(gain), "denoise")) for gain in (1, 1, 0.5))
    assert first == same != other


class NetworkPrior(pnp.Prior):
    """Stands for a prior that reads its weights from a file which no setting names."""

    stored_weight = 1.0

    def __init__(self):
        self.network = torch.nn.Conv2d(1, 1, 1, bias=False)
        torch.nn.init.constant_(self.network.weight, self.stored_weight)

    def denoise(self, x, sigma):
        return self.network(x)


def test_hash_covers_parameters_of_user_network(monkeypatch):
    def hash_method():
        return hash_runtime_objects(build_plan({"prior": {"_target_": NetworkPrior}}, "denoise"))["prior_parameters"]

    original_hash = hash_method()
    assert hash_method() == original_hash
    monkeypatch.setattr(NetworkPrior, "stored_weight", 0.5)
    assert hash_method() != original_hash
