"""Results lie in memory as NumPy's do, which `ravel("K")`, `view` and other libraries can see."""

import itertools

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import agree, assert_same, sample

CALLS = [
    "np.sort(a, 0), np.sort(a), np.argsort(a, 1), np.sort_complex(a)",
    "np.partition(a, range(3), 0), np.argpartition(a, range(3), 0)",
    "np.fft.fft(a), np.fft.ifft(a, 6, 0), np.fft.fft2(a), np.fft.ifftn(a), np.fft.hfft(a)",
    "np.fft.rfft(a, axis=1), np.fft.irfft(a, axis=0), np.fft.rfftn(a), np.fft.irfft2(a)",
    "np.delete(a, 1, 0), np.delete(a, slice(0, 3, 2), 1), np.tile(a, 1)",
    "np.insert(a, 1, 0, 0), np.insert(a, [0, 2], 0, 1)",
    "np.subtract.accumulate(a, 1), np.subtract.reduce(a, 0)",
    "np.median(a, 0), np.median(a, -1), np.nanmedian(a, 0)",
    "a.argmax(0), np.searchsorted([0, 1], a), np.interp(a, [0], [2]), np.cross(a, a * a, axis=0)",
    "np.select([a > 0], [a]), np.choose(a > 0, [a, -a]), np.unpackbits((a > 0).view('uint8'), 1)",
]


@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 1, 0), (1, 0, 2)])
@pytest.mark.parametrize("call", CALLS)
def test_strides_of_results(call, axes):
    host = sample((3, 4, 5)).transpose(axes).copy().transpose(np.argsort(axes))
    expected = eval(call, {"np": np, "a": host})
    actual = eval(call, {"np": xp, "a": xp.asarray(host)})
    assert_same(actual, expected, ulps=256, scale=1)
    assert [x.strides for x in actual] == [x.strides for x in expected]


@pytest.mark.parametrize("order", "KACF")
@pytest.mark.parametrize("axes", list(itertools.permutations(range(3))))
def test_ravel_of_broadcast_and_reversed_views(axes, order):
    def flattened(np, a):
        parts = [a[:1], a[:, :1], a[..., :1], a[0, 0], a[::-1, :1, ::-1], a[::-1], a[:, ::-1]]
        views = [np.broadcast_to(part, a.shape).transpose(axes) for part in parts]
        return [(view.ravel(order), view.flatten(order)) for view in views]

    agree(flattened, np.arange(24).reshape(2, 3, 4))
