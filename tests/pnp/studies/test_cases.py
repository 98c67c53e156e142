import numpy as np
import pandas as pd
import pytest
import torch

import pnp
from pnp.config.tasks import build_simulated_tasks
from pnp.io.datasets import Sample
from pnp.studies.cases import build_case, build_case_operator


def compute_l2_psnr(images, methods, seed=0):
    table = pnp.compare(images, {"name": "inpaint", "sigma": 0.1}, methods, seed=seed)
    return table.set_index(["image", "method"])["psnr"]["a", "l2"]


@pytest.mark.slow
def test_measurements_are_independent_of_other_images_and_methods(small_photo):
    expected = compute_l2_psnr({"a": small_photo}, ["l2"])
    assert compute_l2_psnr({"b": 1 - small_photo, "a": small_photo}, ["tv", "l2"]) == expected


def test_measurements_depend_on_seed(small_photo):
    assert compute_l2_psnr({"a": small_photo}, ["l2"], 0) != compute_l2_psnr({"a": small_photo}, ["l2"], 1)


def build_user_blur(shape, seed, kernel="random"):
    return pnp.Blur(shape, np.random.default_rng(seed).random((3, 3)))


@pytest.mark.parametrize("overrides", [{}, {"kernel": "random"}], ids=["builtin", "user"])
def test_recorded_pairs_require_kernel_of_any_deblurring_task(small_photo, overrides):
    (task,) = build_simulated_tasks("deblur", 0)
    if overrides:
        task.operator_factory = type(task.operator_factory)(build_user_blur, overrides, task.operator_factory.extras)
    with pytest.raises(pnp.InputError, match=r"task\.kernel"):
        build_case_operator(Sample(small_photo, measurements=small_photo), task)


def test_recorded_pairs_accept_operator_instance(small_photo):
    op = build_user_blur(small_photo.shape, 0)
    (task,) = build_simulated_tasks(op, 0)
    assert build_case_operator(Sample(small_photo, measurements=small_photo), task) is op


class RandomSolver(pnp.Solver):
    def iterate(self, problem, prior, x):
        yield pnp.Step(torch.rand(x.shape, generator=problem.generator))


@pytest.mark.slow
def test_seeds_reach_solver_and_are_stored_separately(tmp_path, small_photo):
    """Without noise both seeds have the same measurements, so only the solver's random numbers differ."""
    op, methods = pnp.Mask(np.tri(*small_photo.shape) > 0), {"m": {"prior": "l2", "solver": RandomSolver()}}
    rows = pnp.compare(small_photo, op, methods, seed=[0, 1], metrics=["mae"], out=tmp_path, figure={"formats": []})
    assert rows["mae"].nunique() == 2
    assert pd.read_csv(tmp_path / "summary.csv")["mae"].item() == pytest.approx(rows["mae"].mean())
    rescored = pnp.rescore(tmp_path, {"error": lambda estimate, truth: abs(estimate - truth).mean()})
    np.testing.assert_allclose(rescored["error"], rows["mae"], rtol=1e-5)


@pytest.mark.parametrize("estimate_noise", [False, True])
def test_named_fidelity_reaches_observation_and_fingerprint(small_photo, estimate_noise):
    tasks = [build_simulated_tasks("denoise", 0, noise={"sigma": 0.1, "fidelity": name})[0] for name in (None, "huber")]
    default, huber = (build_case(Sample(small_photo), task, estimate_noise) for task in tasks)
    assert (default.observation.fidelity, huber.observation.fidelity) == (None, "huber")
    assert torch.equal(default.y, huber.y) and default.fingerprint != huber.fingerprint
