"""Detect impulses in an image with the outlier network. Images have shape `(channels, H, W)`."""

import numpy as np
import torch
from scipy import ndimage

from pnp.estimation.outlier_network import RADIUS, OutlierCandidates, OutlierNetwork
from pnp.estimation.weights import load_network
from priors.numerics.smoothing import fill_by_phase

MIN_PROBABILITY, MIN_DECLARED_PROBABILITY = 0.9, 0.3
"""Removing a valid pixel cannot be undone, so it needs strong evidence, unless the user states impulse noise or an
earlier pass found many impulses."""
CHUNK_SIZE = 2**13
"""This many candidates are evaluated at once, and determine the context."""
MIN_REPEAT_FRACTION = 0.03
"""If this fraction of the candidates are impulses, they may hide others, and detection repeats after imputation."""
MAX_PASS_COUNT = 12
"""One pass finds at most `CANDIDATE_FRACTION` of the pixels."""
MIN_REPEATED_VALUE_COUNT = 8


def detect_impulses(planes: np.ndarray, is_declared: bool = False) -> np.ndarray:
    """Return the mask of hot and dead pixels, salt-and-pepper noise and random-valued impulses.

    Args:
        planes: a color image, or any other number of planes, which are searched as one image.
        is_declared: whether the user states that there is impulse noise.
    """
    if len(planes) not in (1, 3):
        return detect_impulses(np.concatenate(planes)[None], is_declared).reshape(planes.shape)
    is_impulse = np.zeros(planes.shape, bool)
    if min(planes.shape[1:]) <= RADIUS:
        return is_impulse
    image = torch.tensor(planes)
    for pass_index in range(MAX_PASS_COUNT):
        indices, probabilities = predict_impulse_probabilities(image)
        is_detected = probabilities > (MIN_DECLARED_PROBABILITY if is_declared or pass_index else MIN_PROBABILITY)
        is_detected &= ~is_impulse.flat[indices]
        is_impulse.flat[indices[is_detected]] = True
        for value in _find_impulse_values(planes.flat[indices], is_detected):
            is_impulse |= _find_minority_pixels(planes == value)
        if is_detected.sum() <= MIN_REPEAT_FRACTION * len(indices):
            break
        is_inlier = torch.from_numpy(~is_impulse)
        image = fill_by_phase((image * is_inlier)[None], is_inlier[None], 1)[0]
    return is_impulse


@torch.no_grad()
def predict_impulse_probabilities(image: torch.Tensor) -> tuple[np.ndarray, np.ndarray]:
    """Return the flat indices of the candidates in `image`, and the probability that each is an impulse."""
    network = load_network(OutlierNetwork, "outliers")
    candidates = OutlierCandidates(image)
    probabilities = torch.empty(len(candidates.indices), dtype=torch.float32)
    chunk_count = -(-len(probabilities) // CHUNK_SIZE)
    for start in range(chunk_count):
        chunk = slice(start, None, chunk_count)  # interleaved, so that each chunk is a sample of the whole image
        probabilities[chunk] = network(candidates.compute_features(chunk)).sigmoid()
    return candidates.indices.numpy(), probabilities.numpy()


def _find_impulse_values(values: np.ndarray, is_detected: np.ndarray) -> list[float]:
    """Return the values of salt and pepper: those of a tenth of the impulses or more, and mostly of impulses.

    A pixel with such a value is an impulse even where it resembles its neighbors.
    """
    unique_values, counts = np.unique(values[is_detected], return_counts=True)
    is_frequent = counts >= max(MIN_REPEATED_VALUE_COUNT, is_detected.sum() / 10)
    return [value for value in unique_values[is_frequent] if is_detected[values == value].mean() > 0.5]


def _find_minority_pixels(mask: np.ndarray) -> np.ndarray:
    """Return `mask` without the regions that it mostly fills, which belong to the image."""
    return mask & (ndimage.uniform_filter(mask.astype(np.float32), (0, 5, 5)) < 0.5)
