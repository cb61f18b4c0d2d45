"""bfloat16 as a dtype, with ml_dtypes as the oracle. The differential table has the routines."""

import io
import itertools
import pickle

import numpy as np
import pytest
import scipy.special

import xp_cuda as xp
from tests.oracle import BFLOAT16, DTYPES, agree, assert_same, run_python, sample, special_values

UFUNCS = sorted(
    {f.__name__ for f in vars(xp).values() if isinstance(f, xp.ufunc) and not f.signature}
)


def in_new_process(script):
    result = run_python("-W", "error", "-c", f"import sys, numpy as np, xp_cuda as xp\n{script}")
    assert not result.stderr
    return result.stdout


def test_ml_dtypes_is_imported_only_when_it_is_asked_for():
    script = """
x = xp.arange(3.0)
xp.evaluate(x + 1), dir(xp), xp.__array_namespace_info__().dtypes()
print("ml_dtypes" in sys.modules, x.astype("bfloat16") * 0.5 + xp.bfloat16(1))"""
    assert in_new_process(script) == "False [1 1.5 2]\n"


def test_the_prebuilt_kernels_are_the_same_before_its_first_use():
    script = """
import hashlib
from xp_cuda._backends.cuda.codegen.interpreter import interpreter_source
from xp_cuda._backends.cuda.codegen.tape import tape_source
text = "".join([interpreter_source(), *map(tape_source, range(15))])
print(hashlib.sha1(text.encode()).hexdigest())"""
    assert in_new_process(script) == in_new_process(f"xp.bfloat16{script}")


@pytest.mark.parametrize(
    "first_use",
    [
        "xp.asarray([1], 'bfloat16').dtype",
        "xp.result_type(0.5, 'bfloat16')",
        "xp.zeros(2, 'uint16').view('bfloat16').dtype",
        "xp.frombuffer(bytes(4), 'bfloat16').dtype",
        "(xp.ones(2, 'int8') * __import__('ml_dtypes').bfloat16(2)).dtype",
    ],
)
def test_any_use_may_be_the_first(first_use):
    assert in_new_process(f"print({first_use})") == "bfloat16\n"


@pytest.mark.parametrize("module", ["None", "type('old', (), {'__version__': '0.6.0'})"])
def test_without_a_recent_ml_dtypes_the_error_says_what_to_install(module):
    script = f"""
sys.modules["ml_dtypes"] = {module}
for use in (lambda: xp.bfloat16, lambda: xp.ones(2, "bfloat16")):
    try:
        use()
    except (AttributeError, ImportError) as error:
        print(type(error).__name__, "pip install 'xp_cuda[bfloat16]'" in str(error))"""
    assert in_new_process(script) == "AttributeError True\nImportError True\n"


def test_the_functions_of_dtypes():
    for spec in (xp.bfloat16, BFLOAT16, "bfloat16"):
        assert xp.ones(1, spec).dtype == xp.finfo(spec).dtype == BFLOAT16
        assert xp.isdtype(spec, "real floating") and xp.isdtype(spec, ("bool", "numeric"))
        assert xp.isdtype(spec, (xp.int8, xp.bfloat16))
        assert not xp.isdtype(spec, ("integral", "complex floating", xp.float16))
        assert all(xp.issubdtype(spec, kind) for kind in (xp.floating, xp.number, spec))
        assert not any(xp.issubdtype(spec, kind) for kind in (xp.integer, xp.float16))
        assert xp.can_cast(spec, "float32") and not xp.can_cast("float16", spec)
    assert not xp.isdtype(xp.float16, xp.bfloat16)
    info = xp.finfo(xp.ones(1, BFLOAT16))
    assert (info.bits, info.eps, info.tiny, type(info.max)) == (16, 2**-7, 2**-126, float)
    assert "bfloat16" not in xp.__array_namespace_info__().dtypes()
    assert xp.common_type(xp.ones(1, BFLOAT16)) is np.float32


@pytest.mark.parametrize("other", DTYPES)
def test_promotion_with_arrays(other):
    def program(np, a, b):
        return a + b, b * a, a < b, np.where(a > 0, b, a), np.concatenate([a, b]), np.array([a, b])

    agree(program, sample(5, BFLOAT16), sample(5, other, 1), ulps=1)
    assert xp.result_type(BFLOAT16, other) == np.result_type(BFLOAT16, other)


def test_pythons_numbers_are_weak_in_any_order():
    a = sample(5, BFLOAT16)
    agree(lambda np, a: (a * 0.1, 1000 - a, a + True, a * 1j, a / a[0], a * BFLOAT16.type(3)), a)
    for operands in itertools.permutations([xp.asarray(a), 0.5, 1, True]):
        assert xp.result_type(*operands) == BFLOAT16
    assert_same(xp.where(xp.asarray(a) > 0, 0.1, xp.asarray(a)), np.where(a > 0, a * 0 + 0.1, a))


@pytest.mark.parametrize("name", UFUNCS)
def test_each_ufunc_that_float16_has(name):
    values = special_values(BFLOAT16)
    values = values[np.isfinite(values)] if name in ("floor_divide", "divmod", "power") else values
    operands = [values] if getattr(np, name).nin == 1 else np.meshgrid(values, values)
    if name == "ldexp":
        operands = [values[:, None], np.array([-300, -7, 0, 3, 300], "int32")]
    try:
        getattr(xp, name)(
            *[xp.ones(1, "float16" if x.dtype == BFLOAT16 else int) for x in operands]
        )
    except TypeError:
        with pytest.raises(TypeError):
            getattr(xp, name)(*map(xp.asarray, operands))
    else:
        agree(lambda np, *operands: getattr(np, name)(*operands), *operands, ulps=1)


def test_creation_and_scalars():
    def program(np):
        a = np.full(4, 0.1, BFLOAT16)
        a[1], a[2] = 1e30, BFLOAT16.type(-3)
        return a, a[1], np.arange(9, dtype=BFLOAT16), np.array(0.3, BFLOAT16), a.view("uint16")

    agree(program)
    x = xp.asarray([1.5, -2], BFLOAT16)
    assert (float(x[0]), int(x[1]), x[0].item(), f"{x[0]:.2f}") == (1.5, -2, 1.5, "1.50")
    assert x.tolist() == [1.5, -2] and x.tobytes() == x.get().tobytes()
    largest = xp.finfo(BFLOAT16).max
    cleaned = xp.nan_to_num(xp.asarray([np.nan, np.inf, -np.inf], BFLOAT16))
    assert_same(cleaned, np.array([0, largest, -largest], BFLOAT16))


@pytest.mark.parametrize("size", [0, 1, 1000, 20_000, 100_000])
def test_transfers(size):
    host = sample(size, BFLOAT16)
    x, out = xp.asarray(host), np.empty_like(host)
    assert_same(x, host)
    x.get(out=out)
    assert out.tobytes() == host.tobytes()
    with xp.transfer_policy("allow"):
        np.asarray(x)[::2] = host[::2] = 7
    assert_same(x, host)


@pytest.mark.parametrize("shape", [(), (2, 3), (40, 50)])
def test_printing(shape):
    host = sample(shape, BFLOAT16)
    assert (str(xp.asarray(host)), repr(xp.asarray(host))) == (str(host), repr(host))


def test_pickles_and_files():
    host = sample((3, 4), BFLOAT16)
    x, single, archive = xp.asarray(host), io.BytesIO(), io.BytesIO()
    assert_same(pickle.loads(pickle.dumps([x.T, x[0, 0]])), [host.T, host[0, 0]])
    xp.save(single, x.T)
    xp.savez(archive, x=x)
    assert_same(xp.load(io.BytesIO(single.getvalue())), host.T)
    assert_same(xp.load(io.BytesIO(archive.getvalue()))["x"], host)
    assert_same(xp.frombuffer(x.tobytes(), xp.bfloat16), host.ravel())


def test_sums_do_not_drift():
    ones = xp.ones(3000, BFLOAT16)  # NumPy's sum stops at 256
    assert_same([ones.sum(), ones.mean()], [BFLOAT16.type(3000), BFLOAT16.type(1)])
    assert_same(ones.cumsum(), np.arange(1, 3001).astype(BFLOAT16))


@pytest.mark.parametrize(
    "shapes",
    [
        ((3, 4), (4, 5)),
        ((700,), (700,)),
        ((130, 700), (700,)),
        ((64, 4096), (4096, 128)),
        ((3, 33, 257), (257, 17)),
        ((3, 1, 40, 64), (2, 64, 24)),
    ],
)
def test_products_are_summed_in_float32(shapes):
    # Whole numbers, whose sums float32 holds exactly.
    a, b = (sample(shape, "int64", seed).astype(BFLOAT16) for seed, shape in enumerate(shapes))
    exact = a.astype("float32") @ b.astype("float32")
    x, y, out = xp.asarray(a), xp.asarray(b), xp.empty(exact.shape, BFLOAT16)
    results = [x @ y, xp.matmul(x, y, out=out), xp.matmul(x, y.astype("f4"), dtype="bfloat16")]
    assert_same([*results, xp.asfortranarray(x) @ y], [exact.astype(BFLOAT16)] * 4)
    assert_same(xp.matmul(x, y, dtype="float32"), exact)
    with pytest.raises(TypeError, match="Cannot cast"):
        xp.matmul(x, y.astype("float32"), dtype=BFLOAT16, casting="safe")


def test_the_packages_widen_it_or_refuse_it():
    x = xp.asarray(sample((4, 4), BFLOAT16))
    for function in (xp.fft.fft, xp.fft.rfft2, xp.special.erf, xp.special.expit):
        assert_same(function(x), function(x.astype("float32")).get())
    assert xp.linalg.norm(x).dtype == BFLOAT16
    with pytest.raises(TypeError, match="bfloat16 is unsupported in linalg"):
        xp.linalg.inv(x)
    with pytest.raises(ValueError, match="do not support bfloat16"):
        xp.sparse.csr_array(x)
    with pytest.raises(TypeError, match="bfloat16"):
        xp.random.default_rng(0).standard_normal(3, dtype=xp.bfloat16)
    assert_same(xp.sort(xp.random.default_rng(0).permutation(x[0])), np.sort(x[0].get()))


def test_text_and_mapped_files(tmp_path):
    host, text, binary = sample(7, BFLOAT16), tmp_path / "x.txt", tmp_path / "x.npy"
    xp.savetxt(text, xp.asarray(host))
    xp.save(binary, xp.asarray(host))
    read = [
        xp.loadtxt(text, xp.bfloat16),
        xp.genfromtxt(text, dtype="bfloat16"),
        xp.fromfile(text, BFLOAT16, -1, "\n"),
        xp.fromstring(text.read_text(), BFLOAT16, sep="\n"),
        xp.fromfile(binary, BFLOAT16, offset=128),
        xp.asarray(xp.load(binary, "r")),
    ]
    assert_same(read, [host] * 6)


def test_what_needs_more_bits_works_in_float32():
    host = sample(1001, BFLOAT16) + 10
    x, wide = xp.asarray(host), host.astype("float32")
    for bins in (200, "sturges"):
        assert_same(xp.histogram(x, bins), np.histogram(wide, bins))
    assert_same(xp.histogram2d(x, x[::-1])[0], np.histogram2d(wide, wide[::-1])[0])
    with xp.transfer_policy("allow"):
        assert_same(xp.vectorize(lambda v: v * 2)(x), wide * 2)
        assert_same(xp.scipy.special.softmax(x), scipy.special.softmax(wide), ulps=8)


def test_a_file_of_raw_pairs_of_bytes_is_not_taken_for_it(tmp_path):
    arrays = {"raw": np.frombuffer(b"abcd", "V2"), "numbers": xp.ones(2, xp.bfloat16)}
    xp.savez_compressed(tmp_path / "both.npz", **arrays)
    with open(tmp_path / "both.npy", "w+b") as file, xp.load(tmp_path / "both.npz") as archive:
        for name, array in arrays.items():
            xp.save(file, array)
            xp.save(tmp_path / name, array)
        file.seek(0)
        for name, array in arrays.items():
            alone = xp.load(tmp_path / f"{name}.npy")
            for loaded in (xp.load(file), archive[name], archive[f"{name}.npy"], alone):
                assert (type(loaded), loaded.dtype) == (type(array), array.dtype)
                assert loaded.tobytes() == array.tobytes()
