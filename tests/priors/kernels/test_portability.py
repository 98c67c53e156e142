"""The compiled kernels in forked processes and threads, on other CPUs, and under other torch defaults."""

import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import torch
from support import compute_psnr

import pnp
from priors.kernels.compilation import compile_kernel

pytestmark = pytest.mark.slow

WORKER_POOL_SCRIPT = """
import multiprocessing, sys
from concurrent.futures import ThreadPoolExecutor
import numpy as np, pnp, torch

def denoise_random_image(seed):
    y = np.random.default_rng(seed).random((200, 200))
    return pnp.restore(y, pnp.Identity(y.shape), "epll", sigma=0.1).image

torch.set_num_threads(2)
expected = denoise_random_image(0)
pool = ThreadPoolExecutor(2) if sys.argv[1] == "threads" else multiprocessing.get_context("fork").Pool(2)
with pool:
    assert all(np.allclose(image, expected, atol=1e-4) for image in pool.map(denoise_random_image, [0] * 4))
"""
EXPONENTIAL_SCRIPT = """
import numba, numpy as np
from priors.kernels.simd import exp, load, store

@numba.njit(fastmath=True)
def exponentiate_in_place(x):
    store(x, 0, 0, exp(load(x, 0, 0)))

x = np.linspace(-30, 30, 16, dtype=np.float32)[None]
expected = np.exp(x)
exponentiate_in_place(x)
np.testing.assert_allclose(x, expected, rtol=1e-5)
"""


def run_script(script, *arguments, **environment):
    subprocess.run([sys.executable, "-c", script, *arguments], env=os.environ | environment, check=True, timeout=300)


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
@pytest.mark.parametrize(("pool_type", "threading_layer"), [("fork", "default"), ("threads", "workqueue")])
def test_worker_pool_after_compiled_solve(pool_type, threading_layer):
    run_script(WORKER_POOL_SCRIPT, pool_type, NUMBA_THREADING_LAYER=threading_layer, NUMBA_NUM_THREADS="2")


def test_kernel_compiles_without_writable_cache(monkeypatch):
    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])

    def double_value(x):
        return 2 * x

    assert compile_kernel(double_value)(21) == 42


def test_exponential_without_fused_multiply_add(tmp_path):
    run_script(EXPONENTIAL_SCRIPT, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="", NUMBA_CACHE_DIR=str(tmp_path))


@pytest.mark.parametrize("method", ["tv", "ksvd", "epll", "ride", "cnn"])
def test_float64_default_dtype(photo, method):
    op = pnp.Blur(photo.shape, np.eye(3))
    restore = partial(pnp.restore, op(photo), op, method, solver={"iterations": 3}, sigma=0.02)
    expected = restore().image
    torch.set_default_dtype(torch.float64)
    try:
        assert compute_psnr(restore().image, expected) > 45
    finally:
        torch.set_default_dtype(torch.float32)
