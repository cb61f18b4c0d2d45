"""Copies from one GPU to another."""

from functools import cache

from cuda.bindings import driver as cu

from xp_cuda._backends.cuda.runtime.driver import check
from xp_cuda._backends.cuda.runtime.events import Event
from xp_cuda._backends.cuda.runtime.parts import Runtime


@cache
def _connect(owner: Runtime, visitor: Runtime) -> None:
    """Let one GPU reach another's memory. Where it cannot, the driver copies by way of the host."""
    failed, can_reach = cu.cuDeviceCanAccessPeer(visitor.gpu.handle, owner.gpu.handle)
    if can_reach and not failed:
        with visitor.context:
            cu.cuCtxEnablePeerAccess(owner.context.handle, 0)  # another library may have done so
        with owner.context:
            owner.blocks.open_to(visitor.gpu)


def _follow(later: Runtime, earlier: Runtime) -> None:
    """Make the thread's stream on one GPU wait for the work so far of that on another."""
    event = Event(earlier.context, timed=False)
    event.record(earlier.scheduler.thread.queue.lend())
    later.scheduler.hold_up(later.scheduler.thread.queue.lend(), event)


def copy_to_peer(source: Runtime, start: int, target: Runtime, landing: int, nbytes: int) -> None:
    """Copy after the work so far on both streams, and ahead of all later work on either."""
    for runtime in (source, target):
        runtime.scheduler.refuse_capture("A copy between GPUs")
        runtime.context.note(transfers=1, transferred_bytes=nbytes)
    _connect(source, target)
    _connect(target, source)
    _follow(source, target)  # whose earlier work may still be using the memory that it has given
    with source.context:
        ends = landing, target.context.handle, start, source.context.handle
        check(cu.cuMemcpyPeerAsync(*ends, nbytes, source.scheduler.thread.queue.lend()))
    _follow(target, source)
