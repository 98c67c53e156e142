import pytest
import yaml


@pytest.mark.slow
def test_later_layers_override_earlier_ones(cli, tmp_path):
    """Layer n sets the keys from the n-th on to n, so the n-th key keeps n only in the documented order."""
    keys = ["start", "level", "span", "coupling", "inner"]
    layers = [dict.fromkeys(keys[index:], index + 1) for index in range(5)]
    fixed = {
        "_target_": "solvers.algorithms.hqs.HQS",
        "iterations": 1,
        "floor": 0.1,
        "anneal": 1,
        "momentum": 0,
        "split": "image",
    }
    files = {
        "solver.yaml": fixed | layers[0] | {"tasks": {"denoise": layers[1]}},
        "prior.yaml": {"_target_": "priors.gaussian.prior.GaussianPrior", "solvers": {"solver.yaml": layers[2]}},
        "method.yaml": {"prior": "prior.yaml", "solver": {"name": "solver.yaml"} | layers[3]},
    }
    for name, content in files.items():
        (tmp_path / name).write_text(yaml.safe_dump(content))
    cli("compare", "task=denoise", "data.crop=16", "methods=[method.yaml]", "solver.inner=5", "out=a")
    (method,) = yaml.safe_load((tmp_path / "a/config.yaml").read_text())["methods"].values()
    assert [method["denoise"]["solver"][key] for key in keys] == [1, 2, 3, 4, 5]
