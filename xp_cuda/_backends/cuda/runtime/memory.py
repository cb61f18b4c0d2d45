"""Device memory, from the driver or from the user's allocator: its limit, and its reuse."""

import gc
from collections.abc import Callable
from typing import Any

from cuda.bindings import driver as cu

from xp_cuda import _engine as engine
from xp_cuda._backends.cuda.runtime.blocks import Blocks
from xp_cuda._backends.cuda.runtime.driver import check
from xp_cuda._backends.cuda.runtime.queues import Queue
from xp_cuda._backends.cuda.runtime.scheduler import Scheduler
from xp_cuda._core.errors import OutOfMemoryError
from xp_cuda._core.layout import Layout
from xp_cuda._engine import launch_reductions

_ALIGNMENT = 16
_SLACK_BYTES = 512 << 20  # of idle plain blocks, which a program of any size may keep


class Pool(engine.Pool):
    def __init__(self, scheduler: Scheduler, blocks: Blocks) -> None:
        self._scheduler, self.context, self._blocks = scheduler, scheduler.context, blocks
        gpu = self.context.gpu
        super().__init__(scheduler, gpu.memory)
        self._device_bytes, self._most_needed = gpu.memory, 0
        self.cache_droppers: list[Callable[[], None]] = [launch_reductions]
        # Blocks are recycled here while a round trip to the driver would outlast their kernel.
        self.largest_spare = 32 << 20
        self.spare_room = self._spare_budget = min(gpu.memory // 64, 256 << 20)

    def fresh(self, nbytes: int, block_bytes: int, layout: Layout | None) -> tuple[int, Any]:
        """Return an address, and its owner if the user's allocator has given it."""
        if self.bytes_in_use + nbytes > self.capacity:
            self.free_unused()
            if self.bytes_in_use + nbytes > self.capacity:
                raise self._out_of_memory(nbytes, layout)
        if self._scheduler.capture is None:
            self.context.drop_finished()
            if self._scheduler.quarantine.is_full:
                self._scheduler.empty_quarantine()
        owner = None if self.allocator is None else self._from_allocator(self.allocator, nbytes)
        if owner is None:
            return self._from_driver(block_bytes, layout), None
        return owner.ptr, owner

    def scratch(self, purpose: str, nbytes: int) -> int:
        """Return the address of the queue's own zeroed block, which lasts and is not counted."""
        queue = self._scheduler.launch_queue
        if purpose not in queue.scratch:
            memory = self.adopt(self._from_driver(nbytes, None), None)
            memory.nbytes = nbytes
            self._scheduler.thread.queue.clear(memory.ptr, nbytes)
            queue.scratch[purpose] = memory
            if capture := self._scheduler.capture:  # it lasts only as the graph does, so it counts
                capture.memories[memory] = None
                self.bytes_in_use += nbytes
        return int(queue.scratch[purpose].ptr)

    def _from_allocator(self, allocator: Callable[[int], Any], nbytes: int) -> Any:
        try:
            block = allocator(nbytes)
        except MemoryError:
            self.free_unused()
            block = allocator(nbytes)
        if block is NotImplemented:
            return None
        ptr = getattr(block, "ptr", None)
        if not isinstance(ptr, int) or not ptr or ptr % _ALIGNMENT:
            raise TypeError(
                "an allocator must return an object whose `ptr` is a device address, "
                f"a multiple of {_ALIGNMENT}; got {block!r}"
            )
        return block

    def _from_driver(self, nbytes: int, layout: Layout | None) -> int:
        queue = self._scheduler.thread.queue
        if (
            self.spare_room <= 0
            or len(queue.spares) * self.OVERHEAD_OF_A_SPARE > self._spare_budget
        ):
            self._free_spares()  # they are of sizes that the program no longer asks for
        with self.context:
            if self._blocks.would_add_plain(nbytes) and self._scheduler.capture is None:
                self._stop_hoarding(self.bytes_in_use + nbytes)
            address = self._blocks.allocate(nbytes, queue.stream_for_allocation)
            if address is None:
                self.free_unused()
                address = self._blocks.allocate(nbytes, queue.stream_for_allocation)
        if address is None:
            raise self._out_of_memory(nbytes, layout)
        return address

    def _stop_hoarding(self, needed: int) -> None:
        """Plain blocks are never split or joined, so those of past sizes would pile up."""
        self._most_needed = max(self._most_needed, needed)
        cached = self._blocks.idle_bytes() + self._spare_budget - self.spare_room
        if needed + cached > min(self.capacity, 2 * self._most_needed + _SLACK_BYTES):
            self._free_spares()
            self._blocks.trim()

    def _out_of_memory(self, nbytes: int, layout: Layout | None) -> OutOfMemoryError:
        purpose = "working space"
        if layout is not None:
            purpose = f"an array with shape {layout.shape} and data type {layout.dtype}"
        limit = f", and the limit is {self.limit:,}" if self.limit else ""
        return OutOfMemoryError(
            f"Unable to allocate {nbytes:,} bytes for {purpose}: {self.bytes_in_use:,} bytes "
            f"are in use, {self.device_memory()[0]:,} are free on the GPU{limit}"
        )

    @property
    def limit(self) -> int:
        return self.capacity if self.capacity < self._device_bytes else 0

    @property
    def kind(self) -> str:
        return self._blocks.kind

    def set_kind(self, kind: str) -> None:
        if kind != self.kind:
            self._blocks.choose(kind, "the kind of memory")
            self.era += 1
            self._free_spares()

    def device_memory(self) -> tuple[int, int]:
        """Return the GPU's free and total bytes."""
        with self.context:
            free, total = check(cu.cuMemGetInfo())
        return free, total

    def reserved_bytes(self) -> int:
        with self.context:
            return self._blocks.reserved_bytes()

    def spare_count(self) -> int:
        queues = self._scheduler.queues
        spares = sum(len(blocks) for queue in queues for blocks in queue.spares.values())
        return spares + self._blocks.idle_count()

    def _free_spares(self) -> None:
        self.spare_room = self._spare_budget
        with self.context:
            for queue in self._scheduler.queues:
                for nbytes in list(queue.spares):
                    for ptr in queue.spares.pop(nbytes):
                        check(self._blocks.free(ptr, queue.lend()))

    def free_unused(self) -> None:
        """Give garbage, cached plans and cached blocks back to the driver."""
        gc.collect()
        if self._scheduler.capture is None:
            for drop in self.cache_droppers:
                drop()
            self._free_spares()
            self._scheduler.wait_for_device()
            with self.context:
                self._blocks.trim()

    def release(
        self, ptr: int, queue: Queue, readers: tuple[Queue, ...], owner: object, exported: int
    ) -> None:
        """Free a block once all the work that uses it has run. Called by its finalizer.

        `exported` is its size, if it is ours and another library has had its address.
        """
        context, quarantine = self.context, self._scheduler.quarantine

        def free() -> None:
            needs_event = owner is not None or self._blocks.is_plain(ptr)
            if needs_event and context.is_recording(queue.stream_for_allocation):
                quarantine.add(ptr, 0, owner)
                return
            for reader in readers:
                context.chain(reader.lend(), queue.lend())
            if owner is None:
                self._blocks.free(ptr, queue.lend())
            else:
                context.drop_finished()
                context.keep_until_done(queue.lend(), owner)

        if exported:
            quarantine.add(ptr, exported, owner)
        else:
            context.finalize(free)
