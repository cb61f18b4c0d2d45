"""Hands an expression to its backend. One that it has run before is only given new addresses.

Most launches repeat an earlier one, and on small arrays a `Fusion` costs as much as the launch.
So a quick walk first looks for a `Repeat`. The caller of any function here holds the lock.
"""

from dataclasses import dataclass
from typing import Any

from xp_cuda._core.backend import Backend, Op, Reduction, Region, Repeat
from xp_cuda._core.fusion import Fusion
from xp_cuda._core.layout import PLAN_CACHE_SIZE, Layout, Shape
from xp_cuda._core.storage import Argument, Storage, View, fill, holding

_Miss = tuple[tuple[Any, ...], list[Storage]]  # a key that has no Repeat, and what is pending


@dataclass(slots=True, eq=False)
class Fold:
    """A reduction, planned for one shape. Like a Layout, it is hashed by identity."""

    reduction: Reduction
    shape: Shape
    terms: int  # the number of elements that go into each result
    computed: Layout
    returned: Layout  # the same memory, with the reduced axes if they are kept


def launch_map(
    backend: Backend,
    op: Op,
    args: list[Argument],
    out: Region,
    keep_threshold: int = Fusion.WHEN_RECOMPUTED,
) -> None:
    """Write `op(*args)`, for arguments that have been prepared."""
    keeps_all = not keep_threshold  # Fusion.ALWAYS
    if miss := _repeat(backend, [out[2], keep_threshold, op], args, (out,), keeps_all):
        fusion = Fusion(out[2].shape, keep_threshold)
        fusion.write(fusion.add_op(op, args), out)
        _finish(backend, fusion, backend.map(fusion), miss)


def launch_replacement(op: Op, args: list[Argument], destination: View, old: Region) -> None:
    """Write `op(*args)` to a stored view, and in the same kernel copy what it held to `old`."""
    target, offset, layout = destination
    backend, out = target.backend, (target.memory, offset, layout)
    if miss := _repeat(backend, [layout, old[2], op], [*args, destination], (old, out)):
        fusion = Fusion(layout.shape)
        position = fusion.add_op(op, args)
        fusion.write(fusion.add(destination), old)
        fusion.write(position, out)
        _finish(backend, fusion, backend.map(fusion), miss)


def launch_together(storages: list[Storage]) -> None:
    """Fill several pending storages of one shape."""
    backend, views = storages[0].backend, [(s, 0, s.layout) for s in storages]
    if miss := _repeat(backend, [tuple([view[2] for view in views])], views, ()):
        fusion = Fusion(views[0][2].shape)
        for view in views:
            fusion.keep(view[0], fusion.add(view))
        _finish(backend, fusion, backend.map(fusion), miss)


def launch_reduction(
    backend: Backend, op: Op | None, args: list[Argument], fold: Fold, divisor: float
) -> Storage:
    """Fold `op(*args)`, or with no `op` the one argument. The arguments have been prepared."""
    layout = fold.computed
    out = backend.allocate(layout.nbytes, layout), 0, layout
    if miss := _repeat(backend, [fold, divisor, op], args, (out,)):
        fusion = Fusion(fold.shape)
        fusion.results = (fusion.add(args[0]) if op is None else fusion.add_op(op, args),)
        _finish(backend, fusion, backend.reduce(fusion, fold.reduction, out, divisor), miss)
    return holding(backend, layout, out[0])


def launch_effect(backend: Backend, op: Op, args: list[Argument], space: Layout) -> None:
    """Run an operation at each point of `space`, for what it writes to a table or a mailbox."""
    if miss := _repeat(backend, [space.shape, op], args, ()):
        fusion = Fusion(space.shape, Fusion.NEVER)
        fusion.add_op(op, args)
        _finish(backend, fusion, backend.map(fusion), miss)


def _repeat(
    backend: Backend,
    key: list[Any],
    args: list[Argument],
    outputs: tuple[Region, ...],
    keeps_all: bool = False,
) -> _Miss | None:
    inputs: list[View] = []
    scalars: list[Any] = []
    steps: list[Storage] = []
    recomputed: list[Storage] = []
    _trace(args, key, inputs, scalars, steps, recomputed)
    if recomputed or keeps_all:  # some values might be stored this time
        key += [(s.layout, s in recomputed, s.handle() is None) for s in steps]
    known = backend.repeats.get(tuple(key))
    if known is not None:
        repeat, kept = known
        if kept:
            kept = [steps[place] for place in kept]
            outputs = (*map(_room_for, kept), *outputs)
        addresses = [storage.memory.ptr + offset for storage, offset, _ in inputs]
        for memory, offset, _ in outputs:
            addresses.append(memory.ptr + offset)
        if backend.ordering:
            backend.order([view[0].memory for view in inputs], [region[0] for region in outputs])
        if repeat(addresses, scalars):
            if kept:
                for storage, region in zip(kept, outputs, strict=False):
                    fill(storage, region[0])
            return None
    for storage in steps:  # the Fusion must find them as they were
        storage.consumed = storage in recomputed
    return tuple(key), steps


def _trace(
    args: list[Argument],
    key: list[Any],
    inputs: list[View],
    scalars: list[Any],
    steps: list[Storage],
    recomputed: list[Storage],
) -> None:
    """List all that a Fusion would go by, and the inputs and scalars in its order."""
    for argument in args:
        if type(argument) is not tuple:
            key.append(type(argument))
            scalars.append(argument)
        elif (storage := argument[0]).op is None:
            if argument in inputs:
                key.append(inputs.index(argument))
            else:
                key.append(argument[2])
                inputs.append(argument)
        elif storage.consumed and storage in steps:
            key.append((steps.index(storage),))
        else:
            if storage.consumed:
                recomputed.append(storage)
            storage.consumed = True
            steps.append(storage)
            key.append(storage.op)
            _trace(storage.args, key, inputs, scalars, steps, recomputed)


def _room_for(storage: Storage) -> Region:
    return storage.backend.allocate(storage.layout.nbytes, storage.layout), 0, storage.layout


def _finish(backend: Backend, fusion: Fusion, repeat: Repeat, miss: _Miss) -> None:
    key, steps = miss
    if len(backend.repeats) >= PLAN_CACHE_SIZE:
        backend.repeats.clear()
    backend.repeats[key] = repeat, list(map(steps.index, fusion.kept))
    fusion.commit()
