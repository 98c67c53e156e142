"""A vector of 16 floats for Numba kernels, and a matrix product built from it.

LLVM maps the vector onto the registers that the processor has. An explicit vector type gives the fused kernels what
auto-vectorization does not: a vector exponential, and a matrix product that can run inside a parallel loop.
Arrays are C-contiguous, two-dimensional and float32, and no index is checked.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from llvmlite import ir
from numba import extending, types
from numba.extending import models, overload, register_model

from priors.kernels.compilation import (
    allocate_local_variable,
    compile_inner_kernel,
    declare_function,
    emit_counted_loop,
)
from priors.numerics.processor import has_cpu_feature

intrinsic: Callable[..., Any] = extending.intrinsic  # its stubs count the typing context as an argument

LANES = 16
_HAS_AVX512 = has_cpu_feature("avx512f")
MATMUL_ROW_COUNT = 8 if _HAS_AVX512 else 4
"""`multiply_matrices` processes blocks of this many rows, so it accesses the rows up to the end of the last block."""
_MATMUL_VECTOR_COUNT = 2 if _HAS_AVX512 else 1
_FLOAT_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INT_VECTOR = ir.VectorType(ir.IntType(32), LANES)
_FAST_MATH_FLAGS = ("contract", "nsz")
_ROUNDING_OFFSET = 1.5 * 2**23 + 127
"""Floats of this magnitude are integers, and 127 is the bias of the float32 exponent."""


class _VectorType(types.Type):
    pass


_vector_type = _VectorType("pnp.vector")
register_model(_VectorType)(lambda manager, value_type: models.PrimitiveModel(manager, value_type, _FLOAT_VECTOR))


def round_up_to_lanes(size: int) -> int:
    """Return `size`, rounded up to a multiple of `LANES`."""
    return -(-size // LANES) * LANES


def to_aligned_array(values: torch.Tensor) -> np.ndarray:
    """Return a float32 copy on a cache-line boundary, with its last axis zero-padded to a multiple of `LANES`."""
    *batch_shape, width = values.shape
    out = torch.zeros(*batch_shape, round_up_to_lanes(width), dtype=torch.float32)
    out[..., :width] = values
    return out.numpy()


def _emit_broadcast(builder: Any, scalar: Any) -> Any:
    first_lane = builder.insert_element(_FLOAT_VECTOR(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first_lane, first_lane, _INT_VECTOR(None))


def _cast_to_vector(context: Any, builder: Any, value: Any, value_type: Any) -> Any:
    return (
        value
        if value_type == _vector_type
        else _emit_broadcast(builder, context.cast(builder, value, value_type, types.float32))
    )


def _emit_element_address(context: Any, builder: Any, value_type: Any, array: Any, row: Any, column: Any) -> Any:
    view = context.make_array(value_type)(context, builder, array)
    return builder.gep(view.data, [builder.add(builder.mul(row, builder.extract_value(view.shape, 1)), column)])


def _emit_load(builder: Any, address: Any) -> Any:
    return builder.load(builder.bitcast(address, _FLOAT_VECTOR.as_pointer()), align=4)


def _emit_store(builder: Any, value: Any, address: Any) -> None:
    builder.store(value, builder.bitcast(address, _FLOAT_VECTOR.as_pointer()), align=4)


def _call_llvm_intrinsic(builder: Any, name: str, *values: Any) -> Any:
    value_type = ir.FunctionType(_FLOAT_VECTOR, [_FLOAT_VECTOR] * len(values))
    return builder.call(declare_function(builder.module, value_type, f"llvm.{name}.v{LANES}f32"), values)


def _make_vector_intrinsic(
    emit_code: Callable[..., Any], is_binary: bool = False, result_type: Any = _vector_type
) -> Any:
    """Return a Numba intrinsic whose code is `emit_code(builder, *vectors)`. Scalar arguments are broadcast."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit_code(builder, *(_cast_to_vector(context, builder, *pair) for pair in pairs))

    if is_binary:
        return intrinsic(lambda typing_context, a, b: (result_type(a, b), generate_code))
    return intrinsic(lambda typing_context, a: (result_type(a), generate_code))


def _overload_operator(symbol: Any, instruction: str) -> None:
    operation = _make_vector_intrinsic(
        lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FAST_MATH_FLAGS), is_binary=True
    )
    overload(symbol)(lambda a, b: (lambda a, b: operation(a, b)) if _vector_type in (a, b) else None)


for _symbol, _instruction in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
    _overload_operator(getattr(operator, _symbol), _instruction)


def _emit_maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", b, a), b, a)


def _emit_exp(builder: Any, x: Any) -> Any:
    """eˣ = 2ⁿ eʳ for |r| <= ln 2 / 2, to a relative 3e-7. Clamping x to ±40 avoids infinities and denormals."""

    def make_constant(value: float) -> Any:
        return _FLOAT_VECTOR([float(np.float32(value))] * LANES)

    x = _emit_maximum(builder, x, make_constant(-40))
    x = builder.select(builder.fcmp_ordered("<", make_constant(40), x), make_constant(40), x)
    # Adding `_ROUNDING_OFFSET` leaves n in the low bits. It is read there, as fast math would cancel a subtraction.
    shifted = builder.bitcast(
        _call_llvm_intrinsic(builder, "fmuladd", x, make_constant(1 / np.log(2)), make_constant(_ROUNDING_OFFSET)),
        _INT_VECTOR,
    )
    n = builder.sitofp(
        builder.sub(shifted, builder.bitcast(make_constant(_ROUNDING_OFFSET), _INT_VECTOR)), _FLOAT_VECTOR
    )
    r = _call_llvm_intrinsic(builder, "fmuladd", n, make_constant(-np.log(2)), x)
    series = make_constant(1 / 720)
    for factorial in (120, 24, 6, 2, 1, 1):
        series = _call_llvm_intrinsic(builder, "fmuladd", series, r, make_constant(1 / factorial))
    power = builder.shl(shifted, _INT_VECTOR([23] * LANES))
    return builder.fmul(series, builder.bitcast(power, _FLOAT_VECTOR))


def _make_reduction(combine: Callable[..., Any]) -> Any:
    def emit_code(builder: Any, x: Any) -> Any:
        for distance in (8, 4, 2, 1):
            x = combine(builder, x, builder.shuffle_vector(x, x, _INT_VECTOR([n ^ distance for n in range(LANES)])))
        return builder.extract_element(x, ir.IntType(32)(0))

    return _make_vector_intrinsic(emit_code, result_type=types.float32)


splat = _make_vector_intrinsic(lambda builder, x: x)
exp = _make_vector_intrinsic(_emit_exp)
log = _make_vector_intrinsic(lambda builder, x: _call_llvm_intrinsic(builder, "log", x))
maximum = _make_vector_intrinsic(_emit_maximum, is_binary=True)
reduce_sum = _make_reduction(lambda builder, a, b: builder.fadd(a, b))
reduce_max = _make_reduction(_emit_maximum)


@intrinsic
def load(typing_context: Any, array: Any, row: Any, column: Any) -> Any:
    """Return `array[row, column : column + LANES]` as a vector."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _emit_load(builder, _emit_element_address(context, builder, array, *values))

    return _vector_type(array, types.intp, types.intp), generate_code


@intrinsic
def store(typing_context: Any, array: Any, row: Any, column: Any, value: Any) -> Any:
    """Set `array[row, column : column + LANES] = value`."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        _emit_store(builder, values[3], _emit_element_address(context, builder, array, *values[:3]))

    return types.void(array, types.intp, types.intp, _vector_type), generate_code


def _make_matmul_block(vector_count: int) -> Any:
    """Return the intrinsic for one block of the product, `vector_count` vectors wide, accumulated in registers."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        out, a, b, first_row, column, accumulate = values
        index = ir.IntType(64)
        argument_types = signature.args

        def emit_address(n: int, array: Any, row: Any, row_offset: int, first_column: Any, vector: int) -> Any:
            indices = builder.add(row, index(row_offset)), builder.add(first_column, index(vector * LANES))
            return _emit_element_address(context, builder, argument_types[n], array, *indices)

        register_indices = [(r, v) for r in range(MATMUL_ROW_COUNT) for v in range(vector_count)]
        accumulators = {
            register_index: allocate_local_variable(builder, _FLOAT_VECTOR(None)) for register_index in register_indices
        }
        with builder.if_then(accumulate):
            for r, v in register_indices:
                builder.store(_emit_load(builder, emit_address(0, out, first_row, r, column, v)), accumulators[r, v])
        inner_size = builder.extract_value(context.make_array(argument_types[2])(context, builder, b).shape, 0)
        with emit_counted_loop(builder, inner_size) as loop:
            right = [_emit_load(builder, emit_address(2, b, loop.index, 0, column, v)) for v in range(vector_count)]
            for r, v in register_indices:
                left = _emit_broadcast(builder, builder.load(emit_address(1, a, first_row, r, loop.index, 0)))
                builder.store(
                    _call_llvm_intrinsic(builder, "fmuladd", left, right[v], builder.load(accumulators[r, v])),
                    accumulators[r, v],
                )
        for r, v in register_indices:
            _emit_store(builder, builder.load(accumulators[r, v]), emit_address(0, out, first_row, r, column, v))

    def infer_signature(
        typing_context: Any, out: Any, a: Any, b: Any, first_row: Any, column: Any, accumulate: Any
    ) -> Any:
        return types.void(out, a, b, types.intp, types.intp, types.boolean), generate_code

    return intrinsic(infer_signature)


_wide_block = _make_matmul_block(_MATMUL_VECTOR_COUNT)
_narrow_block = _make_matmul_block(1)


@partial(compile_inner_kernel, signature="void(f4[:, ::1], f4[:, ::1], f4[:, ::1], i8, b1)")
def multiply_matrices(out: np.ndarray, a: np.ndarray, b: np.ndarray, row_count: int, accumulate: bool) -> None:
    """Set `out[:row_count, :n] = a[:row_count, :k] @ b`, or add the product to it if `accumulate`.

    `b` has the shape `(k, n)`, where `n` is a multiple of `LANES`.
    """
    step = _MATMUL_VECTOR_COUNT * LANES
    for column in range(0, b.shape[1], step):
        for row in range(0, row_count, MATMUL_ROW_COUNT):
            if column + step <= b.shape[1]:
                _wide_block(out, a, b, row, column, accumulate)
            else:
                _narrow_block(out, a, b, row, column, accumulate)
