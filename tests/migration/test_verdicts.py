"""What the scanner says of each use: no false alarm, and no false comfort."""

import json
import re
import sys
from fnmatch import fnmatchcase

import pytest

from tests.oracle import run_python
from xp_cuda._migration import conditions
from xp_cuda._migration.coverage import Status, coverage
from xp_cuda._migration.entries import _replacements, _scipy_table
from xp_cuda._migration.lookup import find, is_module
from xp_cuda._migration.scan import scan
from xp_cuda._run.cupy import SOURCES


def with_imports(source):
    cupy = ", cupy as cp, cupyx" if re.search(r"\b(cp|cupyx)\b", source) else ""
    return f"import numpy as np, scipy as sp, xp_cuda, numba{cupy}\n{source}"


@pytest.fixture
def scanned(tmp_path):
    def run(source):
        (tmp_path / "a.py").write_text(source)
        result = scan([tmp_path])
        assert not result.problems
        return result

    return run


@pytest.mark.parametrize(
    "source",
    [
        "def f(x: np.typing.NDArray[np.float64]) -> np.typing.ArrayLike: ...",
        "np.where(x > 0, x, 0), np.r_[x, 1], np.c_['0,2', x], np.mgrid[0:3, 5:1:-1]",
        "np.errstate(all='ignore'), np.nan_to_num(x), np.linalg.pinv(x, 1e-9), np.iinfo(t).max",
        "y = np.asarray(x)\nz[y] = y[0]\ny = y.copy()\ny[0] = 1",
        "y = np.asarray([1, 2])\ny += 1\nz[np.asarray(x)] = 0",
        "np.random.rand(3), np.random.default_rng(), np.random.seed(None)",
        "np.zeros(3, 'f4'), np.array([1], dtype=float), np.loadtxt('a.csv'), np.dtype(object)",
        "frame.astype(str), np.ones(2).astype('i8'), np.require(x, requirements='C_CONTIGUOUS')",
        "def f(str): return np.zeros(3, str)",
        "sp.sparse.linalg.eigsh(a), sp.sparse.linalg.lsqr(a, b, **k), sp.sparse.eye(2)",
        "sp.sparse.csgraph.laplacian(a), sp.sparse.csgraph.connected_components(a)",
        "sp.integrate.solve_ivp(f, t, y, 'RK23'), sp.spatial.distance.cdist(a, b, 'cosine')",
        "sp.stats.norm.pdf(x), sp.stats.norm(0, 1).rvs(3), sp.special.comb(5, 2)",
        "sp.signal.butter(4, w), sp.signal.windows.hann(n), sp.constants.c, sp.io.loadmat(f)",
        "sp.optimize.Bounds(a, b), sp.spatial.QhullError",
        "cp.asarray(np.array(['1']).astype(int)), np.random.seed(0), sp.spatial.Delaunay(x)",
        "y = cp.asarray(x)\ny[0] = cp.NaN",
        "cp.asnumpy(x), cp.cuda.Stream.null, cupyx.scatter_add(a, i, v), cupyx.scipy.fft.dct(x)",
        "cupyx.scipy.fft.fftn(x, plan=p), cp.random.rand(3, dtype='f'), cp.__version__",
        "cp.cuda.runtime.memcpyHostToDevice, cp.fft.config.enable_nd_planning",
        "xp_cuda.scipy.sparse.linalg.svds(a), xp_cuda.special.erf(x), xp_cuda.scipy.fft.dct(x)",
    ],
)
def test_no_false_alarm(scanned, source):
    result = scanned(with_imports(source))
    assert [use for use in result.findings() if use.line > 1] == []
    assert any(use.line > 1 for use in result.uses)


@pytest.mark.parametrize(
    ("source", "status", "note"),
    [
        ("np.where(c, x, 300)", "differs", "OverflowError"),
        ("np.r_['r', x]", "differs", "matrix directives"),
        ("np.mgrid[3:0]", "differs", "backwards"),
        ("np.errstate(over='raise')", "differs", "floating-point"),
        ("np.nan_to_num(x, copy=flag)", "differs", "copy=False"),
        ("np.cross([1, 2], x)", "differs", "three elements"),
        ("isinstance(x, np.finfo)", "differs", "not a class"),
        ("y = np.asarray(x); y[0] = 1", "differs", "Copies host data"),
        ("y = np.asarray(x); y *= 2", "differs", "Copies host data"),
        ("np.random.seed(0)", "differs", "seed"),
        ("np.random.default_rng(np.random.PCG64(0))", "differs", "made by NumPy"),
        ("np.genfromtxt(f, names=True)", "differs", "NumPy's array"),
        ("np.loadtxt(f, dtype=str)", "differs", "NumPy's array"),
        ("np.zeros(3, dtype=[('x', 'f4')])", "unsupported", "each field"),
        ("kind = 'i4,f8'; np.empty(3, kind)", "unsupported", "each field"),
        ("np.dtype({'names': a, 'formats': b})", "unsupported", "each field"),
        ("np.array([['a', 'b']])", "unsupported", "Keep text"),
        ("np.full(3, '', f'U{n}')", "unsupported", "Keep text"),
        ("np.where(a > 0, 'high', 'low')", "unsupported", "Keep text"),
        ("np.select([a > 0], ['high'], 'low')", "unsupported", "Keep text"),
        ("np.array([[1, 2], [3, None]])", "unsupported", "Keep Python objects"),
        ("np.arange(a, b, dtype='datetime64[D]')", "unsupported", "Keep dates"),
        ("y = np.ones(3); y.astype('m8[s]')", "unsupported", "Keep dates"),
        ("np.empty(3, object)", "unsupported", "Python objects"),
        ("np.ones(3).ptp()", "unsupported", "`ptp(a)`"),
        ("np.ones(3).ctypes.data", "unsupported", "DLPack"),
        ("numba.njit(f)", "unsupported", "Numba compiles"),
        ("sp.ndimage.generic_filter(x, f, 3)", "host fallback", "on the CPU"),
        ("sp.spatial.Delaunay(x)", "host fallback", "own class"),
        ("sp.sparse.lil_array(x)", "host fallback", "coo_array"),
        ("sp.cluster.vq.kmeans(x, 2)", "host fallback", "Not in xp_cuda.scipy"),
        ("sp.linalg.lapack.dgesv(a, b)", "host fallback", "on the CPU"),
        ("sp.fftpack.fft(x)", "host fallback", "xp_cuda.scipy.fft"),
        ("sp.stats.norm.fit(x)", "host fallback", "other methods"),
        ("sp.stats.norm(0, 1).interval(x)", "host fallback", "other methods"),
        ("sp.integrate.solve_ivp(f, t, y, method='BDF')", "host fallback", "RK45"),
        ("sp.stats.norm.rvs(random_state=0)", "differs", "seed"),
        ("sp.integrate.simps(x)", "unsupported", "`simpson`"),
        ("sp.signal.hann(5)", "unsupported", "windows.hann"),
        ("sp.ndimage.filters.median_filter(x)", "unsupported", "`xp_cuda.scipy.ndimage`"),
        ("sp.zeros(3)", "unsupported", "`xp_cuda.zeros`"),
        ("import scipy.nothing", "unsupported", "Not among"),
        ("xp_cuda.sparse.linalg.svds(a)", "unsupported", "xp_cuda.scipy.sparse"),
        ("cp.asarray(np.NaN)", "unsupported", "`nan`"),
        ("cp.random.seed(0)", "differs", "CuPy's"),
        ("cp.sum(x, nothing=1)", "differs", "'nothing'"),
        ("cp.cuda.Stream.nothing", "unsupported", "does not provide"),
        ("cp.cuda.texture.TextureObject(a, b)", "unsupported", "map_coordinates"),
        ("cupyx.jit.rawkernel()", "unsupported", "RawKernel"),
        ("cupyx.scipy.ndimage.generic_filter(x, f, 3)", "host fallback", "on the CPU"),
    ],
)
def test_no_false_comfort(scanned, source, status, note):
    (use,) = [use for use in scanned(with_imports(source)).findings() if use.line > 1]
    assert use.status == status and note in use.note


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("m = cp if gpu else np\nm.matrix, m.asnumpy", "numpy.matrix cupy.asnumpy"),
        ("try: import cupy as m\nexcept ImportError: import numpy as m\nm.flip", "numpy.flip"),
        ("def f(x):\n m = cp.get_array_module(x)\n m.flip", "cupy.get_array_module numpy.flip"),
        ("backend.get_array_module(x).flip(x)", "numpy.flip"),
        ("m = x.__array_namespace__()\nm.linalg.norm", "numpy.linalg.norm"),
        ("a, m = 1, cp\nm.flip", "cupy.flip"),
        ("def f(self): self.lib.flip\ndef g(self): self.lib = cp", "cupy.flip"),
        ("def f(xp): xp.flip, xp.shape, xp.nothing\ndevice.xp.roll", "numpy.flip numpy.roll"),
        ("def f():\n from .backend import np\n np.flip", "numpy.flip"),
    ],
)
def test_a_library_that_is_chosen_at_run_time(scanned, source, names):
    uses = scanned(with_imports(source)).uses
    assert [use.name for use in uses if "." in use.name] == names.split()


@pytest.mark.parametrize(
    ("source", "notes"),
    [
        ("from scipy import ndimage\nndimage.zoom(x, 2)", ["`xp_cuda.scipy.ndimage`"]),
        ("from scipy.fft import dct, dst\ndct(dst(x))", ["`xp_cuda.scipy.fft`"]),
        ("from scipy.sparse.linalg import *\ncg(a, b)", ["`xp_cuda.scipy.sparse.linalg`"]),
        ("from scipy import signal, fft\nsignal.butter(2, 0.1)", []),
        ("from xp_cuda.scipy import ndimage\nndimage.zoom(x, 2)", []),
        ("import cupy\ncupy.ones(3)", ["import `xp_cuda` instead"]),
        ("import cupy, scipy.fft\nscipy.fft.dct(x)", ["CuPy itself"]),
        ("from cupyx.scipy.ndimage import zoom", ["`xp_cuda.scipy.ndimage`"]),
        ("import cupyx\ncupyx.rsqrt(x)", ["alone has `cupyx.rsqrt`"]),
    ],
)
def test_an_import_that_keeps_work_from_us_is_a_finding(scanned, source, notes):
    result = scanned(source)
    for use, note in zip(result.findings(), notes, strict=True):
        assert use.line == 1 and note in use.note
    assert ("100.0%" in result.as_text()) == (not notes)


def test_an_annotation_that_is_never_evaluated_is_passed_over(scanned):
    source = "import numpy as np\ndef f(x: np.str_) -> np.matrix: ..."
    assert len(scanned(source).findings()) == 2
    assert scanned(f"from __future__ import annotations\n{source}").uses == []


def test_a_removed_name_with_a_fallback_import_is_no_alarm(scanned):
    source = "try: from numpy import trapz\nexcept ImportError: from numpy import sum as trapz"
    assert scanned(f"{source}\ntrapz(x)").findings() == []


def test_a_difference_for_some_data_is_said_once(scanned):
    result = scanned("import numpy as np\nnp.prod(x)\nnp.prod(y), np.cumprod(y)")
    assert result.findings() == []
    assert "  numpy.prod (2), numpy.cumprod (1): On a GPU, a product" in result.as_text()
    (caveat,) = json.loads(result.as_json())["caveats"]
    assert caveat["uses"] == {"numpy.prod": 2, "numpy.cumprod": 1}


def test_each_condition_is_for_a_name_that_differs():
    table = coverage() | {f"scipy.{name}": entry for name, entry in _scipy_table().items()}
    names = [name for name, entry in table.items() if entry.status is Status.DIFFERS]
    patterns = " ".join([conditions._BY_DATA, *conditions._BY_ARGUMENTS, *conditions._ON_HOST])
    assert [x for x in patterns.split() if not any(fnmatchcase(name, x) for name in names)] == []


def test_each_replacement_exists():
    for names, replacement in _replacements()["renamed"].items():
        module = names.split()[-1].rpartition(".")[0]
        if replacement.isidentifier() and replacement != "issubclass":
            assert find(f"xp_cuda.{module}.{replacement}") or find(f"xp_cuda.{replacement}")


def test_cupy_is_scanned_without_taking_its_place(scanned):
    before = sys.modules.get("cupy")
    assert all(map(is_module, SOURCES)) and scanned("from cupy import *\nones(3)").uses[1:]
    assert sys.modules.get("cupy") is before


def test_without_scipy_its_uses_are_not_passed(tmp_path):
    (tmp_path / "a.py").write_text("from scipy import sparse, fft\nsparse.eye(2)\nfft.dct(x)")
    program = "import sys; sys.modules['scipy'] = None; from xp_cuda.__main__ import main; main()"
    output = run_python("-c", program, "migrate", tmp_path).stdout
    assert "scipy.fft.dct: unsupported: Not checked: install SciPy" in output
    assert "1 drop-in" in output
