"""Bounds pending expressions, and launches them. Holds the read gate."""

import os
from collections.abc import Iterable

from xp_cuda._core.backend import Backend, Op, Region, copy_op
from xp_cuda._core.fusion import Fusion
from xp_cuda._core.launching import launch_map, launch_together
from xp_cuda._core.layout import Layout, Role, packed
from xp_cuda._core.readers import all_pending, readers_of
from xp_cuda._core.storage import INPUT_WEIGHT, LOCK, Argument, Storage, View, fill, holding

max_weight = 0 if os.environ.get("XP_CUDA_FUSION") == "0" else 80

# A broadcast operand is recomputed for every element of the result, so only a light one is fused.
_MAX_BROADCAST_WEIGHT = 8
SMALL_RESULT = 1 << 17
_ANY_WEIGHT = 1 << 20

_MIN_SWEEP_INTERVAL = 256 << 20


def prepare(backend: Backend, args: Iterable[Argument], result: Layout) -> int:
    """Materialise the arguments that cannot be fused into a new operation; return their weight."""
    weight = 0
    for argument in args:
        if type(argument) is tuple:
            source, _, layout = argument
            if source.backend is not backend:
                raise mixed_devices(backend, source.backend)
            if source.op is not None and (
                layout is not source.layout
                or (layout.size != result.size and source.weight > fusable_weight(layout, result))
            ):
                materialize_one(source)
            weight += source.weight
    return weight if weight < max_weight else _fit_bound(args)


def fusable_weight(operand: Layout, result: Layout) -> int:
    """Return the most that a pending operand may weigh, and be fused into an operation."""
    if operand.size == result.size:
        return _ANY_WEIGHT
    return _MAX_BROADCAST_WEIGHT if operand.size == 1 or result.size <= SMALL_RESULT else 0


def mixed_devices(a: Backend, b: Backend) -> ValueError:
    return ValueError(
        f"arrays are on different devices, {a.name} and {b.name}: move one with x.to_device(...)"
    )


def _fit_bound(args: Iterable[Argument]) -> int:
    """Materialise arguments, heaviest first, until an operation on them is within the bound."""
    views = [argument for argument in args if type(argument) is tuple]
    with LOCK:
        while True:
            # The running weights count a shared subexpression once per use; this counts it once.
            weight = _weigh(*members(views))
            fusable = [view[0] for view in views if view[0].op is not None]
            if weight < max_weight or not fusable:
                return weight
            # Storing all that is held restarts the variables of a loop together, so that its
            # kernels repeat.
            materialize(max(fusable, key=lambda storage: storage.weight), Fusion.ALWAYS)


def members(views: list[View]) -> tuple[set[View], set[Storage]]:
    """Return the stored views that some views are or read, and the pending storages on the way."""
    inputs: set[View] = set()
    pending: set[Storage] = set()
    queue = [*views]
    for argument in queue:
        if type(argument) is tuple:
            storage = argument[0]
            if storage.op is None:
                inputs.add(argument)
            elif storage not in pending:
                pending.add(storage)
                queue += storage.args
    return inputs, pending


def _weigh(inputs: set[View], pending: set[Storage]) -> int:
    return INPUT_WEIGHT * len(inputs) + len(pending)


def materialize(storage: Storage, keep_threshold: int = Fusion.WHEN_RECOMPUTED) -> None:
    """Give a storage its memory, if it is pending. The caller holds the lock."""
    op, backend, layout = storage.op, storage.backend, storage.layout
    if op is None:
        return
    memory = backend.allocate(layout.nbytes, layout)
    if layout.size:
        launch_map(backend, op, storage.args, (memory, 0, layout), keep_threshold)
    fill(storage, memory)


def materialize_one(storage: Storage) -> None:
    with LOCK:
        materialize(storage)


def computed(backend: Backend, op: Op, args: list[Argument], layout: Layout) -> View:
    """Launch `op(*args)` into new memory. The caller holds the lock."""
    prepare(backend, args, layout)
    memory = backend.allocate(layout.nbytes, layout)
    if layout.size:
        launch_map(backend, op, args, (memory, 0, layout))
    return holding(backend, layout, memory), 0, layout


def stored_copy(view: View) -> View:
    """Return a copy of a view in C order. The caller holds the lock."""
    dtype = view[2].dtype
    return computed(view[0].backend, copy_op(dtype), [view], packed(view[2].shape, dtype))


def materialize_together(storages: list[Storage]) -> None:
    """Materialise several storages, in one kernel where neighbours share work or inputs."""
    with LOCK:
        group: list[Storage] = []
        inputs: set[View] = set()
        steps: set[Storage] = set()
        for storage in storages:
            if storage.op is None:
                continue
            own_inputs, own_steps = members([(storage, 0, storage.layout)])
            if group and (
                storage.layout.shape != group[0].layout.shape
                or (inputs.isdisjoint(own_inputs) and steps.isdisjoint(own_steps))
                or _weigh(inputs | own_inputs, steps | own_steps) > 2 * max_weight
            ):
                _materialize_group(group)
                group, inputs, steps = [], set(), set()
            group.append(storage)
            inputs |= own_inputs
            steps |= own_steps
        _materialize_group(group)


def _materialize_group(group: list[Storage]) -> None:
    group = [storage for storage in group if storage.op is not None]
    if len(group) == 1:
        materialize(group[0])
    elif group:
        launch_together(group)


def _outermost_pending() -> list[Storage]:
    """Return the pending storages that are more than a temporary inside another expression."""
    found = [s for s in all_pending() if s.handle() is not None or not readers_of(s)]
    return sorted(found, key=lambda storage: (storage.layout.shape, -storage.weight))


def materialize_all() -> None:
    with LOCK:
        while outermost := _outermost_pending():
            materialize_together(outermost)
            del outermost


def release_inputs(backend: Backend) -> None:
    """Materialise the expressions that keep more memory alive than their results would take.

    Runs each time the memory in use has doubled, and more often as the device fills up.
    """
    for storage in _outermost_pending():
        if storage.op is not None and storage.backend is backend:
            sources = {view[0] for view in members([(storage, 0, storage.layout)])[0]}
            retained = sum(s.layout.nbytes for s in sources if s.layout.role is not Role.IOTA)
            if retained > storage.layout.nbytes:
                materialize(storage)
    used = backend.bytes_in_use
    headroom = min(used, (backend.capacity - used) // 4)
    backend.sweep_above = used + max(headroom, min(_MIN_SWEEP_INTERVAL, backend.capacity // 16))


def read(view: View) -> Region:
    """The read gate: return the memory behind a view. The caller holds the lock."""
    storage, offset, layout = view
    if storage.op is not None:
        materialize(storage)
    return storage.memory, offset, layout


def fuse(views: list[View]) -> Fusion:
    """Return the expression of same-shaped views, for a primitive that stores none of it."""
    for storage, _, layout in views:
        if layout is not storage.layout:
            materialize(storage)
    fusion = Fusion(views[0][2].shape, Fusion.NEVER)
    fusion.results = tuple(map(fusion.add, views))
    return fusion
