from pathlib import Path

import pandas as pd
import pytest
import yaml

pytestmark = pytest.mark.slow

SETTINGS = ("plugins=smooth.py", "task=denoise", "data=photos", "data.crop=32")
PLUGIN = """
import pnp, torch

@pnp.register_prior("smooth", width=0.2)
class Smooth(pnp.Prior):
    def __init__(self, width):
        self.width = width

    def denoise(self, x, sigma):
        return torch.lerp(x, torch.nn.functional.avg_pool2d(x, 3, 1, 1, count_include_pad=False), min(self.width, 1))
"""


@pytest.fixture(autouse=True)
def plugin(tmp_path):
    (tmp_path / "smooth.py").write_text(PLUGIN)


@pytest.fixture
def tuned_file(cli):
    cli("tune", *SETTINGS, "methods=[smooth]", "search=[prior.width]", "budget=6")
    return "tuned/smooth.yaml"


def test_tuning_improves_user_prior(cli, tuned_file):
    cli("compare", *SETTINGS, "figure.formats=[]", f"methods=[before=smooth,after={tuned_file}]", "out=a")
    means = pd.read_csv("a/results.csv").groupby("method")["psnr"].mean()
    assert means["after"] > means["before"] + 1


def test_comparison_flags_tuning_images_at_any_crop(cli, tuned_file):
    for crop in (32, 24):
        output = cli("compare", *SETTINGS, "figure.formats=[]", f"data.crop={crop}", f"methods=[{tuned_file}]")
        assert "was tuned on" in output


def test_integer_setting_stays_integer(cli):
    cli("tune", *SETTINGS, "methods=[smooth+admm]", "search=[solver.iterations]", "budget=3")
    settings = yaml.safe_load(Path("tuned/smooth+admm.yaml").read_text())
    assert isinstance(settings["tasks"]["denoise"]["solver"]["iterations"], int)
