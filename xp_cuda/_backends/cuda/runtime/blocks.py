"""The driver's two kinds of device memory, both allocated and freed in the order of a stream.

Callers have made the context current. A finalizer may free a block at any time, on any thread.
"""

import os
from typing import Any, NamedTuple

from cuda.bindings import driver as cu

from xp_cuda._backends.cuda.runtime.context import Context
from xp_cuda._backends.cuda.runtime.driver import Gpu, check
from xp_cuda._core.block_sizes import rounded_size
from xp_cuda._core.errors import CudaError


def _address_in(result: tuple[Any, ...]) -> int | None:
    """Return None if there was no room."""
    return None if result[0] == cu.CUresult.CUDA_ERROR_OUT_OF_MEMORY else int(check(result))


def _locate(location: Any, gpu: Gpu) -> None:
    location.type, location.id = cu.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE, int(gpu.handle)


class _Pooled:
    """A stream-ordered pool of the driver's."""

    def __init__(self, gpu: Gpu) -> None:
        properties = cu.CUmemPoolProps()
        properties.allocType = cu.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED
        _locate(properties.location, gpu)
        self._handle = check(cu.cuMemPoolCreate(properties))
        threshold = cu.CUmemPool_attribute.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD
        check(cu.cuMemPoolSetAttribute(self._handle, threshold, cu.cuuint64_t(2**64 - 1)))

    def allocate(self, nbytes: int, stream: Any) -> int | None:
        return _address_in(cu.cuMemAllocFromPoolAsync(nbytes, self._handle, stream))

    def reserved_bytes(self) -> int:
        reserved = cu.CUmemPool_attribute.CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT
        return int(check(cu.cuMemPoolGetAttribute(self._handle, reserved)))

    def trim(self) -> None:
        check(cu.cuMemPoolTrimTo(self._handle, 0))

    def open_to(self, peer: Gpu) -> None:
        access = cu.CUmemAccessDesc()
        access.flags = cu.CUmemAccess_flags.CU_MEM_ACCESS_FLAGS_PROT_READWRITE
        _locate(access.location, peer)
        cu.cuMemPoolSetAccess(self._handle, [access], 1)  # if this fails, copies are only slower


class _Block(NamedTuple):
    nbytes: int
    freed: Any  # the event that its last use comes before


class _Plain:
    """Blocks from `cuMemAlloc`. To free one would wait for the GPU, so they are kept for reuse."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._blocks: dict[int, _Block] = {}  # by address
        self._idle: dict[int, list[int]] = {}  # addresses, by size

    def __contains__(self, address: int) -> bool:
        return address in self._blocks

    def allocate(self, nbytes: int, stream: Any) -> int | None:
        size = rounded_size(nbytes)
        return self._exactly(size, stream) or self._exactly(nbytes, stream)

    def _exactly(self, nbytes: int, stream: Any) -> int | None:
        if idle := self._idle.get(nbytes):
            reused = idle.pop()
            check(cu.cuStreamWaitEvent(stream, self._blocks[reused].freed, 0))
            return reused
        address = _address_in(self._context.beside_captures(cu.cuMemAlloc, nbytes))
        if address is not None:
            freed = check(cu.cuEventCreate(cu.CUevent_flags.CU_EVENT_DISABLE_TIMING))
            self._blocks[address] = _Block(nbytes, freed)
        return address

    def free(self, address: int, stream: Any) -> tuple[Any, ...]:
        block = self._blocks[address]
        result: tuple[Any, ...] = self._context.driver.cuEventRecord(block.freed, stream)
        if not result[0]:
            self._idle.setdefault(block.nbytes, []).append(address)
        return result

    def reserved_bytes(self) -> int:
        return sum(block.nbytes for block in list(self._blocks.values()))

    def idle_counts(self) -> dict[int, int]:
        """Return how many blocks of each size are kept for reuse."""
        return {nbytes: len(idle) for nbytes, idle in list(self._idle.items())}

    def has_idle(self, nbytes: int) -> bool:
        return bool(self._idle.get(rounded_size(nbytes)))

    def trim(self) -> None:
        for idle in list(self._idle.values()):
            while idle:
                address = idle.pop()
                freed = self._blocks.pop(address).freed
                check(cu.cuEventSynchronize(freed))
                check(cu.cuEventDestroy(freed))
                check(cu.cuMemFree(address))


class Blocks:
    """Allocates the kind that is chosen, and frees either."""

    kind: str

    def __init__(self, context: Context) -> None:
        self._context = context
        self._plain = _Plain(context)
        self._kinds: dict[str, _Plain | _Pooled] = {"plain": self._plain}
        if context.gpu.has_memory_pools:
            with context:
                self._kinds["pool"] = _Pooled(context.gpu)
        default = "pool" if context.gpu.has_memory_pools else "plain"
        self.choose(os.environ.get("XP_CUDA_ALLOCATOR") or default, "XP_CUDA_ALLOCATOR")

    def choose(self, kind: str, source: str) -> None:
        if kind not in ("pool", "plain"):
            raise ValueError(f"{source} must be 'pool' or 'plain', not {kind!r}")
        if kind not in self._kinds:
            name = self._context.gpu.name
            raise CudaError(f"the {name} has no memory pools, so {source} must be 'plain'")
        self.kind, self.allocate = kind, self._kinds[kind].allocate

    def is_plain(self, address: int) -> bool:
        return address in self._plain

    def free(self, address: int, stream: Any) -> tuple[Any, ...]:
        """Free a block after the work now on a stream, and return the driver's status."""
        if address in self._plain:
            return self._plain.free(address, stream)
        return tuple(self._context.driver.cuMemFreeAsync(address, stream))

    def reserved_bytes(self) -> int:
        return sum(kind.reserved_bytes() for kind in self._kinds.values())

    def idle_count(self) -> int:
        return sum(self._plain.idle_counts().values())

    def idle_bytes(self) -> int:
        return sum(nbytes * count for nbytes, count in self._plain.idle_counts().items())

    def would_add_plain(self, nbytes: int) -> bool:
        return self.kind == "plain" and not self._plain.has_idle(nbytes)

    def trim(self) -> None:
        for kind in self._kinds.values():
            kind.trim()

    def open_to(self, peer: Gpu) -> None:
        """Let another GPU reach the pool, which takes no notice of what its context may reach."""
        if isinstance(pool := self._kinds.get("pool"), _Pooled):
            pool.open_to(peer)
