"""RIDE's score on the CPU: the weights and buffers of the fused kernels, and gradient checkpointing."""

import math
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from priors.kernels import ride as kernels
from priors.kernels.compilation import sync_thread_count
from priors.kernels.simd import LANES, MATMUL_ROW_COUNT, to_aligned_array
from priors.ride.model import Ride, SpatialLSTM

SEGMENT_PIXEL_COUNT = 700_000
"""Pixels whose activations are in memory at once (1.3 GB). The forward pass of earlier segments is recomputed."""


def supports_fused_score(model: Ride) -> bool:
    """Return whether the kernels support `model`: one layer, at most 16 scales, and sizes that fill whole vectors."""
    sizes = (*model.mixture.features.shape, len(model.mixture.log_priors))
    return len(model.layers) == 1 and not any(n % LANES for n in sizes) and model.mixture.log_priors.shape[1] <= 16


def _build_kernel_weights(model: Ride) -> kernels.Weights:
    """Return the model's weights in the kernels' memory layout."""
    layer, mixture = model.layers[0], model.mixture
    assert isinstance(layer, SpatialLSTM)
    # Whitening is linear, so it folds into the weights. The kernels subtract 0.5 from each window.
    whitening = torch.zeros(12, LANES, dtype=torch.float64)
    whitening[:, :12] = model.whiten_in
    whitening[:, 13] = model.whiten_in.double() @ (0.5 - model.mean_in.double())
    target = -model.predictor.double() @ whitening
    lstm = layer.weight[:, :12].double() @ whitening
    target[12] = 1
    target[13] = target[13] + 0.5 - model.mean_out
    lstm[:, 13] = lstm[:, 13] + layer.bias
    lstm = torch.cat([lstm, layer.weight[:, 12:]], 1)
    head = torch.cat([-2 * mixture.linear_features, mixture.expert_weights, mixture.features.T])
    energy = mixture.feature_weights.square()
    log_precisions = mixture.log_precisions.T
    scales = torch.cat([log_precisions.exp() / 2, mixture.log_priors.T, log_precisions / 2])
    matrices = (lstm.T, lstm, head.T, head, energy.T, 2 * energy, scales, model.whiten_out * target[None])
    return tuple(to_aligned_array(matrix) for matrix in matrices)


class FusedScore:
    """`compute_autograd_score` without autograd, for models of one architecture. Buffers persist between calls."""

    def __init__(self) -> None:
        self._model: Ride | None = None
        self._states = self._gates = np.empty((0, 0), np.float32)

    def __call__(
        self, model: Ride, x: Tensor, form: str | None = None, threshold: float = 0.0, reuse_weights: bool = True
    ) -> Tensor:
        """Return the score of `(B, H, W)` images. `reuse_weights` assumes that a repeated `model` is unchanged."""
        if model is not self._model or not reuse_weights:
            layer = model.layers[0]
            assert isinstance(layer, SpatialLSTM)
            self._model = model
            self.units = layer.units
            self.is_convex = layer.cell == "convex"
            self.weights = _build_kernel_weights(model)
            self.width = max(5 * self.units, len(self.weights[kernels.HEAD_BACKWARD]))
        return torch.stack([self._compute_image_score(image, form, threshold) for image in x])

    def _compute_image_score(self, image: Tensor, form: str | None, threshold: float) -> Tensor:
        x = image.contiguous().numpy()
        height, width = image.shape
        units = self.units
        worker_count = sync_thread_count()
        diagonals = np.arange(height + width - 1)
        lengths = np.minimum(diagonals + 1, height) - np.maximum(diagonals + 1 - width, 0)
        ends = lengths.cumsum()
        # Segments are cut from the end, because the last one is the only one that is not computed twice.
        boundaries = [0, *(np.flatnonzero(np.diff((ends[-1] - ends) // SEGMENT_PIXEL_COUNT)) + 1), len(diagonals)]
        size = min(ends[-1], SEGMENT_PIXEL_COUNT) + 2 * min(height, width) + MATMUL_ROW_COUNT + 1
        if len(self._states) < size:
            self._states, self._gates = (_allocate_aligned_zeros(size, n * units) for n in (2, 5))
            self._states[0] = 0
        scratch = image.new_zeros(worker_count, 4, kernels.BLOCK_SIZE, self.width).numpy()
        state_gradients = image.new_zeros(2, height + 1, 4 * units).numpy()
        gradients = np.zeros((worker_count, height, width), np.float32)
        entropy = np.empty((height, width), np.float32)
        form_code = {None: kernels.NO_THRESHOLD, "code": kernels.COMPONENT_ENTROPY, "text": kernels.JOINT_ENTROPY}[form]
        max_entropy = np.float32(threshold * math.log(2))

        def run_segment(first: int, stop: int, previous_states: np.ndarray, is_backward: bool) -> np.ndarray:
            """Run one pass over a segment, given the preceding diagonal's states, and return its last diagonal's."""
            starts = ends - lengths - (ends[first] - lengths[first]) + 1 + len(previous_states)
            self._states[1 : 1 + len(previous_states)] = previous_states
            order = diagonals[first:stop][:: -1 if is_backward else 1].copy()
            buffers = (self._states, self._gates, scratch, state_gradients, gradients)
            kernels.sweep_diagonals(
                x, self.weights, self.is_convex, starts, order, is_backward, *buffers, form_code, max_entropy, entropy
            )
            return self._states[starts[stop - 1] :][: lengths[stop - 1]].copy()

        segments = list(pairwise(boundaries))
        checkpoints = [self._states[:0]]
        for first, stop in segments[:-1]:
            checkpoints.append(run_segment(first, stop, checkpoints[-1], False))
        for (first, stop), previous_states in reversed(list(zip(segments, checkpoints, strict=True))):
            run_segment(first, stop, previous_states, False)
            run_segment(first, stop, previous_states, True)
        gradient = gradients.sum(0)
        return torch.from_numpy(gradient * (entropy <= max_entropy) if form == "text" else gradient)


def _allocate_aligned_zeros(row_count: int, column_count: int) -> np.ndarray:
    """Return zeros on a cache-line boundary. NumPy requests huge pages, which makes the first access far cheaper."""
    flat = np.zeros(row_count * column_count + LANES, np.float32)
    return flat[-flat.ctypes.data % 64 // 4 :][: row_count * column_count].reshape(row_count, column_count)
