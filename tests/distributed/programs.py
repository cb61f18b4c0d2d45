"""What each rank runs, on the mock and on NCCL. Each computes all the ranks' data for NumPy."""

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import BFLOAT16, DTYPES, FLOATS, assert_same, sample, special_values
from xp_cuda._core.dtypes import widened
from xp_cuda._core.views import is_exposed

UFUNCS = {"sum": np.add, "prod": np.multiply, "min": np.minimum, "max": np.maximum}
VIEWS = [
    lambda a: a,
    lambda a: a[:, ::2],
    lambda a: a[::-1, 1:],
    lambda a: a.swapaxes(1, 2),
    lambda a: a[:, 1, 2],
    lambda a: a[:, :0],
    lambda a: np.broadcast_to(a[:, :1], a.shape),
]


def inputs(group, dtype="float64", shape=(4, 3)):
    """Floats are small whole numbers, so that the order of a sum does not matter."""
    whole = (group.size, group.size, *shape)
    if dtype == "bfloat16":
        return inputs(group, "float32", shape).astype(BFLOAT16)
    data = sample(whole, dtype)
    return (data * 2).round() if data.dtype.kind in "fc" else data


def combined(data, op):
    with np.errstate(all="ignore"):
        return np.asarray(UFUNCS[op].reduce(data, dtype=data.dtype))


def same_values(actual, expected):
    """The sign of a zero depends on the order of the terms."""
    assert isinstance(actual, xp.ndarray)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_array_equal(*(x.astype(widened(x.dtype)) for x in (actual.get(), expected)))


def each_operation(group, data, x):
    rank, last = group.rank, group.size - 1
    for op in UFUNCS:
        total = combined(data, op)
        same_values(group.all_reduce(x, op), total)
        same_values(group.reduce_scatter(x, op), total[rank])
        if rank == last:
            same_values(group.reduce(x, op, last), total)
        else:
            assert group.reduce(x, op, last) is None
    same_values(group.broadcast(x, last), data[last])
    same_values(group.all_gather(x), data)
    same_values(group.all_to_all(x), data[:, rank])
    before, after = (rank - 1) % group.size, (rank + 1) % group.size
    same_values(group.send_recv(x, after, xp.empty(x.shape, x.dtype), before), data[before])
    same_values(x, data[rank])


def every_dtype(group):
    for dtype in [*DTYPES, "bfloat16"]:
        data = inputs(group, dtype)
        each_operation(group, data, xp.asarray(data[group.rank]))


def every_layout(group):
    for dtype in ("float64", "complex64", "int16"):
        data = inputs(group, dtype)
        for view in VIEWS:
            each_operation(group, np.stack([*map(view, data)]), view(xp.asarray(data[group.rank])))


def scalars_and_host_data(group):
    total = group.size * (group.size - 1) // 2
    assert int(group.all_reduce(group.rank)) == total
    assert float(group.all_reduce(xp.full(4, group.rank / 4).sum())) == total
    assert float(group.all_reduce(xp.arange(9.0)[group.rank], "max")) == group.size - 1
    assert complex(group.all_reduce(2j, "prod")) == 2j**group.size
    assert group.all_gather([group.rank, 7]).tolist() == [[r, 7] for r in range(group.size)]
    assert group.all_reduce(xp.arange(8.0)[::2]).tolist() == [group.size * k for k in (0, 2, 4, 6)]


def special_floats(group):
    halves = np.asarray(special_values("float16"), "float16").astype(BFLOAT16)
    for values in [halves, *(np.asarray(special_values(dtype), dtype) for dtype in FLOATS)]:
        grid = np.meshgrid(values, values)
        data = np.stack([grid[rank % 2] for rank in range(group.size)])
        for op in ("min", "max"):
            same_values(group.all_reduce(data[group.rank], op), combined(data, op))


def outputs(group):
    rank = group.rank
    for dtype, op in [("float32", "sum"), ("float32", "max"), ("complex64", "prod")]:
        data = inputs(group, dtype)
        total = combined(data, op)
        for view in VIEWS[:5]:
            base, expected = xp.asarray(data[rank]), data[rank].copy()
            x = view(base)
            assert group.all_reduce(x, op, out=x) is x
            view(expected)[...] = view(total)
            same_values(base, expected)
        x = xp.asarray(data[rank])
        group.reduce(x, op, 0, out=x)
        same_values(x, data[rank] if rank else total)
        x = xp.asarray(data[rank])
        same_values(group.reduce_scatter(x, op, out=x[-1]), total[rank])
    x = xp.asarray(data[rank])
    same_values(group.all_to_all(x, out=x), data[:, rank])
    flat = xp.asarray(data[rank]).ravel()
    same_values(group.all_reduce(flat[:-1], out=flat[1:]), data.sum(0).ravel()[:-1])
    x = xp.asarray(data[rank])
    same_values(group.broadcast(x, out=x), data[0])
    stacked = xp.asarray(data) * (xp.arange(group.size) == rank)[:, None, None, None]
    same_values(group.all_gather(stacked[rank], out=stacked), data)


def deferred_work_and_host_copies(group):
    """Pending readers keep the old values, and no copy on the host outlives the write."""
    for length in (5, 100_000):
        x = xp.arange(float(length)) + group.rank
        assert float(x[3]) == 3 + group.rank
        before, element = x * 2, x[4]
        x += 1
        group.all_reduce(x, out=x)
        after = x * 2
        total = sum(np.arange(float(length)) + rank + 1 for rank in range(group.size))
        assert (float(x[3]), float(element)) == (total[3], 4 + group.rank)
        assert_same(before, (np.arange(float(length)) + group.rank) * 2)
        assert_same(after, total * 2)
        gathered = group.all_gather(x)
        x[:] = 0
        assert_same(gathered[-1], total)
        assert not is_exposed(x) and not is_exposed(gathered)


def point_to_point(group):
    data = inputs(group, "complex128", (1 << 14,))
    if group.rank == 0:
        group.send(xp.asarray(data[0])[:, ::-2], 1)
    elif group.rank == 1:
        out = xp.zeros(data[0].shape, data.dtype)
        group.recv(out[:, 1::2], 0)
        assert_same(out[:, 1::2], data[0][:, ::-2])
        assert not out[:, ::2].any()
    x, before = xp.asarray(data[group.rank]), (group.rank - 1) % group.size
    assert_same(group.send_recv(x, (group.rank + 1) % group.size, x, before), data[before])
    assert_same(group.send_recv(x, group.rank, xp.empty_like(x), group.rank), data[before])
    group.barrier()


def bad_arguments(group):
    """Each is refused before anything is sent, so the group still works."""
    x, size, peer = xp.ones((group.size, 3)), group.size, (group.rank + 1) % group.size
    for error, words, call in [
        (ValueError, "op must be", lambda: group.all_reduce(x, "mean")),
        (ValueError, f"root={size} is not a rank", lambda: group.broadcast(x, size)),
        (ValueError, "root=-1 is not a rank", lambda: group.reduce(x, root=-1)),
        (TypeError, "integer", lambda: group.reduce(x, root=0.0)),
        (ValueError, "would wait for itself", lambda: group.send(x, group.rank)),
        (ValueError, "would wait for itself", lambda: group.recv(x, group.rank)),
        (ValueError, "sends to itself", lambda: group.send_recv(x, group.rank, x, peer)),
        (ValueError, "first axis", lambda: group.all_to_all(xp.ones(size + 1))),
        (ValueError, "first axis", lambda: group.reduce_scatter(1.0)),
        (ValueError, "out has shape", lambda: group.all_gather(x, out=x)),
        (TypeError, "out has dtype", lambda: group.all_reduce(x, out=x.astype("f4"))),
        (TypeError, "not ndarray", lambda: group.recv(np.ones(3), peer)),
        (ValueError, "read-only", lambda: group.all_reduce(x, out=xp.broadcast_to(x[0], x.shape))),
        (TypeError, "does not support dtype", lambda: group.all_gather(np.array(["a"]))),
    ]:
        with pytest.raises(error, match=words):
            call()
    assert int(group.all_reduce(1)) == size


PROGRAMS = [
    every_dtype, every_layout, scalars_and_host_data, special_floats, outputs,
    deferred_work_and_host_copies, point_to_point, bad_arguments,
]  # fmt: skip
