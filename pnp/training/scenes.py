"""Clean scenes for the noise simulator: photographs, and synthetic images of content that resembles noise."""

from collections.abc import Callable

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image, ImageDraw
from scipy import ndimage
from torch import Tensor

from priors.training.crops import CropSampler, Images
from priors.training.graphics import render_graphic

SIZE = 192
"""The side of a synthetic scene, and the largest crop."""

type Generator = np.random.Generator


def sample_log_uniform(low: float, high: float, rng: Generator) -> float:
    """Return a number between `low` and `high` whose logarithm is uniform."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def blur_images(images: Tensor, width: float) -> Tensor:
    """Return `(..., H, W)` `images` after a Gaussian filter with the standard deviation `width`."""
    return torch.from_numpy(ndimage.gaussian_filter(images.numpy(), width, axes=(-2, -1), truncate=3))


def _rescale(image: np.ndarray) -> np.ndarray:
    return (image - image.min()) / (np.ptp(image) or 1)


def _sample_smooth_field(rng: Generator) -> np.ndarray:
    """Return a random image in [0, 1] that varies slowly."""
    knots = Image.fromarray(rng.random((rng.integers(2, 12),) * 2, np.float32))
    return _rescale(np.asarray(knots.resize((SIZE, SIZE), Image.Resampling.BICUBIC)))


def _render_plot(photo: np.ndarray, rng: Generator) -> np.ndarray:
    """Return curves and jagged traces over a solid or dotted grid."""
    factor = int(rng.choice([1, 3]))
    canvas = Image.new("L", (SIZE * factor,) * 2, 255)
    abscissas = np.linspace(0, canvas.width, int(sample_log_uniform(10, 400, rng)))
    for _ in range(rng.integers(1, 8)):
        walk = ndimage.gaussian_filter1d(rng.normal(size=len(abscissas)).cumsum(), sample_log_uniform(0.1, 8, rng))
        ordinates = canvas.height * (rng.uniform(0, 0.6) + rng.uniform(0.1, 0.8) * _rescale(walk))
        points = list(zip(abscissas, ordinates, strict=True))
        ImageDraw.Draw(canvas).line(points, int(rng.integers(160)), int(rng.integers(1, 2 * factor + 1)))
    image = np.asarray(canvas.reduce(factor)) / 255
    spacing, dot_period = rng.integers(4, 40), rng.integers(1, 6)
    image[::spacing, ::dot_period] = image[::dot_period, ::spacing] = rng.uniform(0, 1)
    return image


def _render_code(photo: np.ndarray, rng: Generator) -> np.ndarray:
    """Return a matrix code or a bar code with modules of 1 to 6 pixels, at any angle."""
    count = int(SIZE / rng.choice([1, 2, 2, 3, 4, rng.uniform(1.5, 6)]))
    modules = rng.random((rng.choice([count, count, 3]), count)) < rng.uniform(0.3, 0.7)
    code = Image.fromarray(modules.astype(np.float32)).resize((SIZE, SIZE), Image.Resampling.NEAREST)
    return np.asarray(
        code.rotate(float(rng.choice([0, 0, rng.uniform(0, 90)])), Image.Resampling.BILINEAR, fillcolor=1)
    )


def _render_halftone(photo: np.ndarray, rng: Generator) -> np.ndarray:
    """Return the photograph under a clustered-dot screen with a random period, angle and edge softness."""
    angle, frequency = rng.choice([0, np.pi / 4, rng.uniform(0, np.pi)]), 2 * np.pi / sample_log_uniform(2.5, 12, rng)
    rows, columns = np.mgrid[:SIZE, :SIZE] * frequency
    screen = sum(np.cos(rows * np.sin(a) + columns * np.cos(a)) for a in (angle, angle + np.pi / 2)) / 4 + 0.5
    return ((photo - screen) * sample_log_uniform(0.3, 100, rng) + 0.5).clip(0, 1)


def _render_dithering(photo: np.ndarray, rng: Generator) -> np.ndarray:
    """Return the photograph after error diffusion, or after ordered dithering to a few levels."""
    if rng.random() < 0.5:
        return np.asarray(Image.fromarray((255 * photo).astype(np.uint8)).convert("1"), float)
    matrix = np.zeros((1, 1))
    for _ in range(rng.integers(1, 4)):
        matrix = np.block([[4 * matrix, 4 * matrix + 2], [4 * matrix + 3, 4 * matrix + 1]])
    step_count = rng.choice([1, 1, 3, 7])
    return np.floor(photo * step_count + np.tile((matrix + 0.5) / matrix.size, (SIZE // len(matrix),) * 2)) / step_count


def _render_stars(photo: np.ndarray, rng: Generator) -> np.ndarray:
    """Return stars or beads with a width of over a pixel, whose fluxes span up to four decades, on a faint sky."""
    count, width = int(sample_log_uniform(10, 2000, rng)), sample_log_uniform(0.45, float(rng.choice([0.7, 2.5])), rng)
    fluxes = sample_log_uniform(2, 1e4, rng) ** -rng.power(rng.uniform(1, 4), count)
    rows, columns = np.exp(-0.5 * ((np.arange(SIZE) - rng.uniform(0, SIZE, (2, count, 1))) / width) ** 2).round(9)
    sky = rng.choice([0, 1, 1]) * fluxes.min() * rng.uniform(0, 1) * _sample_smooth_field(rng)
    return _rescale((fluxes * rows.T) @ columns + sky)


def _render_micrograph(photo: np.ndarray, rng: Generator) -> np.ndarray:
    """Return filaments and textured cells under a point-spread function, with out-of-focus light."""
    canvas = Image.new("F", (SIZE, SIZE))
    draw = ImageDraw.Draw(canvas)
    for _ in range(rng.integers(0, 25)):
        corner = rng.uniform(-20, SIZE, 2)
        draw.ellipse([*corner, *(corner + rng.uniform(4, 50, 2))], rng.uniform(0.05, 0.5))
    for _ in range(int(sample_log_uniform(1, 120, rng))):
        headings = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.15, 40).cumsum()
        path = rng.uniform(0, SIZE, 2) + 3 * np.stack([np.cos(headings), np.sin(headings)], 1).cumsum(0)
        draw.line(path.ravel().tolist(), rng.uniform(0.3, 1))
    specimen = np.asarray(canvas) * (1 + rng.uniform(0, 3) * photo)
    haze = rng.uniform(0, 2) * ndimage.gaussian_filter(specimen, 8)
    return _rescale(ndimage.gaussian_filter(specimen, rng.uniform(0.5, 2.2)) + haze)


def _render_phantom(photo: np.ndarray, rng: Generator) -> np.ndarray:
    """Return overlapping ellipses on a black background, which are constant or filled with the photograph."""
    rows, columns = np.mgrid[:SIZE, :SIZE] / SIZE
    image = np.zeros((SIZE, SIZE))
    for radius in np.geomspace(0.5, 0.01, rng.integers(4, 30)):
        row, column = rng.uniform(radius, 1 - radius, 2)
        distance = np.hypot(rows - row, (columns - column) * rng.uniform(1, 2) + rng.normal(0, 0.3) * (rows - row))
        image[distance < radius] = rng.random()
    return image * (photo if rng.random() < 0.4 else 1)


def _render_grains(photo: np.ndarray, rng: Generator) -> np.ndarray:
    """Return a stationary texture: grains or fibers of a random size, with a nonlinear shading."""
    widths = sample_log_uniform(0.6, 3, rng) * np.array([1, rng.choice([1, rng.uniform(1, 5)])])
    field, shading = (ndimage.gaussian_filter(rng.normal(size=photo.shape), factor * widths) for factor in (1, 2.5))
    grains = np.tanh(field / field.std() * sample_log_uniform(0.7, 4, rng) + rng.normal())
    return _rescale((grains + 1) * np.exp(rng.uniform(0.1, 0.6) * shading / shading.std()))


def _render_posterized(photo: np.ndarray, rng: Generator) -> np.ndarray:
    step_count = rng.choice([1, 2, 4, 8, 16])
    return np.round(_rescale(photo) * step_count) / step_count


RENDERERS: tuple[Callable[[np.ndarray, Generator], np.ndarray], ...] = (
    _render_plot,
    _render_code,
    _render_halftone,
    _render_dithering,
    _render_stars,
    _render_stars,
    _render_micrograph,
    _render_micrograph,
    _render_phantom,
    _render_grains,
    _render_posterized,
)
"""Each maps a grayscale photograph, which it may ignore, to a grayscale scene in [0, 1]."""


def _render_scene(photo: np.ndarray, rng: Generator) -> np.ndarray:
    """Return a synthetic `(H, W, 3)` scene: a graphic, one rendering between two colors, or one per channel."""
    if rng.random() < 0.3:
        return render_graphic(3, rng)
    render = RENDERERS[rng.integers(len(RENDERERS))]
    if rng.random() < 0.2:
        return np.stack([render(plane, rng) for plane in photo], 2).astype(np.float32)
    low, high = (np.zeros(3), np.ones(3)) if rng.random() < 0.6 else rng.uniform(-0.3, 1.3, (2, 3)).clip(0, 1)
    return (low + (high - low) * render(photo.mean(0), rng)[..., None]).astype(np.float32)


class SceneSampler:
    """Samples clean `(3, size, size)` scenes in [0, 1] from `photos` and from `synthetic_count` rendered images."""

    def __init__(self, photos: Images, synthetic_count: int, rng: Generator) -> None:
        self.photos = CropSampler(photos, SIZE, 3)
        crops = (self.photos.sample_seeded_crops(1, SIZE, rng)[0].numpy() for _ in range(synthetic_count))
        self.synthetic = CropSampler([_render_scene(crop, rng) for crop in crops], SIZE, 3)

    def sample_scene(self, size: int, rng: Generator) -> Tensor:
        """Return a scene with random magnification, focus and contrast."""
        is_photo = rng.random() < 0.55
        scene = self._sample_crop(self.photos if is_photo else self.synthetic, size, rng.random() < 0.25, rng)
        if is_photo and rng.random() < 0.35:  # textures that fill the image are rare, and the most like noise
            scene = max((self._sample_crop(self.photos, size, False, rng) for _ in range(4)), key=_score_texture)
        elif rng.random() < 0.12:
            scene = blur_images(scene, sample_log_uniform(0.4, 3, rng))
        if is_photo and rng.random() < 0.3:
            scene = _recolor_scene(scene, rng)
        if rng.random() < 0.25:
            contrast = sample_log_uniform(0.1, 1, rng)
            scene = scene * contrast + rng.uniform(0, 1 - contrast)
        if is_photo and rng.random() < 0.04:  # an undeclared Bayer mosaic
            scene = sample_bayer_mosaic(scene * torch.from_numpy(rng.uniform(0.5, 1, (3, 1, 1))).float()).expand_as(
                scene
            )
        return scene

    def sample_soft_scene(self, size: int, rng: Generator) -> Tensor:
        """Return a scene as a lens images it on a sensor: mostly a photograph, and rarely sharp to the pixel."""
        scene = self._sample_crop(
            self.photos if rng.random() < 0.85 else self.synthetic, size, rng.random() < 0.75, rng
        )
        return blur_images(scene, sample_log_uniform(0.3, 1.5, rng))

    def _sample_crop(self, crops: CropSampler, size: int, is_resized: bool, rng: Generator) -> Tensor:
        source_size = min(round(size / sample_log_uniform(0.6, 4, rng)), SIZE) if is_resized else size
        crop = crops.sample_seeded_crops(1, source_size, rng)
        return (F.interpolate(crop, size, mode="bicubic", antialias=True) if is_resized else crop)[0].clamp(0, 1)


def _score_texture(scene: Tensor) -> float:
    """Return the detail of the flattest of 16 regions, relative to the range of `scene`."""
    detail = F.adaptive_avg_pool2d(scene[1:2].diff(dim=2).abs(), 4)
    return float(detail.min() / (scene.max() - scene.min() + 0.1))


def sample_bayer_mosaic(images: Tensor) -> Tensor:
    """Return the `(..., 1, H, W)` RGGB mosaic of `(..., 3, H, W)` `images`."""
    mosaic = images[..., 1:2, :, :].clone()
    mosaic[..., 0, ::2, ::2], mosaic[..., 0, 1::2, 1::2] = images[..., 0, ::2, ::2], images[..., 2, 1::2, 1::2]
    return mosaic


def _recolor_scene(scene: Tensor, rng: Generator) -> Tensor:
    """Return `scene` with permuted channels, another saturation and tone curve, and possibly inverted."""
    scene = scene[rng.permutation(3)]
    scene = torch.lerp(scene.mean(0), scene, rng.uniform(0.3, 2.5)).clamp(0, 1) ** sample_log_uniform(0.6, 3, rng)
    return 1 - scene if rng.random() < 0.2 else scene
