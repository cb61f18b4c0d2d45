"""What an array is a view of: memory, or the expression that will fill it."""

import os
import threading
from collections.abc import Callable
from typing import Any, TypeAlias

from xp_cuda._core.backend import Backend, Memory, Op
from xp_cuda._core.layout import Layout, Role, may_share_bytes

LOCK = threading.RLock()
"""Guards the graph of pending expressions and every call into a backend."""

# An expression's weight counts each operation once and each array input three times.
INPUT_WEIGHT = 3

_TABLE = Role.TABLE

if hasattr(os, "register_at_fork"):
    # A child must not inherit the lock from a thread that it does not have.
    os.register_at_fork(
        before=LOCK.acquire,
        after_in_parent=LOCK.release,
        after_in_child=LOCK.release,
    )


class Storage:
    """Holds `memory`, or while `op` is set, the pending expression `op(*args)`.

    Made by `holding` and `pending_array`, since a call of `__init__` would show in every operation.
    """

    __slots__ = (
        "__weakref__",
        "args",
        "backend",
        "consumed",
        "exposed",
        "handle",
        "layout",
        "memory",
        "notes",
        "op",
        "readers",
        "room",
        "weight",
    )

    backend: Backend
    layout: Layout
    memory: Memory
    op: Op | None
    exposed: bool  # another library can write the memory without our knowing
    weight: int  # an upper bound on what it adds to the size of an expression
    readers: Any  # see readers.py
    room: int  # likewise, and unset while there are none
    notes: dict[str, Any] | None  # see `notes_on`
    # Set only on a storage that starts out pending:
    args: "list[Argument]"
    consumed: bool  # some kernel has already computed the expression without storing it
    handle: Callable[[], object]  # a weak reference to the array that the user was given


View: TypeAlias = tuple[Storage, int, Layout]
"""A storage, the byte offset of the first element, and a layout."""

Argument: TypeAlias = Any
"""A View or a NumPy scalar. Hot paths tell them apart with `type(argument) is tuple`."""


def holding(backend: Backend, layout: Layout, memory: Memory) -> Storage:
    storage = Storage()
    storage.backend = backend
    storage.layout = layout
    storage.memory = memory
    storage.op = None
    storage.exposed = False
    storage.weight = INPUT_WEIGHT
    storage.readers = ()
    return storage


def notes_on(storage: Storage) -> dict[str, Any]:
    """Return a place for what has been learnt of the contents. Any write of ours discards it."""
    notes = getattr(storage, "notes", None) or {}
    # A graph's writes pass the write gate only as they are recorded.
    replays = getattr(storage.memory, "replays", 0) if storage.op is None else 0
    if notes.get("replays", 0) != replays:
        notes = {"replays": replays}
    storage.notes = notes
    return notes


def fill(storage: Storage, memory: Memory) -> None:
    """Replace a pending expression by the memory that holds its values."""
    storage.memory = memory
    storage.op = None
    storage.weight = INPUT_WEIGHT
    del storage.args


def allocate(backend: Backend, layout: Layout) -> View:
    """Return a view of new, uninitialised memory."""
    with LOCK:
        return holding(backend, layout, backend.allocate(layout.nbytes, layout)), 0, layout


def mark_exposed(storage: Storage) -> None:
    """Note that another library has a stored array's address. The caller holds the lock."""
    backend: Any = storage.backend
    if not storage.exposed and backend.name != "cpu":
        backend.share(storage.memory, storage.layout.low, storage.layout.high)
    storage.exposed = backend.guarded = storage.memory.shared = True


def may_overlap(a: View, b: View) -> bool:
    """Tell whether two views share a byte, or are too intricate to tell."""
    distance = b[1] - a[1]
    if a[0] is not b[0]:
        if not (a[0].exposed and b[0].exposed):
            return False
        distance += b[0].memory.ptr - a[0].memory.ptr
    first, second = a[2], b[2]
    if first.low >= distance + second.high or distance + second.low >= first.high:
        return False
    return first.role is _TABLE or second.role is _TABLE or may_share_bytes(first, second, distance)
