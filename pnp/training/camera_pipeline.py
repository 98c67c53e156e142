"""A randomized camera: sensor noise, demosaicing, color correction, noise reduction, sharpening and JPEG."""

import io

import numpy as np
import torch
from PIL import Image
from scipy import ndimage
from torch import Tensor

from pnp.training.scenes import Generator, blur_images, sample_bayer_mosaic, sample_log_uniform

GAMMA = 2.2
BILINEAR_KERNEL = (0.5, 1.0, 0.5)


def simulate_camera(scene: Tensor, rng: Generator) -> tuple[Tensor, Tensor]:
    """Return the camera's image of the `(3, H, W)` `scene` without and with sensor noise, before quantization."""
    white_balance = torch.tensor([rng.uniform(1.3, 2.6), 1, rng.uniform(1.2, 2.6)]).view(3, 1, 1)
    raw = sample_bayer_mosaic(scene**GAMMA * sample_log_uniform(0.2, 1.3, rng) / white_balance)
    gain = sample_log_uniform(1e-4, 2e-2, rng)
    variance = gain * raw + (gain * sample_log_uniform(0.5, 5, rng)) ** 2
    noisy = raw + variance.sqrt() * torch.from_numpy(rng.standard_normal(raw.shape, np.float32))
    images = _demosaic(torch.stack([raw, noisy]), rng.uniform(0, 1)) * white_balance
    images = torch.lerp(images.mean(1, keepdim=True), images, rng.uniform(1, 1.6))
    toe = sample_log_uniform(0.003, 0.05, rng)
    images = ((images.clamp(0, 1) + toe) ** (1 / GAMMA) - toe ** (1 / GAMMA)) / (1 - toe ** (1 / GAMMA))
    luminance = images.mean(1, keepdim=True)
    chrominance = blur_images(images - luminance, sample_log_uniform(0.7, 5, rng) * (rng.random() < 0.85))
    luminance = _reduce_noise(luminance, rng)
    sharpening = rng.uniform(0, 1.5) * (rng.random() < 0.7)
    luminance = torch.lerp(luminance, blur_images(luminance, rng.uniform(0.7, 2)), -sharpening)
    clean, noisy = (luminance + chrominance).clamp(0, 1)
    return clean, noisy


def _demosaic(mosaics: Tensor, detail_fraction: float) -> Tensor:
    """Return bilinear interpolation, plus `detail_fraction` of the detail at each sample in the other channels."""
    masks = sample_bayer_mosaic(torch.eye(3)[..., None, None].expand(3, 3, *mosaics.shape[2:]))[:, 0]

    def interpolate(samples: Tensor) -> Tensor:
        rows = ndimage.convolve1d(samples.numpy(), BILINEAR_KERNEL, -1, mode="mirror")
        return torch.from_numpy(ndimage.convolve1d(rows, BILINEAR_KERNEL, -2, mode="mirror"))

    interpolated = interpolate(mosaics * masks) / interpolate(masks)
    detail = mosaics - (interpolated * masks).sum(1, keepdim=True)
    return interpolated + detail * torch.maximum(masks, torch.tensor(detail_fraction))


def _reduce_noise(luminance: Tensor, rng: Generator) -> Tensor:
    """Return the clean and the noisy luminance, with the noise partly smoothed, but less so at edges."""
    clean, noisy = luminance
    noise = noisy - clean
    edge_strength = blur_images((clean - blur_images(clean, 1)).abs(), 1) / (noise.std() + 1e-6)
    smoothing = rng.uniform(0, 1.3) / (1 + edge_strength * rng.uniform(0, 1))
    noise = torch.lerp(noise, blur_images(noise, sample_log_uniform(0.6, 2.5, rng)), smoothing.clamp(max=1))
    return torch.stack([clean, clean + noise])


def compress_jpeg(image: Tensor, rng: Generator) -> Tensor:
    """Return the `(1 or 3, H, W)` `image` after JPEG compression, whose block grid is often shifted, as by a crop."""
    shift = int(rng.integers(8)) * (rng.random() < 0.3)
    pixels = (255 * image.clamp(0, 1)).round().byte().permute(1, 2, 0).squeeze(2).numpy()
    pixels = np.pad(pixels, [(shift, 0), (shift, 0), (0, 0)][: pixels.ndim], "edge")
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=int(rng.integers(68, 99)), subsampling=int(rng.integers(3)))
    return torch.from_numpy(np.atleast_3d(np.asarray(Image.open(file), np.float32))[shift:, shift:] / 255).permute(
        2, 0, 1
    )
