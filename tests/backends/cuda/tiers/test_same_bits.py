"""The interpreter gives the bits that an expression's own kernel does, and NumPy's answer."""

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import DTYPES, LARGEST, agree, sample, special_values
from xp_cuda._backends.cuda.codegen import interpreter
from xp_cuda._backends.cuda.codegen.loops import is_reduction
from xp_cuda._core.device import backend_for
from xp_cuda._core.primitives import apply_op
from xp_cuda._engine import SETTINGS

pytestmark = [pytest.mark.kernels, pytest.mark.tape(False), pytest.mark.tier("interpreted")]

VIEWS = {
    "contiguous": lambda x: x,
    "ragged": lambda x: x.reshape(-1)[:-3],
    "ragged rows": lambda x: x[:, :-1],
    "interior": lambda x: x[1:-1, 1:-1],
    "transposed": lambda x: x.T,
    "reversed": lambda x: x[::-1, ::-2],
    "short rows": lambda x: x.reshape(-1, 4)[:, :3],
    "five axes": lambda x: x.reshape(4, 6, 8, 10, -1)[1:, 1:, 1:, 1:, 1:].swapaxes(1, 3),
    "small": lambda x: x[:7, 1:30:3],
    "one element": lambda x: x[3, 4],
}
SHAPE = (192, 240)


def interpreted(program, *arrays):
    """Return the results, with none of the work left to another kernel."""
    xp.synchronize()
    before = xp.counters()
    results = program(*arrays)
    xp.evaluate(*results)
    after = xp.counters()
    assert after.interpreted - before.interpreted == after.kernels - before.kernels > 0
    return [x.get() for x in results]


def compiled(program, *arrays):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SETTINGS, "tier", "compiled")
        before = xp.counters().interpreted
        results = program(*arrays)
        xp.evaluate(*results)
        assert xp.counters().interpreted == before
        return [x.get() for x in results]


def bits_of(x):
    """The bits of a NaN are not promised."""
    parts = np.stack([x.real, x.imag]) if x.dtype.kind == "c" else x
    return (
        np.where(parts != parts, np.nan, parts).tobytes() if x.dtype.kind in "fc" else x.tobytes()
    )


def assert_same_bits(program, *hosts):
    both = [tier(program, *map(xp.asarray, hosts)) for tier in (interpreted, compiled)]
    for position, (ours, theirs) in enumerate(zip(*both, strict=True)):
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        assert bits_of(ours) == bits_of(theirs), f"result {position}"


def uneven(shape, dtype):
    """Return terms that cancel, so that a sum in another order has other bits."""
    half = sample((np.prod(shape) + 1) // 2) * 10.0 ** (
        8 * sample((np.prod(shape) + 1) // 2, seed=1)
    )
    terms = np.random.default_rng(0).permutation(np.clip([*half, *-half], -1e30, 1e30))
    return terms[: np.prod(shape)].reshape(shape).astype(dtype)


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64", "complex128"])
def test_maps_over_any_layout(view, dtype):
    def program(np, a, b):
        x, y = view(a), view(b)
        return np.where(x == y, x, x * 3 + np.copy(y, order="C")), x == y, np.astype(x, "complex64")

    agree(program, sample(SHAPE, dtype), sample(SHAPE, dtype, 1))


@pytest.mark.parametrize("room", [32 << 10, 64 << 10])
def test_any_number_of_cells_at_once(room, monkeypatch):
    xp.evaluate(xp.asarray(sample(9)) + 1)  # which loads the interpreter
    monkeypatch.setattr(backend_for(None).runtime.context, "interpreter_bytes", room)

    def program(np, a, row, column):
        a[1:] += np.maximum(row, 0) * column[1:, None]
        return a.max(axis=0), a.argmin(axis=1), (a > 0).sum()

    agree(program, sample((301, 203), "float32"), sample(203, "float32"), sample(301, "float32"))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("columns", [3, 191, 195, 383, 387, 2050, 50_001])
def test_rows_that_are_not_aligned(columns, dtype):
    def program(np, a, b):
        results = a[1:, 1:] + a[:-1, :-1] * a[1:, :1], a[:, ::-1] * a, a[:, 1:] > a[0, :-1]
        b[:, 1:] += a[:, :-1]
        a[1:, 1:] = 2
        return *results, a, b

    shape = (max(2, 60_000 // columns), columns)
    agree(program, sample(shape, dtype), sample(shape, dtype, 1))


SHORT = {
    "rows of 3": (lambda x: x.reshape(-1, 3), 1),
    "rows of 4": (lambda x: x.reshape(-1, 4)[1:], 1),
    "rows of 16": (lambda x: x.reshape(-1, 16)[3:], 1),
    "rows of 30": (lambda x: x.reshape(-1, 30), 1),
    "columns of 6": (lambda x: x.reshape(6, -1)[:, 4:], 0),
    "pairs": (lambda x: x[:9, None, :8] - x.reshape(-1, 8)[None, :1500], 2),
}


@pytest.mark.parametrize(("view", "axis"), SHORT.values(), ids=SHORT)
@pytest.mark.parametrize("dtype", ["uint8", "float32", "float64"])
def test_several_results_in_a_turn(view, axis, dtype):
    def program(np, a):
        names = ("sum", "var", "max", "argmin")
        return [getattr(np, name)(view(a), axis=axis) for name in names]

    agree(program, sample((480, 240), dtype), ulps=30, scale=LARGEST)
    if dtype == "float32":
        assert_same_bits(lambda a: [view(a).sum(axis)], uneven((480, 240), dtype))


def test_more_inputs_than_are_loaded_at_once():
    agree(lambda np, a: sum(a[k] * k for k in range(1, 17)) - a[1], sample((17, 9001), "int32"))


@pytest.mark.parametrize("dtype", DTYPES)
def test_gathers_and_scatters(dtype):
    def program(np, a, rows, columns):
        taken = a[rows], a[rows[:, None], columns], np.roll(a, (3, -5), (0, 1))
        a[np.arange(0, 50, 3)] = a[0]
        return *taken, np.searchsorted(np.arange(-9, 9, 2), rows)

    agree(program, sample((50, 70), dtype), sample(200, "int32"), sample(60, "int64"))


def test_an_index_out_of_range_is_reported():
    indices = np.arange(20_001)
    with pytest.raises(IndexError):
        xp.ones(20_000)[xp.asarray(indices)].get()


def test_any_byte_but_zero_is_true():
    mask = xp.asarray(sample(20_000, "uint8")).view(bool)
    expected = sample(20_000, "uint8") != 0
    assert (mask + 0).get().tolist() == (expected + 0).tolist()
    assert int(mask[xp.arange(20_000)].sum()) == int(mask.sum()) == expected.sum()


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "float32", "float64"])
def test_reductions_over_any_layout(view, dtype):
    def program(np, a):
        x, names = view(a), ("sum", "mean", "var", "max", "argmin", "any")
        axes = [None, *range(x.ndim)][:3]
        return [getattr(np, name)(x, axis=axis) for name in names for axis in axes]

    # NumPy adds up a column of 10,000 terms one by one.
    agree(program, sample(SHAPE, dtype), ulps=2000, scale=LARGEST)


ORDERS = {
    "total": (lambda x: x, None, "float32"),
    "ragged total": (VIEWS["ragged"], None, "float32"),
    "total of an interior": (VIEWS["interior"], None, "float32"),
    "rows": (lambda x: x, 1, "float32"),
    "odd rows": (VIEWS["ragged rows"], 1, "float32"),
    "long rows": (lambda x: x.reshape(2, -1), 1, "float64"),
    "columns": (lambda x: x, 0, "float32"),
    "few columns": (lambda x: x.reshape(-1, 4), 0, "float64"),
    "outer axes": (lambda x: x.reshape(48, 3, -1), (0, 2), "float32"),
    "small": (VIEWS["small"], None, "float32"),
}


@pytest.mark.parametrize(("view", "axis", "dtype"), ORDERS.values(), ids=ORDERS)
def test_terms_are_taken_in_the_same_order(view, axis, dtype):
    def program(a):
        x = view(a)
        return [x.sum(axis) if dtype == "float32" else (x * 3).var(axis)]

    assert_same_bits(program, uneven(SHAPE, dtype))


@pytest.mark.gpu
@pytest.mark.parametrize("shape", [(1 << 22,), (3001, 1001), (9, 400_000), (300_000, 12)], ids=str)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_large_reductions(shape, dtype):
    def program(a):
        axes = [None, *range(a.ndim)]
        return [r for axis in axes for r in (a.sum(axis), (a[1:] * 2).var(axis), a.argmax(axis))]

    assert_same_bits(program, uneven(shape, dtype))


SCANS = {
    "long": (lambda x: x.reshape(-1), 0),
    "short rows": (lambda x: x, 1),
    "odd rows": (VIEWS["ragged rows"], 1),
    "columns": (lambda x: x, 0),
    "few columns": (lambda x: x.reshape(-1, 4), 0),
}


@pytest.mark.parametrize(("view", "axis"), SCANS.values(), ids=SCANS)
@pytest.mark.parametrize("dtype", ["float64", pytest.param("float32", marks=pytest.mark.gpu)])
def test_a_scan_and_its_stand_in(view, axis, dtype):
    x = view(xp.asarray(uneven(SHAPE, dtype)))
    before = xp.counters().interpreted
    first = (x * 3).cumsum(axis).get()
    assert xp.counters().interpreted == before + 1
    assert bits_of(first) == bits_of(compiled(lambda: [(x * 3).cumsum(axis)])[0])


@pytest.mark.usefixtures("slow_doubles")
@pytest.mark.parametrize("view", [lambda x: x, xp.ravel], ids=["columns", "a long row"])
def test_a_scan_in_pairs_and_its_stand_in(view):
    test_a_scan_and_its_stand_in(view, 0, "float32")


@pytest.mark.parametrize("dtype", ["bool", "float16", "int32", "complex64", "complex128"])
def test_the_stand_in_for_a_compaction(dtype):
    agree(lambda np, a, b: (a.T[b.T > 0.5], a[b > 99]), sample(SHAPE, dtype), sample(SHAPE))


def test_a_chain_with_every_kind_of_instruction():
    def program(a, b, index):
        x = xp.sqrt(a * a + b * b) * 2 + xp.exp(-a[index]) + xp.arange(a.size)
        return [xp.where(x > 9, xp.sin(x), x).astype("float32"), x.astype("int16")]

    assert_same_bits(program, sample(20_001, "float32"), sample(20_001), sample(20_001, "int32"))


def _plain_loops(dtype):
    ops = [op for op in interpreter._cases() if op.inputs[0] == dtype and not is_reduction(op)]
    ufuncs = [op for op in ops if hasattr(np, op.name) and op.name != "where"]
    return ufuncs + [op for op in ops if op.name.startswith("special_")]


@pytest.mark.parametrize(
    "dtype", [d if d == "float32" else pytest.param(d, marks=pytest.mark.gpu) for d in DTYPES]
)
def test_every_loop_and_cast_on_special_values(dtype):
    def program(x, y):
        results = [x.astype(target) for target in DTYPES if x.dtype.kind != "c" or "x" in target]
        for op in _plain_loops(np.dtype(dtype)):
            results.append(apply_op(op, (x, y)[: len(op.inputs)]))
        return results

    values = np.concatenate([special_values(dtype), sample(40, dtype)])
    assert_same_bits(program, *map(np.ravel, np.meshgrid(values, values)))


def test_random_draws():
    def program():
        rng = xp.random.default_rng(1)
        return [rng.random(999, "float32"), rng.standard_normal(999), rng.integers(3, 1000, 999)]

    assert_same_bits(program)


def test_an_operation_that_it_lacks_is_compiled():
    before = xp.counters().interpreted
    agree(lambda np, z: np.arcsinh(z), sample(100, "complex128"), ulps=8)
    assert xp.counters().interpreted == before
