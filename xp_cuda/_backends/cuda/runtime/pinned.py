"""Page-locked host memory, which the GPU can copy while the host goes on."""

from cuda.bindings import driver as cu

from xp_cuda._backends.cuda.runtime.context import Context
from xp_cuda._backends.cuda.runtime.driver import check
from xp_cuda._core.errors import OutOfMemoryError


def allocate_pinned(context: Context, nbytes: int) -> int:
    with context:
        result = cu.cuMemHostAlloc(max(nbytes, 1), cu.CU_MEMHOSTALLOC_PORTABLE)
    if result[0] == cu.CUresult.CUDA_ERROR_OUT_OF_MEMORY:
        raise OutOfMemoryError(f"Unable to allocate {nbytes:,} bytes of pinned host memory")
    return int(check(result))


class PinnedBytes:
    """Offers its memory to `numpy.asarray`."""

    _address = 0

    def __init__(self, context: Context, nbytes: int) -> None:
        self._context = context
        self._address = allocate_pinned(context, nbytes)
        data = (self._address, False)
        self.__array_interface__ = {
            "version": 3,
            "shape": (nbytes,),
            "typestr": "|u1",
            "data": data,
        }

    def __del__(self) -> None:
        if address := self._address:
            free = self._context.driver.cuMemFreeHost
            self._context.finalize(lambda: free(address))
