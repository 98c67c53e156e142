"""RIDE's forward and backward pass over anti-diagonals, fused, for the gradient with respect to the image alone.

Names follow priors/ride/model.py. Pixels are stored in order of their diagonals, and a diagonal is divided among the
threads in blocks of rows. A pixel's `window` is one vector: 12 context values, the pixel itself, and a 1 for the bias.
"""

from typing import Any

import numpy as np
from numba import prange

from priors.kernels.compilation import compile_inner_kernel, compile_parallel_kernel
from priors.kernels.simd import (
    LANES,
    MATMUL_ROW_COUNT,
    exp,
    load,
    log,
    maximum,
    multiply_matrices,
    reduce_max,
    reduce_sum,
    splat,
    store,
)

Array = np.ndarray
Weights = tuple[Array, ...]
BLOCK_SIZE = 48
"""Pixels per block: a multiple of `MATMUL_ROW_COUNT`, small enough for their activations to stay in the cache."""
LSTM, LSTM_BACKWARD, HEAD, HEAD_BACKWARD, ENERGY, ENERGY_BACKWARD, SCALES, TARGET = range(8)
"""Indices into `Weights`."""
NO_THRESHOLD, COMPONENT_ENTROPY, JOINT_ENTROPY = range(3)
"""Values of `form`: which posterior entropy is thresholded, that of the components or of components and scales."""


@compile_inner_kernel
def _compute_sigmoid(z: Any) -> Any:
    return 1 / (1 + exp(0 - z))


@compile_inner_kernel
def _compute_tanh(z: Any) -> Any:
    return 1 - 2 / (1 + exp(z + z))


@compile_inner_kernel
def _get_source_pixel(i: int, j: int, k: int, width: int) -> tuple[int, int]:
    """Return the pixel for element `k` of the window at (i, j), as in `extract_causal_contexts`. Row -1 means 0.5."""
    row, column = i + k // 5 - 2, j + k % 5 - 2
    if row >= 0 and 0 <= column < width:
        return row, column
    return (i, j - 1) if j else (i - 1, 0)


@compile_inner_kernel
def _load_window(x: Array, i: int, j: int, out: Array, n: int) -> None:
    for k in range(13):
        row, column = _get_source_pixel(i, j, k, x.shape[1])
        out[n, k] = x[row, column] - np.float32(0.5) if row >= 0 else 0
    out[n, 13], out[n, 14], out[n, 15] = 1, 0, 0


@compile_inner_kernel
def _get_state_indices(starts: Array, d: int, i: int, width: int) -> tuple[int, int, int]:
    """Return the state indices of row `i` of diagonal `d` and of its left and upper neighbors. Index 0 holds zeros."""
    previous_index = starts[d - 1] + i - max(0, d - width)
    return starts[d] + i - max(0, d + 1 - width), previous_index if i < d else 0, previous_index - 1 if i else 0


@compile_inner_kernel
def _run_forward_block(
    x: Array,
    weights: Weights,
    is_convex: bool,
    starts: Array,
    d: int,
    first_row: int,
    count: int,
    states: Array,
    gates: Array,
    scratch: Array,
) -> None:
    units = states.shape[1] // 2
    inputs = scratch[0]
    z = scratch[1]
    for n in range(count):
        _, left, up = _get_state_indices(starts, d, first_row + n, x.shape[1])
        _load_window(x, first_row + n, d - first_row - n, inputs, n)
        for j in range(0, units, LANES):
            store(inputs, n, LANES + j, load(states, left, j))
            store(inputs, n, LANES + units + j, load(states, up, j))
    multiply_matrices(z, inputs, weights[LSTM], count, False)
    for n in range(count):
        current, left, up = _get_state_indices(starts, d, first_row + n, x.shape[1])
        for j in range(0, units, LANES):
            store(gates, current, j, _compute_tanh(load(z, n, j)))
        for j in range(units, 5 * units, LANES):
            store(gates, current, j, _compute_sigmoid(load(z, n, j)))
        for j in range(0, units, LANES):
            f = load(gates, current, 3 * units + j)
            m = load(gates, current, 4 * units + j)
            c_left = load(states, left, units + j)
            c_up = load(states, up, units + j)
            retained = f * (c_left + m * (c_up - c_left)) if is_convex else f * c_up + m * c_left
            c = load(gates, current, j) * load(gates, current, 2 * units + j) + retained
            store(states, current, units + j, c)
            store(states, current, j, _compute_tanh(load(gates, current, units + j) * c))


@compile_inner_kernel
def _backpropagate_mixture(
    head: Array, energy: Array, n: int, t: float, scales: Array, terms: Array, form: int, max_entropy: float
) -> tuple[float, float]:
    """Replace row `n` of `head` by the gradient of log p. Return the gradient for `t` and the posterior entropy."""
    count = len(scales) // 3
    size = scales.shape[1]
    max_gate = max_joint = splat(-1e30)
    for k in range(0, size, LANES):
        q = load(energy, n, k) + load(head, n, k)
        error = t - load(head, n, size + k)
        for s in range(count):
            half_precision = load(scales, s, k)
            gate = load(scales, count + s, k) - half_precision * q
            joint = gate + load(scales, 2 * count + s, k) - half_precision * error * error
            store(terms, s, k, gate)
            store(terms, count + s, k, joint)
            max_gate = maximum(max_gate, gate)
            max_joint = maximum(max_joint, joint)
    max_gate = splat(reduce_max(max_gate))
    max_joint = splat(reduce_max(max_joint))
    gate_sum = joint_sum = entropy_sum = splat(0)
    for k in range(0, size, LANES):
        component = splat(0)
        for s in range(count):
            shifted_joint = load(terms, count + s, k) - max_joint
            gate = exp(load(terms, s, k) - max_gate)
            joint = exp(shifted_joint)
            store(terms, s, k, gate)
            store(terms, count + s, k, joint)
            gate_sum = gate_sum + gate
            component = component + joint
            if form == JOINT_ENTROPY:
                entropy_sum = entropy_sum - joint * maximum(shifted_joint, -40)
        joint_sum = joint_sum + component
        if form == COMPONENT_ENTROPY:
            entropy_sum = entropy_sum - component * log(component)
    gate_normalizer = np.float32(1) / reduce_sum(gate_sum)
    joint_normalizer = np.float32(1) / reduce_sum(joint_sum)
    entropy = np.float32(0)
    if form != NO_THRESHOLD:
        entropy = reduce_sum(entropy_sum) * joint_normalizer - np.log(joint_normalizer)
        if form == COMPONENT_ENTROPY and entropy > max_entropy:
            gate_normalizer = joint_normalizer = np.float32(0)
    target_gradient = splat(0)
    for k in range(0, size, LANES):
        gate = joint = splat(0)
        for s in range(count):
            gate = gate + load(scales, s, k) * load(terms, s, k)
            joint = joint + load(scales, s, k) * load(terms, count + s, k)
        mean_gradient = 2 * joint_normalizer * joint * (t - load(head, n, size + k))
        store(head, n, k, gate_normalizer * gate - joint_normalizer * joint)
        store(head, n, size + k, mean_gradient)
        target_gradient = target_gradient - mean_gradient
    return reduce_sum(target_gradient), float(entropy)


@compile_inner_kernel
def _backpropagate_head(
    x: Array,
    weights: Weights,
    h: Array,
    d: int,
    first_row: int,
    count: int,
    scratch: Array,
    form: int,
    max_entropy: float,
    entropy: Array,
) -> None:
    """Write the gradient for `h` to `scratch[0]`, and that for the whitened pixel to column 0 of `scratch[3]`."""
    work, head, energy, windows = scratch[0], scratch[1], scratch[2], scratch[3]
    features = len(weights[ENERGY])
    first = 2 * weights[ENERGY].shape[1]
    multiply_matrices(head, h, weights[HEAD], count, False)
    for n in range(count):
        _load_window(x, first_row + n, d - first_row - n, windows, n)
        for j in range(0, features, LANES):
            store(work, n, j, load(head, n, first + j) * load(head, n, first + j))
    multiply_matrices(energy, work, weights[ENERGY], count, False)
    for n in range(count):
        t = reduce_sum(load(windows, n, 0) * load(weights[TARGET], 0, 0))
        windows[n, 0], entropy[first_row + n, d - first_row - n] = _backpropagate_mixture(
            head, energy, n, t, weights[SCALES], work, form, max_entropy
        )
    multiply_matrices(energy, head, weights[ENERGY_BACKWARD], count, False)
    for n in range(count):
        for j in range(0, features, LANES):
            store(head, n, first + j, load(head, n, first + j) * load(energy, n, j))
    multiply_matrices(work, head, weights[HEAD_BACKWARD], count, False)


@compile_inner_kernel
def _run_backward_block(
    x: Array,
    weights: Weights,
    is_convex: bool,
    starts: Array,
    d: int,
    first_row: int,
    count: int,
    states: Array,
    gates: Array,
    scratch: Array,
    incoming: Array,
    outgoing: Array,
    gradient: Array,
) -> None:
    """Backpropagate through the LSTM cells of a block, and add their context gradients to `gradient`.

    A row of `incoming` or `outgoing` holds its pixel's gradients for h of the left and upper neighbors, then for c.
    """
    height, width = x.shape
    units = states.shape[1] // 2
    head_gradient, dz, input_gradient, target_gradients = scratch[0], scratch[1], scratch[2], scratch[3]
    for n in range(count):
        row = first_row + n
        current, left, up = _get_state_indices(starts, d, row, width)
        right = row if d - row + 1 < width else height  # row `height` stays zero
        for j in range(0, units, LANES):
            g = load(gates, current, j)
            o = load(gates, current, units + j)
            i = load(gates, current, 2 * units + j)
            f = load(gates, current, 3 * units + j)
            m = load(gates, current, 4 * units + j)
            h = load(states, current, j)
            c = load(states, current, units + j)
            c_left = load(states, left, units + j)
            c_up = load(states, up, units + j)
            d_activation = (
                load(head_gradient, n, j) + load(incoming, right, j) + load(incoming, row + 1, units + j)
            ) * (1 - h * h)
            dc = d_activation * o + load(incoming, right, 2 * units + j) + load(incoming, row + 1, 3 * units + j)
            if is_convex:
                df = c_left + m * (c_up - c_left)
                dm = f * (c_up - c_left)
                left_gain = f - f * m
                up_gain = f * m
            else:
                df, dm, left_gain, up_gain = c_up, c_left, m, f
            store(dz, n, j, dc * i * (1 - g * g))
            store(dz, n, units + j, d_activation * c * o * (1 - o))
            store(dz, n, 2 * units + j, dc * g * i * (1 - i))
            store(dz, n, 3 * units + j, dc * df * f * (1 - f))
            store(dz, n, 4 * units + j, dc * dm * m * (1 - m))
            store(outgoing, row, 2 * units + j, dc * left_gain)
            store(outgoing, row, 3 * units + j, dc * up_gain)
    multiply_matrices(input_gradient, dz, weights[LSTM_BACKWARD], count, False)
    for n in range(count):
        for j in range(0, 2 * units, LANES):
            store(outgoing, first_row + n, j, load(input_gradient, n, LANES + j))
        store(input_gradient, n, 0, load(input_gradient, n, 0) + target_gradients[n, 0] * load(weights[TARGET], 0, 0))
        for k in range(13):
            row, column = _get_source_pixel(first_row + n, d - first_row - n, k, width)
            if row >= 0:
                gradient[row, column] += input_gradient[n, k]


@compile_inner_kernel
def _run_worker_rows(
    x: Array,
    weights: Weights,
    is_convex: bool,
    starts: Array,
    d: int,
    is_backward: bool,
    states: Array,
    gates: Array,
    scratch: Array,
    state_gradients: Array,
    gradients: Array,
    form: int,
    max_entropy: float,
    entropy: Array,
    worker: int,
) -> None:
    first = max(0, d + 1 - x.shape[1])
    stop = min(d + 1, len(x))
    rows_per_worker = -(-(stop - first) // (len(scratch) * MATMUL_ROW_COUNT)) * MATMUL_ROW_COUNT
    stop = min(stop, first + (worker + 1) * rows_per_worker)
    for first_row in range(first + worker * rows_per_worker, stop, BLOCK_SIZE):
        count = min(BLOCK_SIZE, stop - first_row)
        worker_scratch = scratch[worker]
        if is_backward:
            _backpropagate_head(
                x,
                weights,
                states[starts[d] + first_row - first :],
                d,
                first_row,
                count,
                worker_scratch,
                form,
                max_entropy,
                entropy,
            )
            incoming = state_gradients[(d + 1) % 2]
            outgoing = state_gradients[d % 2]
            _run_backward_block(
                x,
                weights,
                is_convex,
                starts,
                d,
                first_row,
                count,
                states,
                gates,
                worker_scratch,
                incoming,
                outgoing,
                gradients[worker],
            )
        else:
            _run_forward_block(x, weights, is_convex, starts, d, first_row, count, states, gates, worker_scratch)


@compile_parallel_kernel
def sweep_diagonals(
    x: Array,
    weights: Weights,
    is_convex: bool,
    starts: Array,
    diagonals: Array,
    is_backward: bool,
    states: Array,
    gates: Array,
    scratch: Array,
    state_gradients: Array,
    gradients: Array,
    form: int,
    max_entropy: float,
    entropy: Array,
) -> None:
    """Run the forward or the backward pass over `diagonals`, in the given order."""
    for d in diagonals:
        for worker in prange(len(scratch)):
            _run_worker_rows(
                x,
                weights,
                is_convex,
                starts,
                d,
                is_backward,
                states,
                gates,
                scratch,
                state_gradients,
                gradients,
                form,
                max_entropy,
                entropy,
                np.int64(worker),
            )
