"""Procedural artwork with fine or periodic detail."""

import matplotlib
import numpy as np
import skimage.data
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree

from benchmarks.scenes.base import (
    IMAGE_SIZE,
    SceneGenerator,
    build_coordinates,
    crop_image,
    downsample_image,
    normalize_range,
    sample_smooth_field,
)

OVERSAMPLING = 3
"""The number of samples per pixel and axis for anti-aliasing."""
SPRITE_SIZE = 8
JULIA_ITERATION_COUNT = 60


def _upsample_image(image: np.ndarray, factor: int) -> np.ndarray:
    return image.repeat(factor, 0).repeat(factor, 1)


def _generate_pixel_art(rng: np.random.Generator) -> np.ndarray:
    """Return a tile map of five symmetric sprites in six colors, magnified 1 to 4 times."""
    sprite_halves = rng.choice(6, (5, SPRITE_SIZE, SPRITE_SIZE // 2), p=[0.5, 0.2, 0.1, 0.1, 0.05, 0.05])
    sprites = np.concatenate([sprite_halves, sprite_halves[..., ::-1]], axis=2)
    sprites[0] = 0
    tile_indices = rng.choice(5, (IMAGE_SIZE // SPRITE_SIZE,) * 2, p=[0.6, 0.1, 0.1, 0.1, 0.1])
    color_indices = sprites[tile_indices].swapaxes(1, 2).reshape(IMAGE_SIZE, IMAGE_SIZE)
    return crop_image(_upsample_image(rng.random((6, 3))[color_indices], int(rng.integers(1, 5))), rng)


def _generate_engraving(rng: np.random.Generator) -> np.ndarray:
    """Return a photograph as curved parallel lines, whose width increases with its darkness."""
    brightness = _upsample_image(crop_image(downsample_image(skimage.data.camera() / 255, 3), rng), OVERSAMPLING)
    rows, columns = build_coordinates(OVERSAMPLING)
    angle = rng.uniform(0, np.pi)
    distance = rows * np.cos(angle) + columns * np.sin(angle) + 12 * sample_smooth_field(rng, OVERSAMPLING)
    is_paper = np.abs(2 * (distance / rng.uniform(3, 6) % 1) - 1) < brightness
    return 0.08 + 0.85 * downsample_image(is_paper, OVERSAMPLING)


def _generate_maze(rng: np.random.Generator) -> np.ndarray:
    """Return a random spanning tree of a grid, with black walls of 1 or 2 pixels and white corridors of 2 to 6."""
    wall_width, corridor_width = rng.integers(1, 3), rng.integers(2, 7)
    cell_count = IMAGE_SIZE // (wall_width + corridor_width) + 1
    cells = np.arange(cell_count**2).reshape(cell_count, cell_count)
    sources, targets = np.append(cells[:-1], cells[:, :-1]), np.append(cells[1:], cells[:, 1:])
    graph = coo_array((1 + rng.random(len(sources)), (sources, targets)), shape=(cells.size, cells.size))
    first_cells, second_cells = (np.array(divmod(end, cell_count)) for end in minimum_spanning_tree(graph).nonzero())
    maze = np.zeros((2 * cell_count, 2 * cell_count))
    maze[1::2, 1::2] = maze[tuple(first_cells + second_cells + 1)] = 1
    widths = np.tile([wall_width, corridor_width], cell_count)
    return crop_image(maze.repeat(widths, 0).repeat(widths, 1), rng)


def _generate_circuit_layout(rng: np.random.Generator) -> np.ndarray:
    """Return three translucent layers of axis-aligned tracks, each of which ends in a square via."""
    layout = np.full((IMAGE_SIZE, IMAGE_SIZE, 3), 0.05)
    pitch = int(rng.integers(4, 9))
    for color in rng.uniform(0.1, 1, (3, 3)):
        width = rng.integers(1, pitch // 2 + 1)
        for row in range(pitch, IMAGE_SIZE, pitch):
            for start, stop in np.sort(rng.choice(np.arange(pitch, IMAGE_SIZE, pitch), 4, replace=False)).reshape(2, 2):
                layout[row : row + width, start:stop] = 0.3 * layout[row : row + width, start:stop] + 0.7 * color
                layout[row - 1 : row + width + 1, stop - 1 : stop + width + 1] = color
        layout = layout.swapaxes(0, 1)
    return layout


def _generate_fractal(rng: np.random.Generator) -> np.ndarray:
    """Return the escape times of a Julia set whose parameter is near the boundary of the Mandelbrot set."""
    rows, columns = build_coordinates(OVERSAMPLING)
    z = (columns + 1j * rows) * rng.uniform(1, 3) / IMAGE_SIZE
    multiplier = rng.uniform(1.02, 1.08) * np.exp(1j * rng.uniform(1, 3))
    escape_times = np.zeros(z.shape)
    for _ in range(JULIA_ITERATION_COUNT):
        is_bounded = np.abs(z) < 2
        z = np.where(is_bounded, z**2 + multiplier / 2 - multiplier**2 / 4, z)
        escape_times += is_bounded
    return downsample_image(matplotlib.colormaps["magma"](normalize_range(escape_times))[..., :3], OVERSAMPLING)


def _generate_weave(rng: np.random.Generator) -> np.ndarray:
    """Return a rotated plain or twill weave of shaded threads in colored stripes."""
    rows, columns = build_coordinates(OVERSAMPLING)
    position = (columns + 1j * rows) * np.exp(1j * rng.uniform(-0.4, 0.4)) / rng.uniform(2.5, 6)
    float_length = rng.integers(1, 4)
    is_warp = (np.floor(position.real) + np.floor(position.imag)) // float_length % 2 == 0
    thread_position = np.where(is_warp, position.real, position.imag)
    stripe_indices = (thread_position // rng.integers(2, 8)).astype(int) % 2 + 2 * is_warp
    shading = 0.4 + 0.6 * np.abs(np.sin(np.pi * thread_position))
    return downsample_image(rng.uniform(0.1, 1, (4, 3))[stripe_indices] * shading[..., None], OVERSAMPLING)


PATTERN_SCENES: dict[str, SceneGenerator] = {
    "pixel art": _generate_pixel_art,
    "engraving": _generate_engraving,
    "maze": _generate_maze,
    "circuit layout": _generate_circuit_layout,
    "fractal": _generate_fractal,
    "weave": _generate_weave,
}
