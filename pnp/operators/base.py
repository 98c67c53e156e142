"""The base class of operators, and the product of two operators."""

import copy
import inspect
from collections import Counter
from collections.abc import Callable
from functools import cached_property, reduce, wraps
from inspect import isfunction
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from pnp.arrays.space import Space
from pnp.arrays.tensors import to_array, to_tensor
from pnp.arrays.validation import validate_finite_array, validate_image_shape
from pnp.operators.autodiff import compute_autograd_adjoint
from pnp.operators.complex_values import InterleavedRealMap, apply_to_parts, to_complex
from priors.errors import InputError, make_unknown_name_error
from solvers.operator import LinearMap, get_measurement_mask

Values = Any
"""A tensor or a user's array. `adjoint` returns the type that it receives; a subclass's code only sees tensors."""
AdjointMethod = Callable[["Operator", Values], Values]
ShapeOrSpace = tuple[int, ...] | Space


class Output(NamedTuple):
    """The shape and number field of `forward(x)`, for an `x` with the fewest channels that the operator accepts."""

    layout: tuple[int, ...]
    """The shape of each channel."""
    channels: int = 1
    is_complex: bool = False


def _accept_arrays(adjoint: AdjointMethod) -> AdjointMethod:
    """Return the tensor method `adjoint`, extended to NumPy arrays as the adjoint of `Operator.__call__`."""

    @wraps(adjoint)
    def dispatch_adjoint(op: Operator, y: Values) -> Values:
        if isinstance(y, Tensor):
            return adjoint(op, y)
        x = adjoint(op, op.parse_measurements(y, op.required_dtype))
        return to_array(op.decode_image(op.apply_extension_adjoint(op.cast_to_input_field(x))))

    return dispatch_adjoint


def _accept_unextended_images(forward: Callable[[Any, Tensor], Tensor]) -> Callable[[Any, Tensor], Tensor]:
    """Return `forward` for tensors of `op.shape` too, which are extended to `op.domain` as in `op(x)`."""

    @wraps(forward)
    def dispatch_forward(op: Operator, x: Tensor) -> Tensor:
        return forward(op, op.extend(x) if op.domain != op.shape == x.shape[2:] else x)

    return dispatch_forward


class Operator(LinearMap):
    """A linear forward model A. `op(x)` and `op.adjoint(y)` take and return NumPy arrays, and `A @ B` composes two.

    A subclass defines `forward` for `(batch, channel, *shape)` tensors, which are complex if its `Space` is. The
    result may be complex, and of any shape after the batch axis. pnp/operators/abilities.py lists the optional methods.

    Args:
        shape: the image's `(H, W)`, or a `pnp.Space` for a signal, a volume or a complex image.

    Example:
        >>> class EveryOtherRow(pnp.Operator):
        ...     def forward(self, x):
        ...         return x[..., ::2, :]
        >>> EveryOtherRow((4, 4)).adjoint(np.ones((2, 4))).shape
        (4, 4)
    """

    kind = "structured"
    """Selects a method's tuned settings. An unknown kind gets those of `structured` until it is tuned."""
    blind_to_shifts = False
    """Whether its null space is shift-invariant, so that an error map must rotate the image instead of shifting it."""
    preprocessing_note = ""
    """What was assumed or corrected when it was built from a user's files. The command prints it."""
    skips_validation = False
    """Whether the class guarantees an exact adjoint and float64 support, so that neither is probed. A subclass does
    not inherit the declaration."""
    is_real_view = False
    """Whether it is, or wraps, the real view of another operator that `to_real_operator` returns."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.skips_validation = vars(cls).get("skips_validation", False)
        if isfunction(vars(cls).get("forward")):
            cls.forward = _accept_unextended_images(cls.forward)  # type: ignore[method-assign, assignment]
        if "adjoint" in vars(cls):
            cls.adjoint = _accept_arrays(cls.adjoint)  # type: ignore[method-assign]

    def __init__(self, shape: ShapeOrSpace) -> None:
        if isinstance(shape, Space):
            self.input_space = shape
        self.shape: tuple[int, ...] = shape.shape if isinstance(shape, Space) else validate_image_shape(shape)
        self.domain = self.shape
        self.origin = (0,) * len(self.shape)
        """The index of the image's first sample in the domain, which may be larger than the image."""

    @cached_property
    def input_space(self) -> Space:
        """The space of the image. By default it is real, with `shape` and unit spacing."""
        return Space(self.shape)

    @property
    def takes_complex_tensors(self) -> bool:
        """Whether `forward` receives complex tensors, as opposed to real ones or their real encoding."""
        return self.input_space.is_complex and not self.has_complex_input

    @_accept_arrays
    def adjoint(self, y: Values) -> Values:
        """Return Aᴴ y, the conjugate transpose applied to `y`. The default is derived by autograd."""
        channel_count = self.channels or (y.shape[1] if self.output.channels == 1 else 1)
        zero_image = self.cast_to_input_field(y.real.new_zeros(len(y), channel_count, *self.domain))
        try:
            return compute_autograd_adjoint(self.forward, zero_image, y)
        except RuntimeError as error:
            raise InputError(
                f"{type(self).__name__} needs an adjoint method, as torch cannot differentiate its forward: {error}"
            ) from error

    def data_step(self, y: Tensor, z: Tensor, rho: float) -> Tensor:
        """Return argmin ½‖Ax − y‖² + rho/2 ‖x − z‖². At rho = 0 it is the projection of `z` onto Ax = y."""
        if not z.is_complex() or self.orthonormal:
            return super().data_step(y, z, rho)
        x = InterleavedRealMap(self).data_step(y, torch.view_as_real(z.resolve_conj()), rho)
        return torch.view_as_complex(x.contiguous())

    @property
    def has_iterative_step(self) -> bool:
        """Whether `data_step` runs conjugate gradients on the image."""
        return not self.orthonormal and type(self).data_step is Operator.data_step

    @cached_property
    @torch.no_grad()
    def gain(self) -> float:  # type: ignore[override]
        """A typical singular value. The default estimates √(Σs⁴ / Σs²), to which the null space adds nothing."""
        if self.orthonormal:
            return 1.0
        x = self._draw_white_image()
        y = self.forward(x - x.mean())  # 0/1 patterns share one atypically large response to the mean
        backprojection = self.cast_to_input_field(self.adjoint(y))
        ratio = float((backprojection - backprojection.mean()).norm() / y.norm())
        return ratio if ratio > 0 else 1.0

    @torch.no_grad()
    def estimate_norm(self, iterations: int = 200, tolerance: float = 1e-6) -> float:
        """Return ‖A‖₂, the largest singular value of `forward`, by power iteration on AᴴA.

        The estimate increases toward the norm.

        Args:
            iterations: the maximum number of iterations.
            tolerance: the relative increase per iteration below which the iteration stops.
        """
        x, norm = self._draw_white_image(), 0.0
        for _ in range(iterations):
            y = self.forward(x / x.norm())
            if not y.any():
                return 0.0
            x = self.cast_to_input_field(self.adjoint(y / y.norm()))
            previous_norm, norm = norm, float(x.norm())
            if norm - previous_norm <= tolerance * norm:
                break
        return norm

    @cached_property
    @torch.no_grad()
    def output(self) -> Output:
        """The shape and number field of the measurements. The default applies `forward` to a zero image."""
        y = self.forward(self._make_zero_image())
        if not isinstance(y, Tensor) or y.ndim < 2 or len(y) != 1:
            raise InputError(f"{type(self).__name__}.forward must return a tensor that keeps the batch axis first")
        return Output(tuple(y.shape[2:]), y.shape[1], y.is_complex())

    @property
    def mixes_channels(self) -> bool:
        """Whether the channel axis of the measurements is not that of the image, as with several receiver coils."""
        return self.output.channels not in (1, self.channels)

    @cached_property
    @torch.no_grad()
    def required_dtype(self) -> torch.dtype | None:
        """float32 if `forward` rejects float64, which is NumPy's default and more than solvers need; otherwise None."""
        try:
            if not self.skips_validation:
                self.forward(self._make_zero_image(torch.float64))
        except RuntimeError:
            return torch.float32
        return None

    def _make_zero_image(self, dtype: torch.dtype | None = None) -> Tensor:
        return self.cast_to_input_field(torch.zeros(1, self.channels or 1, *self.domain, dtype=dtype))

    def _draw_white_image(self) -> Tensor:
        return self._make_zero_image().normal_(generator=torch.Generator().manual_seed(0))

    def cast_to_input_field(self, x: Tensor) -> Tensor:
        """Return `x` as a complex tensor if `forward` takes those, and otherwise its real part."""
        return to_complex(x) if self.takes_complex_tensors else x.real

    def extend(self, x: Tensor) -> Tensor:
        """Return the image `x`, padded to `domain` by symmetric reflection."""
        for axis, index in self._get_reflection_indices():
            x = x.index_select(axis, index.to(x.device))
        return x

    def apply_extension_adjoint(self, x: Tensor) -> Tensor:
        """Return the adjoint of `extend` applied to `x`: each reflected sample is added to its source."""
        for axis, index in self._get_reflection_indices():
            x = torch.zeros_like(x.narrow(axis, 0, self.shape[axis])).index_add_(axis, index.to(x.device), x)
        return x

    def _get_reflection_indices(self) -> list[tuple[int, Tensor]]:
        """Return, for each axis on which `domain` exceeds `shape`, the image index of every domain index."""
        extents = zip(range(-len(self.shape), 0), self.shape, self.origin, self.domain, strict=True)
        return [
            (axis, torch.from_numpy(np.pad(np.arange(size), (start, total - size - start), "symmetric")))
            for axis, size, start, total in extents
            if total > size
        ]

    def crop(self, x: Tensor) -> Tensor:
        """Return the part of `x`, a tensor on `domain`, that the image covers."""
        for axis in range(-len(self.shape), 0):
            x = x.narrow(axis, self.origin[axis], self.shape[axis])
        return x

    def encode_image(self, x: Tensor) -> Tensor:
        """Return the user's `(batch, channel, ...)` image as solvers see it: real parts, then any imaginary parts."""
        if not self.has_complex_input:
            return x
        x = to_complex(x)
        return torch.cat([x.real, x.imag], 1)

    def decode_image(self, x: Tensor) -> Tensor:
        """Return the inverse of `encode_image`."""
        return torch.complex(*x.chunk(2, 1)) if self.has_complex_input else x

    def encode_measurements(self, y: Tensor) -> Tensor:
        """Return a batch of results of the user's `forward` as the real tensor that solvers see."""
        return y

    def parse_measurements(self, y: Any, dtype: torch.dtype | None = None) -> Tensor:
        """Return the user's array `y`, validated, as a `(1, channel, ...)` tensor. NaN marks a missing measurement."""
        layout, channel_count, is_complex = self.output
        array = validate_finite_array(y, "y", allow_complex=is_complex, allow_nan=True)
        if is_complex and not np.iscomplexobj(array):
            raise InputError("y is real, but the operator returns complex measurements; pass them with their phase")
        if len(layout) == 1 and array.size == layout[0]:
            array = array.reshape(-1)
        has_channel_axis = array.shape == (*layout, 3 if channel_count == 1 else channel_count)
        if not has_channel_axis and array.shape != layout:
            if len(layout) == 1 and len(self.shape) == 2:
                actual = array.size if array.size == max(array.shape, default=1) else array.shape
                raise InputError(f"y has {actual} readings but {layout[0]} patterns; give one for each pattern")
            raise InputError(f"y has shape {array.shape}, but the operator gives {layout} for each channel")
        if (self.channels or channel_count > 1) and has_channel_axis != (channel_count > 1):
            raise InputError(
                f"y has shape {array.shape}, but this operator gives {channel_count} channel(s) of {layout}"
            )
        tensor = to_tensor(array, has_channel_axis, dtype)
        return torch.where(get_measurement_mask(self).cast_like(tensor), tensor, 0)

    def __call__(self, image: Any) -> np.ndarray:
        array = validate_finite_array(image, "the image", allow_complex=self.input_space.is_complex)
        channel_count = self.channels and self.channels // (2 if self.has_complex_input else 1)
        shapes = [
            (*self.shape, count) if count > 1 else self.shape for count in (channel_count or 1, channel_count or 3)
        ]
        if array.shape not in shapes:
            raise InputError(f"the image has shape {array.shape}, but the operator is for {shapes[0]}")
        x = self.encode_image(to_tensor(array, array.shape != self.shape, self.required_dtype))
        return to_array(self.forward(self.extend(self.cast_to_input_field(x))))

    @property
    def parameters(self) -> dict[str, Tensor]:
        """The tensors that define the operator, by name. Gradients reach those that require grad."""
        return vars(self)["parameters"] if "parameters" in vars(self) else self._collect_parameters()

    @parameters.setter
    def parameters(self, values: dict[str, Tensor]) -> None:
        vars(self)["parameters"] = values  # a subclass may have an attribute of this name

    def _collect_parameters(self) -> dict[str, Tensor]:
        """Return the public tensor attributes, apart from cached properties."""
        return {
            name: value
            for name, value in vars(self).items()
            if isinstance(value, Tensor) and not name.startswith("_") and not self._is_cached_property(name)
        }

    def with_parameters(self, **values: Any) -> Operator:
        """Return a copy in which the named `parameters` have new values, given as tensors or arrays.

        Cached properties are recomputed. Values that a subclass derived in `__init__` are not.
        """
        for name in values.keys() - self.parameters.keys():
            raise make_unknown_name_error(f"parameter of {type(self).__name__}", name, self.parameters)
        return self._replace_parameters(values) if values else copy.copy(self)

    def _replace_parameters(self, values: dict[str, Any]) -> Operator:
        """Return the result of `with_parameters` for a nonempty dict of valid names."""
        tensors = {name: _to_parameter(value, name, self.parameters[name]) for name, value in values.items()}
        op = self._copy_without_caches()
        vars(op).update(tensors)
        if "parameters" in vars(op):
            op.parameters = self.parameters | tensors
        return op

    def _copy_without_caches(self) -> Self:
        op = copy.copy(self)
        for name in filter(self._is_cached_property, vars(self).keys() - {"input_space"}):
            del vars(op)[name]
        return op

    def _is_cached_property(self, name: str) -> bool:
        return isinstance(inspect.getattr_static(type(self), name, None), cached_property)

    def copy_input_attributes(self, source: Operator) -> None:
        """Give this wrapper the unknown of `source`: its space, extended domain, channels and encoding."""
        for name in ("input_space", "shape", "domain", "origin", "channels", "has_complex_input"):
            setattr(self, name, getattr(source, name))

    def require_real_2d_space(self) -> None:
        """Raise InputError unless `input_space` holds real 2-D images."""
        if not self.input_space.is_real_2d:
            raise InputError(
                f"{type(self).__name__} supports only real 2-D images, not {self.input_space}; "
                "pass (height, width), or subclass pnp.Operator"
            )

    def __matmul__(self, other: Operator) -> Operator:
        if not isinstance(other, Operator):
            raise InputError(f"A @ B composes two operators, but B is a {type(other).__name__}; apply A to x as A(x)")
        return ProductOperator(self, other)


def _to_parameter(value: Any, name: str, current: Tensor) -> Tensor:
    """Return `value` itself if it is a tensor, and otherwise as a tensor with the dtype and device of `current`."""
    array = validate_finite_array(value, name, allow_complex=current.is_complex())
    return value if isinstance(value, Tensor) else torch.from_numpy(array.copy()).to(current)


class ProductOperator(Operator):
    """`outer @ inner`: the map x ↦ outer(inner(x)), whose adjoint is y ↦ innerᴴ(outerᴴ(y)).

    The unknown is that of `inner`. Where `outer` has an extended domain, the intermediate image is padded by symmetric
    reflection, as in `outer(image)`. If `outer` is defined on real images and the intermediate image is complex, its
    complex-linear extension A(u + iv) = Au + iAv is applied.
    """

    def __init__(self, outer: Operator, inner: Operator) -> None:
        outer_name, inner_name = type(outer).__name__, type(inner).__name__
        prefix = f"cannot compose {outer_name} @ {inner_name}: {inner_name} returns"
        if inner.output.layout != outer.shape:
            raise InputError(f"{prefix} shape {inner.output.layout}, but {outer_name} takes shape {outer.shape}")
        outer_channels, inner_channels = (op.channels or (1 if op.mixes_channels else None) for op in (outer, inner))
        if inner_channels and outer_channels not in (None, inner.output.channels):
            raise InputError(f"{prefix} {inner.output.channels} channel(s), but {outer_name} takes {outer_channels}")
        self.outer, self.inner = outer, inner
        self.copy_input_attributes(inner)
        self.channels = inner_channels or outer_channels
        self.measured = get_measurement_mask(outer)
        self.skips_validation = outer.skips_validation and inner.skips_validation
        self._splits_complex_parts = inner.output.is_complex and not outer.takes_complex_tensors

    @cached_property
    def orthonormal(self) -> bool:  # type: ignore[override]
        """True if both factors are orthonormal and `inner` maps onto the whole domain of `outer`."""
        outer, inner = self.outer, self.inner
        is_onto = outer.domain == outer.shape and not get_measurement_mask(inner).value.ndim
        fields = {inner.takes_complex_tensors, inner.output.is_complex, outer.takes_complex_tensors}
        is_componentwise = self._splits_complex_parts and inner.takes_complex_tensors and not outer.output.is_complex
        return outer.orthonormal and inner.orthonormal and is_onto and (len(fields) == 1 or is_componentwise)

    def forward(self, x: Tensor) -> Tensor:
        intermediate = self.outer.extend(self.inner.forward(x))
        if self._splits_complex_parts:
            return apply_to_parts(self.outer.forward, intermediate)
        return self.outer.forward(self.outer.cast_to_input_field(intermediate))

    def adjoint(self, y: Values) -> Values:
        intermediate = self._apply_outer_adjoint(y)
        if self._splits_complex_parts:  # Aᴴy = Re(Aᴴy) + i Re(Aᴴ(−iy))
            intermediate = torch.complex(intermediate, self._apply_outer_adjoint(-1j * y))
        intermediate = self.outer.apply_extension_adjoint(intermediate)
        return self.inner.adjoint(intermediate if self.inner.output.is_complex else intermediate.real)

    def _apply_outer_adjoint(self, y: Tensor) -> Tensor:
        return self.outer.cast_to_input_field(self.outer.adjoint(y if self.outer.output.is_complex else y.real))

    def _list_factors(self) -> list[Operator]:
        """Return the factors of the whole chain, from left to right."""
        sides = (self.outer, self.inner)
        return [factor for op in sides for factor in (op._list_factors() if isinstance(op, ProductOperator) else [op])]

    def _locate_parameters(self) -> dict[str, tuple[int, str]]:
        """Return each parameter's factor index and name there. Shared names get the index as a suffix: `kernel_0`."""
        locations = [(index, name) for index, op in enumerate(self._list_factors()) for name in op.parameters]
        counts = Counter(name for _, name in locations)
        return {name if counts[name] == 1 else f"{name}_{index}": (index, name) for index, name in locations}

    def _collect_parameters(self) -> dict[str, Tensor]:
        factors = self._list_factors()
        return {key: factors[index].parameters[name] for key, (index, name) in self._locate_parameters().items()}

    def _replace_parameters(self, values: dict[str, Any]) -> Operator:
        factors, locations = self._list_factors(), self._locate_parameters()
        for key, value in values.items():
            index, name = locations[key]
            factors[index] = factors[index].with_parameters(**{name: value})
        return reduce(Operator.__matmul__, factors)
