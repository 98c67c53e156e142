"""The built-in networks: their speed relative to published architectures, and the gain from fine-tuning."""

import string
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor, nn

import pnp
from pnp.config.recipes import build_recipe
from pnp.report.tables import Table, format_number
from pnp.training.loop import train_prior
from priors.numerics.processor import has_fast_bfloat16

IMAGE_SIZE = 512


def _build_dncnn(channels: int) -> nn.Module:
    """Return DnCNN: 17 layers of 64 features, with batch normalization folded in (Zhang et al. 2017)."""
    widths = [channels, *[64] * 16]
    layers = [(nn.Conv2d(in_channels, 64, 3, padding=1), nn.ReLU(inplace=True)) for in_channels in widths[:-1]]
    return nn.Sequential(*(module for layer in layers for module in layer), nn.Conv2d(64, channels, 3, padding=1))


def _build_drunet(channels: int) -> nn.Module:
    """Return the convolutions of DRUNet (Zhang et al. 2021). Omitting its skip additions underestimates its time."""

    def build_blocks(width: int) -> list[nn.Module]:
        return [module for _ in range(8) for module in (nn.Conv2d(width, width, 3, padding=1), nn.ReLU(inplace=True))]

    encoder = [
        module for width in (64, 128, 256) for module in (*build_blocks(width), nn.Conv2d(width, 2 * width, 2, 2))
    ]
    decoder = [
        module
        for width in (256, 128, 64)
        for module in (nn.ConvTranspose2d(2 * width, width, 2, 2), *build_blocks(width))
    ]
    head, tail = nn.Conv2d(channels, 64, 3, padding=1), nn.Conv2d(64, channels, 3, padding=1)
    return nn.Sequential(head, *encoder, *build_blocks(512), *decoder, tail)


@torch.no_grad()
def _time_function(function: Callable[[Tensor], Tensor], x: Tensor) -> float:
    return min(timeit.repeat(lambda: function(x), number=1, repeat=3))


def _time_cnn_pass(x: Tensor, **settings: bool) -> float:
    return _time_function(partial(pnp.prior("cnn", **settings).prior.denoise, sigma=0.1), x)


def measure_forward_pass() -> Table:
    """Return the time of one pass over 512x512 pixels. The other networks have random weights, and run in float32."""
    rows = []
    for name, channels in (("grayscale", 1), ("color", 3)):
        x = torch.rand(1, channels, IMAGE_SIZE, IMAGE_SIZE)
        float32_seconds = _time_cnn_pass(x, bfloat16=False)
        other_seconds = [
            _time_cnn_pass(x, bfloat16=False, winograd=False),
            _time_cnn_pass(x) if has_fast_bfloat16(x.device) else None,
            *(_time_function(build_network(channels), x) for build_network in (_build_dncnn, _build_drunet)),
        ]
        rows.append(
            [
                name,
                format_number(float32_seconds),
                *(format_number(seconds and seconds / float32_seconds) for seconds in other_seconds),
            ]
        )
    header = ["image", "seconds, float32", "winograd=false", "bfloat16", "DnCNN-17", "DRUNet"]
    return Table("One pass of cnn", header, rows)


def _render_text_page(rng: np.random.Generator) -> np.ndarray:
    page = Image.new("L", (160, 160), 235)
    size = int(rng.integers(10, 18))
    for top in range(0, 160, size + 2):
        line = "".join(rng.choice(list(string.ascii_letters + string.digits + 10 * " "), 40))
        ImageDraw.Draw(page).text((0, top), line, 25, ImageFont.load_default(size))
    return np.asarray(page, np.float32) / 255


def measure_fine_tuning() -> Table:
    """Return the PSNR on 4 text pages before and after `train.start=shipped` on 40 others in the same typeface."""
    rng = np.random.default_rng(0)
    pages = [_render_text_page(rng) for _ in range(48)]
    with tempfile.TemporaryDirectory() as directory:
        start_time = time.perf_counter()
        weights = train_prior(
            build_recipe("cnn", {"start": "shipped"}), pages[:40], pages[40:44], "pages", Path(directory)
        )
        minutes = (time.perf_counter() - start_time) / 60
        methods = {"shipped": "cnn", "adapted": weights}
        rows = []
        for task in ("denoise", "deblur", "inpaint", "spc"):
            means = pnp.compare(pages[44:], task, methods).groupby("method")["psnr"].mean()
            rows.append([task, *(format_number(means[name]) for name in methods)])
    return Table(f"PSNR on text, after {minutes:.0f} minutes of adapting", ["task", *methods], rows)
