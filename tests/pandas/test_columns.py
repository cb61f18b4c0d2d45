"""What is particular to columns on the device: sharing, transfers, files and errors."""

import io
import json
import pickle

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import kernels_run_by, run_python
from tests.test_pickles import private_names

pd = pytest.importorskip("pandas", minversion="3")

from pandas.testing import assert_frame_equal, assert_series_equal  # noqa: E402

from xp_cuda.pandas import DeviceArray, DeviceIndex, to_device, to_host  # noqa: E402


@pytest.fixture
def plain():
    columns = {"x": [1.5, np.nan, -3.25], "n": np.int32([3, 1, 2]), "b": [True, False, True]}
    return pd.DataFrame(columns, pd.Index([7, 5, 6], name="id"))


@pytest.fixture
def downloads(monkeypatch):
    """Return a list that gets the bytes of each copy to the host, explicit or not."""
    sizes, get = [], xp.ndarray.get
    monkeypatch.setattr(xp.ndarray, "get", lambda x: sizes.append(x.nbytes) or get(x))
    return sizes


def test_only_the_subpackage_imports_pandas():
    code = "import sys, xp_cuda; print('pandas' in {*sys.modules, *dir(xp_cuda)})"
    assert run_python("-c", code).stdout == "False\n"
    lacking = run_python("-c", "import sys; sys.modules['pandas'] = None; import xp_cuda.pandas")
    assert 'pip install "xp_cuda[pandas]"' in lacking.stderr


def test_moving_a_frame(plain):
    mixed = plain.assign(text=list("abc"), objects=pd.Series(list("abc"), plain.index, object))
    mixed["nullable"] = pd.array([1, None, 3])
    mixed.attrs["unit"] = "m"
    moved = to_device(mixed)
    names = ["xp_cuda[float64]", "xp_cuda[int32]", "xp_cuda[bool]", "str", "object", "Int64"]
    assert list(map(str, moved.dtypes)) == names and isinstance(moved.index, DeviceIndex)
    assert_frame_equal(to_host(moved), mixed)
    assert to_host(moved).attrs == {"unit": "m"}
    moved.iloc[0, 3] = "z"
    moved.columns.name = "renamed"
    assert mixed.text.iloc[0] == "a" and mixed.columns.name is None
    twins = pd.concat([plain.x, plain.x], axis=1)
    assert_frame_equal(to_host(to_device(twins)), twins)
    assert_frame_equal(to_host(to_device(plain[[]])), plain[[]])


def test_results_stay_on_the_columns_device(plain):
    df = to_device(plain, "cpu")
    for result in (df.x + plain.n, df[df.b].n.shift(), df.groupby("n").x.max(), df.n.cumsum()):
        assert xp.asarray(result).device == "cpu"


def test_asarray_is_free_and_read_only():
    x = xp.asarray([1.0, 2.0, 3.0])
    series = pd.Series(DeviceArray(x), copy=False)
    for view in (xp.asarray(series), xp.asarray(series, copy=False)):
        assert xp.shares_memory(view, x) and not view.flags.writeable
    assert x.flags.writeable and not xp.shares_memory(xp.array(series), x)
    assert xp.dot(series, series) == 14 and xp.asarray(pd.Index(series)).tolist() == [1, 2, 3]
    frame = pd.DataFrame({"a": series, "b": -series})
    assert xp.asarray(frame).tolist() == [[1, -1], [2, -2], [3, -3]]
    with pytest.raises(ValueError, match="Unable to avoid copy"):
        xp.asarray(frame, copy=False)
    assert not hasattr(pd.Series([1]), "_as_device_array")


def test_arrays_as_values_masks_and_operands(plain):
    df = to_device(plain)
    df["y"] = DeviceArray(xp.asarray(df.n) * 2)
    assert to_host(df.y + xp.arange(3)).tolist() == [6, 3, 6]
    assert to_host(df.y * xp.arange(3).sum()).tolist() == [18, 6, 12]
    assert to_host(df.y[xp.asarray([True, False, True])]).to_dict() == {7: 6, 6: 4}
    assert to_host(pd.Series(xp.arange(2), dtype="xp_cuda[float32]")).dtype == np.float32


def test_arithmetic_is_fused():
    rng = np.random.default_rng(0)
    df = to_device(pd.DataFrame(rng.random((20_000, 2)), columns=["a", "b"]))
    xp.synchronize()
    assert kernels_run_by(lambda: df.assign(c=np.sqrt(df.a * df.b + 1) / 2).c.sum()) == 1
    assert kernels_run_by(lambda: xp.evaluate(xp.asarray(df.a * df.b - df.a**2))) == 1


def test_copy_on_write(plain):
    df = to_device(plain)
    column, shallow, head, doubled = df.x, df.copy(deep=False), df.head(2), df.x * 2
    every_row, rebuilt = df[df.n > 0], pd.Series(xp.asarray(df.x), dtype=df.x.dtype)
    df.iloc[0, 0] = 9
    column.iloc[2] = 8
    head.iloc[1, 0] = 7
    rebuilt.iloc[0] = 6
    assert_frame_equal(to_host(shallow), plain)
    assert_frame_equal(to_host(every_row), plain)
    assert_series_equal(to_host(doubled), plain.x * 2)
    np.testing.assert_equal(to_host(df.x).tolist(), [9, np.nan, -3.25])
    np.testing.assert_equal(to_host(column).tolist(), [1.5, np.nan, 8])


def test_assignment(plain):
    df = to_device(plain)
    with xp.transfer_policy("allow"):
        for table in (df, plain):
            table.loc[table.b, "x"] = table.n
            table.loc[5, "n"] = 4.0
            table.loc[8] = [None, 1, False]
            table["n"] += 1
    assert_frame_equal(to_host(df).astype(float), plain.astype(float))


@pytest.mark.parametrize(
    ("name", "value"),
    [("n", 0.5), ("b", np.nan), ("n", 2**40), ("n", [1.5, 2, 3]), ("x", "a"), ("b", 2), ("x", 1j)],
)
def test_a_value_that_would_change_is_refused(plain, name, value):
    series = to_device(plain)[name]
    with pytest.raises(TypeError, match="Invalid value"):
        series.iloc[:] = value
    assert_series_equal(to_host(series), plain[name])


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("df.x.astype('xp_cuda[int64]')", ValueError, "non-finite"),
        ("pd.Series([np.inf]).astype('xp_cuda[int8]')", ValueError, "non-finite"),
        ("pd.Series(['a']).astype('xp_cuda[float64]')", ValueError, "could not convert"),
        ("df.astype('xp_cuda[str]')", TypeError, "xp_cuda"),
        ("xp.pandas.DeviceDtype(object)", TypeError, "numbers or bools"),
        ("DeviceArray(np.eye(2))", ValueError, "1-dimensional"),
        ("DeviceArray(['a'])", TypeError, "numbers or bools"),
        ("to_device([1])", TypeError, "DataFrame or a Series"),
        ("df.x + np.ones(2)", ValueError, "Lengths must match"),
        ("df.x < 'a'", TypeError, "Invalid comparison"),
        ("df[df.b.array[:2]]", ValueError, "wrong length"),
        ("df.take(df.n)", IndexError, "out of bounds"),
        ("df.sort_values('y')", KeyError, "y"),
        ("df.sort_values('x', na_position='middle')", ValueError, "na_position"),
        ("df.sort_values(['x', 'n'], ascending=[True])", ValueError, "Length of ascending"),
        ("df.groupby(df.n.array[:2]).size()", ValueError, "same length"),
        ("df.loc[99]", KeyError, "99"),
        ("df.x.idxmax(skipna=False)", ValueError, "NA value"),
    ],
)
def test_errors(plain, source, error, message):
    with xp.transfer_policy("allow"), pytest.raises(error, match=message):
        eval(source, globals(), {"df": to_device(plain)})


def test_a_bool_that_is_missing_makes_floats(plain):
    b = to_device(plain).b
    np.testing.assert_equal(to_host(b.shift()).to_numpy(), [np.nan, 1, 0])
    assert to_host(b | b.shift()).tolist() == (plain.b | plain.b.shift()).tolist()
    assert_series_equal(to_host(b.shift().fillna(False)), plain.b.shift(fill_value=False))
    assert b.shift(fill_value=False).dtype == b.dtype


@pytest.mark.parametrize("name", ["sum", "mean", "max"])
def test_bools_count_as_numbers_across_a_row(plain, name):
    result = getattr(to_device(plain), name)(axis=1)
    assert result.dtype == "xp_cuda[float64]"
    assert_series_equal(to_host(result), getattr(plain.astype(float), name)(axis=1))


def test_integers_that_floats_would_round():
    big = 2**62 + 1
    df = to_device(pd.DataFrame({"k": [big, big - 1, big], "v": [big, 1, 2]}))
    assert to_host(df.groupby("k").v.sum()).to_dict() == {big - 1: 1, big: big + 2}
    assert to_host(df.k.isin([2.0**62])).tolist() == [False, True, False]
    narrow = to_device(pd.Series([100, 100], dtype="int8"))
    assert to_host(narrow.groupby(narrow).sum()).tolist() == [200]


BIG = 17 * 10**17


@pytest.mark.parametrize(
    "source",
    [
        *("a.diff()", "a.diff(-2)", "a.id.diff(0)", "a.rank()", "a.to_numpy()"),
        *(f"a.merge(b, on='id', how={how!r})" for how in ("outer", "right")),
        "a.merge(host, on=['id', 'small'], how='outer')",
        "a.merge(b.set_index('id'), left_on='id', right_index=True, how='outer').id",
        "a[['id']].merge(b[['unsigned']], left_on='id', right_on='unsigned')",
        "a[['small']].merge(b[['x']], left_on='small', right_on='x', how='outer')",
        "a[['small']].merge(b[['x']].set_axis(['small'], axis=1), how='outer')",
        *("a.id.replace(BIG + 1, np.nan)", "b.replace(100, np.nan)", "a.small.replace(1, 0.5)"),
        *("a.small.replace({1: 'one', 100: None})", "a[['small']].replace(1, 'one')"),
        *(
            "a.small.replace('a', 2)",
            "a.flag.iloc[:2] | a.flag.iloc[1:]",
            "a.flag.shift() ^ a.flag",
        ),
        *("a.small.where(a.flag.iloc[:2])", "a[a.flag.shift().fillna(False)]"),
        *("host.small.astype('Int64') + b.x", "json.dumps([list(a.id), a.small.to_dict()])"),
        *("a.iloc[0]", "pd.concat([a.id, a.flag])"),
        "a.groupby(['small', 'flag']).id.count().unstack().reset_index()",
        "a.groupby(['flag', 'small']).id.count().unstack().assign(**{'1': 0})",
        "pd.crosstab(a.small, a.flag, margins=True)",
        "a.pivot_table('small', 'id', 'flag', 'max', fill_value=0, margins=True).astype(float)",
        "(a.small * 0 + 0.1).groupby(a.small * 0).std()",
        "[row.small + row.small for row in a.itertuples()]",
    ],
)
def test_integers_and_bools_follow_numpys_columns(source):
    a = pd.DataFrame({"id": BIG + np.array([1, 2, 4]), "small": np.int8([1, 100, -128])})
    a["flag"] = [True, False, True]
    b = pd.DataFrame({"id": [BIG + 2, BIG + 3], "small": np.int8([100, 7]), "x": [1, np.nan]})
    b["unsigned"] = b.id.astype("uint64")
    names = {"np": np, "pd": pd, "json": json, "BIG": BIG, "host": b}
    expected = eval(source, names | {"a": a, "b": b})
    with xp.transfer_policy("allow"):
        actual = eval(source, names | {"a": to_device(a), "b": to_device(b)})
    if isinstance(expected, pd.Series | pd.DataFrame):
        actual, expected = pd.DataFrame(to_host(actual)), pd.DataFrame(expected)
        if "flag" in expected and expected.flag.hasnans:  # pandas has objects
            expected = expected.astype({"flag": float})
        assert_frame_equal(actual, expected, check_exact=True, check_index_type="equiv")
    else:
        np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize(
    "statement",
    [
        *(
            "s[s > 1] = np.nan",
            "s[s > 9] = np.nan",
            "s.iloc[0] = None",
            "s.iloc[:2] = np.array([np.nan, 4])",
        ),
        *("s.mask(s > 1, inplace=True)", "df.loc[df.b, 'n'] = np.nan", "df.at[5, 'n'] = None"),
        *("s[s > 1] = s[s > 1] + 1", "s.update(s.iloc[:1] + 1)", "s[s < 3] = s.iloc[:2]"),
        *("df.update(df[['n']].iloc[:1] + 1)", "df = df[['n']]; df[df > 1] = np.nan"),
        "df.replace(3, np.nan, inplace=True)",
    ],
)
def test_integers_become_floats_only_if_a_missing_value_is_assigned(plain, statement):
    moved = to_device(plain)
    ours, theirs = ({"df": t.copy(deep=False), "s": t.n, "np": np} for t in (moved, plain))
    with xp.transfer_policy("allow"):
        exec(statement, ours), exec(statement, theirs)
    assert_frame_equal(to_host(ours["df"]), theirs["df"])
    assert_series_equal(to_host(ours["s"]), theirs["s"])
    assert_frame_equal(to_host(moved), plain)


def test_printing_downloads_only_the_rows_shown(downloads):
    plain = pd.DataFrame({"x": np.arange(10_000) / 8, "b": np.arange(10_000) % 3 == 0})
    plain.loc[1, "x"] = np.nan
    df = to_device(plain)
    assert repr(df) == repr(plain) and df._repr_html_() == plain._repr_html_()
    assert repr(df.x) == repr(plain.x).replace("float64", "xp_cuda[float64]")
    assert "9999]" in repr(df.index) and "1249.875]" in repr(df.x.array)
    assert 0 < sum(downloads) < 2000


def test_selecting_rows_downloads_a_host_index_alone(plain, downloads):
    df = plain.reset_index().astype("xp_cuda[float64]")
    with pytest.raises(xp.TransferError, match=r"labels of selected rows.*to_device"):
        df[df.n > 1]
    before = sum(xp.transfer_counts().values())
    with xp.transfer_policy("allow"):
        selected = df[df.n > 1]
    assert sum(xp.transfer_counts().values()) - before == 1 and downloads == [16]
    assert type(selected.index) in (pd.Index, pd.RangeIndex) and selected.index.tolist() == [0, 2]


def test_labels_are_downloaded_once(plain, downloads):
    series = to_device(plain).n
    with xp.transfer_policy("allow"):
        assert [series[5], series.loc[6], 7 in series] == [1, 2, True]
    assert downloads.count(series.index.nbytes) == 1


def test_pandas_warns_at_the_users_line():
    df = pd.DataFrame({"a": [1, 2]}, dtype="xp_cuda[int64]")
    with (
        xp.transfer_policy("allow"),
        pytest.warns(UserWarning, match="will be reindexed") as caught,
    ):
        df[(df.a > 1)[::-1]]
    assert caught[0].filename == __file__


def test_a_pickle_opens_in_a_new_process(plain, tmp_path):
    df = to_device(plain)
    assert not private_names([df.x.array, df.x.dtype, df.index, df.groupby("n")], attributes=False)
    assert_frame_equal(to_host(pickle.loads(pickle.dumps(df))), plain)
    df.to_pickle(tmp_path / "frame")
    code = "import pandas, sys; print(pandas.read_pickle(sys.argv[1]).n.sum())"
    assert run_python("-c", code, tmp_path / "frame").stdout == "6\n"


def test_columns_that_share_memory_open_as_separate_ones(plain):
    df = to_device(plain)
    df["z"] = df.x
    opened, shallow, x, z = pickle.loads(pickle.dumps((df, df.copy(deep=False), df.x, df.z)))
    opened.iloc[0, 0], x.iloc[0] = 9, 8
    assert [s.iloc[0] for s in (opened.x, opened.z, shallow.x, x, z)] == [9, 1.5, 1.5, 8, 1.5]


def test_a_series_copies_what_it_is_made_of():
    x = xp.ones(2)
    series = pd.Series(x, dtype="xp_cuda[float64]")
    x[0] = 5
    assert to_host(series).tolist() == [1, 1]
    assert to_host(pd.Series([True, None], dtype="xp_cuda[bool]")).tolist() == [True, False]


def test_a_table_on_the_host_has_pandas_own_methods(plain):
    assert plain.sort_values.__func__ is pd.DataFrame.sort_values
    with pytest.raises(TypeError, match=r"DataFrame\.sort_values\(\) missing"):
        plain.sort_values()


def test_csv(plain):
    df = to_device(plain)
    with xp.transfer_policy("allow"):
        text = df.to_csv()
    read = pd.read_csv(io.StringIO(text), index_col="id", dtype=df.dtypes.to_dict())
    assert read.dtypes.equals(df.dtypes)
    assert_frame_equal(to_host(read), plain)


def test_parquet(plain, tmp_path):
    pytest.importorskip("pyarrow")
    df = to_device(plain)
    with xp.transfer_policy("allow"):
        df.to_parquet(tmp_path / "frame")
        read = pd.read_parquet(tmp_path / "frame")
    assert read.dtypes.equals(df.dtypes)
    assert_frame_equal(to_host(read), plain)


@pytest.mark.parametrize("engine", ["c", "python"])
@pytest.mark.parametrize("dtype", ["xp_cuda[float64]", {"a": "xp_cuda[float64]"}])
@pytest.mark.parametrize("separator", [{"thousands": "."}, {"decimal": ","}])
def test_a_file_with_other_separators_is_not_misread(separator, dtype, engine):
    options = {"sep": ";", "engine": engine, **separator}
    with pytest.raises(ValueError, match="`decimal` or `thousands`"):
        pd.read_csv(io.StringIO("a\n1.500\n"), dtype=dtype, **options)
    assert pd.read_csv(io.StringIO("a\n15\n"), dtype={"a": "int8"}, **options).a.tolist() == [15]
