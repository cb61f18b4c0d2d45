"""The arguments that ndimage's functions share, with SciPy's errors."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, cast

import numpy as np

from xp_cuda._core.annotations import ArrayLike, DTypeLike, IntLike, RealLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.call_site import warn
from xp_cuda._core.convert import as_array, backend_among, contiguous, copied
from xp_cuda._core.dtypes import DType, is_half, native_dtype, real_dtype
from xp_cuda._core.foreign import is_foreign_gpu_array
from xp_cuda._core.images import Border
from xp_cuda._core.layout import Shape, packed
from xp_cuda._core.primitives import new_array
from xp_cuda._core.views import backend_of
from xp_cuda._routines.execution import asnumpy

Mode: TypeAlias = Literal[
    "reflect", "constant", "nearest", "mirror", "wrap", "grid-mirror", "grid-constant", "grid-wrap"
]
Modes: TypeAlias = Mode | Sequence[Mode]
Output: TypeAlias = ndarray | DTypeLike | None
Integers: TypeAlias = IntLike | Sequence[IntLike] | np.ndarray
Reals: TypeAlias = RealLike | Sequence[RealLike] | np.ndarray

_BORDERS: dict[str, Border] = {
    "constant": "constant",
    "grid-constant": "constant",
    "nearest": "nearest",
    "reflect": "reflect",
    "grid-mirror": "reflect",
    "mirror": "mirror",
    "wrap": "wrap",
    "grid-wrap": "wrap",
}


def border_of(mode: object) -> Border:
    if not isinstance(mode, str) or mode not in _BORDERS:
        raise RuntimeError(f"boundary mode not supported: {mode!r}")
    return _BORDERS[mode]


def check_one_mode(mode: object) -> None:
    if not isinstance(mode, str) and np.iterable(mode):
        raise RuntimeError(
            "A sequence of modes is not supported for a filter that is not separable"
        )


def check_supported(dtype: DType) -> None:
    """Refuse what SciPy's compiled code does."""
    if is_half(dtype) or dtype.kind == "c":
        raise RuntimeError(f"data type not supported: {dtype}")


def image_of(input: ArrayLike, *others: object) -> ndarray:
    """Return the input, which goes to the device of any array of ours among the arguments."""
    return as_array(input, backend_among((input, *others)))


def real_image_of(input: ArrayLike, *others: object) -> ndarray:
    image = image_of(input, *others)
    if image.dtype.kind == "c":
        raise TypeError("Complex type not supported")
    return image


def number(value: Any) -> Any:
    """Return a parameter as Python's numbers, if it is an array."""
    return value.tolist() if isinstance(value, ndarray | np.ndarray) else value


def real_number(value: Any) -> float:
    if isinstance(value := number(value), str | complex):
        raise TypeError(f"must be real number, not {type(value).__name__}")
    return float(value)


def for_each_axis(value: Any, count: int) -> list[Any]:
    value = number(value)
    if isinstance(value, str | int | float | None) or not np.iterable(value):
        return [value] * count
    values = [number(item) for item in value]
    if len(values) != count:
        raise RuntimeError("sequence argument must have length equal to input rank")
    return values


def checked_axes(axes: Any, ndim: int) -> Shape:
    if axes is None:
        return tuple(range(ndim))
    given = tuple(map(operator.index, axes if np.iterable(axes) else [axes]))
    for axis in given:
        if not -ndim <= axis < ndim:
            raise ValueError(f"specified axis: {axis} is out of range")
    chosen = tuple([axis % ndim for axis in given])
    if len(set(chosen)) != len(chosen):
        raise ValueError("axes must be unique")
    return chosen


def is_array(output: object) -> bool:
    return isinstance(output, ndarray | np.ndarray) or is_foreign_gpu_array(output)


def shape_of(output: Any, default: Shape) -> Shape:
    return tuple(output.shape) if is_array(output) else default


class Target(NamedTuple):
    """Where a result goes: to a new array of `dtype`, or else into `array`."""

    dtype: DType
    array: Any = None

    def filled(self, result: ndarray) -> ndarray:
        """Hand over a result that no one else holds."""
        if self.array is None:
            return contiguous(result, self.dtype)
        if isinstance(self.array, np.ndarray):
            self.array[...] = asnumpy(result.astype(self.dtype, copy=False))
        else:
            as_array(self.array)[...] = result
        return cast(ndarray, self.array)

    def filled_from(self, result: ndarray, image: ndarray) -> ndarray:
        """Like `filled`, for a result that may be the caller's own image."""
        is_shared = result is image and self.array is None
        return self.filled(copied(image, packed(image.shape, self.dtype)) if is_shared else result)


def target_of(
    output: Any, dtype: DType, shape: Shape, is_complex: bool = False, *, promotes: bool = True
) -> Target:
    """Interpret `output=`, for a result that would have `dtype` without it."""
    if output is None:
        return Target(np.promote_types(dtype, np.complex64) if is_complex else dtype)
    if isinstance(output, str) and np.dtype(output).kind == "b":
        raise RuntimeError("output must have numeric dtype")
    array = output if is_array(output) else None
    if array is not None:
        output = output if isinstance(output, np.ndarray) else as_array(output)
        if output.shape != shape:
            raise RuntimeError(f"output shape not correct: {output.shape}, and not {shape}")
    dtype = native_dtype(np.dtype(output if array is None else output.dtype))
    if is_complex and dtype.kind != "c":
        if not (promotes and isinstance(output, type | np.dtype)):
            raise RuntimeError("output must have complex dtype")
        warn("promoting specified output dtype to complex")
        dtype = np.promote_types(dtype, np.complex64)
    return Target(dtype, array)


def joined(real: ndarray, imaginary: ndarray, dtype: DType) -> ndarray:
    result = new_array(backend_of(real), packed(real.shape, dtype))
    result.real, result.imag = real, imaginary
    return result


def by_parts(
    function: Callable[[ndarray, float, DType], ndarray], image: ndarray, cval: Any, dtype: DType
) -> ndarray:
    """Call a linear `function(image, cval, dtype)`, on each part if the image is complex."""
    if image.dtype.kind != "c":
        return function(image, real_number(cval), dtype)
    cval, part = complex(number(cval)), real_dtype(dtype)
    real, imaginary = function(image.real, cval.real, part), function(image.imag, cval.imag, part)
    return joined(real, imaginary, dtype)
