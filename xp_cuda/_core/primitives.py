"""The backend's primitives on arrays: the vocabulary that routines are written in."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from xp_cuda._core.array import ndarray, wrap
from xp_cuda._core.backend import Backend, Op, Reduction, Region, copy_op, op_of
from xp_cuda._core.convert import backend_among
from xp_cuda._core.deferring import deferred
from xp_cuda._core.dtypes import BOOL, INT64, DType
from xp_cuda._core.launching import Fold, launch_reduction
from xp_cuda._core.layout import (
    PLAN_CACHE_SIZE,
    Layout,
    Role,
    Shape,
    broadcast_shapes,
    common_axis_order,
    layout_of,
    packed,
    packed_strides,
    result_layout,
)
from xp_cuda._core.pending import fuse, materialize, mixed_devices, prepare, read
from xp_cuda._core.storage import LOCK, Argument, Storage, allocate, holding, notes_on
from xp_cuda._core.views import backend_of
from xp_cuda._core.writing import scatter, store


def version_of(array: ndarray) -> object:
    """Return a value that compares unequal after any write that passes the write gate."""
    view = array._view
    return view, notes_on(view[0]).setdefault("version", object())


def new_array(backend: Backend, layout: Layout) -> ndarray:
    return wrap(allocate(backend, layout))


def constant(backend: Backend, layout: Layout, value: Any) -> ndarray:
    return deferred(backend, copy_op(layout.dtype), [layout.dtype.type(value)], layout)


def iota(backend: Backend, shape: Shape, steps: Shape | None = None, start: int = 0) -> ndarray:
    """Return `start + sum(index * steps)`, in no memory. For use only as an operand."""
    layout = layout_of(
        shape, packed_strides(shape, 1) if steps is None else steps, INT64, Role.IOTA
    )
    return wrap((_nowhere(backend), start, layout))


@cache
def _nowhere(backend: Backend) -> Storage:
    """All iotas view one storage, so that equal ones are a single input of an expression."""
    return holding(backend, layout_of((), (), INT64, Role.IOTA), backend.adopt(0, None))


@lru_cache(PLAN_CACHE_SIZE)
def broadcast_result(dtype: DType, *layouts: Layout) -> Layout:
    """Return the layout of an elementwise result, in the memory order of its operands."""
    layouts = tuple([layout for layout in layouts if layout.role is not Role.TABLE])
    shapes = {layout.shape for layout in layouts if layout.shape}
    shape = shapes.pop() if len(shapes) == 1 else broadcast_shapes(*[x.shape for x in layouts])
    if len(shape) < 2 or all(layout.c_contiguous for layout in layouts):
        return result_layout(shape, dtype)
    return result_layout(shape, dtype, common_axis_order(shape, layouts))


def _arguments(operands: Sequence[Any], dtypes: Sequence[DType]) -> list[Argument]:
    return [
        x._view if isinstance(x, ndarray) else dtype.type(x)
        for x, dtype in zip(operands, dtypes, strict=True)
    ]


def apply(name: str, inputs: tuple[DType, ...], output: DType, *operands: Any) -> ndarray:
    """Defer an elementwise operation on arrays and scalars."""
    return apply_op(op_of(name, inputs, output), operands)


def apply_op(op: Op, operands: Sequence[Any], layout: Layout | None = None) -> ndarray:
    args = _arguments(operands, op.inputs)
    layout = layout or broadcast_result(op.output, *[x[2] for x in args if type(x) is tuple])
    return deferred(backend_among(operands), op, args, layout)


def apply_into(out: ndarray, name: str, inputs: tuple[DType, ...], *operands: Any) -> None:
    """Store an elementwise operation whose operands broadcast to `out`."""
    store(out._view, op_of(name, inputs, out.dtype), _arguments(operands, inputs))


def copy_into(out: ndarray, value: Any) -> None:
    dtype = out._view[2].dtype
    store(out._view, copy_op(dtype), _arguments((value,), (dtype,)))


def copy_where(out: ndarray, mask: ndarray, values: Any) -> None:
    apply_into(out, "where", (BOOL, out.dtype, out.dtype), mask, values, out)


def gather(source: ndarray, offsets: ndarray, layout: Layout | None = None) -> ndarray:
    """Return the elements at byte offsets from the first of `source`. Checks no bounds."""
    storage, offset, own = source._view
    op = op_of("load", (own.dtype, INT64), own.dtype)
    args = [(storage, offset, own.with_role(Role.TABLE)), offsets._view]
    return deferred(storage.backend, op, args, layout or result_layout(offsets.shape, own.dtype))


def scatter_into(table: ndarray, name: str, offsets: ndarray, *values: Any) -> None:
    """Run `store` or `store_max` at byte offsets from the first of `table`. Checks no bounds."""
    dtypes = (INT64, table.dtype, BOOL)[: 1 + len(values)]
    scatter_op(table, op_of(name, (table.dtype, *dtypes), BOOL), (offsets, *values), offsets)


def scatter_op(table: ndarray, op: Op, operands: Sequence[Any], space: ndarray) -> None:
    """Run `op(table, *operands)` at each point of `space`, for what it writes to the table."""
    scatter(table._view, op, _arguments(operands, op.inputs[1:]), space._view[2])


def reduce(array: ndarray, fold: Fold, divisor: float = 1.0) -> ndarray:
    """Reduce a non-empty array."""
    storage, _, layout = view = array._view
    with LOCK:
        if storage.op is not None and layout is not storage.layout:
            materialize(storage)
        result = launch_reduction(storage.backend, None, [view], fold, divisor)
    return wrap((result, 0, fold.returned))


def reduce_op(op: Op, a: ndarray, b: ndarray, terms: Layout, fold: Fold) -> ndarray:
    """Reduce the `terms` that `op(a, b)` would be, without making an array of them."""
    backend, args = a._view[0].backend, [a._view, b._view]
    with LOCK:
        prepare(backend, args, terms)
        result = launch_reduction(backend, op, args, fold, 1.0)
    return wrap((result, 0, fold.returned))


def scan_into(out: ndarray, array: ndarray, reduction: Reduction) -> None:
    """Write a running sum or product into `out`, which must be new."""
    if array.size:
        with LOCK:
            backend_of(array).scan(fuse([array._view]), reduction, read(out._view))


def compact(mask: ndarray, values: ndarray, count: int | None = None) -> ndarray:
    """Return the values where a mask of the same shape is true, in C order.

    `count` saves a wait. It must be right.
    """
    backend, layout = same_backend((values, mask)), values._view[2]
    if not layout.size:
        return new_array(backend, packed((0,), layout.dtype))
    with LOCK:
        memory, count = backend.compact(fuse([mask._view, values._view]), layout.dtype, count)
    layout = packed((count,), layout.dtype)
    return wrap((holding(backend, layout, memory), 0, layout))


def run(primitive: str, *arrays: ndarray, **options: Any) -> None:
    """Call a backend primitive on stored arrays. Any that it writes must be new."""
    backend = same_backend(arrays)
    with LOCK:
        getattr(backend, primitive)(*_ordered(backend, arrays), **options)


def multiply_matrices(a: ndarray, b: ndarray, out: Layout, result: Layout) -> ndarray:
    """Return `Backend.matmul` into `out`, viewed as `result`."""
    backend = same_backend((a, b))
    with LOCK:
        left, right = _ordered(backend, (a, b))
        memory = backend.allocate(result.nbytes, result)
        backend.matmul(left, right, (memory, 0, out))
    return wrap((holding(backend, result, memory), 0, result))


def factorize(name: str, inputs: Sequence[ndarray], outputs: Sequence[ndarray] = ()) -> None:
    """Call `Backend.factorize`. All of the arrays must be new."""
    backend = same_backend(inputs)
    with LOCK:
        backend.factorize(name, _ordered(backend, inputs), _ordered(backend, outputs))


def _ordered(backend: Backend, arrays: Sequence[ndarray]) -> list[Region]:
    regions = [read(array._view) for array in arrays]
    backend.order([region[0] for region in regions], ())
    return regions


def same_backend(arrays: Sequence[ndarray]) -> Backend:
    backend = backend_of(arrays[0])
    for array in arrays:
        if array._view[0].backend is not backend:
            raise mixed_devices(backend, backend_of(array))
    return backend
