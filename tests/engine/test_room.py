"""Deferral must not cost memory that eager work would not need."""

import gc

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import assert_same, sample

pytestmark = pytest.mark.kernels

MIB = 1 << 20


@pytest.fixture
def limit():
    pool = xp.get_default_memory_pool()
    gc.collect()
    xp.synchronize()
    yield lambda nbytes: pool.set_limit(pool.used_bytes() + nbytes)
    pool.set_limit(0)


def test_a_running_total_needs_room_for_three_arrays(limit):
    batch = np.ones(MIB // 8)
    limit(3 * MIB)
    x = xp.asarray(batch)
    for _ in range(10):
        x = x + xp.asarray(batch)
    assert_same(x, batch * 11)


def test_an_array_too_large_to_store_can_be_looked_at_and_lived_with(limit):
    host = sample(1500)
    p, expected = xp.asarray(host), abs(host[:, None] - host)
    limit(MIB)
    d = abs(p[:, None] - p)
    assert repr(d) == repr(expected)
    p[0] = 1
    with xp.cuda.Stream():
        xp.synchronize()
    for key in [(0, 1), 7, (slice(None), -2), (slice(9, 2, -3), slice(None, None, 500))]:
        assert_same([d[key], d[key] * 2], [expected[key], expected[key] * 2])
    assert_same(d.diagonal(1).max(), expected.diagonal(1).max())
    for needs_all_of_it in (d.get, d.ravel()[1400:1600].get, lambda: d.__setitem__(0, 1)):
        with pytest.raises(xp.cuda.OutOfMemoryError):
            needs_all_of_it()


@pytest.mark.parametrize("device", [None, "cpu"])
@pytest.mark.parametrize("create", [xp.zeros, xp.ones, lambda n, **kw: xp.full(n, 2.0, **kw)])
def test_a_size_that_cannot_fit_is_refused_at_the_call(create, device):
    with pytest.raises(MemoryError):
        create(1 << 50, device=device)
