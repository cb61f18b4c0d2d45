"""Stores that leave the destination's readers pending, by pointing them at values that stay.

A KeyboardInterrupt can come at any call, so the readers are changed in one step with no call in it.
The caller holds the lock.
"""

from itertools import starmap
from operator import setitem
from weakref import ref

from xp_cuda._core.backend import Op, copy_op
from xp_cuda._core.fusion import Fusion
from xp_cuda._core.launching import launch_map, launch_replacement
from xp_cuda._core.layout import Gaps, compacted
from xp_cuda._core.storage import INPUT_WEIGHT, Argument, Storage, View, fill, holding


def replace_memory(
    readers: list[ref[Storage]], destination: View, op: Op, args: list[Argument], gaps: Gaps
) -> None:
    """Give a storage new memory, with `op(*args)` in a view and the old bytes in its gaps.

    The readers of the view keep the old memory, so `a += b * a` is a single kernel.
    """
    target, offset, layout = destination
    backend = target.backend
    memory = backend.allocate(target.layout.nbytes, target.layout)
    # Keeping the target's own expression would be a wasted store.
    keep_threshold = Fusion.NEVER if target.op else Fusion.WHEN_RECOMPUTED
    launch_map(backend, op, args, (memory, offset, layout), keep_threshold)
    if target.op is not None:
        fill(target, memory)
        return
    for start, gap in gaps:
        launch_map(backend, copy_op(gap.dtype), [(target, start, gap)], (memory, start, gap))
    old = holding(backend, target.layout, target.memory)
    changes = []
    for weak in readers:
        if (reader := weak()) is not None and reader.op is not None:
            for place, argument in enumerate(reader.args):
                if type(argument) is tuple and argument[0] is target:
                    changes.append((reader.args, place, (old, argument[1], argument[2])))
    others = target.readers and _without(target.readers, readers)
    redirection = starmap(setitem, changes)
    target.memory, target.readers = memory, others
    any(redirection)


def _without(entries: list[ref[Storage]], dropped: list[ref[Storage]]) -> list[ref[Storage]]:
    identities = set(map(id, dropped))  # a dead reference has no hash
    return [weak for weak in entries if id(weak) not in identities]


def replace_part(
    readers: list[ref[Storage]], destination: View, op: Op, args: list[Argument]
) -> bool:
    """Store an expression in a view that its readers read exactly, or return False.

    So `a[i] = a[i] * 2` is a single kernel.
    """
    for argument in args:
        if type(argument) is tuple and argument[0].op is not None:
            break
    else:
        return False
    value, layout = argument[0], destination[2]
    if (
        readers.count(ref(value)) == len(readers)
        and op is copy_op(value.layout.dtype)
        and op.output is layout.dtype
        and value.layout.shape == layout.shape
        and (layout.dense or not layout.may_overlap_itself())
        and not value.backend.capturing  # the store may never run
    ):
        _become_destination(value, destination, op, args)
    else:
        _set_aside(readers, destination, op, args)
    return True


def _become_destination(value: Storage, destination: View, copy: Op, args: list[Argument]) -> None:
    """The one reader is the value that is assigned, which can be read back from there."""
    target, offset, layout = destination
    backend = target.backend
    launches = backend.launches
    try:
        launch_map(backend, copy, args, (target.memory, offset, layout))
    finally:
        if backend.launches != launches and value.op is not None:
            value.op, value.args, value.weight = copy, [destination], INPUT_WEIGHT + 1


def _set_aside(
    readers: list[ref[Storage]], destination: View, op: Op, args: list[Argument]
) -> None:
    """The kernel that stores also copies the old values, for the readers."""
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
    finally:
        if backend.launches != launches:
            any(redirection)
