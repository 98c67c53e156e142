"""An error in a plugin file, on loading or during a job, is reported with its file and line."""

from pathlib import Path

import numpy as np
import pytest

FAULTY_PLUGIN = """import pnp, numpy as np

@pnp.register_prior("typo")
class Typo(pnp.Prior):
    def denoise(self, x, sigma):
        return np.reshape(x.numpy(), 7)  # prior

@pnp.register_solver("halting")
class Halting(pnp.Solver):
    def iterate(self, problem, prior, x):
        yield pnp.Step(x)
        yield 1 / 0  # solver

class Lens(pnp.Operator):
    def forward(self, x):
        return x * gain  # operator

pnp.register_task("lens")(lambda shape, seed: Lens(shape))

@pnp.register_noise("hum")
class Hum(pnp.Noise):
    def variance(self, clean):
        return self.sigma_squared  # noise

@pnp.register_prior("score_only")  # abstract
class ScoreOnly(pnp.Prior):
    def score(self, x, sigma):
        return -x

@pnp.register_prior("pretrained")
def load_pretrained():
    return open("weights.pt")  # factory

@pnp.register_prior("unwrapped")
def denoise(x, sigma):
    return x

@pnp.register_solver("empty")
class Empty(pnp.Solver):
    pass
"""
SMALL_DATA = ("data.crop=16", "data.limit=1")

pytestmark = pytest.mark.slow


@pytest.fixture
def plugin_argument(cli, photo):
    Path("mine.py").write_text(FAULTY_PLUGIN)
    np.save("y.npy", photo[:16, :16])
    return "plugins=mine.py"


def format_location(marker):
    """Return the location of the line that ends with the comment `marker`."""
    lines = enumerate(FAULTY_PLUGIN.splitlines(), 1)
    return f"mine.py, line {next(number for number, line in lines if line.endswith(f'# {marker}'))}"


@pytest.mark.parametrize("job", ["check", "list", "compare"])
@pytest.mark.parametrize(
    ("line", "expected_text"),
    [
        ("size = sise", "NameError"),
        ("def f(:", "SyntaxError"),
        ("  x = 1", "IndentationError"),
        ("import no_such_module", "ModuleNotFoundError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("pnp.register_prior('tv')", "already has"),
        ("pnp.register_prior(int)", "needs a name"),
        ("pnp.register_prior('a')(pnp.prior('l2'))", "is an instance"),
    ],
)
def test_load_error_reports_line(cli, job, line, expected_text):
    Path("mine.py").write_text(f"import pnp\n\n{line}\n")
    message = cli.refused(job, "plugins=mine.py")
    assert "mine.py, line 3" in message and expected_text in message


@pytest.mark.parametrize("command", [("list", "plugins=mine.py"), ("compare", "prior._target_=a_helper.make")])
def test_import_error_reports_imported_file(cli, command, monkeypatch):
    Path("a_helper.py").write_text("\nx = (\n")
    Path("mine.py").write_text("import a_helper\n")
    monkeypatch.syspath_prepend(Path.cwd())
    assert "a_helper.py, line 2" in cli.refused(*command)


@pytest.mark.parametrize(
    ("marker", "status", "command"),
    [
        ("prior", 1, ("compare", "methods=[typo]", "task=denoise", *SMALL_DATA)),
        ("prior", 2, ("restore", "input=y.npy", "prior=typo", "task.sigma=0.1")),
        ("prior", 1, ("rank", "input=y.npy", "methods=[l2,typo]", "task.sigma=0.1")),
        ("prior", 2, ("tune", "methods=[typo]", "task=denoise", "data=photos", *SMALL_DATA)),
        ("solver", 2, ("restore", "input=y.npy", "method=l2+halting", "task.sigma=0.1")),
        ("operator", 2, ("compare", "methods=[l2]", "task=lens", *SMALL_DATA)),
        ("noise", 2, ("restore", "input=y.npy", "method=l2", "noise=hum")),
        ("factory", 2, ("compare", "methods=[pretrained]", *SMALL_DATA)),
    ],
)
def test_runtime_error_reports_line(cli, plugin_argument, marker, status, command):
    assert format_location(marker) in cli(*command, plugin_argument, status=status)


def test_check_reports_every_error(cli, plugin_argument):
    output = cli("check", plugin_argument, status=1)
    assert all(format_location(marker) in output for marker in ("prior", "solver", "operator", "noise", "factory"))


def test_list_reports_errors_beside_usable_components(cli, plugin_argument):
    output = cli("list", plugin_argument)
    assert f"ScoreOnly ({format_location('abstract')}) has no denoise" in output
    assert format_location("factory") in output
    assert "Empty" in output and "has no iterate" in output and "is a denoiser itself" in output
    assert "\n tv " in output and "\n typo " in output and "metrics: mae, psnr, ssim" in output


def test_internal_error_keeps_traceback(cli, monkeypatch):
    monkeypatch.setattr("pnp.cli.list.load_plugins", None)
    with pytest.raises(TypeError):
        cli("list")
