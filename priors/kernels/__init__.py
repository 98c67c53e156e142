"""All Numba code. Each kernel is tested against the plain torch code that serves float64, GPUs and autograd."""
