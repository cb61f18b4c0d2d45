"""`pad`."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any, Literal, TypedDict, Unpack, overload

import numpy as np

from xp_cuda._core.annotations import ArrayLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_array, host_array
from xp_cuda._core.dtypes import kind_of
from xp_cuda._core.primitives import gather, iota
from xp_cuda._core.views import backend_of
from xp_cuda._routines.creation.conversion import asarray
from xp_cuda._routines.creation.filled import empty
from xp_cuda._routines.creation.ranges import linspace
from xp_cuda._routines.execution import asnumpy
from xp_cuda._routines.manipulation.joining import concatenate
from xp_cuda._routines.manipulation.rearranging import flip
from xp_cuda._routines.manipulation.shapes import along, broadcast_to, moveaxis
from xp_cuda._routines.math.elementwise import minimum, rint
from xp_cuda._routines.math.logic import isfortran
from xp_cuda._routines.math.rounding import clip
from xp_cuda._routines.statistics.quantiles import median

PadMode = Literal[
    "constant",
    "edge",
    "linear_ramp",
    "maximum",
    "mean",
    "median",
    "minimum",
    "reflect",
    "symmetric",
    "wrap",
    "empty",
]

_Widths = list[list[int]]
_Margin = Callable[[ndarray, int, Any], ndarray]
"""Makes what follows the last axis of an array, from it, a width and that side's option."""

_OPTIONS = {
    "constant": "constant_values",
    "edge": None,
    "empty": None,
    "linear_ramp": "end_values",
    "maximum": "stat_length",
    "mean": "stat_length",
    "median": "stat_length",
    "minimum": "stat_length",
    "reflect": "reflect_type",
    "symmetric": "reflect_type",
    "wrap": None,
}


class _PadOptions(TypedDict, total=False):
    constant_values: ArrayLike
    end_values: ArrayLike
    stat_length: ArrayLike | None
    reflect_type: Literal["even", "odd"]


@overload
def pad(
    array: ArrayLike,
    pad_width: ArrayLike | dict[int, int | tuple[int, int]],
    mode: PadMode = "constant",
    **kwargs: Unpack[_PadOptions],
) -> ndarray: ...
@overload
def pad(
    array: ArrayLike,
    pad_width: ArrayLike | dict[int, int | tuple[int, int]],
    mode: Callable[..., object],
    **kwargs: object,
) -> ndarray: ...
def pad(
    array: ArrayLike,
    pad_width: ArrayLike | dict[int, int | tuple[int, int]],
    mode: PadMode | Callable[..., object] = "constant",
    **kwargs: object,
) -> ndarray:
    """Return a copy with a margin before and after each axis, filled as `mode` says."""
    x = as_array(array)
    widths = _widths(pad_width, x.ndim)
    if callable(mode):
        return _pad_by_function(x, widths, mode, kwargs)
    if mode not in _OPTIONS:
        raise ValueError(f"mode {mode!r} is not supported")
    if unknown := set(kwargs) - {_OPTIONS[mode]}:
        raise ValueError(f"unsupported keyword arguments for mode {mode!r}: {unknown}")
    option = next(iter(kwargs.values()), None)
    if mode == "constant":
        return _pad_with_constants(x, widths, 0 if option is None else option)
    if mode == "empty":
        return _framed(x, widths)
    for axis, length in enumerate(x.shape):
        if not length and any(widths[axis]):
            raise ValueError(f"can't extend empty axis {axis} in mode {mode!r}")
    if not x.size or not any(map(any, widths)):
        return _framed(x, widths)
    return asarray(_extended(x, widths, mode, option), order="F" if isfortran(x) else "C")


def _widths(pad_width: Any, ndim: int) -> _Widths:
    if isinstance(pad_width, dict):
        by_axis: list[Any] = [(0, 0)] * ndim
        for axis, width in pad_width.items():
            by_axis[axis] = np.broadcast_to(width, 2)
        pad_width = by_axis
    given = asnumpy(pad_width)
    if given.dtype.kind not in "iu":
        raise TypeError("`pad_width` must be of integral type.")
    if (given < 0).any():
        raise ValueError("index can't contain negative values")
    widths: _Widths = np.broadcast_to(given, (ndim, 2)).tolist()
    return widths


def _pairs(values: Any, x: ndarray) -> Any:
    """Return a value for each side of each axis, on the host unless they are on the device."""
    host = None if isinstance(values, ndarray) else host_array(values)
    if host is None:
        return broadcast_to(as_array(values, backend_of(x)), (x.ndim, 2))
    return np.broadcast_to(host, (x.ndim, 2))


def _framed(x: ndarray, widths: _Widths) -> ndarray:
    """Return a copy with margins that are not initialised."""
    shape = [n + sum(pair) for n, pair in zip(x.shape, widths, strict=True)]
    padded = empty(shape, x.dtype, "F" if isfortran(x) else "C", like=x)
    padded[tuple([slice(w, w + n) for n, (w, _) in zip(x.shape, widths, strict=True)])] = x
    return padded


def _pad_with_constants(x: ndarray, widths: _Widths, constants: Any) -> ndarray:
    padded, values = _framed(x, widths), _pairs(constants, x)
    for axis, (before, _) in enumerate(widths):
        padded[along(axis, slice(before))] = values[axis, 0]
        padded[along(axis, slice(before + x.shape[axis], None))] = values[axis, 1]
    return padded


def _pad_by_function(
    x: ndarray, widths: _Widths, function: Callable[..., Any], options: dict[str, Any]
) -> ndarray:
    padded = _pad_with_constants(x, widths, 0)
    for axis, pair in enumerate(widths):
        lines = moveaxis(padded, axis, -1)
        for index in np.ndindex(lines.shape[:-1]):
            function(lines[index], tuple(pair), axis, options)
    return padded


def _extended(x: ndarray, widths: _Widths, mode: str, option: Any) -> ndarray:
    if mode == "linear_ramp":
        return _with_margins(x, widths, _ramp, _pairs(0 if option is None else option, x))
    if _OPTIONS[mode] == "stat_length":
        lengths = np.broadcast_to(asnumpy(option), (x.ndim, 2))
        return _with_margins(x, widths, functools.partial(_statistic, mode), lengths)
    if option == "odd":
        return _with_margins(x, widths, _odd_reflection, _pairs(int(mode == "reflect"), x))
    if option not in (None, "even"):
        raise ValueError(f"reflect_type must be 'even' or 'odd', not {option!r}")
    offsets = [_sources(x, axis, pair, mode) * x.strides[axis] for axis, pair in enumerate(widths)]
    return gather(x, functools.reduce(operator.add, offsets))


def _sources(x: ndarray, axis: int, pair: list[int], mode: str) -> ndarray:
    """Return the position in `x` that each position along a padded axis copies."""
    length = x.shape[axis]
    shape = (length + sum(pair), *[1] * (x.ndim - axis - 1))
    positions = iota(backend_of(x), shape, start=-pair[0])
    if mode == "edge" or length == 1:
        return clip(positions, 0, length - 1)
    if mode == "wrap":
        return positions % length
    repeats_edge = int(mode == "symmetric")
    period = 2 * (length - 1 + repeats_edge)
    phase = positions % period
    return minimum(phase, period - repeats_edge - phase)


def _with_margins(x: ndarray, widths: _Widths, margin: _Margin, options: Any) -> ndarray:
    """Pad one axis after another. The margin before is the one after the reversed array."""
    for axis, (before, after) in enumerate(widths):
        parts = [lines := moveaxis(x, axis, -1)]
        if before:
            parts.insert(0, flip(margin(flip(lines, -1), before, options[axis, 0]), -1))
        if after:
            parts.append(margin(lines, after, options[axis, 1]))
        parts = [moveaxis(part, -1, axis) for part in parts]
        x = concatenate(parts, axis, dtype=x.dtype, casting="unsafe")
    return x


def _ramp(lines: ndarray, width: int, end: Any) -> ndarray:
    return flip(linspace(end, lines[..., -1], width, False, dtype=lines.dtype, axis=-1), -1)


def _odd_reflection(lines: ndarray, width: int, skipped: int) -> ndarray:
    length = lines.shape[-1]
    if length == 1:
        return broadcast_to(lines, (*lines.shape[:-1], width))
    while missing := length + width - lines.shape[-1]:
        mirrored = 2 * lines[..., -1:] - flip(lines, -1)[..., skipped : skipped + missing]
        lines = concatenate([lines, mirrored], -1, dtype=lines.dtype, casting="unsafe")
    return lines[..., length:]


def _statistic(mode: str, lines: ndarray, width: int, length: Any) -> ndarray:
    if length is not None:
        if length < 0 or (not round(length) and mode in ("maximum", "minimum")):
            raise ValueError(f"stat_length of {length} yields no value for padding")
        lines = lines[..., max(lines.shape[-1] - round(length), 0) :]
    methods = {"maximum": "max", "mean": "mean", "minimum": "min"}
    value: ndarray = median(lines, -1) if mode == "median" else getattr(lines, methods[mode])(-1)
    if lines.dtype.kind in "iu" and kind_of(value.dtype) == "f":
        value = rint(value)
    return broadcast_to(value[..., None], (*value.shape, width))
