"""Operators of every kind, and small tools, for tests that run over the registries."""

import numpy as np
import pytest
import torch
from scipy.sparse.linalg import aslinearoperator

import pnp
from pnp.config.registry import TASKS
from pnp.config.tasks import build_simulated_tasks
from pnp.operators.holdout import split_measurements


def draw_uniform(*shape, seed=0):
    return np.random.default_rng(seed).random(shape)


def build_task_operator(name, shape, **settings):
    small = {"deblur": {"size": 5}, "ct": {"angles": 8}}.get(name, {})
    return build_simulated_tasks({"name": name, **small, **settings}, 0)[0].build_operator(shape)


def _held_out(op):
    return split_measurements(op, 0.2)[0].training_operator


OPERATORS = {name: (lambda shape, name=name: build_task_operator(name, shape)) for name in TASKS.list_names()} | {
    "gaussian": lambda s: pnp.SinglePixel(s, patterns="gaussian"),
    "gaussian_full": lambda s: pnp.SinglePixel(s, rate=1, patterns="gaussian"),
    "hadamard": lambda s: pnp.SinglePixel((8, 16), patterns="hadamard", order="cake"),
    "hadamard_columns": lambda s: pnp.SinglePixel((8, 16), patterns="hadamard", flatten="F"),
    "hadamard_cropped": lambda s: pnp.SinglePixel(s, patterns="hadamard"),
    "hadamard_scrambled": lambda s: pnp.SinglePixel(s, patterns="scrambled_hadamard"),
    "blur_even": lambda s: pnp.Blur(s, draw_uniform(4, 2)),
    "blur_periodic": lambda s: pnp.Blur(s, draw_uniform(4, 3), "periodic"),
    "decimate": lambda s: build_task_operator("superres", s, kernel=draw_uniform(3, 4).tolist()),
    "box_3": lambda s: pnp.Downsample(s, 3, "box"),
    "mask_by_channel": lambda s: pnp.Mask(draw_uniform(*s, 3) < 0.5),
    "mirrors": lambda s: pnp.Matrix(draw_uniform(30, s[0] * s[1]).round(), s, order="F"),
    "tall": lambda s: pnp.Matrix(draw_uniform(2 * s[0] * s[1], s[0] * s[1]) - 0.5, s),
    "all_channels": lambda s: pnp.Matrix(draw_uniform(30, s[0] * s[1] * 3) - 0.5, (*s, 3)),
    "implicit": lambda s: pnp.Matrix(aslinearoperator(draw_uniform(30, s[0] * s[1]) - 0.5), s),
    "blocks": lambda s: pnp.Matrix(draw_uniform(5, 12), (8, 9), block=(4, 3)),
    "blur_held_out": lambda s: _held_out(pnp.Blur(s, draw_uniform(3, 3))),
    "spc_held_out": lambda s: _held_out(pnp.SinglePixel(s)),
    "superres_held_out": lambda s: _held_out(pnp.Downsample(s)),
    "mirrors_held_out": lambda s: _held_out(pnp.Matrix(draw_uniform(30, s[0] * s[1]).round(), s)),
}


def to_batch(image, dtype=torch.float64):
    image = torch.as_tensor(np.atleast_3d(image), dtype=dtype)
    return image.movedim(-1, 0)[None].contiguous()


def build_dense_matrix(function, like):
    """The matrix of a linear function."""
    units = torch.eye(like.numel(), dtype=like.dtype).view(-1, *like.shape)
    return torch.stack([function(unit).flatten() for unit in units], 1)


def compute_psnr(estimate, truth):
    return float(-10 * np.log10(np.mean((np.asarray(estimate, float) - truth) ** 2)))


def add_noise(values, sigma, seed=0):
    return values + sigma * np.random.default_rng(seed).standard_normal(values.shape).astype(np.float32)


def build_prior_or_skip(name, **settings):
    if name == "bm3d":
        pytest.importorskip("bm3d")
    return pnp.prior(name, **settings)
