"""Images and noise for the tests of noise handling. The noise is generated without pnp's own models."""

import io

import numpy as np
import scipy.ndimage
import skimage.data
import torch
from PIL import Image

import pnp

GRAY_IMAGE = (skimage.data.camera()[80:208, 180:308] / 255).astype(np.float32).astype(float)
COLOR_IMAGE = skimage.data.astronaut()[30:190, 140:300] / 255
CONSTANT_BATCH = torch.tensor([0.2, 0.5, 0.8]).view(3, 1, 1, 1).expand(3, 3, 96, 96)


def denoise_image(y, method="cnn", **options):
    return pnp.restore(y, pnp.Identity(y.shape), method, **options)


def build_random_patterns(kind, shape, rate, rng):
    """Return dense 0/1 patterns for `kind` "binary", and scrambled orthogonal ones otherwise."""
    pixel_count = shape[0] * shape[1]
    if kind == "binary":
        return pnp.Matrix(rng.integers(2, size=(round(rate * pixel_count), pixel_count)), shape)
    return pnp.SinglePixel(shape, rate)


def draw_point_sources(rng, width):
    """Return a dark 128x128 image with 25 Gaussian spots of standard deviation `width`."""
    rows, columns = np.indices((128, 128))
    centers = rng.uniform(8, 120, (25, 2))
    return 0.01 + sum(0.8 * np.exp(-((rows - a) ** 2 + (columns - b) ** 2) / (2 * width**2)) for a, b in centers)


def draw_correlated_noise(rng, shape, sigma):
    """Return Gaussian noise with a correlation length of 0.9 pixels."""
    noise = scipy.ndimage.gaussian_filter(rng.standard_normal(shape), 0.9)
    return sigma * noise / noise.std()


def compress_jpeg(image, quality):
    file = io.BytesIO()
    Image.fromarray(np.round(255 * image.clip(0, 1)).astype(np.uint8)).save(file, "jpeg", quality=quality)
    return np.asarray(Image.open(file)) / 255


def assert_sample_moments_match(noise, rng):
    """Assert that draws of `noise` have zero mean and the variance that the model states."""
    errors = torch.cat([noise.draw(CONSTANT_BATCH, rng) - CONSTANT_BATCH for _ in range(4)], 2)
    expected_variance = noise.variance(CONSTANT_BATCH).expand_as(CONSTANT_BATCH)[..., 0, 0]
    np.testing.assert_allclose(errors.mean((2, 3)), 0, atol=4e-3)
    np.testing.assert_allclose(errors.var((2, 3)), expected_variance, rtol=0.06)


def make_volume():
    """Return an `(8, 24, 24)` volume of overlapping spheres on a gradient."""
    coordinates = np.indices((8, 24, 24))
    spheres = [((4, 8, 8), 6, 0.4), ((2, 15, 16), 5, 0.3), ((6, 17, 6), 4, 0.5)]
    volume = 0.1 + 0.2 * coordinates[2] / 24
    for center, radius, value in spheres:
        volume += value * (np.linalg.norm(coordinates - np.reshape(center, (3, 1, 1, 1)), axis=0) < radius)
    return volume


VOLUME = make_volume()
VOLUME_MASK = np.random.default_rng(0).random(VOLUME.shape) < 0.5
COMPLEX_IMAGE = VOLUME[4].repeat(2, 0).repeat(2, 1) * np.exp(1j * np.linspace(-1, 1, 48))
_FREQUENCIES = np.hypot(*np.meshgrid(*[np.fft.fftfreq(48)] * 2))
KSPACE_MASK = (_FREQUENCIES < 0.12) | (np.random.default_rng(0).random((48, 48)) < 0.4)


class VolumeBlur(pnp.Operator):
    def forward(self, x):
        for axis in (-3, -2, -1):
            x = (x.roll(1, axis) + 2 * x + x.roll(-1, axis)) / 4
        return x


class UserIdentity(pnp.Operator):
    def forward(self, x):
        return x


class VolumeMask(pnp.Operator):
    def forward(self, x):
        return x * torch.from_numpy(VOLUME_MASK)


class UndersampledFFT(pnp.Operator):
    def forward(self, x):
        return torch.fft.fft2(x, norm="ortho") * torch.from_numpy(KSPACE_MASK)


FORWARD_ONLY_PROBLEMS = {
    "blur": (VolumeBlur, VOLUME, True),
    "identity": (UserIdentity, VOLUME, True),
    "mask": (VolumeMask, VOLUME, VOLUME_MASK),
    "fft": (UndersampledFFT, COMPLEX_IMAGE, KSPACE_MASK),
}
"""The operator class, the ground truth, and the mask of the entries of y that are measured."""


def simulate_problem(name, sigma, operator_class=None):
    """Return `(op, x, y)`, with noise of `sigma` in each real component of the measured entries."""
    default_class, x, mask = FORWARD_ONLY_PROBLEMS[name]
    op = (operator_class or default_class)(pnp.Space(x.shape, dtype=x.dtype))
    real, imaginary = sigma * mask * np.random.default_rng(1).standard_normal((2, *x.shape))
    return op, x, op(x) + (real + 1j * imaginary if np.iscomplexobj(x) else real)


def compute_rmse(estimate, x):
    return float(np.sqrt(np.mean(np.abs(estimate - x) ** 2)))
