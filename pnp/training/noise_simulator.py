"""Pairs of a clean and a noisy image, on which the noise and outlier estimators train.

The probabilities and ranges below are the prior of the estimators: an ambiguous image is read as its likelier cause.
"""

import numpy as np
import torch
from torch import Tensor

from pnp.noise.base import Noise
from pnp.noise.camera import Camera
from pnp.noise.gaussian import Gaussian
from pnp.noise.poisson import Poisson
from pnp.training.camera_pipeline import compress_jpeg, simulate_camera
from pnp.training.scenes import Generator, SceneSampler, sample_log_uniform
from priors.training.crops import CropSampler, Images

NOISE_PROBABILITIES = {"none": 0.16, "white": 0.33, "photon": 0.12, "correlated": 0.16, "camera": 0.15, "real": 0.08}

CROSSTALK_PROBABILITIES = {"white": 0.08, "photon": 0.25}


class NoiseSimulator:
    """Samples `(channels, size, size)` pairs.

    Args:
        scenes: the source of clean images.
        real_pairs: `(H, W, 6)` arrays of a reference and a real noisy photograph. Without any, the camera is simulated.
    """

    def __init__(self, scenes: SceneSampler, real_pairs: Images, max_size: int) -> None:
        self.scenes = scenes
        self.real_pairs = CropSampler(real_pairs, max_size, 6) if real_pairs else None

    def sample_pair(self, size: int, channel_count: int, rng: Generator) -> tuple[Tensor, Tensor]:
        """Return a clean image and its noisy version, possibly clipped, rounded to 8 bits or compressed."""
        kind = str(rng.choice(list(NOISE_PROBABILITIES), p=list(NOISE_PROBABILITIES.values())))
        if kind in ("camera", "real") and channel_count == 1 and rng.random() < 0.5:  # few cameras are monochrome
            kind = "white"
        if kind == "real" and self.real_pairs:
            clean, noisy = self._sample_real_pair(self.real_pairs, size, rng)
            return _reduce_channels(clean, channel_count), _quantize(_reduce_channels(noisy, channel_count))
        if kind in ("camera", "real"):
            clean, noisy = simulate_camera(self.scenes.sample_soft_scene(size, rng), rng)
            noisy = compress_jpeg(noisy, rng) if rng.random() < 0.75 else _quantize(noisy)
            return _reduce_channels(clean, channel_count), _reduce_channels(noisy, channel_count)
        is_soft = kind == "correlated" and rng.random() < 0.25
        scene = self.scenes.sample_soft_scene(size, rng) if is_soft else self.scenes.sample_scene(size, rng)
        clean = _reduce_channels(scene, channel_count)
        if rng.random() < 0.04:
            clean = _add_bright_source(clean, rng)
            return clean, _sample_noise_model(kind, clean, rng).draw(clean[None], rng)[0]
        noisy = _sample_noise_model(kind, clean, rng).draw(clean[None], rng)[0]
        if rng.random() < CROSSTALK_PROBABILITIES.get(kind, 0):
            clean, noisy = _add_crosstalk(torch.stack([clean, noisy]), rng)
        if kind != "none" and rng.random() < 0.05:
            return clean, compress_jpeg(noisy, rng)
        if rng.random() < 0.55 and (kind != "photon" or noisy.max() < 2):
            noisy = _quantize(noisy)
        return _add_padding(clean, noisy, rng) if rng.random() < 0.08 else (clean, noisy)

    def _sample_real_pair(self, pairs: CropSampler, size: int, rng: Generator) -> tuple[Tensor, Tensor]:
        """Return a real pair, or its scaled noise on another scene."""
        clean, noisy = pairs.sample_seeded_crops(1, size, rng).view(2, 3, size, size)
        if rng.random() < 0.6:
            return clean, noisy
        scene = self.scenes.sample_soft_scene(size, rng)
        return scene, scene + (noisy - clean) * sample_log_uniform(0.5, 2.5, rng)


def _sample_noise_model(kind: str, clean: Tensor, rng: Generator) -> Noise:
    channel_factors = np.exp(rng.normal(0, 0.4 * (rng.random() < 0.15), len(clean)))
    match kind:
        case "white":
            sigma = sample_log_uniform(1, 60, rng) if rng.random() < 0.85 else sample_log_uniform(0.02, 250, rng)
            return Gaussian(sigma / 255 * channel_factors)
        case "photon":
            gain = (float(clean.mean()) + 1e-4) / sample_log_uniform(0.015, 3000, rng)
            return Poisson(gain * channel_factors, gain * sample_log_uniform(0.1, 5, rng) * (rng.random() < 0.4))
        case "correlated":
            return Camera(
                sigma=sample_log_uniform(3, 25, rng) / 255,
                grain=sample_log_uniform(0.35, 1.3, rng),
                fine=max(rng.uniform(-0.4, 0.7), 0),
                colour=sample_log_uniform(0.2, 1.2, rng),
                colour_grain=sample_log_uniform(0.5, 4, rng),
                tones=np.exp(rng.normal(0, 0.25, 3)).tolist(),
            )
    return Gaussian(0.0)


def _reduce_channels(image: Tensor, channel_count: int) -> Tensor:
    return image.mean(0, keepdim=True) if channel_count == 1 else image


def _quantize(image: Tensor) -> Tensor:
    return (255 * image.clamp(0, 1)).round() / 255


def _add_crosstalk(images: Tensor, rng: Generator) -> Tensor:
    """Return `images` with each pixel leaking into the next, as after interpolation or a detector of low bandwidth."""
    for axis in (-2, -1):
        previous = images.index_select(axis, (torch.arange(images.shape[axis]) - 1).clamp(min=0))
        images = torch.lerp(images, previous, 0.5 * rng.random() ** 2)
    return images


def _add_bright_source(image: Tensor, rng: Generator) -> Tensor:
    """Return `image` with a Gaussian spot of up to 3000 times its range."""
    size = image.shape[-1]
    rows, columns = np.exp(-0.5 * ((np.arange(size) - rng.uniform(0, size, (2, 1))) / rng.uniform(0.5, 3)) ** 2).round(
        9
    )
    return image + torch.from_numpy(sample_log_uniform(2, 3000, rng) * np.outer(rows, columns)).float()


def _add_padding(clean: Tensor, noisy: Tensor, rng: Generator) -> tuple[Tensor, Tensor]:
    """Return the pair with constant margins. Their difference is rescaled so that its power, the label, is kept."""
    size = clean.shape[-1]
    top, bottom, left, right = rng.integers(0, size // 3, 4) * (rng.random(4) < 0.7)
    is_inside = torch.zeros(size, size, dtype=torch.bool)
    is_inside[top : size - bottom, left : size - right] = True
    padded = torch.where(is_inside, noisy, float(rng.choice([0, 0, 1, rng.random()])))
    return padded - (noisy - clean) * is_inside / is_inside.float().mean().sqrt(), padded


def add_impulses(image: Tensor, rng: Generator) -> Tensor:
    """Return the `(channels, H, W)` `image` with salt-and-pepper noise, hot pixels or random-valued impulses."""
    shape = (rng.choice([1, len(image)]), *image.shape[1:])
    uniform = torch.from_numpy(rng.random(shape, np.float32))
    low, high = (0.0, 1.0) if rng.random() < 0.6 else (float(image.min()), float(image.max()))
    match rng.choice(["salt and pepper", "hot", "random"], p=[0.4, 0.3, 0.3]):
        case "salt and pepper":
            values = torch.where(uniform < float(rng.choice([0, 0.5, 0.5, 0.5, 1])), low, high)
            fraction = sample_log_uniform(3e-4, 0.5, rng)
        case "hot":
            values = image + (high - low) * sample_log_uniform(0.2, 20, rng) * (0.2 + uniform)
            fraction = sample_log_uniform(1e-4, 0.02, rng)
        case _:
            values = low + (high - low) * uniform
            fraction = sample_log_uniform(3e-3, 0.4, rng)
    return torch.where(torch.from_numpy(rng.random(shape) < fraction), values, image)
