"""The device's memory pool, blocks that arrays do not own, and allocators."""

from __future__ import annotations

import contextlib
import functools
import math
import operator
import threading
from collections.abc import Callable, Iterator
from typing import Any, Literal

from xp_cuda._core.device import Device, backend_for, cuda_runtime, device_count, require_gpu
from xp_cuda._core.dtypes import as_dtype
from xp_cuda._core.gpu import GpuBackend, Pool
from xp_cuda._core.layout import packed
from xp_cuda._core.memory_pointer import BaseMemory, MemoryPointer, pointer_to
from xp_cuda._engine import LOCK, expose, holding, materialize_all, release_inputs
from xp_cuda.cuda._recycling import Recycler, byte_count
from xp_cuda.cuda._streams import Stream

Allocator = Callable[[int], Any]


def current_gpu() -> GpuBackend:
    return require_gpu(backend_for(None), "Managing GPU memory")


def _pool() -> Pool:
    return current_gpu().runtime.pool


def check_allocator(allocator: Allocator | None) -> Allocator | None:
    if allocator is not None and not callable(allocator):
        raise TypeError(f"the allocator must be callable, not {type(allocator).__name__}")
    return allocator


class UnownedMemory(BaseMemory):
    """A block that another library owns.

    Parameters
    ----------
    ptr, size
        Its address, and its size in bytes. Neither is checked.
    owner
        What keeps the block valid. It is held until the device has finished with the memory.
    device_id
        The ordinal of its GPU, or -1 to find that from the address.

    Examples
    --------
    >>> theirs = xp.arange(3.0)
    >>> block = xp.cuda.UnownedMemory(theirs.data.ptr, theirs.nbytes, theirs)
    >>> xp.ndarray(3, "float64", xp.cuda.MemoryPointer(block, 0))
    array([0., 1., 2.])
    """

    def __init__(self, ptr: int, size: int, owner: object, device_id: int = -1) -> None:
        self.ptr, self.size, self._owner = operator.index(ptr), byte_count(size), owner
        self._device = Device(device_id) if device_id >= 0 else _device_holding(self.ptr)
        self.device_id = self._device.id

    @property
    def device(self) -> Device:
        """Where the block is."""
        return self._device


def _device_holding(address: int) -> Device:
    if address and device_count():
        if (ordinal := cuda_runtime().device_holding(address)) is not None:
            return Device(ordinal)
        if Device() != "cpu":
            raise ValueError(f"CUDA knows of no memory at {address:#x}")
    return Device()


class Memory(BaseMemory):
    """A new block of the current GPU's memory, which belongs to no pool."""

    _is_size_exact = True
    _is_managed = False

    def __init__(self, size: int) -> None:
        self.size, self.device_id = byte_count(size), Device().id
        self._owner = cuda_runtime().Allocation(current_gpu(), self.size, self._is_managed)
        self.ptr = self._owner.ptr


class ManagedMemory(Memory):
    """A new block that CUDA moves between the host and the GPU as it is used."""

    _is_managed = True

    def prefetch(self, stream: Stream, *, device_id: int | None = None) -> None:
        """Queue a move of the block to a GPU, by default its own, or for -1 to the host."""
        ordinal = self.device_id if device_id is None else device_id
        self._owner.prefetch(self.size, ordinal, stream.ptr)

    def advise(self, advise: int, dev: Device) -> None:
        """Say how a device will use it, by a constant such as `cudaMemAdviseSetReadMostly`."""
        self._owner.advise(self.size, advise, -1 if dev == "cpu" else dev.id)


class MemoryPool:
    """The pool of the device that is current when a method is called. Needs a GPU.

    Parameters
    ----------
    allocator
        By default, this is a handle on the pool that arrays are allocated from. Given a function
        such as `malloc_managed`, it is a separate pool, of the blocks that the function makes.

    Examples
    --------
    >>> pool = xp.cuda.MemoryPool()
    >>> pool.set_limit(2**30)
    >>> pool.get_limit()
    1073741824
    >>> pool.set_limit(0)
    """

    __module__ = "xp_cuda.cuda"

    _source: Allocator | None = None

    def __init__(self, allocator: Allocator | None = None) -> None:
        self._source = check_allocator(allocator)
        self._separate: dict[GpuBackend, Recycler] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._source,)

    def _own(self) -> Recycler | None:
        if self._source is None:
            return None
        return self._separate.setdefault(current_gpu(), Recycler(self._source))

    def malloc(self, size: int) -> MemoryPointer:
        """Return uninitialised memory for the current stream, whatever the allocator is.

        Parameters
        ----------
        size
            In bytes.
        """
        gpu, size = current_gpu(), byte_count(size)
        if own := self._own():
            lease = own.lease(size)
            block = UnownedMemory(lease.ptr, size, lease, Device().id)
            block._is_size_exact = True
            return MemoryPointer(block, 0)
        pool = gpu.runtime.pool
        with LOCK:
            allocator, pool.allocator = pool.allocator, None
            try:
                array = holding(gpu, packed((size,), as_dtype("uint8")), gpu.allocate(size))
            finally:
                pool.allocator = allocator
            expose(array)
        return pointer_to(array)

    def n_free_blocks(self) -> int:
        """Return the number of dropped blocks that are kept as they are, for their size."""
        return own.free_count() if (own := self._own()) else _pool().spare_count()

    def used_bytes(self) -> int:
        """Return the bytes that arrays and pointers hold."""
        return own.used_bytes() if (own := self._own()) else current_gpu().bytes_in_use

    def total_bytes(self) -> int:
        """Return the bytes that the pool has taken from the driver."""
        return own.total_bytes() if (own := self._own()) else _pool().reserved_bytes()

    def free_bytes(self) -> int:
        """Return the bytes that the pool holds for reuse."""
        return max(self.total_bytes() - self.used_bytes(), 0)

    def free_all_blocks(self) -> None:
        """Wait for the device, and give back to the driver all that no array holds."""
        with LOCK:
            release_inputs(current_gpu())
            _pool().free_unused()
        if own := self._own():
            own.drop_free()

    def get_kind(self) -> str:
        """Return the kind of memory that new arrays get: "pool" or "plain"."""
        return self._default("get_kind").kind

    def set_kind(self, kind: Literal["pool", "plain"]) -> None:
        """Choose the kind of memory that new arrays get, as XP_CUDA_ALLOCATOR does at the start.

        Parameters
        ----------
        kind
            "pool" is CUDA's stream-ordered memory, and the default where the GPU has it. "plain"
            is that of `cudaMalloc`, which has IPC handles and serves RDMA, as MPI needs.
        """
        with LOCK:
            self._default("set_kind").set_kind(kind)

    def _default(self, method: str) -> Pool:
        if self._source is not None:
            raise ValueError(f"a pool of an allocator's blocks has no {method}: only the default")
        return _pool()

    def get_limit(self) -> int:
        """Return the limit on `used_bytes`, or 0 if there is none."""
        return own.limit if (own := self._own()) else _pool().limit

    def set_limit(self, size: int | None = None, fraction: float | None = None) -> None:
        """Limit `used_bytes`, so that going past it raises `OutOfMemoryError`. Zero lifts it.

        Parameters
        ----------
        size
            The limit, in bytes.
        fraction
            The limit as a share of the GPU's memory, in the place of `size`.
        """
        gpu = current_gpu()
        if size is not None and fraction is not None:
            raise ValueError("give either size or fraction, not both")
        if fraction is not None and not 0 <= fraction <= 1:
            raise ValueError(f"fraction must be between 0 and 1, not {fraction}")
        size = math.ceil((fraction or 0) * gpu.gpu.memory) if size is None else operator.index(size)
        if size < 0:
            raise ValueError(f"size must not be negative, got {size}")
        if own := self._own():
            own.limit = size
        else:
            gpu.limit_memory(size)


_DEFAULT_POOL = MemoryPool()


def get_default_memory_pool() -> MemoryPool:
    """Return the handle on the pools that arrays are allocated from. Needs a GPU to use.

    Examples
    --------
    >>> a = xp.empty(1000)
    >>> xp.evaluate(a)
    >>> xp.get_default_memory_pool().used_bytes() >= a.nbytes
    True
    """
    return _DEFAULT_POOL


def _unless_the_pool(allocator: Allocator | None) -> Allocator | None:
    """Return None for the pool's own `malloc`: arrays have a quicker way there."""
    pool = getattr(allocator, "__self__", None)
    is_pool = type(pool) is MemoryPool and pool._source is None and allocator == pool.malloc
    return None if is_pool else allocator


class _Allocators:
    """What a device has been given: for all threads, and by `using_allocator` for some."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self.shared: Allocator | None = None
        self.blocks: list[tuple[int, Allocator | None]] = []  # by thread, the innermost last

    def chosen(self) -> Allocator | None:
        thread = threading.get_ident()
        return next((x for owner, x in reversed(self.blocks) if owner == thread), self.shared)

    def __call__(self, nbytes: int) -> Any:
        if (chosen := _unless_the_pool(self.chosen())) is None:
            return NotImplemented
        with self._device:  # that of the array, which need not be the current one
            return chosen(nbytes)

    def apply(self, pool: Pool) -> None:
        pool.allocator = self if self.blocks or _unless_the_pool(self.shared) is not None else None


@functools.cache
def _allocators(gpu: GpuBackend) -> _Allocators:
    return _Allocators(Device(gpu.name))


def set_allocator(allocator: Callable[[int], Any] | None = None) -> None:
    """Choose where the current device's new arrays get their memory. Needs a GPU.

    Parameters
    ----------
    allocator
        None for the pool, or a function of a number of bytes. It returns an object whose `ptr` is
        aligned to 16 bytes, and ready for use on any stream. The last reference to that object is
        dropped once no array holds the memory and the GPU has finished with it.

    Examples
    --------
    >>> def refuse(nbytes):
    ...     raise MemoryError(f"asked for {nbytes} bytes")
    >>> xp.cuda.set_allocator(refuse)
    >>> xp.cuda.get_allocator() is refuse
    True
    >>> xp.cuda.set_allocator(None)
    """
    with LOCK:
        allocators = _allocators(current_gpu())
        allocators.shared = check_allocator(allocator)
        allocators.apply(_pool())


def get_allocator() -> Callable[[int], Any] | None:
    """Return this thread's allocator on the current device: None for the pool. Needs a GPU.

    Examples
    --------
    >>> xp.cuda.get_allocator() is None
    True
    """
    with LOCK:
        return _allocators(current_gpu()).chosen()


@contextlib.contextmanager
def using_allocator(allocator: Callable[[int], Any] | None = None) -> Iterator[None]:
    """Choose this thread's allocator on the current device, for a `with` block. Needs a GPU.

    Pending work is launched at both ends, so an array is allocated as where it was written.

    Parameters
    ----------
    allocator
        As for `set_allocator`.

    Examples
    --------
    >>> pool = xp.cuda.MemoryPool(xp.get_default_memory_pool().malloc)
    >>> with xp.cuda.using_allocator(pool.malloc):
    ...     a = xp.ones(128)
    >>> pool.used_bytes()
    1024
    """
    entry, pool = (threading.get_ident(), check_allocator(allocator)), _pool()
    with LOCK:
        materialize_all()
        allocators = _allocators(current_gpu())
        allocators.blocks.append(entry)
        allocators.apply(pool)
    try:
        yield
        with LOCK:
            materialize_all()
    finally:
        with LOCK:
            allocators.blocks = [x for x in allocators.blocks if x is not entry]
            allocators.apply(pool)


def alloc(size: int) -> MemoryPointer:
    """Return uninitialised memory from the thread's allocator. Needs a GPU.

    Parameters
    ----------
    size
        In bytes.

    Examples
    --------
    >>> xp.ndarray((2, 3), "float32", xp.cuda.alloc(24)).shape
    (2, 3)
    """
    block = (get_allocator() or _DEFAULT_POOL.malloc)(byte_count(size))
    if isinstance(block, MemoryPointer):
        return block
    return MemoryPointer(UnownedMemory(block.ptr, size, block, Device().id), 0)


def malloc_managed(size: int) -> MemoryPointer:
    """Return memory that CUDA moves between the host and the GPU as it is used. Needs a GPU.

    As an allocator, it lets arrays outgrow the GPU.

    Parameters
    ----------
    size
        In bytes.

    Examples
    --------
    >>> pool = xp.cuda.MemoryPool(xp.cuda.malloc_managed)  # to give `pool.malloc` as an allocator
    """
    return MemoryPointer(ManagedMemory(size), 0)
