"""NCCL for ranks that are threads, on arrays of the cpu device.

It has the real one's gaps: no complex, bool or 16-bit integers, and a `min` that drops NaN.
"""

import contextlib
import ctypes
import os
import threading
from collections import defaultdict, deque
from types import SimpleNamespace

import numpy as np

from xp_cuda._backends.cuda.libraries import nccl
from xp_cuda._core import device
from xp_cuda.distributed import _group

DTYPES = [
    "int8",
    "uint8",
    "int32",
    "uint32",
    "int64",
    "uint64",
    "float16",
    "float32",
    "float64",
    "bfloat16",
]
OPS = np.add, np.multiply, np.fmax, np.fmin
IN_PROGRESS = 7


def elements(address, count, code):
    dtype = np.dtype(DTYPES[code])
    return np.frombuffer((ctypes.c_char * (count * dtype.itemsize)).from_address(address), dtype)


class Context(contextlib.nullcontext):
    kernel_count = 0


class Comm:
    def __init__(self, world=None, rank=0):
        self.world, self.rank, self.handle = world, rank, id(self)
        self.calls, self.error, self.ending = [], 0, None


class MockNccl:
    """A call is in progress until its peers have made theirs, and is then carried out."""

    Comm, __version__ = Comm, "2.32.7"

    class NCCLError(Exception):
        def __init__(self, status):
            super().__init__(f"mock status {status}")
            self.status = status

    def __init__(self):
        self.comms, self.log, self._worlds, self._lock = [], [], {}, threading.RLock()
        # While this is a list, calls seem to be launched, and the stream stops at the first.
        self.stalled = None

    def install(self, monkeypatch):
        cpu, cells = device.backend_for("cpu"), []

        def new_cell(context, nbytes):
            cells.append(ctypes.create_string_buffer(nbytes))
            return ctypes.addressof(cells[-1])

        def join_group(*arguments):
            return nccl.Communicator(self.runtime, *arguments)

        self.runtime = SimpleNamespace(
            context=Context(),
            scheduler=SimpleNamespace(
                thread=SimpleNamespace(queue=SimpleNamespace(lend=int)),
                capturing=False,
                is_idle=bool,
            ),
            kernels=SimpleNamespace(launching=lambda name: contextlib.nullcontext(0)),
        )
        monkeypatch.setattr(nccl, "bindings", lambda: self)
        monkeypatch.setattr(nccl, "cu", self)
        monkeypatch.setattr(nccl, "allocate_pinned", new_cell)
        monkeypatch.setattr(device, "_default_backend", lambda: cpu)
        monkeypatch.setattr(_group, "require_gpu", lambda backend, feature: cpu)
        monkeypatch.setattr(type(cpu), "join_group", staticmethod(join_group), raising=False)
        new_id = staticmethod(nccl.new_group_id)
        monkeypatch.setattr(type(cpu), "new_group_id", new_id, raising=False)

    def cuStreamWriteValue64(self, stream, address, value, flags):
        if self.stalled:
            self.stalled.append(value)
        else:
            ctypes.c_uint64.from_address(address).value = value
        return (0,)

    def Config(self):
        return SimpleNamespace(ptr=0)

    def get_unique_id(self):
        return os.urandom(128)

    def get_last_error(self, comm):
        return ""

    def comm_init_rank_config(self, size, group_id, rank, config):
        with self._lock:
            fresh = SimpleNamespace(ranks=[None] * size, mail=defaultdict(deque))
            world = self._worlds.setdefault(bytes(group_id), fresh)
            world.ranks[rank] = Comm(world, rank)
            self.comms.append(world.ranks[rank])
            return world.ranks[rank]

    def comm_finalize(self, comm):
        assert comm.ending is None

    def comm_destroy(self, comm):
        assert comm.ending is None
        comm.ending = "destroyed"

    def comm_abort(self, comm):
        assert comm.ending is None
        comm.ending = "aborted"

    def group_start(self):
        self._lock.acquire()

    def group_end(self):
        self._lock.release()

    def __getattr__(self, name):
        if not hasattr(type(self), f"_{name}"):
            raise AttributeError(name)

        def queue(*arguments):
            *arguments, comm, _ = arguments
            assert comm.ending is None
            self.log.append((name, *arguments))
            if self.stalled is None:
                comm.calls.append((name, *arguments))
            else:
                self.stalled.append(name)

        return queue

    def comm_get_async_error(self, comm):
        assert comm.ending is None
        with self._lock:
            ranks = comm.world.ranks
            if all(ranks) and not comm.error:
                self._progress(comm, ranks)
            return comm.error or IN_PROGRESS * (not all(ranks) or bool(comm.calls))

    def _progress(self, comm, ranks):
        for call in list(comm.calls):
            if call[0] in ("send", "recv") and getattr(self, f"_{call[0]}")(comm, *call[1:]):
                comm.calls.remove(call)
        names = {rank.calls[0][0] if rank.calls else "send" for rank in ranks}
        if len(names) == 1 and (name := names.pop()) not in ("send", "recv"):
            calls = [rank.calls.pop()[1:] for rank in ranks]
            (rest,) = {call[2:] for call in calls}
            with np.errstate(all="ignore"):
                results = getattr(self, f"_{name}")([call[0] for call in calls], *rest)
            for call, result in zip(calls, results, strict=True):
                if result is not None:
                    elements(call[1], result.size, rest[1])[:] = result

    def _send(self, comm, address, count, code, peer):
        comm.world.mail[comm.rank, peer].append(elements(address, count, code).copy())
        return True

    def _recv(self, comm, address, count, code, peer):
        if mail := comm.world.mail[peer, comm.rank]:
            elements(address, count, code)[:] = mail.popleft()
            return True
        return False

    def _all_reduce(self, sources, count, code, op):
        terms = np.stack([elements(source, count, code) for source in sources])
        return [OPS[op].reduce(terms, dtype=terms.dtype)] * len(sources)

    def _reduce(self, sources, count, code, op, root):
        totals = self._all_reduce(sources, count, code, op)
        return [total if rank == root else None for rank, total in enumerate(totals)]

    def _reduce_scatter(self, sources, count, code, op):
        return self._all_reduce(sources, count * len(sources), code, op)[0].reshape(-1, count)

    def _broadcast(self, sources, count, code, root):
        return [elements(sources[root], count, code).copy()] * len(sources)

    def _all_gather(self, sources, count, code):
        return [np.concatenate([elements(at, count, code) for at in sources])] * len(sources)
