"""Compilation of cached Numba kernels that run on torch's thread count, and a fast CPU matrix product.

This is the only file that uses private names of a library, so pyproject.toml caps Numba's version. They are `_nrt`,
without which an inner loop counts references to every array that it slices, and `cgutils`, which emits LLVM loops.
"""

import hashlib
import os
import sys
import threading
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import torch
import torch.nn.functional as F
from numba.core import cgutils
from torch import Tensor

from priors.numerics.devices import supports_cpu_kernels

MIN_CONVOLUTION_ROW_COUNT = 256
"""With fewer rows, setting up a convolution takes longer than the plain matrix product."""
_FAST_MATH_FLAGS = {"contract", "reassoc", "arcp", "nsz", "afn"}
"""Every flag except those that assume finite values: the driver must be able to detect NaN."""
_IMPORTING_PROCESS_ID = os.getpid()
_LAUNCH_LOCK = threading.Lock()

declare_function = cgutils.get_or_insert_function
allocate_local_variable = cgutils.alloca_once_value
emit_counted_loop = cgutils.for_range


@cache
def _hash_kernel_sources() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:8]


def compile_kernel(function: Callable[..., Any], signature: str | None = None, **options: Any) -> Any:
    """Return `function` as a Numba kernel, cached on disk if any cache directory is writable.

    It is compiled on first use, or immediately and for no other types if `signature` is given.
    """
    # Numba invalidates a cached kernel only when its own file changes, although it inlines callees from other files.
    # It names the cache file after `__qualname__`, so this copy's name extends the key to the whole package.
    renamed = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    variant = "parallel" if options.get("parallel") else "serial"
    renamed.__qualname__ = f"{function.__qualname__}_{variant}_{_hash_kernel_sources()}"
    make_decorator = partial(
        numba.njit, signature, fastmath=_FAST_MATH_FLAGS, error_model="numpy", nogil=True, **options
    )
    try:
        return make_decorator(cache=True)(renamed)
    except RuntimeError:
        return make_decorator()(renamed)


compile_inner_kernel: Callable[..., Any] = partial(
    compile_kernel, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True
)
"""For a kernel that allocates nothing and that only kernels call. A Python entry point would slow its compilation."""


def compile_parallel_kernel(function: Callable[..., None]) -> Callable[..., None]:
    """Return a kernel with a `prange` loop that is safe under each of Numba's threading layers.

    One layer aborts if two threads launch at once, so launches take a lock. Another aborts in a forked child process,
    which therefore runs a serial version.
    """
    parallel_kernel = compile_kernel(function, parallel=True, no_cfunc_wrapper=True)
    serial_kernel = compile_kernel(function)

    def launch_kernel(*arguments: Any) -> None:
        if os.getpid() != _IMPORTING_PROCESS_ID:
            serial_kernel(*arguments)
            return
        with _LAUNCH_LOCK:
            parallel_kernel(*arguments)

    return launch_kernel


def sync_thread_count() -> int:
    """Set Numba's thread count to torch's, as far as Numba allows, and return it."""
    if os.getpid() != _IMPORTING_PROCESS_ID:
        return 1
    torch_thread_count = torch.get_num_threads()
    thread_count = min(torch_thread_count, numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
    numba.set_num_threads(thread_count)
    torch.set_num_threads(torch_thread_count)  # Numba's initialization resets the OpenMP count that the two share
    return thread_count


@cache
def shares_threads_with_torch() -> bool:
    """Return whether Numba and torch use one OpenMP pool.

    Two pools that alternate busy-wait on each other's cores, which cancels the gain of kernels between torch's steps.
    """
    torch_thread_count = torch.get_num_threads()
    numba.get_num_threads()  # Numba selects its threading layer on first use
    torch.set_num_threads(torch_thread_count)
    return sys.platform == "linux" and numba.threading_layer() == "omp"


def apply_linear(x: Tensor, weight: Tensor) -> Tensor:
    """Return `x @ weight.T`. As a 1x1 convolution it runs in oneDNN, which is twice as fast as MKL on AMD CPUs."""
    if not supports_cpu_kernels(x) or len(x) < MIN_CONVOLUTION_ROW_COUNT:
        return x @ weight.T
    pixels = x.contiguous().view(1, len(x), 1, -1).permute(0, 3, 1, 2)
    output = F.conv2d(pixels, weight.contiguous()[:, :, None, None])
    return output.permute(0, 2, 3, 1).reshape(len(x), -1)
