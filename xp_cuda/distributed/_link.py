"""Handing arrays to a communicator, which takes only the addresses of contiguous memory."""

import threading
from collections.abc import Callable, Sequence

from xp_cuda._core.array import ndarray
from xp_cuda._core.backend import address_of
from xp_cuda._core.dtypes import DType
from xp_cuda._core.gpu import Communicator, GpuBackend, Message
from xp_cuda._core.layout import Shape, packed
from xp_cuda._core.primitives import copy_into, new_array
from xp_cuda._core.views import place_of
from xp_cuda._engine import LOCK, read, write
from xp_cuda._routines.creation.conversion import asarray
from xp_cuda._routines.manipulation.overlap import may_share_memory

_IN_PLACE = ("all_reduce", "reduce", "broadcast")  # in which NCCL can write over its input


class Link:
    """Its arguments have been checked. Without `out`, a result is a new array."""

    def __init__(self, gpu: GpuBackend, communicator: Communicator, size: int) -> None:
        self._gpu, self.communicator, self._size = gpu, communicator, size
        self._turn = threading.Lock()  # a post lends the engine's lock, and NCCL takes one thread

    def close(self) -> None:
        with self._turn:
            self.communicator.close()

    def gather(self, x: ndarray, out: ndarray | None) -> ndarray:
        return self.collect("all_gather", x, (self._size, *x.shape), out, x.nbytes, "uint8")

    def transpose(self, x: ndarray, out: ndarray | None) -> ndarray:
        nbytes = x.nbytes // self._size

        def messages(source: int, target: int) -> list[Message]:
            return [
                bytes_message(function, start + peer * nbytes, nbytes, peer)
                for peer in range(self._size)
                for function, start in (("send", source), ("recv", target))
            ]

        out = self._new(x.shape, x.dtype) if out is None else out
        return self.fill("all_to_all", x, out, messages)

    def collect(
        self,
        name: str,
        x: ndarray,
        shape: Shape,
        out: ndarray | None,
        count: int,
        dtype: str,
        op: str | None = None,
        rank: int | None = None,
    ) -> ndarray:
        """Run the collective that NCCL has of this name."""
        out = self._new(shape, x.dtype) if out is None else out
        return self.fill(name, x, out, lambda *both: [Message(name, both, count, dtype, op, rank)])

    def _new(self, shape: Shape, dtype: DType) -> ndarray:
        return new_array(self._gpu, packed(shape, dtype))

    def fill(
        self,
        name: str,
        x: ndarray | None,
        out: ndarray,
        messages: Callable[[int, int], Sequence[Message]],
    ) -> ndarray:
        """Post messages that write all of `out`: by way of a new array, if NCCL could not."""
        is_direct = out.flags.c_contiguous
        if x is not None and x.flags.c_contiguous and may_share_memory(x, out):
            is_direct = is_direct and name in _IN_PLACE and place_of(x) == place_of(out)
        target = out if is_direct else self._new(out.shape, out.dtype)
        self.post(name, x, target, messages)
        return delivered(target, out)

    def post(
        self,
        name: str,
        x: ndarray | None,
        target: ndarray | None,
        messages: Callable[[int, int], Sequence[Message]],
    ) -> None:
        """`messages` is given two addresses. They are not exported, so both arrays still fuse."""
        with self._turn, LOCK:
            reads = [] if x is None else [read(asarray(x, order="C"))]
            writes = [] if target is None else [write(target)]
            self._gpu.order([region[0] for region in reads], [region[0] for region in writes])
            addresses = (address_of(found[0]) if found else 0 for found in (reads, writes))
            self.communicator.post(name, [each for each in messages(*addresses) if each.size])


def bytes_message(function: str, address: int, nbytes: int, peer: int) -> Message:
    return Message(function, (address,), nbytes, "uint8", rank=peer)


def delivered(result: ndarray, out: ndarray | None) -> ndarray:
    if out is None or out is result:
        return result
    copy_into(out, result)
    return out
