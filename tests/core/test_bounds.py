"""Bounds that are checked in a kernel, and reported through the mailbox."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import agree, assert_same, kernels_run_by, refuse, sample
from xp_cuda._core import bounds

PROGRAMS = {
    "elements": lambda np, a, i: a[:, 0][i],
    "rows": lambda np, a, i: a[i],
    "long rows": lambda np, a, i: np.broadcast_to(a[:, :1], (len(a), 40))[i],
    "columns": lambda np, a, i: a.T[::-1, i],
    "two arrays": lambda np, a, i: a[i, i % 3],
    "the second of two": lambda np, a, i: a.T[i % 3, i],
    "beside a list": lambda np, a, i: a[i[:, None], [0, 2]],
    "computed": lambda np, a, i: a[i * 1],
    "take": lambda np, a, i: np.take(a, i, 0),
    "take_along_axis": lambda np, a, i: np.take_along_axis(a, i[:, None], 0),
    "assignment": lambda np, a, i: a.__setitem__(i, 7),
}


@pytest.fixture(params=[False, True], ids=["in the gather", "ahead"])
def ahead(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(bounds, "_CHECKED_AHEAD", range(1 << 30))
        monkeypatch.setattr(bounds, "_planned", bounds._Take)


@pytest.mark.kernels
@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("count", [5, 20_001])
@pytest.mark.usefixtures("ahead")
def test_one_bad_index_is_noticed(name, count):
    a, index = sample((10, 3), "float32"), sample(count, "int64")
    for place, bad in [(0, 10), (count // 2, -11), (-1, 2**62), (-1, -(2**63))]:
        spoiled = index.copy()
        spoiled[place] = bad
        refuse(PROGRAMS[name], a, spoiled)
    index[:2] = -10, 9
    agree(PROGRAMS[name], a, index)


@pytest.mark.kernels
@pytest.mark.parametrize("dtype", ["int8", "uint8", "uint64"])
def test_index_dtypes(dtype):
    limits = np.iinfo(dtype)
    a = xp.arange(100)
    assert_same(a[xp.asarray([99, 0], dtype)], np.array([99, 0]))
    with pytest.raises(IndexError, match=f"index {limits.max} is out of bounds"):
        a[xp.asarray([0, limits.max], dtype)]


@pytest.mark.kernels
def test_empty_axes():
    index = np.array([0, 1])
    refuse(lambda np, a, i: a[i], np.zeros((0, 3)), index)
    agree(lambda np, a, i: (a[i], a[i[:0]], a.T[i[:0]]), np.zeros((2, 0)), index)


def test_a_failure_leaves_out_alone():
    refuse(lambda np, a, i, out: np.take(a, i, out=out), sample(3), np.array([0, 3]), np.ones(2))


def test_the_check_is_part_of_the_gather():
    a, index = xp.asarray(sample(10)), xp.asarray([1, 2, 3])
    assert kernels_run_by(lambda: xp.evaluate(a[index + 1])) == 1
    assert kernels_run_by(lambda: xp.evaluate(a.reshape(2, 5)[index // 2, index])) == 1


@pytest.mark.usefixtures("ahead")
def test_threads_hear_only_of_their_own_errors():
    a = xp.arange(10)

    def failures(last):
        index, count = xp.asarray([0, last]), 0
        for _ in range(200):
            try:
                a[index]
            except IndexError:
                count += 1
        return count

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(failures, [9, 10, 9, 10])) == [0, 200, 0, 200]
