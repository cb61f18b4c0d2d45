"""Arrays that a capture made. They hold nothing until its graph runs, which may be never.

A GPU refuses to read their memory, in `order`. Here the gates see to it that nothing pending would,
since a pending expression can be launched by any line. The caller holds the lock.
"""

from collections.abc import Iterable
from typing import Any

from xp_cuda._core.backend import Backend
from xp_cuda._core.pending import members
from xp_cuda._core.readers import all_pending
from xp_cuda._core.storage import Argument, Storage, View, fill


def _is_unfilled(storage: Storage) -> bool:
    return storage.op is None and getattr(storage.memory, "unfilled", False)


def _unfilled_inputs(args: Iterable[Argument]) -> list[Storage]:
    return [view[0] for view in members(list(args))[0] if _is_unfilled(view[0])]


def abandon_dependents(gpu: Any) -> None:
    """Leave unfilled, and with no memory, all that is pending on work that will never run."""
    for storage in [s for s in all_pending() if s.backend is gpu and _unfilled_inputs(s.args)]:
        nothing = gpu.adopt(0, None)
        nothing.unfilled = True
        fill(storage, nothing)


def can_defer(backend: Backend, args: list[Argument]) -> bool:
    """Tell whether no operand is exposed. For an unfilled one, raise now what a launch would."""
    private = True
    for argument in args:
        if type(argument) is tuple and (storage := argument[0]).op is None:
            private = private and not storage.exposed
            if backend.ordering and _is_unfilled(storage):
                backend.order((storage.memory,), ())
    return private


def refuse_abandoned(storage: Storage) -> None:
    """For an access that may keep some of the contents, or come before a launch."""
    if _is_unfilled(storage):
        gpu: Any = storage.backend
        gpu.refuse_abandoned(storage.memory)


def prepare_store(destination: View, args: list[Argument]) -> None:
    """A store to the whole of an array fills it."""
    target, _, layout = destination
    if not _is_unfilled(target):
        return
    if layout.nbytes != target.layout.nbytes or not layout.dense:
        refuse_abandoned(target)
        return
    gpu: Any = target.backend
    gpu.order([source.memory for source in _unfilled_inputs(args)], ())
    if not target.memory.ptr:
        target.memory = gpu.allocate(target.layout.nbytes, target.layout)
    gpu.note_filled(target.memory)
