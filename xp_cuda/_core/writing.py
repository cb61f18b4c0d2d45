"""The write gate: a write must not change what any pending expression evaluates to."""

from functools import lru_cache
from weakref import ref

# An import against the layering. Its attributes are looked up when a store needs them.
import xp_cuda as xp
from xp_cuda._core.backend import Op, Region
from xp_cuda._core.launching import launch_effect, launch_map
from xp_cuda._core.layout import PLAN_CACHE_SIZE, Gaps, Layout, Role, broadcast_strides, gaps_around
from xp_cuda._core.pending import materialize, prepare, read, stored_copy
from xp_cuda._core.readers import last_searched, readers_of, still_pending, suspects
from xp_cuda._core.replacing import replace_memory, replace_part
from xp_cuda._core.storage import LOCK, Argument, Storage, View, mark_exposed, may_overlap
from xp_cuda._core.unfilled import prepare_store, refuse_abandoned

# Past this many, readers are materialised wherever they read: that keeps each write O(1).
_MAX_SPARED_READERS = 8
# From here, a pass over the data outlasts the launches that copy the gaps.
_SMALLEST_MOVED = 40 << 20

_READONLY = Role.READONLY
_overlaps_itself = lru_cache(PLAN_CACHE_SIZE)(Layout.may_overlap_itself)


def check_writable(layout: Layout) -> None:
    if layout.role is _READONLY:
        raise ValueError("assignment destination is read-only")


def store(destination: View, op: Op, args: list[Argument]) -> None:
    """Write `op(*args)` to a view, as if the arguments had been read in full beforehand."""
    target, offset, layout = destination
    backend = target.backend
    if layout.role is _READONLY:
        check_writable(layout)
    if not layout.dense and _overlaps_itself(layout):
        xp._routines.overlap.store_overlapping(destination, op, args)
        return
    with LOCK:
        prepare(backend, args, layout)
        if not layout.size:
            return
        if backend.ordering:
            prepare_store(destination, args)
        target.notes = None
        is_simple = target.op is None and not target.exposed
        for argument in args:
            if type(argument) is tuple and argument[0] is target and argument is not destination:
                is_simple = is_simple and not _conflicts(argument, destination)
        endangered, exactly = _endangered(destination)
        if endangered or not is_simple:
            # In order of cost: new memory for the storage, a part set aside, or launching readers.
            whole = layout.nbytes == target.layout.nbytes and layout.dense
            if (whole or not (is_simple and exactly)) and not target.exposed:
                gaps = () if whole else _narrow_gaps(destination)
                if gaps is not None:
                    if _overwrite_elsewhere(endangered, destination, op, args, gaps):
                        return
                    is_simple = False  # so that the readers are looked at again
            if not is_simple:
                materialize(target)
                args = clear_of(destination, args)
                endangered, exactly = _endangered(destination)
            if endangered:
                if exactly and replace_part(endangered, destination, op, args):
                    return
                _flush(_holders(endangered) + endangered)
        launch_map(backend, op, args, (target.memory, offset, layout))


def _narrow_gaps(view: View) -> Gaps | None:
    """Return the rest of a large storage, if copying that costs less than a temporary would."""
    storage, offset, layout = view
    rest = storage.layout.nbytes - layout.nbytes
    if storage.op is not None or layout.nbytes < _SMALLEST_MOVED or rest > layout.nbytes // 4:
        return None
    return gaps_around(layout, offset, storage.layout.nbytes)


def _overwrite_elsewhere(
    readers: list[ref[Storage]], destination: View, op: Op, args: list[Argument], gaps: Gaps
) -> bool:
    """Write to new memory, if the old contents are still needed and can stay where they are."""
    target, _, layout = destination
    if target.op is None and (target.memory.fixed or target.backend.capturing):
        return False  # a graph will go on using this address
    if readers:
        materialize(target)
        # A small reader must not pin the whole of the old memory.
        _flush(_smaller_than(layout.size, readers))
        readers = still_pending(readers)
    if not (readers or target.op or any(_conflicts(a, destination) for a in args)):
        return False
    replace_memory(readers, destination, op, args, gaps)
    return True


def _smaller_than(size: int, readers: list[ref[Storage]]) -> list[ref[Storage]]:
    return [weak for weak in readers if (reader := weak()) and reader.layout.size < size]


def write(view: View) -> Region:
    """Return the memory behind a view, safe to modify. The caller holds the lock."""
    region = read(view)
    refuse_abandoned(view[0])
    view[0].notes = None
    _flush(_endangered(view)[0])
    return region


def _endangered(view: View) -> tuple[list[ref[Storage]], bool]:
    """Return the readers that a write could reach, and whether they read only that very view."""
    target = view[0]
    candidates = suspects(target)
    if len(target.readers) > _MAX_SPARED_READERS:
        return list(map(ref, readers_of(target))), False
    found = []
    exactly = True
    for weak in candidates:
        if (reader := weak()) is not None and reader.op is not None:
            for argument in reader.args:
                if type(argument) is tuple and argument[0] is target:
                    if argument == view:
                        found.append(weak)
                    elif may_overlap(argument, view):
                        found.append(weak)
                        exactly = False
                        break
    return found, exactly


def _holders(readers: list[ref[Storage]]) -> list[ref[Storage]]:
    """Return the newest arrays that are made from temporaries among some readers.

    `_flush` would find them too, but only by indexing expressions that are about to end.
    """
    temporaries = {s for weak in readers if (s := weak()) is not None and s.handle() is None}
    found = []
    for weak in last_searched() if temporaries else ():
        if (storage := weak()) is not None and storage.op and storage not in temporaries:
            for argument in storage.args:
                if type(argument) is tuple and argument[0] in temporaries:
                    if storage.handle() is None:
                        temporaries.add(storage)
                    else:
                        found.append(weak)
                    break
    return found


def _flush(readers: list[ref[Storage]]) -> None:
    """Materialise readers. A temporary's own readers go first, which usually frees it."""
    for weak in readers:
        reader = weak()
        if reader is not None and reader.op is not None and reader.handle() is None:
            outer = list(map(ref, readers_of(reader)))
            del reader
            _flush(outer)
            reader = weak()
        if reader is not None:
            materialize(reader)


def _conflicts(argument: Argument, destination: View) -> bool:
    """Tell whether writing one element could change the argument at another."""
    if type(argument) is not tuple or argument is destination:
        return False
    if not may_overlap(argument, destination):
        return False
    storage, offset, layout = argument
    shape = destination[2].shape
    return not (
        storage is destination[0]
        and offset == destination[1]
        and layout.role is not Role.TABLE
        and layout.dtype.itemsize == destination[2].dtype.itemsize
        and broadcast_strides(layout, shape) == broadcast_strides(destination[2], shape)
    )


def clear_of(destination: View, args: list[Argument], anywhere: bool = False) -> list[Argument]:
    """Replace by copies the arguments that a write could spoil: of each element in turn, or of
    any element at any time."""
    spoils = may_overlap if anywhere else _conflicts
    return [stored_copy(a) if type(a) is tuple and spoils(a, destination) else a for a in args]


def scatter(table: View, op: Op, args: list[Argument], space: Layout) -> None:
    """Run an operation that writes into `table` at each point of `space`."""
    check_writable(table[2])
    backend = table[0].backend
    with LOCK:
        prepare(backend, args, space)
        if not space.size:
            return
        write(table)
        args = clear_of(table, args, anywhere=True)
        whole = (table[0], table[1], table[2].with_role(Role.TABLE))
        backend.order((), [table[0].memory])
        launch_effect(backend, op, [whole, *args], space)


def expose(view: View) -> int:
    """Return the address of a view, which from now on may be written without our knowing."""
    storage = view[0]
    with LOCK:
        read(view)
        refuse_abandoned(storage)
        mark_exposed(storage)
        _flush(list(map(ref, readers_of(storage))))
        storage.backend.order((), [storage.memory])
        return storage.memory.ptr + view[1]
