"""What an array is a view of: memory, or the expression that will fill it."""

import os
import threading
from collections.abc import Callable
from typing import Any, TypeAlias
from weakref import ref

from xp_cuda._core.backend import Backend, Memory, Op
from xp_cuda._core.layout import Layout

LOCK = threading.RLock()
"""Guards the graph of pending expressions and every call into a backend."""

if hasattr(os, "register_at_fork"):
    # A child must not inherit the lock from a thread that it does not have.
    os.register_at_fork(
        before=LOCK.acquire,
        after_in_parent=LOCK.release,
        after_in_child=LOCK.release,
    )


class Storage:
    """Holds `memory`, or while `op` is set, the pending expression `op(*args)`."""

    __slots__ = (
        "__weakref__",
        "args",
        "backend",
        "consumed",
        "exposed",
        "handle",
        "layout",
        "memory",
        "op",
        "readers",
        "weight",
    )

    memory: Memory
    # Set only on a storage that starts out pending:
    args: "list[Argument]"
    weight: int  # an upper bound on the size of the expression
    consumed: bool  # some kernel has already computed the expression without storing it
    handle: Callable[[], object]  # a weak reference to the array that the user was given

    def __init__(self, backend: Backend, layout: Layout, op: Op | None = None) -> None:
        self.backend = backend
        self.layout = layout
        self.op = op
        self.exposed = False  # another library can write the memory without our knowing
        self.readers: set[ref[Storage]] = set()  # pending storages with this among their args


View: TypeAlias = tuple[Storage, int, Layout]
"""A storage, the byte offset of the first element, and a layout."""

Argument: TypeAlias = Any
"""A View or a NumPy scalar. Hot paths tell them apart with `type(argument) is tuple`."""


def holding(backend: Backend, layout: Layout, memory: Memory) -> Storage:
    storage = Storage(backend, layout)
    storage.memory = memory
    return storage


def allocate(backend: Backend, layout: Layout) -> View:
    """Return a view of new, uninitialised memory."""
    storage = Storage(backend, layout)
    with LOCK:
        storage.memory = backend.allocate(layout.nbytes, layout)
    return storage, 0, layout


def may_overlap(a: View, b: View) -> bool:
    """Tell whether the byte ranges of two views intersect."""
    start_a, start_b = a[1], b[1]
    if a[0] is not b[0]:
        if not (a[0].exposed and b[0].exposed):
            return False
        start_a += a[0].memory.ptr
        start_b += b[0].memory.ptr
    return start_a + a[2].low < start_b + b[2].high and start_b + b[2].low < start_a + a[2].high
