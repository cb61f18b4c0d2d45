"""The functions of `cupyx`."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import xp_cuda as xp
from xp_cuda._core.annotations import ArrayLike, DTypeLike, Order, ShapeLike
from xp_cuda._core.layout import order_letter
from xp_cuda.cuda import alloc_pinned_memory
from xp_cuda.cuda._pinned_arrays import host_array_in

__all__ = [
    "empty_like_pinned", "empty_pinned", "errstate", "geterr", "rsqrt", "scatter_add",
    "scatter_max", "scatter_min", "seterr", "zeros_like_pinned", "zeros_pinned",
]  # fmt: skip


def scatter_add(a: xp.ndarray, slices: Any, value: ArrayLike) -> None:
    """Add to `a[slices]`, once for each time that an element is named."""
    xp.add.at(a, slices, value)


def scatter_max(a: xp.ndarray, slices: Any, value: ArrayLike) -> None:
    """Raise each element of `a[slices]` to the largest of the values given for it."""
    xp.maximum.at(a, slices, value)


def scatter_min(a: xp.ndarray, slices: Any, value: ArrayLike) -> None:
    """Lower each element of `a[slices]` to the smallest of the values given for it."""
    xp.minimum.at(a, slices, value)


def rsqrt(
    x: ArrayLike, /, out: xp.ndarray | None = None, *, dtype: DTypeLike | None = None
) -> xp.ndarray:
    """Return `1 / sqrt(x)`."""
    return xp.reciprocal(xp.sqrt(x, dtype=dtype), out=out)


def empty_pinned(
    shape: ShapeLike, dtype: DTypeLike | None = float, order: Order = "C"
) -> np.ndarray:
    """As `numpy.empty`, in page-locked memory from `cuda.alloc_pinned_memory`."""
    return host_array_in(alloc_pinned_memory, shape, dtype, order)


def zeros_pinned(
    shape: ShapeLike, dtype: DTypeLike | None = float, order: Order = "C"
) -> np.ndarray:
    """As `numpy.zeros`, in page-locked memory from `cuda.alloc_pinned_memory`."""
    array = empty_pinned(shape, dtype, order)
    array.fill(0)
    return array


def _pinned_like(
    make: Callable[..., np.ndarray],
    a: xp.ndarray | np.ndarray,
    dtype: DTypeLike | None,
    order: Order,
    subok: None,
    shape: ShapeLike | None,
) -> np.ndarray:
    if subok is not None:
        raise TypeError("subok is not supported: the result is always a plain NumPy array")
    extents = a.shape if shape is None else np.broadcast_shapes(shape)
    dtype, letter = a.dtype if dtype is None else dtype, order_letter(order, "K")
    if letter == "K" and len(extents) == a.ndim and not a.flags.forc:
        axes = sorted(range(a.ndim), key=lambda axis: -abs(a.strides[axis]))
        return make([extents[axis] for axis in axes], dtype).transpose(np.argsort(axes))
    is_fortran = a.flags.fnc and (letter == "A" or (letter == "K" and len(extents) == a.ndim))
    return make(extents, dtype, "F" if is_fortran or letter == "F" else "C")


def empty_like_pinned(
    a: xp.ndarray | np.ndarray,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    subok: None = None,
    shape: ShapeLike | None = None,
) -> np.ndarray:
    """As `numpy.empty_like`, in page-locked memory."""
    return _pinned_like(empty_pinned, a, dtype, order, subok, shape)


def zeros_like_pinned(
    a: xp.ndarray | np.ndarray,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    subok: None = None,
    shape: ShapeLike | None = None,
) -> np.ndarray:
    """As `numpy.zeros_like`, in page-locked memory."""
    return _pinned_like(zeros_pinned, a, dtype, order, subok, shape)


def geterr() -> dict[str, str]:
    """Return NumPy's error state, and that `linalg` raises its errors."""
    return {**xp.geterr(), "linalg": "raise"}  # type: ignore[dict-item]


def _check_linalg(linalg: str | None) -> None:
    if linalg not in (None, "raise"):
        raise NotImplementedError(f"linalg={linalg!r}: as NumPy does, linalg raises LinAlgError")


def seterr(*, linalg: str | None = None, **floating: Any) -> dict[str, str]:
    """As `xp_cuda.seterr`. `linalg` can only be "raise"."""
    _check_linalg(linalg)
    before = geterr()
    xp.seterr(**floating)
    return before


@contextlib.contextmanager
def errstate(*, linalg: str | None = None, **floating: Any) -> Iterator[None]:
    """As `xp_cuda.errstate`. `linalg` can only be "raise"."""
    _check_linalg(linalg)
    with xp.errstate(**floating):
        yield
