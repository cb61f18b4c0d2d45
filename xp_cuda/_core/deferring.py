"""Makes arrays whose contents are an elementwise operation that has not run yet."""

from __future__ import annotations

from weakref import ref

# The operators of that module's class are built on this one, so it is looked up late.
import xp_cuda._core.array as arrays
from xp_cuda._core.backend import Backend, Op
from xp_cuda._core.layout import Layout
from xp_cuda._core.pending import materialize, prepare, release_inputs
from xp_cuda._core.readers import MAX_RECENT, drain_recent, recent
from xp_cuda._core.storage import LOCK, Argument, Storage
from xp_cuda._core.unfilled import can_defer

_new = object.__new__


def deferred(backend: Backend, op: Op, args: list[Argument], layout: Layout) -> arrays.ndarray:
    """Return an array of `layout` whose contents are `op(*args)` as of now."""
    return pending_array(backend, op, args, layout, prepare(backend, args, layout) + op.weight)


def pending_array(
    backend: Backend, op: Op, args: list[Argument], layout: Layout, weight: int
) -> arrays.ndarray:
    """Like `deferred`, for arguments that have been prepared.

    One append makes it known, which needs no lock until the backend is `guarded`.
    """
    storage = Storage()
    array = _new(arrays.ndarray)
    array._view = (storage, 0, layout)
    storage.handle = ref(array)
    storage.backend = backend
    storage.layout = layout
    storage.op = op
    storage.args = args
    storage.weight = weight
    storage.exposed = storage.consumed = False
    storage.readers = ()
    if backend.bytes_in_use > backend.sweep_above or len(recent) > MAX_RECENT:
        _tidy(backend)
    if layout.size and not backend.guarded:
        recent.append(ref(storage))
        return array
    with LOCK:
        deferrable = layout.size and can_defer(backend, args)
        recent.append(ref(storage))
        if not deferrable:
            materialize(storage)
    return array


def _tidy(backend: Backend) -> None:
    with LOCK:
        drain_recent()
        if backend.bytes_in_use > backend.sweep_above:
            release_inputs(backend)
