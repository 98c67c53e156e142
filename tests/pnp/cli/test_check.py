"""`pnp check` on a plugin file."""

from pathlib import Path

import pytest

import pnp

VALID_PLUGIN = """import pnp, torch

@pnp.register_prior("blend", variance=0.003)
class Blend(pnp.Prior):
    def __init__(self, variance):
        self.variance = variance

    def denoise(self, x, sigma):
        box = torch.nn.functional.avg_pool2d(x, 3, 1, 1, count_include_pad=False)
        return x + (box - x) * sigma**2 / (sigma**2 + self.variance)

class Rows(pnp.Operator):
    def __init__(self, shape, stride):
        super().__init__(shape)
        self.stride = stride

    def forward(self, x):
        return x[..., :: self.stride, :]

def make_operator(shape):
    return Rows(shape, 2)

pnp.register_task("rows")(lambda shape, seed: make_operator(shape))
"""
NONLINEAR_OPERATOR = "class Square(pnp.Operator):\n    def forward(self, x): return x * x\n"
RELEASED_PLUGINS = Path(__file__).parents[2] / "released" / "plugins"

pytestmark = pytest.mark.slow


@pytest.fixture
def plugin_files(cli):
    Path("valid.py").write_text(VALID_PLUGIN)
    Path("faulty.py").write_text(VALID_PLUGIN + NONLINEAR_OPERATOR)


def test_valid_plugin_exits_with_0(cli, plugin_files):
    assert cli("check", "plugins=valid.py").endswith("Passed: prior blend, task rows.\n")


def test_unregistered_faulty_class_exits_with_1(cli, plugin_files):
    assert cli("check", "plugins=faulty.py", status=1).endswith("Failed: operator Square.\n")


def test_names_select_components(cli, plugin_files):
    assert cli("check", "plugins=faulty.py", "names=[rows]", "shape=[8,6]").endswith("Passed: task rows.\n")


def test_registered_class_gets_its_settings(plugin_files):
    assert pnp.check(pnp.load_plugins("valid.py")[0].Blend)


def test_instance_on_volume_is_discovered(cli):
    Path("volume.py").write_text(
        "import pnp\nclass Slices(pnp.Operator):\n    def forward(self, x): return x[:, :, ::2, :, :]\n"
        "op = Slices(pnp.Space((4, 6, 6)))\n"
    )
    assert cli("check", "plugins=volume.py").endswith("Passed: operator op.\n")


@pytest.mark.parametrize(
    ("arguments", "expected_text"),
    [(["plugins=empty.py"], "there is no prior"), ([], "plugins=mine.py"), (["names=[tvv]"], "did you mean tv")],
)
def test_missing_component_is_rejected(cli, arguments, expected_text):
    Path("empty.py").write_text("import pnp\n")
    assert expected_text in cli.refused("check", *arguments)


@pytest.mark.parametrize("name", ["lee", "fourier", "speckle", "more"])
def test_released_example_plugin_passes(cli, name):
    output = cli("check", f"plugins={RELEASED_PLUGINS / name}.py")
    assert "  note " not in output
