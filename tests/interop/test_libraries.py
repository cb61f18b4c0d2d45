"""Other libraries, unpatched, on our arrays: NumPy's results, with no download but those listed."""

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import assert_same, run_python, sample

DATA = sample((12, 6))


def compare(expression, names, unwrap=lambda result: result):
    """Evaluate an expression over `names(namespace)`, for NumPy and for us."""
    expected, actual = (unwrap(eval(expression, {"np": np, **names(m)})) for m in (np, xp))
    assert_same(actual, expected, ulps=256, scale=1.0)


def labelled(namespace):
    xr = pytest.importorskip("xarray")
    data = np.where(DATA > 1.5, np.nan, DATA)
    coords = {"t": np.arange(12.0), "group": ("t", np.arange(12) % 3)}
    return {"xr": xr, "a": xr.DataArray(namespace.asarray(data), coords, ("t", "x"))}


@pytest.mark.parametrize(
    "expression",
    [
        "(a - a.mean('t')) / a.std('t')",
        "a.median('t')",
        "a.quantile([0.2, 0.5], 't')",
        "a.argmax('t')",
        "a.cumsum('t')",
        "np.exp(a).where(a.t > 3).fillna(0) * a.t",
        "a.isel(t=[1, 3]).sel(t=slice(2, 5))",
        "a.dropna('t')",
        "a.reindex(t=[0.0, 1.0, 20.0])",
        "a.rolling(t=3).mean()",
        "a.coarsen(t=3).max()",
        "a.groupby('group').mean()",
        "a.weighted(a.t).mean('t')",
        "a.pad(t=1).shift(t=1)",
        "a.differentiate('t')",
        "xr.dot(a, a, dim='x')",
        "xr.concat([a, a], 'copy').stack(z=('copy', 'x')).unstack()",
    ],
)
def test_xarray(expression):
    compare(expression, labelled, lambda result: result.data)


def test_xarray_downloads_explicitly_in_to_numpy_and_implicitly_in_values():
    ours, theirs = labelled(xp)["a"], labelled(np)["a"]
    np.testing.assert_array_equal(ours.to_numpy(), theirs.values, strict=True)
    assert "DataArray (t: 12, x: 6)" in repr(ours)
    with pytest.raises(xp.TransferError):
        _ = ours.values


@pytest.mark.parametrize(
    ("library", "expression"),
    [
        ("einops", "rearrange(a, '(i j) k -> j (k i)', i=3)"),
        ("einops", "rearrange([a, a], 'n i j -> i j n')"),
        ("einops", "reduce(a, 'i j -> j', 'mean')"),
        ("einops", "repeat(a, 'i j -> i j k', k=2)"),
        ("einops", "einsum(a, a, 'i j, i k -> j k')"),
        ("einops", "pack([a, a], 'i *')[0]"),
        ("opt_einsum", "contract('ij,kj,kl->il', a, a, a)"),
        ("opt_einsum", "contract('ij,ij,ij->j', a, a, a)"),
        ("opt_einsum", "contract_expression('ij,kj->ik', a.shape, a.shape)(a, a)"),
        ("array_api_extra", "at(a, a > 0).set(0.0, copy=True)"),
        ("array_api_extra", "cov(a)"),
        ("array_api_extra", "pad(kron(a, a[:2]), 1)"),
        ("array_api_extra", "nunique(a > 0)"),
    ],
)
def test_functions_of_arrays(library, expression):
    functions = vars(pytest.importorskip(library))
    compare(expression, lambda namespace: {**functions, "a": namespace.asarray(DATA)})


@pytest.mark.parametrize("imports", ["einops, xp_cuda", "xp_cuda, einops"])
def test_einops_in_either_order_of_import(imports):
    pytest.importorskip("einops")
    program = f"import {imports}; print(einops.reduce(xp_cuda.arange(4), 'i ->', 'sum'))"
    result = run_python("-W", "error", "-c", program)
    assert (result.stdout, result.stderr) == ("6\n", "")


def test_importing_xp_cuda_imports_no_library():
    program = "import sys, xp_cuda; print({'dask', 'distributed', 'einops'} & set(sys.modules))"
    assert run_python("-c", program).stdout == "set()\n"


def test_a_library_that_is_absent_still_fails_to_import():
    program = "import sys, xp_cuda; sys.path.clear(); import einops"
    assert "No module named 'einops'" in run_python("-c", program).stderr


def test_a_library_whose_internals_have_changed_still_imports(tmp_path):
    (tmp_path / "einops.py").write_text("name = 'imported'")
    program = "import sys, xp_cuda; sys.path[:] = sys.argv[1:]; import einops; print(einops.name)"
    result = run_python("-c", program, tmp_path)
    assert result.stdout == "imported\n"
    assert "cannot register its arrays with this version of einops" in result.stderr


@pytest.fixture(scope="module")
def units():
    return pytest.importorskip("pint").UnitRegistry()


@pytest.mark.parametrize(
    "expression",
    [
        "a * u.km + u.m * a",
        "np.sqrt((a * u.cm) ** 2).mean(0)",
        "np.concatenate([a * u.m, a * u.km])",
        "np.where(a > 0, a * u.km, 0 * u.km)",
        "a * u.Quantity(a, 'km/h') * u.s",
    ],
)
def test_pint(units, expression):
    compare(expression, lambda m: {"u": units, "a": m.asarray(DATA)}, lambda q: q.m_as("m"))


def test_pandas():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(DATA)
    assert_same([xp.asarray(frame), xp.asarray(frame[1])], [DATA, DATA[:, 1]])
    with xp.transfer_policy("allow"):
        pd.testing.assert_frame_equal(pd.DataFrame(xp.asarray(DATA)), frame)
        pd.testing.assert_series_equal(pd.Series(xp.asarray(DATA)[:, 1], name=1), frame[1])


@pytest.mark.parametrize(
    "call",
    [
        "plot(a[0], a[1])",
        "hist(a[0])",
        "bar(a[0], a[1])",
        "imshow(a)",
        "scatter(a[0], a[1], c=a[2])",
    ],
)
def test_matplotlib_draws_the_same_pixels(call):
    figures = pytest.importorskip("matplotlib.figure")
    agg = pytest.importorskip("matplotlib.backends.backend_agg")

    def pixels(namespace):
        canvas = agg.FigureCanvasAgg(figures.Figure((2, 2), 50))
        eval(f"axes.{call}", {"axes": canvas.figure.subplots(), "a": namespace.asarray(DATA)})
        canvas.draw()
        return np.asarray(canvas.buffer_rgba())

    with xp.transfer_policy("allow"):
        np.testing.assert_array_equal(pixels(xp), pixels(np))
