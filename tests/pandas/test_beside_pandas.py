"""Expressions on columns on the device, with the same on NumPy's columns as the oracle."""

import warnings

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import DTYPES, sample

pd = pytest.importorskip("pandas", minversion="3")

from xp_cuda.pandas import DeviceDtype, to_device, to_host  # noqa: E402

REDUCTIONS = "sum prod min max mean median var std sem skew kurt any all".split()  # noqa: SIM905
AGGREGATIONS = "sum prod min max mean var std sem first last any all".split()  # noqa: SIM905

# These download nothing that is counted, if the index is on the device.
ON_DEVICE = [
    *("df.x * df.y + 1 - df.i / 2", "2 ** df.y", "-df.x", "abs(df.i)", "~df.b", "df.i ** 2"),
    *("df.i // df.k", "df.i % df.k", "df.i // 0", "7 % df.k", "df.i // 3", "df.x // 0"),
    *("divmod(df.i, df.k)", "df.f * 2.5", "df.f + df.i", "df.b + df.b", "df.b * 2.0"),
    *("df.x > df.y", "df.x != df.x", "0 <= df.i", "df.x.between(0, 1)", "df.x.round(1)"),
    *("df.b & (df.x > 0) | (df.k == 1)", "df.b ^ True", "df.i & 6", "df.i & df.b"),
    *("df.x + np.arange(len(df))", "np.arange(len(df)) - df.x", "df[['x', 'y']] * 2"),
    *("df[['x', 'y']] - df[['y', 'x']]", "df[['x', 'y']].mul(df.i, axis=0)", "df.x.diff()"),
    *("np.exp(df.x)", "np.hypot(df.x, df.i)", "np.modf(df.x)", "np.isnan(df.x)"),
    *("np.maximum(df.x, 0)", "np.add.reduce(df.i)", "np.mean(df.x)", "np.std(df.y)"),
    *("df[df.x > 0]", "df.x[df.b]", "df.loc[df.b]", "df.loc[df.b, ['x', 'i']]", "df[df.y < 99]"),
    *("df.loc[df.b, 'x']", "df[df.y > 99]", "df[df.b][lambda d: d.x < 1]", "df[df.b.array]"),
    *("df.query('x > 0 and k < 3')", "df[df.b].assign(z=lambda d: d.x * d.y)"),
    *("df.iloc[::-2]", "df.head(3)", "df.take(-df.k)", "df.x.take(df.k.array)"),
    *("df.x.iloc[np.arange(len(df))[::-3]]", "pd.concat([df, df])", "pd.concat([df.i, df.f])"),
    *("df.x.shift(2)", "df.i.shift(-1)", "df.i.shift(1, fill_value=0)", "df.i.shift(10**6)"),
    *(
        "df.x.fillna(0)",
        "df.x.fillna(df.y)",
        "df.x.fillna(9, limit=2)",
        "df.x.ffill()",
        "df.x.bfill(limit=1)",
    ),
    *("df.x.ffill(limit_area='inside')", "df.x.bfill(limit_area='outside')"),
    *("df.i.isin([1, 2.0, 2.5, 'a', 2**70])", "df.g.isin([np.nan, 1])", "df.i.isin(df.g)"),
    *("df.f.isin([0.1, 0.5])", "df.x.count()", "df.i.count()", "df[['x', 'y']].sum()"),
    *(f"df.{c}.{name}()" for name in REDUCTIONS for c in "xfib"),
    *(f"df.x.{name}(skipna=False)" for name in REDUCTIONS),
    *(f"(df.x * np.nan).{name}()" for name in REDUCTIONS),
    *("df.x.sum(min_count=10**6)", "df.x.std(ddof=0)", "(df.y * 0).skew()", "df.i.prod()"),
    *("df.x.quantile(0.3)", "df.i.quantile([0.1, 0.5], 'lower')", "df.g.mode()", "df.b.mode()"),
    *(f"df.{c}.cum{name}()" for name in ("sum", "prod", "min", "max") for c in "xib"),
    *("df.x.cumsum(skipna=False)", "df.x.cummax(skipna=False)"),
    *("df.g.sort_values(kind='stable')", "df.sort_values('x', ascending=False, kind='stable')"),
    "df.sort_values(['g', 'b', 'i'], ascending=[False, True, False], na_position='first')",
    "df.i.sort_values(ascending=False, kind='stable', ignore_index=True)",
    *("df.k.value_counts()", "df.g.value_counts(dropna=False)", "df.b.value_counts(sort=False)"),
    *("df.g.value_counts(normalize=True, ascending=True)", "pd.Series(df.g.unique())"),
    *(f"df.groupby('k').{name}()" for name in (*AGGREGATIONS, "count", "size")),
    *(f"df.groupby('g', sort=False).x.{name}(skipna=False)" for name in AGGREGATIONS),
    *("df.groupby('g', dropna=False).sum()", "df.groupby('g', dropna=False, sort=False).count()"),
    *("df.groupby('i').sum(min_count=3)", "df.groupby('i').min(min_count=2)"),
    *("df.groupby('i').std(ddof=0)", "df.groupby('b', as_index=False).max()"),
    *("df.x.groupby(df.i // 4).mean()", "df.groupby('k').x.agg(['sum', 'count', 'size'])"),
    "df.groupby('k').agg(total=('x', 'sum'), n=('x', 'count'), top=('i', 'max'))",
    *("df.isin([1, 2])", "df.b.diff().astype(df.x.dtype)", "df.sort_values('y', ascending=0)"),
    *("df.fillna(0)", "df[['x', 'y']].cumsum()", "(df.k != df.k.shift()).cumsum()"),
    "df.set_index('k').groupby(level=0).mean()",
    "df[df.y > 0].assign(z=lambda d: d.x * d.y).groupby('k').z.mean()",
]
# These take values, masks, codes or labels to the host, and are counted.
THROUGH_HOST = [
    *("df.x.isna()", "df.dropna()", "df.x.dropna()", "df.count()", "df.x.clip(0, 1)"),
    *("df.x.where(df.b, 0)", "df.i.where(df.b)", "df.i.mask(df.b, 0.5)", "df.x.where(df.b, df.i)"),
    *("df.x.replace(np.nan, 3)", "df.i.replace({1: 10, 2: 20})"),
    *("df.drop(columns='b').reindex([3, 10**6, 1])", "df.i + df.i.iloc[::2]"),
    *("df.loc[2:4]", "df.loc[3, 'x']", "df.assign(z=df.x[df.b])", "df[df.b.iloc[::-1]]"),
    "df[['k', 'x']].merge(df[['i', 'k']].iloc[:2], on='k', how='left')",
    "df[['g', 'i']].merge(df[['g', 'k']], on='g', how='outer')",
    "df[['x']].join(df[['i']].iloc[::3])",
    *("df.x.rank()", "df.x.interpolate()", "df.x.rolling(3).mean()", "df.x.pct_change().isna()"),
    *("df.g.duplicated()", "df.g.duplicated('last')", "df.g.drop_duplicates(keep=False)"),
    *("df.x.nlargest(3)", "df.g.nunique()", "df.x.argsort(kind='stable')", "df.g.factorize()[0]"),
    *("df.x.map(lambda v: v > 0)", "df.i.apply(str)", "df.i.astype(str)", "df.x.astype('Float64')"),
    *("df.x == 'a'", "df.x == None", "df.i * pd.Timedelta('1s')", "df.x.to_numpy(na_value=-1)"),
    *("df.x + df.y.astype('Float64')", "df.to_csv()", "df.to_json()", "df.x.tolist()"),
    *("df[['x', 'i']].to_numpy()", "df[['x', 'i']].values", "df[['x', 'y']].corr()"),
    *("df[['x', 'y']].T", "df[['x', 'y']].stack()", "df.sort_index(ascending=False)"),
    *("df.describe().astype(float)", "df.any()", "df.x.dot(df.y)", "np.asarray(df.i)"),
    *("df.groupby(['g', 'b']).sum()", "df.groupby(['k', 'g', 'b'], sort=False).size()"),
    *("df.groupby(['g', 'k'], dropna=False).x.count()", "df.groupby(['k', 'b']).x.sum().unstack()"),
    "df.groupby(['g', 'k'], dropna=False, sort=False).x.transform('max')",
    *(
        "df.groupby('g').x.transform('mean')",
        "df.groupby('k').median()",
        "df.groupby('g').ngroup()",
    ),
    *("df.groupby('k').x.cumsum()", "df.groupby('k').y.idxmax()", "df.groupby('k').x.rank()"),
    *("df.groupby('k').x.quantile(0.5)", "df.groupby('k').x.ffill()", "df.groupby('k').x.shift()"),
    *("df.groupby('k').x.apply(lambda s: s.max())", "df.groupby('k').get_group(1)"),
    *("df.groupby('k').i.nunique()", "df.groupby('k').y.ohlc()", "df.value_counts(['k', 'b'])"),
    *("df.assign(s='a').groupby('k').sum()", "df.assign(s='a').groupby('k').count()"),
    *("df.assign(s='a')[df.b]", "df.assign(s='a').sort_values('y')", "pd.cut(df.y, 3).cat.codes"),
    "df.merge(pd.DataFrame({'k': [0, 1], 'name': ['a', 'b']}), on='k')",
    "df[['k', 'x']].merge(df[['i', 'y']], left_on='k', right_on='i')",
    "df.groupby('k').i.value_counts().sort_index()",
    *("df.y.sort_values(key=abs, ascending=0)", "df.set_index('g').loc[[0.5]]"),
    *("(df[['x', 'y']] - df[['x', 'y']].mean()).where(df.b)", "df.k.map(df.groupby('k').x.max())"),
    *("df[['x', 'y']].apply(lambda row: row.x * row.y, axis=1)", "df.y.combine(df.i, max)"),
    "df.pivot_table('x', 'k', 'b')",
]
# These upload what pandas made on the host, and download nothing.
FROM_HOST = [
    "df.groupby(np.arange(len(df)) % 3).mean()",
    "df.groupby(pd.Categorical(np.arange(len(df)) % 2, [0, 1, 2]), observed=False).i.min()",
    "df.groupby(np.array(['a', 'b'])[np.arange(len(df)) % 2]).count()",
    "df.set_axis(pd.date_range('2030', periods=len(df), freq='D')).resample('3D').sum()",
    *("df[np.arange(len(df)) % 2 == 0]", "df[['x', 'y']].sum(axis=1)"),
    *("df.x.idxmax()", "df.i.argmin()"),
]


def frame(rows):
    rng = np.random.default_rng(rows)
    x, g = sample(rows, seed=1), rng.integers(-1, 3, rows) / 2
    x[rng.random(rows) < 0.3], g[rng.random(rows) < 0.2] = np.nan, np.nan
    k = rng.integers(0, 4, rows) % max(rows, 1)
    others = {"f": sample(rows, "float32"), "i": sample(rows, "int32"), "b": sample(rows, "bool")}
    return pd.DataFrame({"x": x, "y": sample(rows, seed=2), "g": g, "k": k, **others})


def assert_same(actual, expected):
    if isinstance(expected, tuple):
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair)
    elif isinstance(expected, pd.DataFrame):
        actual = to_host(actual)
        pd.testing.assert_index_equal(actual.columns, expected.columns, exact="equiv")
        pd.testing.assert_index_equal(actual.index, expected.index, exact="equiv")
        for position in range(expected.shape[1]):
            assert_same(actual.iloc[:, position], expected.iloc[:, position])
    elif isinstance(expected, pd.Series):
        rtol = {"float16": 1e-2, "float32": 1e-4, "complex64": 1e-4}.get(expected.dtype.name, 1e-9)
        close = {"rtol": rtol, "atol": rtol} if expected.dtype.kind in "fc" else {}
        pd.testing.assert_series_equal(to_host(actual), expected, check_index_type="equiv", **close)
    elif isinstance(expected, str):
        assert actual == expected
    else:
        actual, expected = np.asarray(actual), np.asarray(expected)
        assert expected.dtype == actual.dtype or np.isnan(expected).all()  # pandas has Python's NaN
        assert_same(pd.Series(actual.ravel()), pd.Series(expected.ravel(), dtype=actual.dtype))


def evaluated(source, df):
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.filterwarnings("ignore", "Boolean Series key will be reindexed")
        warnings.filterwarnings("ignore", "Mean of empty slice")
        return eval(source, {"df": df, "np": np, "pd": pd})


def with_host_index(df):
    return df.astype({name: DeviceDtype(dtype) for name, dtype in df.dtypes.items()})


def check(source, df, move=to_device):
    assert_same(evaluated(source, move(df)), evaluated(source, df))


@pytest.mark.parametrize("source", ON_DEVICE)
def test_what_stays_on_the_device(source):
    with xp.transfer_policy("raise"):
        check(source, frame(40))
        # For sorted keys alone, pandas 3.1 gives the means of float32 as float64.
        check(source, frame(1).astype({"f": float}))
        check(source, frame(0))
    with xp.transfer_policy("allow"):
        check(source, frame(40), with_host_index)


@pytest.mark.parametrize("source", THROUGH_HOST)
def test_what_goes_through_the_host_is_counted(source):
    with xp.transfer_policy("raise"), pytest.raises(xp.TransferError):
        evaluated(source, to_device(frame(40)))
    with xp.transfer_policy("allow"):
        check(source, frame(40))
        check(source, frame(40), with_host_index)


@pytest.mark.parametrize("source", FROM_HOST)
def test_keys_from_the_host(source):
    with xp.transfer_policy("raise"):
        check(source, frame(40), with_host_index)


@pytest.mark.parametrize("dtype", DTYPES)
def test_each_dtype(dtype):
    df = pd.DataFrame({"v": sample(30, dtype), "k": np.arange(30) % 4})
    sources = ["df.v * df.v", "df.v.cumsum()", "df[df.v != 1]"]
    if dtype not in ("float16", "complex64"):  # for which pandas' dtypes vary by release
        sources += ["df.v.sum()", "df.v.mean()", "df.groupby('k').sum()", "df.groupby('k').mean()"]
    if df.v.dtype.kind != "c":
        sources += ["df.v.max()", "df.v.std()", "df.groupby('k').min()", "df.groupby('k').max()"]
        sources += ["df.groupby('k').first()", "df.v.sort_values(ascending=False, kind='stable')"]
    for source in sources:
        check(source, df)


# The long ones are past the tape, and past where `unique` tallies.
@pytest.mark.parametrize(
    "rows", [500, *[pytest.param(n, marks=pytest.mark.gpu) for n in (100_003, 2**23 + 5)]]
)
def test_jobs_at_each_length(rows):
    df = frame(rows)
    moved = to_device(df)
    sources = [
        "df[df.y > 0].assign(z=lambda d: d.x * d.y).groupby('g').z.mean()",
        "df.groupby('k', sort=False)[['x', 'i']].agg(['sum', 'mean', 'min', 'max', 'count'])",
        *("df.i.value_counts()", "df.x.mean()", "df.x.std()", "df.x.cummax()", "df.x.ffill()"),
        "df.g.sort_values(ascending=False, kind='stable')",
    ]
    for source in sources:
        assert_same(evaluated(source, moved), evaluated(source, df))
