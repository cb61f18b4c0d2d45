"""The engine's arithmetic on layouts, against NumPy's."""

import numpy as np
import pytest

import xp_cuda as xp
from xp_cuda._engine import Layout, Role, broadcast_result, compacted, unspoilt


def random_key(rng, shape):
    def item(n):
        start, stop = rng.integers(-n, n + 1, 2).tolist()
        return [slice(None), slice(start, stop, int(rng.choice([1, 2, -1, -3]))), start % n][
            rng.integers(3)
        ]

    return (*map(item, shape), ...)


def random_views(seed, *bases):
    rng = np.random.default_rng(seed)
    key = random_key(rng, bases[0].shape)
    order = rng.permutation(bases[0][key].ndim).tolist()
    return [base[key].transpose(order) for base in bases]


def layout_of(host):
    return Layout(host.shape, host.strides, host.dtype, Role.WRITABLE)


def moving(shape, strides):
    return [stride for n, stride in zip(shape, strides, strict=True) if n > 1]


@pytest.mark.parametrize("shape", [(6,), (4, 5), (3, 4, 2), (2, 3, 2, 2, 3)])
def test_flags_and_the_order_of_results(shape):
    for seed in range(200):
        (host,) = random_views(seed, np.zeros(shape))
        layout = layout_of(host)
        assert (layout.c_contiguous, layout.f_contiguous, layout.size) == (
            host.flags.c_contiguous, host.flags.f_contiguous, host.size,
        )  # fmt: skip
        if host.size:
            low, high = np.lib.array_utils.byte_bounds(host)
            assert (layout.low, layout.high) == (low - host.ctypes.data, high - host.ctypes.data)
            pairs = [(compacted(layout), host.copy("K"))]
            pairs += [(broadcast_result(host.dtype, layout, layout), np.asarray(host + host))]
            for ours, theirs in pairs:
                assert moving(ours.shape, ours.strides) == moving(theirs.shape, theirs.strides)


@pytest.mark.parametrize("shape", [(12,), (6, 7), (4, 5, 3)])
def test_no_overlap_is_missed_and_most_are_told_apart(shape):
    host, array = np.zeros(shape), xp.empty(shape)
    apart = told = 0
    for seed in range(600):
        (first, a), (second, b) = (random_views(seed + k, host, array) for k in (0, 1000))
        is_copied = unspoilt(a, [b], True)[0] is not b
        if np.shares_memory(first, second):
            assert is_copied
        elif np.may_share_memory(first, second):
            apart, told = apart + 1, told + (not is_copied)
    assert told > apart * 0.6


def test_layouts_compare_by_value():
    a, b = layout_of(np.zeros((2, 3))), layout_of(np.zeros((2, 3)))
    assert a == b and hash(a) == hash(b)
    assert a != a.with_role(Role.READONLY) and a != layout_of(np.zeros((2, 3), "int64"))


@pytest.mark.parametrize(
    "shape", [(1 << 70,), (1 << 60,), (1 << 31, 1 << 31), (1 << 32, 1 << 32, 0), (1,) * 65]
)
def test_a_shape_past_the_limits(shape):
    with pytest.raises(ValueError, match=r"too big|maximum supported dimension"):
        xp.empty(shape)


@pytest.mark.parametrize("length", [2, 3, 5])
@pytest.mark.parametrize("stride", [1 << 62, -1 << 62, 1 << 70])
def test_strides_that_overflow_are_refused(length, stride):
    with pytest.raises(ValueError, match=r"outside|too big"):
        xp.lib.stride_tricks.as_strided(xp.arange(6.0), (length,), (stride,))
