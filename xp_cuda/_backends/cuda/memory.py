"""Device memory, from a stream-ordered pool of the driver's."""

import gc
from collections import defaultdict
from typing import Any

from cuda.bindings import driver as cu

from xp_cuda._backends.cuda.driver import Gpu, check

# Small blocks are recycled here, at a tenth of the cost of a round trip to the driver.
_LARGEST_SPARE = 1 << 20
_SPARE_BUDGET = 32 << 20
_SPARE_OVERHEAD = 1 << 10  # charged to each, which also bounds their number


class OutOfMemoryError(MemoryError):
    """The GPU has no room for an allocation."""


class DeviceMemory:
    __slots__ = ("_nbytes", "_owner", "_pool", "ptr", "shared")

    def __init__(self, pool: "Pool", ptr: int, nbytes: int, owner: object = None) -> None:
        self._pool = pool
        self.ptr = ptr
        self._nbytes = nbytes
        self._owner = owner
        self.shared = owner is not None

    def __del__(self) -> None:
        if self.shared:
            self._pool.call_quietly(self._pool.wait_for_all_streams)
        if self._nbytes:
            self._pool.release(self.ptr, self._nbytes)


class Pool:
    """Allocates for one GPU. All work is on one stream, so a freed block is reusable at once."""

    def __init__(self, gpu: Gpu) -> None:
        self.context = check(cu.cuDevicePrimaryCtxRetain(gpu.handle))
        self.stream = cu.CUstream(0)
        self.bytes_in_use = 0
        self._spares: defaultdict[int, list[int]] = defaultdict(list)
        self._spare_bytes = 0
        # Finalizers run as late as interpreter shutdown, when module globals may be gone.
        self._push, self._pop = cu.cuCtxPushCurrent, cu.cuCtxPopCurrent
        self._free, self.wait_for_all_streams = cu.cuMemFreeAsync, cu.cuCtxSynchronize

        self.activate()
        properties = cu.CUmemPoolProps()
        properties.allocType = cu.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED
        properties.location.type = cu.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE
        properties.location.id = gpu.ordinal
        self._handle = check(cu.cuMemPoolCreate(properties))
        threshold = cu.CUmemPool_attribute.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD
        check(cu.cuMemPoolSetAttribute(self._handle, threshold, cu.cuuint64_t(2**64 - 1)))

    def activate(self) -> None:
        check(cu.cuCtxSetCurrent(self.context))

    def allocate(self, nbytes: int) -> DeviceMemory:
        spares = self._spares.get(nbytes)
        if spares:
            ptr = spares.pop()
            self._spare_bytes -= nbytes + _SPARE_OVERHEAD
        else:
            ptr = self._from_driver(nbytes) if nbytes else 0
        self.bytes_in_use += nbytes
        return DeviceMemory(self, ptr, nbytes)

    def adopt(self, ptr: int, owner: object) -> DeviceMemory:
        return DeviceMemory(self, ptr, 0, owner)

    def _from_driver(self, nbytes: int) -> int:
        self.activate()
        if (
            self._spare_bytes > _SPARE_BUDGET
            or len(self._spares) > _SPARE_BUDGET // _SPARE_OVERHEAD
        ):
            self._free_spares()  # they are of sizes that the program no longer asks for
        result = cu.cuMemAllocFromPoolAsync(nbytes, self._handle, self.stream)
        if result[0] == cu.CUresult.CUDA_ERROR_OUT_OF_MEMORY:
            self.free_unused()
            result = cu.cuMemAllocFromPoolAsync(nbytes, self._handle, self.stream)
        if result[0] == cu.CUresult.CUDA_ERROR_OUT_OF_MEMORY:
            raise OutOfMemoryError(
                f"Unable to allocate {nbytes:,} bytes on the GPU: xp_cuda is using "
                f"{self.bytes_in_use:,}, and {check(cu.cuMemGetInfo())[0]:,} are free"
            )
        return int(check(result))

    def _free_spares(self) -> None:
        spares, self._spares, self._spare_bytes = self._spares, defaultdict(list), 0
        for pointers in list(spares.values()):
            for ptr in pointers:
                check(self._free(ptr, self.stream))

    def free_unused(self) -> None:
        gc.collect()
        self._free_spares()
        check(cu.cuStreamSynchronize(self.stream))
        check(cu.cuMemPoolTrimTo(self._handle, 0))

    def release(self, ptr: int, nbytes: int) -> None:
        self.bytes_in_use -= nbytes
        if nbytes <= _LARGEST_SPARE and self._spare_bytes <= _SPARE_BUDGET:
            self._spares[nbytes].append(ptr)
            self._spare_bytes += nbytes + _SPARE_OVERHEAD
        else:
            self.call_quietly(self._free, ptr, self.stream)

    def call_quietly(self, function: Any, *args: Any) -> None:
        """Call the driver from a finalizer: on any thread, leaving its context as it was."""
        if not self._push(self.context)[0]:
            function(*args)
            self._pop()
