"""Finding an image's objects, and where they lie."""

import itertools
import operator
from functools import cache
from typing import Any, overload

import numpy as np
import scipy.ndimage

from xp_cuda._core.annotations import ArrayLike, IntLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import contiguous
from xp_cuda._core.dtypes import BOOL, INT64, DType, kind_of
from xp_cuda._core.layout import Shape, packed, packed_strides
from xp_cuda._core.primitives import (
    compact,
    constant,
    gather,
    iota,
    new_array,
    run,
    run_fused,
    scatter_into,
)
from xp_cuda._core.views import backend_of
from xp_cuda._routines.execution import asnumpy
from xp_cuda._routines.math.elementwise import maximum
from xp_cuda._routines.sorting.searching import where
from xp_cuda._routines.sorting.sorts import argsort
from xp_cuda.scipy.ndimage._arguments import (
    Output,
    image_of,
    is_array,
    number,
    real_image_of,
    shape_of,
    target_of,
)

_INT32 = np.dtype(np.int32)


def _index_dtype(size: int) -> DType:
    return _INT32 if size < 2**31 - 2 else INT64


def places_of(mask: ndarray) -> ndarray:
    """Return the flat indices at which a mask is true."""
    return compact(mask, iota(backend_of(mask), mask.shape).astype(INT64))


def unravelled(places: ndarray, shape: Shape) -> list[ndarray]:
    return [places // step % n for step, n in zip(packed_strides(shape, 1), shape, strict=True)]


def roots_of(mask: ndarray, steps: np.ndarray) -> ndarray:
    """Run `Backend.find_components`, for steps that go both ways."""
    roots = new_array(backend_of(mask), packed(mask.shape, _index_dtype(mask.size)))
    backward = steps[steps @ packed_strides((3,) * mask.ndim, 1) < 0]
    if not run_fused("find_fused_components", mask, roots, steps=backward):
        run("find_components", contiguous(mask), roots, steps=backward)
    return roots


@cache
def cross(ndim: int) -> np.ndarray:
    """Return the default structure: an element, and the two beside it along each axis."""
    return np.asarray(scipy.ndimage.generate_binary_structure(ndim, 1))


def _links(structure: Any, ndim: int) -> np.ndarray:
    if structure is None:
        structure = cross(ndim)
    chosen = asnumpy(structure).astype(bool)
    if chosen.ndim != ndim:
        raise RuntimeError("structure and input must have equal rank")
    if chosen.shape != (3,) * ndim:
        raise ValueError("structure dimensions must be equal to 3")
    if (chosen != np.flip(chosen)).any():
        raise AssertionError("Structuring element is not symmetric")  # SciPy's choice of error
    return np.argwhere(chosen) - 1


@overload
def label(input: ArrayLike, structure: ArrayLike | None, output: ndarray) -> int: ...
@overload
def label(input: ArrayLike, structure: ArrayLike | None = None, *, output: ndarray) -> int: ...
@overload
def label(
    input: ArrayLike, structure: ArrayLike | None = None, output: type | DType | str | None = None
) -> tuple[ndarray, int]: ...
def label(
    input: ArrayLike, structure: ArrayLike | None = None, output: Output = None
) -> tuple[ndarray, int] | int:
    """Number the connected regions that are not zero, from 1, in the order of their first elements.

    Returns the labels and the count; or, given an output array, just the count.
    """
    image = real_image_of(input, output)
    steps, own = _links(structure, image.ndim), _index_dtype(image.size)
    if shape_of(output, image.shape) != image.shape:
        raise ValueError("output shape not correct")
    target, mask = target_of(output, own, image.shape), image.astype(BOOL, copy=False)
    if image.size > 1:
        roots = roots_of(mask, steps).reshape(-1)
        numbers = (roots == iota(backend_of(image), roots.shape)).cumsum(dtype=own)
        found = gather(numbers, maximum(roots, 0).astype(INT64) * own.itemsize)
        labels, count = where(roots < 0, 0, found).reshape(image.shape), int(numbers[-1])
    else:
        labels, count = mask.astype(own), int(mask.sum())
    kind, bits = kind_of(target.dtype), 8 * target.dtype.itemsize
    bits = np.finfo(target.dtype).nmant + 1 if kind in "fc" else bits - (kind == "i")
    if count >= 2**bits:
        raise RuntimeError("insufficient bit-depth in requested output type")
    labels = target.filled(labels)
    return count if is_array(output) else (labels, count)


def find_objects(input: ArrayLike, max_label: IntLike = 0) -> list[tuple[slice, ...] | None]:
    """Return the slices that bound each label from 1 up, or None for one that does not occur."""
    labels = real_image_of(input)
    count = max(operator.index(labels.max() if max_label < 1 else max_label), 0)
    if not (labels.ndim and labels.size and count):
        found = labels.size == 1 and int(labels.reshape(()))
        return [() if k == found else None for k in range(1, count + 1)]
    backend, ndim = backend_of(labels), labels.ndim
    labels = contiguous(labels, None if labels.dtype.kind in "iu" else INT64)
    # Only the ends of a run can be on a bound, and leaving out the rest spares the atomics.
    is_end, middle = constant(backend, packed(labels.shape, BOOL), True), labels[..., 1:-1]
    is_end[..., 1:-1] = (middle != labels[..., :-2]) | (middle != labels[..., 2:])
    places = places_of(is_end & (labels > 0) & (labels <= count))
    rows = (gather(labels, places * labels.itemsize).astype(INT64) - 1) * (16 * ndim)
    bounds = constant(backend, packed((count * ndim * 2,), INT64), -(2**62))
    for axis, at in enumerate(unravelled(places, labels.shape)):
        scatter_into(bounds, "store_max", rows + 16 * axis, -at)
        scatter_into(bounds, "store_max", rows + (16 * axis + 8), at + 1)
    table = asnumpy(bounds).reshape(count, ndim, 2)
    starts, stops = (-table[..., 0]).T.tolist(), table[..., 1].T.tolist()
    boxes = zip(*[map(slice, *pair) for pair in zip(starts, stops, strict=True)], strict=True)
    return [box if box[0].stop > 0 else None for box in boxes]


def value_indices(
    arr: ArrayLike, *, ignore_value: IntLike | None = None
) -> dict[np.integer, tuple[ndarray, ...]]:
    """Return where each value of an array of integers occurs, as `nonzero` would."""
    values = image_of(arr)
    if values.dtype.kind not in "iu":
        raise ValueError("Parameter 'arr' must be an integer array")
    flat = values.reshape(-1)
    if ignore_value is None:
        places = argsort(flat)
    else:
        places = places_of(flat != number(ignore_value))
        places = places[argsort(flat[places])]
    if not places.size:
        return {}
    ordered, coordinates = flat[places], unravelled(places, values.shape)
    starts = [0, *asnumpy(places_of(ordered[1:] != ordered[:-1]) + 1).tolist()]
    parts = itertools.starmap(slice, itertools.pairwise([*starts, places.size]))
    pairs = zip(asnumpy(ordered[starts]), parts, strict=True)
    return {value: tuple([axis[part] for axis in coordinates]) for value, part in pairs}
