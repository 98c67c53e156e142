"""`python -m benchmarks.noise_figure` draws docs/noise.png: four degradations, restored with the noise estimated."""

import io

import numpy as np
import skimage.data
from PIL import Image

import pnp
from benchmarks.worker import REPOSITORY_ROOT, compute_psnr
from pnp.operators.blur_kernels import BLUR_KERNELS
from pnp.report.figures import Panel, build_image_grid, save_figure

CROP_SIZE = 160
type Degradation = tuple[np.ndarray, np.ndarray, pnp.Operator]
"""The ground truth, the measurements and their operator."""
IDENTITY = pnp.Identity((CROP_SIZE, CROP_SIZE))


def _crop_image(image: np.ndarray, top: int, left: int) -> np.ndarray:
    return image[top : top + CROP_SIZE, left : left + CROP_SIZE] / 255


def simulate_camera_jpeg(rng: np.random.Generator) -> Degradation:
    x = _crop_image(skimage.data.astronaut(), 30, 140)
    buffer = io.BytesIO()
    Image.fromarray(rng.normal(255 * x, 16).clip(0, 255).round().astype(np.uint8)).save(buffer, "jpeg", quality=75)
    return x, np.asarray(Image.open(buffer)) / 255, IDENTITY


def simulate_photon_counts(rng: np.random.Generator) -> Degradation:
    x = _crop_image(skimage.data.camera(), 70, 170)
    return x, rng.poisson(10 * x) / 10, IDENTITY


def simulate_salt_and_pepper(rng: np.random.Generator) -> Degradation:
    x = _crop_image(skimage.data.chelsea(), 70, 120)
    return x, np.where(rng.random(x.shape) < 0.05, rng.random(x.shape) < 0.5, x), IDENTITY


def simulate_saturated_blur(rng: np.random.Generator) -> Degradation:
    x = _crop_image(skimage.data.rocket(), 250, 240)
    for row, column in rng.integers(15, CROP_SIZE - 15, (8, 2)):
        x[row : row + 3, column : column + 3] = 20
    op = pnp.Blur(x.shape, BLUR_KERNELS["shake"](15, rng))
    return x.clip(0, 1), rng.normal(op(x), 0.005).clip(0, 1), op


DEGRADATIONS = {
    "camera jpeg": simulate_camera_jpeg,
    "photon counts": simulate_photon_counts,
    "salt and pepper": simulate_salt_and_pepper,
    "blur with saturation": simulate_saturated_blur,
}


def main() -> None:
    input_panels: list[Panel] = []
    restored_panels: list[Panel] = []
    for title, simulate in DEGRADATIONS.items():
        x, y, op = simulate(np.random.default_rng(0))
        result = pnp.restore(y, op)
        input_panels.append((f"{title}, {compute_psnr(y, x):.1f} dB", y))
        restored_panels.append((f"detected: {result.noise.name}, {compute_psnr(result.image, x):.1f} dB", result.image))
    save_figure(build_image_grid([input_panels, restored_panels], 2.4), REPOSITORY_ROOT / "docs" / "noise.png", dpi=100)


if __name__ == "__main__":
    main()
