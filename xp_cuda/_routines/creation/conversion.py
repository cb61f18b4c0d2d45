"""Arrays made from existing data."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from xp_cuda._core.annotations import ArrayLike, DTypeLike, IntLike, Order
from xp_cuda._core.array import ndarray
from xp_cuda._core.backend import Backend
from xp_cuda._core.byte_order import note_byte_order, note_swapping, swapping_of
from xp_cuda._core.convert import (
    as_array,
    copied,
    from_host,
    host_array,
    moved,
    warn_if_imaginary_part_is_lost,
)
from xp_cuda._core.device import Device, backend_for
from xp_cuda._core.dtypes import DType, as_dtype, asked_dtype, kind_of
from xp_cuda._core.foreign import is_foreign_gpu_array, is_lazy_view, view_of_host
from xp_cuda._core.layout import Layout, Role, axis_order, compacted, order_letter, packed
from xp_cuda._core.subclasses import as_plain
from xp_cuda._core.views import array_layout, backend_of, is_scalar
from xp_cuda._engine import unnested
from xp_cuda._routines.manipulation.shapes import refuse_subclass, with_ndim
from xp_cuda._routines.math.elementwise import isfinite

_REQUIREMENTS = {
    spelling: name[0]
    for name in (
        "ALIGNED",
        "C_CONTIGUOUS",
        "CONTIGUOUS",
        "ENSUREARRAY",
        "F_CONTIGUOUS",
        "FORTRAN",
        "OWNDATA",
        "WRITEABLE",
    )
    for spelling in (name, name[0])
}

_SCALAR = Role.SCALAR


def device_like(like: Any, device: str | Device | None = None) -> str | Device | None:
    """Return `device` if it is given, or else the device of a `like=` argument."""
    if like is None:
        return device
    if not hasattr(like, "__array_function__"):
        raise TypeError(f"like= must be an array, not {type(like).__name__}")
    return like.device if device is None and isinstance(like, ndarray) else device


def asarray(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Order = None,
    *,
    device: str | Device | None = None,
    copy: bool | None = None,
    like: object = None,
) -> ndarray:
    """Convert to an array, copying only where the device, dtype or order requires it.

    Host data is copied, even to the cpu device, unless `copy=False`. A GPU array of another
    library is shared.
    """
    if copy is not None and type(copy) is not bool:
        copy = _copy_mode(copy)
    if type(a) is ndarray and dtype is order is device is like is None and not copy:
        return a if not is_scalar(a) else _converted(a, None, "K", copy)
    order = order_letter(order, "K")
    is_plain = dtype is device is like is None and order != "F" and copy is not False
    if is_plain and type(a) in (list, tuple) and (joined := unnested(a)) is not None:
        return joined
    wanted = None if dtype is None else as_dtype(dtype)
    if wanted is not None and not asked_dtype(dtype).isnative:
        if copy is False:
            raise _copy_needed("the byte order is not native")
        return in_byte_order(asarray(a, wanted, order, device=device, copy=True, like=like), dtype)
    if type(a) is ndarray and device is like is None:
        return _converted(a, wanted, order, copy)
    device = device_like(like, device)
    backend = None if device is None else backend_for(device)
    if copy is False and is_lazy_view(a):
        raise _copy_needed("the tensor is a lazily conjugated or negated view")
    if copy is False and hasattr(a, "_as_device_array"):
        a = a._as_device_array(copy=False)
    if not isinstance(a, ndarray) and not is_foreign_gpu_array(a):
        if copy is False:
            a = _shared_with_host(a, backend or backend_for(None))
        elif (host := host_array(a, wanted, strip=True)) is not None:
            return from_host(host, backend or backend_for(None), order)
    source = as_array(a, None if isinstance(a, (list, tuple)) else backend, wanted)
    if type(a) in (list, tuple):
        copy = None  # stacking has made one
    if backend is not None and backend is not backend_of(source):
        if copy is False:
            raise _copy_needed(f"the array is on {source.device}, not {backend.name}")
        source, copy = moved(source, backend), None
    return _converted(source, wanted, order, copy)


def _copy_mode(copy: Any) -> bool | None:
    if isinstance(copy, str):
        raise ValueError(f"copy must be True, False or None, not the string {copy!r}")
    return None if copy is np._CopyMode.IF_NEEDED else bool(copy)


def _converted(source: ndarray, dtype: DType | None, order: str, copy: bool | None) -> ndarray:
    layout = array_layout(source)
    wanted = layout.dtype if dtype is None else dtype
    in_order = layout.c_contiguous if order == "C" else order != "F" or layout.f_contiguous
    fits = in_order and wanted is layout.dtype
    if dtype is not None and swapping_of(source):
        fits = False  # the native order is asked for
    if fits and not copy:
        return source if layout.role is not _SCALAR or copy is False else source[...]
    if copy is False:
        raise _copy_needed("the dtype or the order differs")
    if dtype is not None:
        warn_if_imaginary_part_is_lost(layout.dtype, dtype)
    converted = copied(source, _copy_layout(layout, wanted, order))
    if dtype is not None:
        note_swapping(converted, None)
    return converted


def in_byte_order(new: ndarray, dtype: Any) -> ndarray:
    if dtype is not None:
        note_byte_order(new, dtype)
    return new


def _copy_layout(layout: Layout, dtype: DType, order: str) -> Layout:
    if order == "K" or layout.ndim < 2:
        return compacted(layout, dtype)
    return packed(layout.shape, dtype, axis_order(order, layout.ndim, layout))


def _copy_needed(reason: str) -> ValueError:
    return ValueError(f"Unable to avoid copy while creating an array as requested: {reason}")


def _shared_with_host(data: Any, backend: Backend) -> ndarray:
    if backend.name != "cpu":
        raise _copy_needed(f"the data is on the host, not on {backend.name}")
    host = np.asarray(data, copy=False)
    if not host.dtype.isnative:
        raise _copy_needed("the byte order is not native")
    return view_of_host(host)


def array(
    object: ArrayLike,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    order: Order = "K",
    subok: bool = False,
    ndmin: IntLike = 0,
    ndmax: int = 0,
    like: object = None,
    device: str | Device | None = None,
) -> ndarray:
    """Create an array, by default a copy. `subok=True` is refused for a subclass."""
    refuse_subclass(object, subok)
    object = as_plain(object) if subok and isinstance(object, np.ndarray) else object
    result = asarray(object, dtype, order, device=device, copy=copy, like=like)
    if ndmax and ndmax < max(ndmin, result.ndim if isinstance(object, list | tuple) else 0):
        raise ValueError(f"the array would have more than ndmax={ndmax} dimensions")
    return with_ndim(result, ndmin) if ndmin else result


def ascontiguousarray(
    a: ArrayLike, dtype: DTypeLike | None = None, *, like: object = None
) -> ndarray:
    """Return an array in C order, with at least one dimension."""
    return array(a, dtype, copy=None, order="C", ndmin=1, like=like)


def asfortranarray(a: ArrayLike, dtype: DTypeLike | None = None, *, like: object = None) -> ndarray:
    """Return an array in Fortran order, with at least one dimension."""
    return array(a, dtype, copy=None, order="F", ndmin=1, like=like)


def copy(a: ArrayLike, order: Order = "K", subok: bool = False) -> ndarray:
    """Return a copy."""
    return array(a, order=order, subok=subok)


def asanyarray(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Order = None,
    *,
    device: str | Device | None = None,
    copy: bool | None = None,
    like: object = None,
) -> ndarray:
    """Like `asarray`, but refuses a subclass of NumPy's array whose meaning would be lost."""
    a = as_plain(a) if isinstance(a, np.ndarray) else a
    return asarray(a, dtype, order, device=device, copy=copy, like=like)


def asarray_chkfinite(a: ArrayLike, dtype: DTypeLike | None = None, order: Order = None) -> ndarray:
    """Convert to an array, and raise ValueError if it holds a NaN or an infinity."""
    x = asarray(a, dtype, order)
    if kind_of(x.dtype) in "fc" and not isfinite(x).all():
        raise ValueError("array must not contain infs or NaNs")
    return x


def require(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    requirements: Iterable[str] | None = None,
    *,
    like: object = None,
) -> ndarray:
    """Convert to an array that has some flags set, copying only if it must."""
    wanted = {_REQUIREMENTS[name.upper()] for name in requirements or ()}
    if wanted >= {"C", "F"}:
        raise ValueError('Cannot specify both "C" and "F" order')
    order = order_letter(next(iter(wanted & {"C", "F"}), None), "A")
    x = (asarray if "E" in wanted else asanyarray)(a, dtype, order, like=like)
    return x.copy(order) if "O" in wanted or ("W" in wanted and not x.flags.writeable) else x
