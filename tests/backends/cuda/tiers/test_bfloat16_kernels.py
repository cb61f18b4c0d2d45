"""bfloat16 in kernels: each tier gives the bits that ml_dtypes does."""

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import BFLOAT16, DTYPES, agree, assert_same, sample, special_values
from xp_cuda._backends.cuda.runtime import compiler

pytestmark = pytest.mark.kernels

TIERS = {
    "taped": [pytest.mark.tape(True)],
    "interpreted": [pytest.mark.tape(False), pytest.mark.tier("interpreted")],
    "compiled": [pytest.mark.tape(False), pytest.mark.tier("compiled")],
}
each_tier = pytest.mark.parametrize(
    "tier", [pytest.param(name, marks=marks) for name, marks in TIERS.items()]
)


def agree_on(tier, program, *arrays, **tolerances):
    def counted(np, *operands):
        if np is not xp:
            return program(np, *operands)
        before = xp.counters()
        xp.evaluate(*(results := program(np, *operands)))
        xp.synchronize()
        after = xp.counters()
        counts = [getattr(after, name) > getattr(before, name) for name in ("taped", "interpreted")]
        assert counts == [tier == "taped", tier == "interpreted"]
        return results

    agree(counted, *arrays, **tolerances)


def around_ties(dtype):
    """Return numbers on and beside those that lie half way between two of bfloat16."""
    dtype = np.dtype(dtype)
    if dtype.kind in "iu":
        ties = [odd << shift for odd in (257, 259, 511) for shift in range(56)]
        near = [sign * (tie + step) for tie in ties for step in (-1, 0, 1) for sign in (1, -1)]
        info = np.iinfo(dtype)
        return np.array(
            [info.min, info.max, *[x for x in near if info.min <= x <= info.max]], dtype
        )
    ties = (np.arange(0, 1 << 16, 127, "uint32") << 16 | 1 << 15).view("float32")
    with np.errstate(all="ignore"):
        ties = np.append(ties, np.uint32(0x7F7F8000).view("float32")).astype(dtype)
        beside = [np.nextafter(ties, dtype.type(side)) for side in (-np.inf, np.inf)]
    return np.concatenate([ties, *beside, special_values(dtype)])


@each_tier
def test_casts_round_once(tier):
    sources = map(
        around_ties, ("int16", "int32", "int64", "uint64", "float16", "float32", "float64")
    )
    arrays = [np.resize(x, 1600) for x in sources]
    agree_on(tier, lambda np, *arrays: [x.astype(BFLOAT16) for x in arrays], *arrays)


@each_tier
def test_casts_to_each_dtype(tier):
    agree_on(tier, lambda np, a: [a.astype(x) for x in DTYPES], abs(sample(99, BFLOAT16) * 20))


@each_tier
def test_arithmetic_rounds_at_each_step(tier):
    def program(np, a, b):
        return (a * b + a) / b - 0.1, np.sqrt(np.maximum(-a, b)), np.where(a < b, abs(a), b * 3)

    values = np.append(special_values(BFLOAT16), sample(30, BFLOAT16))
    agree_on(tier, program, *np.meshgrid(values, values))


@pytest.mark.parametrize("tier", [pytest.param(x, marks=TIERS[x]) for x in ("taped", "compiled")])
def test_neighbours(tier):
    values = special_values(BFLOAT16)
    program = lambda np, a, b: (np.nextafter(a, b), np.spacing(a))  # noqa: E731
    agree_on(tier, program, *np.meshgrid(values, values))


@pytest.mark.parametrize("size", [500, pytest.param(40_000, marks=pytest.mark.gpu)])
def test_sorting_searching_and_reducing(size):
    def program(np, a):
        ordered = np.sort(a)
        finite = a[np.isfinite(a)]
        return ordered, np.argsort(a, stable=True), np.searchsorted(ordered, a), finite.argmax()

    host = np.append(sample(size, BFLOAT16), special_values(BFLOAT16))
    ordered, *positions = program(np, host.astype("float32"))
    assert_same(program(xp, xp.asarray(host)), [ordered.astype(BFLOAT16), *positions])


def test_custom_kernels():
    scale = xp.ElementwiseKernel(
        "T x, bfloat16 a",
        "T y, raw bfloat16 high",
        "y = x * a; y += std::numeric_limits<T>::epsilon(); atomicMax(&high[0], y);"
        "atomicAdd(&high[1], 1)",
    )
    host = sample(100, BFLOAT16)
    expected = host * 3 + 2**-7
    x = xp.asarray(host)
    results = scale(x, 3, xp.empty_like(x), xp.zeros(2, BFLOAT16))
    assert_same(results, [expected, np.array([expected.max(), 100], BFLOAT16)])
    total = xp.ReductionKernel("T x", "T y", "x", "a + b", "y = a", "0", reduce_type="double")
    assert_same(total(x), BFLOAT16.type(host.astype(float).sum()))


RAW = """#include <cupy/bfloat16.cuh>
extern "C" __global__ void scale(bfloat16* x, bfloat16 a, double b, long long n) {
  x[threadIdx.x] = x[threadIdx.x] * a + bfloat16(b) + bfloat16(n);
}"""


@pytest.mark.gpu
def test_raw_kernels():
    x = xp.arange(8, dtype=BFLOAT16)
    xp.RawKernel(RAW, "scale")(1, 8, (x, xp.bfloat16(2), 0.5, 1))
    assert_same(x, np.arange(8, dtype=BFLOAT16) * 2 + 1.5)


NEWEST = "sm_120" if compiler.nvrtc_version() >= (12, 8) else "sm_90"


@pytest.mark.parametrize("architecture", ["sm_75", "sm_80", NEWEST])
def test_it_compiles_with_and_without_the_gpus_own_conversion(architecture):
    source = f"""{compiler.headers("types")}
    __global__ void k(bf16* y, f64 x, i64 n) {{ y[0] = cast<bf16>(x), y[1] = cast<bf16>(n); }}"""
    assert compiler.compile_program(source, architecture)[0].startswith(b"\x7fELF")
