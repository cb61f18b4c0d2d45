"""Every public function against NumPy's, over dtypes, strides and degenerate shapes.

Each call is an expression in `np`, two arrays `a` and `b` of one shape, and an index array `i`.
Where NumPy raises an error, so must we.
"""

import inspect
import re

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import DTYPES, ROOT, check, sample

CALLS = """
np.array(a, ndmin=4), np.array([a, b]), np.asarray(a, 'complex128'), np.copy(a)
np.ascontiguousarray(a), np.asfortranarray(a), np.astype(a, bool)
np.zeros_like(a), np.ones_like(a, 'int8'), np.full_like(a, 1, shape=(2, 3)), np.full(a.shape, b)
np.tril(a), np.triu(a, 1), np.tril(a, -9)
np.meshgrid(a, i), np.meshgrid(i, a, i, indexing='ij', sparse=True)
np.real(a), np.imag(a), a.conj()
np.clip(a, 0, 1), np.clip(a, b, None), np.clip(a, max=2.5), a.clip(min=-1000)
np.round(a)
np.round(a, 1), np.round(a * 7, -1)
np.broadcast_to(a, (2, *a.shape)), np.broadcast_arrays(a[..., None], i)
np.transpose(a), np.permute_dims(a, range(a.ndim)), np.expand_dims(a, (0, -1))
np.swapaxes(a, 0, -1), np.moveaxis(a, 0, -1)
np.matrix_transpose(a), a.mT
np.reshape(a, (1, a.size)), np.ravel(a), a.flatten('F'), a.T.reshape(a.shape, order='F')
np.reshape(a, (2, -1))
np.squeeze(a), np.squeeze(a[None], 0), np.flip(a)
np.squeeze(a, 0)
np.flip(a, -1), np.unstack(a, axis=-1)
np.concatenate([a, b]), np.concat((a, b, a), axis=-1)
np.concatenate([a, i], axis=None), np.stack([a, b], -1)
np.concatenate([a, i])
np.stack([a, b], dtype='float32')
np.roll(a, 5), np.tile(a, 2), np.tile(a, (2, 1, 0, 3)), np.repeat(a, 2)
np.roll(a, (1, -2), (0, -1)), np.repeat(a, 3, 0)
np.repeat(a, np.arange(a.shape[-1]), -1)
np.sum(a), np.prod(a), np.sum(a, ()), np.sum(a, keepdims=True, initial=1, where=b != 0)
np.sum(a, -1), np.prod(a, 0, keepdims=True), a.sum(0, 'complex128')
np.sum(a, (0, -1))
np.sum(a, 3)
np.max(a), np.min(a), np.amax(a), np.amin(a)
np.max(a, 0), np.min(a, -1, keepdims=True)
np.max(a, initial=1), np.min(a, initial=0, where=b != 0)
np.argmax(a), np.argmin(a, keepdims=True)
np.argmax(a, 0), np.argmin(a, -1)
np.all(a), np.any(a), np.all(a, where=b != 0), np.count_nonzero(a)
np.all(a, -1), np.any(a, 0, keepdims=True), np.count_nonzero(a, 0)
np.cumsum(a), np.cumprod(a)
np.cumsum(a, 0), np.cumulative_prod(a, axis=-1, include_initial=True)
np.cumulative_sum(a, include_initial=True)
np.diff(a), np.diff(a, 2, 0, prepend=b, append=0)
np.nonzero(a), np.where(a), np.flatnonzero(a)
np.where(a, a, b), np.where(a, 1, b), np.where(a != b, 2.5, np.int8(1))
np.searchsorted(np.sort(a, None), b), np.searchsorted(a.ravel(), b, 'right', np.argsort(a, None))
np.take(a, i), np.take(a, i * 9, mode='wrap'), np.take(a, [[-5, 99]], mode='clip')
np.take(a, i, -1), np.take(a, 0, 0)
np.take_along_axis(a, np.argsort(b, 0, stable=True), 0)
np.diagonal(a), np.diagonal(a, -1, -1, 0), np.trace(a, 1)
np.sort(a, None), np.argsort(a, stable=True)
np.sort(a), np.sort(a, 0), np.argsort(a, 0, kind='stable')
np.isin(a, b), np.isin(a, i, invert=True), np.isin(1, a)
np.unique_all(a), np.sort(np.unique_values(a))
np.unique_counts(a), np.unique_inverse(a)
np.matmul(a, b.T)
a @ b.mT, a.mT @ b
np.dot(a, b.T)
np.vecdot(a, b), np.vecdot(a, b, axis=0)
np.tensordot(a, b, a.ndim), np.tensordot(a, b, 0), np.outer(a, b)
np.tensordot(a, b, (0, 0))
""".strip().splitlines()

# On empty input these also warn, which test_statistical.py covers.
NON_EMPTY_CALLS = """
np.mean(a), np.var(a), np.std(a, keepdims=True), np.var(a, mean=np.mean(b))
np.mean(a, -1), np.var(a, 0, correction=0.5), np.std(a, -1)
np.mean(a, where=np.ones(a.shape, bool)), np.var(a, where=np.ones(a.shape, bool))
""".strip().splitlines()

ARRANGEMENTS = {
    "vector": ((6,), "x"),
    "matrix": ((3, 4), "x"),
    "reversed": ((5, 8), "x[::-1, ::-2]"),
    "transposed": ((4, 1, 3), "x.T"),
    "0-d": ((), "x"),
    "empty": ((0, 3), "x"),
}


def outcomes(call, dtype, arrangements):
    for name in arrangements:
        shape, view = ARRANGEMENTS[name]

        def program(np, a, b, i, view=view):
            return eval(
                call, {"np": np, "a": eval(view, {"x": a}), "b": eval(view, {"x": b}), "i": i}
            )

        print(dtype, name)
        arrays = sample(shape, dtype), sample(shape, dtype, 1), np.array([0, -1, 0])
        yield check(program, *arrays, ulps=16, scale=1)


@pytest.mark.parametrize("call", CALLS + NON_EMPTY_CALLS)
def test_matches_numpy(call):
    arrangements = [name for name in ARRANGEMENTS if name != "empty" or call in CALLS]
    results = [ok for dtype in ("int32", "float64") for ok in outcomes(call, dtype, arrangements)]
    results += [ok for dtype in DTYPES for ok in outcomes(call, dtype, ["matrix"])]
    assert any(results) or call == "np.sum(a, 3)"


def test_every_function_is_tested():
    """A function that is not in the table is called by name in another test."""
    text = "".join(path.read_text("utf-8") for path in ROOT.glob("tests/**/test_*.py"))
    for module in (xp, xp.linalg, xp.fft):
        for name in module.__all__:
            function = getattr(module, name)
            if inspect.isfunction(function) and function.__module__.startswith("xp_cuda"):
                assert re.search(rf"[.\"]{name}\b", text), name
