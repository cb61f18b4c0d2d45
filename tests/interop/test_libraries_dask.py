"""dask arrays whose chunks are ours, in this process and on a cluster of two."""

import pickle
from importlib.metadata import entry_points

import numpy as np
import pytest

import xp_cuda as xp
from tests.clusters import local_client
from tests.oracle import BFLOAT16, DTYPES, assert_same, run_python, sample

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

needs_entry_points = pytest.mark.skipif(
    not entry_points(group="dask.array.backends", name="xp_cuda"), reason="xp_cuda is not installed"
)
DATA = sample((24, 6))
ON_A_CLUSTER = [
    "(d - d.mean(0)).std(1)",
    "d.argmax(0)",
    "da.tensordot(d, d, axes=(0, 0))",
    "da.linalg.svd(d.rechunk({1: -1}))[1]",
    "d.map_overlap(lambda block: block + np.roll(block, 1, 0), depth=1, boundary='reflect')",
]
IN_THIS_PROCESS = [
    "a + d * a",
    "a @ d.T",
    "np.where(a > 0, d, a)",
    "np.concatenate([a, d])",
    "da.nanmean(da.where(d > 1, np.nan, d), 0)",
    "d.cumsum(0)[[1, 20, 2]]",
    "d[d > 0]",
    "da.einsum('ij,ik->jk', d, d)",
    "da.percentile(d.ravel(), [25, 50])",
    "da.histogram(d, bins=4, range=(-2, 2))[0]",
]


class Marked(xp.ndarray):
    pass


def compare(expression, scheduler):
    def computed(a, scheduler):
        names = {"np": np, "da": da, "a": a, "d": da.from_array(a, chunks=(8, 3))}
        return eval(expression, names).compute(scheduler=scheduler)

    assert_same(computed(xp.asarray(DATA), scheduler), computed(DATA, "sync"), ulps=256, scale=1.0)


@pytest.mark.parametrize("expression", ON_A_CLUSTER + IN_THIS_PROCESS)
def test_on_threads(expression):
    compare(expression, "threads")


@pytest.mark.parametrize("imports", ["dask.array as da, xp_cuda", "xp_cuda, dask.array as da"])
def test_the_chunk_type_is_known_in_either_order_of_import(imports):
    program = f"import {imports}; print((da.ones(2) + xp_cuda.ones(2)).compute().device)"
    result = run_python("-W", "error", "-c", program)
    assert (result.stdout, result.stderr) == (f"{xp.ones(1).device}\n", "")


def test_a_token_follows_values_dtype_and_shape():
    tokenize, a = dask.base.tokenize, xp.arange(6)
    token = tokenize(a, ensure_deterministic=True)
    assert tokenize(a + 0) == token
    assert token not in map(tokenize, [a + 1, a.view("uint64"), a.reshape(2, 3), a.get()])
    a[0] = 7
    assert tokenize(a) != token


@needs_entry_points
def test_sizeof_is_the_memory_held():
    from dask.sizeof import sizeof

    a = xp.ones(1000)
    assert [sizeof(x) for x in (a, xp.broadcast_to(a, (50, 1000)), a[:0])] == [8000, 8000, 0]


@needs_entry_points
@pytest.mark.parametrize(
    ("name", "args"), [("ones", [7]), ("zeros", [(7, 2)]), ("full", [7, 3]), ("arange", [2, 9])]
)
def test_creation(name, args):
    with dask.config.set({"array.backend": "xp_cuda"}):
        created = getattr(da, name)(*args, chunks=3)
    assert_same(created.compute(), getattr(np, name)(*args))


@needs_entry_points
@pytest.mark.parametrize("generator", ["default_rng", "RandomState"])
def test_random_chunks_differ_and_repeat(generator):
    with dask.config.set({"array.backend": "xp_cuda"}):
        first, again = (
            getattr(da.random, generator)(1).normal(5, size=(2, 5000), chunks=(1, -1)).compute()
            for _ in range(2)
        )
    assert_same(first, again.get())
    assert (first[0] != first[1]).all() and abs(first.mean() - 5) < 0.05


@needs_entry_points
def test_moving_between_backends():
    moved = da.from_array(DATA, chunks=5).to_backend("xp_cuda")
    assert_same(moved.compute(), DATA)
    back = moved.to_backend("numpy").compute()
    assert type(back) is np.ndarray and (back == DATA).all()


def test_a_reduction_streams_through_less_memory_than_its_data():
    chunk, count = 1 << 17, 64  # 1 MiB each
    limit = xp.counters().bytes_in_use + (8 << 20)
    held = []

    def load(block):
        ours = xp.asarray(block.copy())
        held.append(xp.counters().bytes_in_use)
        return ours

    data = da.ones(chunk * count, chunks=chunk).map_blocks(load, meta=xp.empty(0))
    on_gpu, pool = xp.empty(0).device != "cpu", xp.get_default_memory_pool()
    if on_gpu:
        pool.set_limit(limit)
    try:
        assert float(((data + 1) ** 2).sum().compute(scheduler="sync")) == 4 * chunk * count
    finally:
        if on_gpu:
            pool.set_limit(0)
    assert len(held) == count and max(held) <= limit


@pytest.fixture(scope="module")
def client():
    with local_client() as client:
        yield client


@pytest.mark.parametrize("expression", ON_A_CLUSTER)
def test_on_a_cluster(client, expression):
    compare(expression, client)


def test_an_array_moves_between_workers(client):
    first, second = client.nthreads()
    made = client.submit(lambda host: (xp.asarray(host) * 2).T[::2], DATA, workers=[first])
    assert_same(client.submit(xp.negative, made, workers=[second]).result(60), -(DATA * 2).T[::2])


@needs_entry_points
def test_workers_report_the_size_of_a_chunk(client):
    chunk = client.submit(xp.ones, 1 << 16)
    chunk.result(60)
    assert client.nbytes([chunk.key], summary=False) == {chunk.key: 8 << 16}


def round_trip(x, *families):
    protocol = pytest.importorskip("distributed.protocol")
    header, frames = protocol.serialize(x, families or None, on_error="raise")
    return header["serializer"], frames, protocol.deserialize(header, frames)


@pytest.mark.parametrize(
    "host", [*(sample((4, 6), dtype) for dtype in DTYPES), DATA.astype(BFLOAT16)]
)
def test_a_chunk_is_one_frame_of_its_bytes(host):
    for view in (lambda a: a, lambda a: a.T, lambda a: a[::-1, ::2], lambda a: a[:0]):
        family, (frame,), back = round_trip(view(xp.asarray(host)))
        assert (family, frame.nbytes) == ("dask", view(host).nbytes)
        assert_same(back, view(host))
        assert back.flags.writeable and back.flags.f_contiguous == view(host).flags.f_contiguous


def test_a_chunk_keeps_what_a_pickle_does():
    assert repr(round_trip(xp.arange(3).sum())[2]) == repr(xp.arange(3).sum())
    assert round_trip(xp.ones(2, device="cpu"), "cuda", "dask")[2].device == "cpu"
    family, _, back = round_trip(xp.ones(2).view(Marked))
    assert (family, type(back)) == ("pickle", type(pickle.loads(pickle.dumps(back))))


@pytest.mark.gpu
def test_for_ucx_a_chunk_stays_on_the_gpu():
    x = xp.asarray(DATA)
    for view in (lambda a: a, lambda a: a.T, lambda a: a[::-1, ::2], lambda a: a[1, 2, ...]):
        family, (frame,), back = round_trip(view(x), "cuda", "dask")
        assert (family, frame.__cuda_array_interface__["shape"]) == ("cuda", (view(x).nbytes,))
        assert_same(back, view(DATA))
    assert xp.shares_memory(round_trip(x.T, "cuda")[2], x)
