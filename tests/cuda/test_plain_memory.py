"""Memory from `cuMemAlloc`. XP_CUDA_ALLOCATOR=plain runs any other test on it."""

import copy
import gc

import numpy as np
import pytest
from cuda.bindings import driver as cu

import xp_cuda as xp
from tests.oracle import assert_same, run_python
from xp_cuda._backends.cuda.runtime import blocks, memory
from xp_cuda._core.device import backend_for, open_backends

pytestmark = pytest.mark.kernels

MIB = 1 << 20
LARGE = 40 * MIB  # the engine keeps no spare of this size
_LASTING = []  # a backend is never collected


@pytest.fixture
def pool(_device):
    pool = xp.get_default_memory_pool()
    before = pool.get_kind()
    pool.set_kind("plain")
    pool.free_all_blocks()
    yield pool
    pool.set_limit(0)
    pool.set_kind(before)


@pytest.fixture
def has_pools(_device):
    if not backend_for(None).gpu.has_memory_pools:
        pytest.skip("needs a GPU with memory pools")


def address_of(array):
    """`array.data.ptr` would count as an export, and keep the block from being reused."""
    xp.evaluate(array)
    return array._storage.memory.ptr


def is_plain(array):
    return backend_for(None).runtime.blocks.is_plain(address_of(array))


def test_a_block_is_counted_reused_and_given_back(pool):
    used, total = pool.used_bytes(), pool.total_bytes()
    a = xp.empty(LARGE - 100, "uint8")
    address = address_of(a)
    assert (pool.used_bytes() - used, pool.total_bytes() - total) == (a.nbytes, LARGE)
    del a
    assert (pool.used_bytes(), pool.n_free_blocks()) == (used, 1) and pool.free_bytes() >= LARGE
    assert address_of(xp.empty(LARGE - MIB, "uint8")) == address
    pool.free_all_blocks()
    assert (pool.total_bytes(), pool.n_free_blocks()) == (total, 0)


def test_a_limit_counts_what_arrays_hold(pool):
    pool.set_limit(pool.used_bytes() + LARGE - 100)
    with pytest.raises(xp.cuda.OutOfMemoryError, match="the limit is"):
        xp.empty(LARGE - 99, "uint8")
    assert is_plain(xp.empty(LARGE - 100, "uint8"))


@pytest.mark.parametrize("is_limited", [False, True])
def test_a_growing_array_does_not_hoard_its_old_blocks(pool, monkeypatch, is_limited):
    monkeypatch.setattr(memory, "_SLACK_BYTES", 0)
    monkeypatch.setattr(backend_for(None).runtime.pool, "_most_needed", 0)
    total, used = pool.total_bytes(), pool.used_bytes()
    pool.set_limit((used + 8 * MIB) * is_limited)
    room = 8 * MIB if is_limited else used + 16 * MIB
    for nbytes in np.geomspace(MIB, 8 * MIB, 40).astype(int):
        xp.empty(nbytes, "uint8")
        assert pool.total_bytes() - total <= room * 9 // 8  # sizes are rounded up


def test_a_full_gpu_gets_its_idle_blocks_back_and_then_an_exact_size(pool, monkeypatch):
    allocate, room = blocks.cu.cuMemAlloc, pool.total_bytes() + LARGE + MIB

    def in_a_small_gpu(nbytes):
        fits = pool.total_bytes() + nbytes <= room
        return allocate(nbytes) if fits else (cu.CUresult.CUDA_ERROR_OUT_OF_MEMORY, None)

    monkeypatch.setattr(blocks.cu, "cuMemAlloc", in_a_small_gpu)
    for nbytes in (LARGE // 2, LARGE, LARGE + MIB):
        assert is_plain(xp.empty(nbytes, "uint8"))
    assert pool.total_bytes() == room
    with pytest.raises(xp.cuda.OutOfMemoryError, match="Unable to allocate"):
        xp.empty(LARGE + MIB + 1, "uint8")


def test_each_new_array_is_of_the_kind_that_is_chosen(pool, has_pools):
    kept = []
    for kind in ("pool", "plain", "pool", "plain"):
        pool.set_kind(kind)
        earlier, kept = kept, [xp.asarray(np.arange(size)) for size in (5, 5, 1 << 16)]
        del earlier, kept[0]  # their blocks would serve the next arrays
        kept += [xp.asarray(np.arange(size)) for size in (5, 5, 1 << 16)]
        assert pool.get_kind() == kind and {is_plain(a) for a in kept} == {kind == "plain"}
        assert_same(kept, [np.arange(a.size) for a in kept])
        del kept[0]


def test_a_bad_kind_is_named(pool):
    with pytest.raises(ValueError, match="'pool' or 'plain', not 'async'"):
        pool.set_kind("async")
    with pytest.raises(ValueError, match="only the default"):
        xp.cuda.MemoryPool(pool.malloc).set_kind("plain")
    assert pool.get_kind() == "plain"


def test_a_gpu_without_pools_never_asks_for_one(monkeypatch):
    backend = backend_for(None)
    gpu = copy.copy(backend.gpu)
    gpu.has_memory_pools, gpu.ordinal = False, 2
    monkeypatch.setenv("XP_CUDA_ALLOCATOR", "fast")
    with pytest.raises(ValueError, match="XP_CUDA_ALLOCATOR must be"):
        type(backend)(gpu)
    monkeypatch.delenv("XP_CUDA_ALLOCATOR")
    monkeypatch.setattr(blocks.cu, "cuMemPoolCreate", None)
    _LASTING.append(type(backend)(gpu))
    monkeypatch.setitem(open_backends, "cuda:2", _LASTING[-1])
    with xp.Device(2):
        pool = xp.get_default_memory_pool()
        assert xp.asarray([1, 2]).tolist() == [1, 2] and pool.get_kind() == "plain"
        pool.free_all_blocks()
        with pytest.raises(xp.cuda.CudaError, match="no memory pools"):
            pool.set_kind("pool")


@pytest.mark.gpu
def test_a_block_passes_to_another_stream_only_after_its_last_use(pool, stall):
    first, second = (xp.cuda.Stream(non_blocking=True) for _ in range(2))
    for _ in range(2):  # the first turn loads kernels, which would hide a race
        with first:
            a = xp.empty(LARGE, "uint8")
            stall()
            a[...] = 1
            address = address_of(a)
            del a
        with second:
            b = xp.full(LARGE, 2, "uint8")
            assert address_of(b) == address
        xp.synchronize()
        assert int(b.min()) == 2
        del b


@pytest.mark.gpu
def test_a_graph_keeps_its_blocks(pool):
    state = xp.ones(LARGE // 8)
    with xp.cuda.capture() as graph:
        state[...] = xp.cumsum(state > 0)[::-1] + state
    gc.collect()
    others = [xp.full(state.size, -1.0) for _ in range(3)]
    xp.evaluate(*others)
    for _ in range(2):
        graph.launch()
    assert_same(state, 1 + 2 * np.arange(state.size, 0.0, -1))
    assert [float(x.max()) for x in others] == [-1] * 3


_BORROW = """
import sys, xp_cuda as xp
print(xp.get_default_memory_pool().get_kind())
for handle, size in zip(sys.argv[1::2], map(int, sys.argv[2::2])):
    address = xp.cuda.runtime.ipcOpenMemHandle(bytes.fromhex(handle))
    block = xp.cuda.UnownedMemory(address, 8 * size, None)
    a = xp.ndarray(size, "int64", xp.cuda.MemoryPointer(block, 0))
    print(int(a.sum()))
    a *= 2
    xp.cuda.runtime.ipcCloseMemHandle(address)
"""


@pytest.mark.gpu
def test_another_process_reads_and_writes_an_array_by_its_handle(pool):
    arrays, arguments = [xp.arange(size) for size in (5, 7, LARGE // 8)], []
    for a in arrays:
        arguments += xp.cuda.runtime.ipcGetMemHandle(a.data.ptr).hex(), str(a.size)
    xp.synchronize()
    result = run_python("-c", _BORROW, *arguments, XP_CUDA_ALLOCATOR="plain")
    totals = [str(a.size * (a.size - 1) // 2) for a in arrays]
    assert (result.stdout.split(), result.stderr) == (["plain", *totals], "")
    assert_same(arrays, [2 * np.arange(a.size) for a in arrays])
    with pytest.raises(ValueError, match="16 bytes into its block"):
        xp.cuda.runtime.ipcGetMemHandle(arrays[1][2:].data.ptr)
    with pytest.raises(ValueError, match="64 bytes, not 3"):
        xp.cuda.runtime.ipcOpenMemHandle(b"abc")


@pytest.mark.gpu
def test_memory_from_a_pool_has_no_handle_and_the_error_names_the_fix(pool, has_pools):
    pool.set_kind("pool")
    pooled = xp.arange(5)
    with pytest.raises(xp.cuda.CudaError, match="XP_CUDA_ALLOCATOR=plain"):
        xp.cuda.runtime.ipcGetMemHandle(pooled.data.ptr)
