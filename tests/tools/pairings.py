"""The PSNR of every prior in every compatible solver. `python tests/tools/pairings.py` rewrites the table."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import skimage.data
from support import add_noise, build_task_operator, compute_psnr

import pnp
from pnp.config.registry import PRIORS, TASKS
from pnp.config.solvers import find_compatible_solvers

TABLE = Path(__file__).parent.parent / "expected" / "pairings.csv"
SIGMAS = {"denoise": 0.1, "deblur": 0.01}
SLOW_PRIORS = ("bm3d", "cnn_large")
DEFAULT_TASKS = ("denoise", "deblur", "demosaic", "spc")
TASKS_BY_PRIOR = {
    **dict.fromkeys(SLOW_PRIORS, ("denoise", "spc")),
    **dict.fromkeys(("tv", "cnn"), TASKS.builtin_names),
    "cnn_iterate": ("deblur", "inpaint", "spc", "superres"),
}


@cache
def build_case(task):
    """Return the image, its measurements, the operator and sigma."""
    x = (skimage.data.astronaut()[70:169:3, 170:281:3] / 255).astype(np.float32)
    x = x[:24, :27] if task == "demosaic" else x.mean(2)
    op, sigma = build_task_operator(task, x.shape[:2]), SIGMAS.get(task, 0)
    return x, add_noise(op(x), sigma), op, sigma


def list_cases():
    """Return each prior with its tasks. psnr.csv covers the other tasks, in each method's own solver."""
    return [(prior, task) for prior in PRIORS.list_names() for task in TASKS_BY_PRIOR.get(prior, DEFAULT_TASKS)]


def measure_pairings(prior, task):
    """Return the PSNR in each compatible solver."""
    x, y, op, sigma = build_case(task)
    limit = {"iterations": 6} if prior in SLOW_PRIORS and task != "denoise" else {}
    return {
        solver: compute_psnr(pnp.restore(y, op, prior=prior, solver={"name": solver} | limit, sigma=sigma).image, x)
        for solver in find_compatible_solvers(pnp.prior(prior).prior, op.kind, op)
    }


if __name__ == "__main__":
    table = pd.DataFrame({case: measure_pairings(*case) for case in list_cases()}).T
    table.to_csv(TABLE, index_label=["prior", "task"], float_format="%.2f")
    print(table.round(2).to_string())
