"""The write gate: a write must not change what any pending expression evaluates to."""

from itertools import starmap
from operator import setitem
from weakref import ref

from xp_cuda._core.backend import Op, Region
from xp_cuda._core.fusion import Fusion
from xp_cuda._core.launching import launch_map, launch_replacement, launch_scatter
from xp_cuda._core.layout import Layout, Role, broadcast_strides, compacted
from xp_cuda._core.pending import materialize, prepare, read, stored_copy
from xp_cuda._core.readers import readers_of, suspects
from xp_cuda._core.storage import (
    LOCK,
    Argument,
    Storage,
    View,
    fill,
    holding,
    mark_exposed,
    may_overlap,
)

# Past this many, readers are materialised wherever they read: that keeps each write O(1).
_MAX_SPARED_READERS = 8


_READONLY = Role.READONLY


def check_writable(layout: Layout) -> None:
    if layout.role is _READONLY:
        raise ValueError("assignment destination is read-only")


def store(destination: View, op: Op, args: list[Argument]) -> None:
    """Write `op(*args)` to a view, as if the arguments had been read in full beforehand."""
    target, offset, layout = destination
    backend = target.backend
    if layout.role is _READONLY:
        check_writable(layout)
    with LOCK:
        prepare(backend, args, layout)
        if not layout.size:
            return
        target.notes = None
        is_simple = target.op is None and not target.exposed
        for argument in args:
            if type(argument) is tuple and argument[0] is target and argument is not destination:
                is_simple = is_simple and not _conflicts(argument, destination)
        endangered, exactly = _endangered(destination)
        if endangered or not is_simple:
            whole = layout.nbytes == target.layout.nbytes and layout.dense and not target.exposed
            if whole and _overwrite_elsewhere(destination, op, args):
                return
            if whole or not is_simple:
                materialize(target)
                args = clear_of(destination, args)
                endangered, exactly = _endangered(destination)
            if endangered and exactly and _set_aside(endangered, destination, op, args):
                return
            _flush(endangered)
        launch_map(backend, op, args, (target.memory, offset, layout))


def _overwrite_elsewhere(destination: View, op: Op, args: list[Argument]) -> bool:
    """Replace a whole storage by writing to new memory, if its old contents are still needed.

    Its readers keep the old memory and stay pending, so `a += b * a` is a single kernel.
    """
    target, offset, layout = destination
    backend = target.backend
    if target.op is None and (target.memory.fixed or backend.capturing):
        return False  # a graph will go on using this address
    if readers_of(target):
        materialize(target)
        # A small reader must not pin the whole of the old memory.
        _flush([ref(s) for s in readers_of(target) if s.layout.size < layout.size])
    if not (target.op or readers_of(target) or any(_conflicts(a, destination) for a in args)):
        return False

    memory = backend.allocate(layout.nbytes, layout)
    # Keeping the target's own expression would be a wasted store.
    keep_threshold = Fusion.NEVER if target.op else Fusion.WHEN_RECOMPUTED
    launch_map(backend, op, args, (memory, offset, layout), keep_threshold)
    if target.op is not None:
        fill(target, memory)
        return True
    readers = readers_of(target)
    old = holding(backend, target.layout, target.memory)
    changes = [
        (reader.args, place, (old, *argument[1:]))
        for reader in readers
        for place, argument in enumerate(reader.args)
        if type(argument) is tuple and argument[0] is target
    ]
    redirection = starmap(setitem, changes)
    target.memory = memory
    target.readers = ()
    any(redirection)  # in one step, which nothing can interrupt
    return True


def _set_aside(
    readers: list[ref[Storage]], destination: View, op: Op, args: list[Argument]
) -> bool:
    """Store an expression, and in the same kernel keep the view's old values for its readers.

    They stay pending, so `a[i] = a[i] * 2` is a single kernel. Anything else is declined.
    """
    for argument in args:
        if type(argument) is tuple and argument[0].op is not None:
            break
    else:
        return False
    backend, layout = destination[0].backend, compacted(destination[2])
    old = holding(backend, layout, backend.allocate(layout.nbytes, layout))
    changes = []
    for weak in readers:
        if (reader := weak()) is not None:
            for place, argument in enumerate(reader.args):
                if type(argument) is tuple and argument == destination:
                    changes.append((reader.args, place, (old, 0, layout)))
    redirection, launches = starmap(setitem, changes), backend.launches
    try:
        launch_replacement(op, args, destination, (old.memory, 0, layout))
    finally:  # a KeyboardInterrupt may come on either side of the launch
        if backend.launches != launches:
            any(redirection)
    return True


def write(view: View) -> Region:
    """Return the memory behind a view, safe to modify. The caller holds the lock."""
    region = read(view)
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
    return found, exactly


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
        launch_scatter(backend, op, [whole, *args], space)


def expose(view: View) -> int:
    """Return the address of a view, which from now on may be written without our knowing."""
    storage = view[0]
    with LOCK:
        read(view)
        mark_exposed(storage)
        _flush(list(map(ref, readers_of(storage))))
        storage.backend.order((), [storage.memory])
        storage.memory.shared = True
        return storage.memory.ptr + view[1]
