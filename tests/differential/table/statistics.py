"""Order statistics, averages, the nan-functions, histograms and sets."""

from tests.differential.case import Case

_METHODS = [
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "median_unbiased",
    "normal_unbiased",
    "lower",
    "higher",
    "midpoint",
    "nearest",
]
_RULES = ("auto", "doane", "fd", "rice", "scott", "sqrt", "sturges")

CASES = [
    Case("np.partition(a, 1)[..., 1], np.partition(a, [0, -1], None)[[0, -1]]", empty=False),
    Case("np.take_along_axis(a, np.argpartition(a, -2, 0), 0)[-2]", kinds="if", empty=False),
    Case("np.median(a), np.median(a, -1, keepdims=True)", empty=False),
    Case("np.median(a, (0, -1)), np.median(+a, 0, overwrite_input=True)", kinds="i"),
    Case("np.nanmedian(a), np.nanmedian(a, 0)", kinds="if", empty=False),
    Case("np.quantile(a, 0.3), np.percentile(a, [0, 45, 100], -1, keepdims=True)", kinds="bif"),
    Case("np.quantile(a, [[0.5], [0.1]], 0), np.quantile(a, 1)", kinds="u"),
    Case("np.nanquantile(a, [0.2, 0.9], 0), np.nanpercentile(a, 30)", kinds="f", empty=False),
    *[
        Case(f"np.quantile(a, np.arange(25) / 24, method={method!r})", kinds="i")
        for method in _METHODS
    ],
    Case("np.quantile(a, [0, 0.4, 1], method='inverted_cdf', weights=b * b)", kinds="i"),
    Case(
        "np.nanpercentile(a, [10, 70], 0, method='inverted_cdf', weights=1 + (b > 0))",
        kinds="f",
        empty=False,
    ),
    Case("np.nansum(a), np.nanprod(a, keepdims=True), np.nancumsum(a)", kinds="ifc"),
    Case("np.nansum(a, 0, initial=1, where=b > 0), np.nancumprod(a, -1)", kinds="f"),
    Case("np.nanmax(a), np.nanmin(a, 0), np.nanmax(a, initial=0, where=b > 0)", kinds="if"),
    Case("np.nanargmax(a), np.nanargmin(a, 0, keepdims=True)", kinds="if"),
    Case("np.nanmean(a), np.nanvar(a), np.nanstd(a, ddof=1)", kinds="ifc", empty=False),
    Case("np.nanmean(a, 0, where=b > 0), np.nanvar(a, 0, correction=3)", kinds="f", most=1 << 20),
    Case("np.average(a, returned=True), np.average(a, weights=b * b + 1)", empty=False),
    Case("np.average(a, 0, np.arange(len(a)) + 1, True, keepdims=True)", kinds="i", empty=False),
    Case("np.ptp(a), np.ptp(a, 0, keepdims=True)", kinds="buf"),
    Case("np.var(a, 0, 'int64'), np.var(a, dtype='int32', ddof=-1)", kinds="bi", empty=False),
    Case("np.cov(a[:0])", kinds="c"),
    Case("np.cov(a), np.corrcoef(a, b)", 64, "ifc", most=1 << 20),
    Case(
        "np.cov(a, b, rowvar=False, bias=True), np.corrcoef(a, dtype='float32')",
        64,
        "i",
        most=1 << 20,
    ),
    Case(
        "np.cov(a, ddof=2, fweights=1 + (b[0, :] != 0), aweights=1 + abs(b[-1]))",
        64,
        "ic",
        most=1 << 20,
    ),
    Case("np.histogram(a), np.histogram(a, 3, (-1, 2), weights=b)", kinds="uifc"),
    Case("np.histogram(a, [-2, 0, 0.25, 4], density=True)", kinds="if"),
    Case(f"[np.histogram_bin_edges(a, rule) for rule in {_RULES}]", kinds="if"),
    Case("np.histogram_bin_edges(a, 'stone', (-5, 5))", kinds="i", most=1 << 15),
    Case("np.histogram2d(a.ravel(), b.ravel(), (2, 3), density=True)", kinds="if"),
    Case("np.histogram2d(a.ravel(), b.ravel(), [-9, 0, 2, 5], weights=a.ravel())", kinds="i"),
    Case(
        "np.histogramdd(a, 2), np.histogramdd(a[:, :2], [3, [0, 1, 5]], [(-4, 4), None])", 16, "i"
    ),
    Case("np.bincount(a.ravel()), np.bincount(abs(a).ravel(), b.ravel(), 30)", kinds="bui"),
    Case("np.digitize(a, [-1, 0, 2]), np.digitize(a, [2, 0, -1], right=True)", kinds="ifc"),
    Case("np.unique(a), np.unique(a, True, True, True), np.unique(a, equal_nan=False)"),
    Case("np.unique(a > 0, True, True, True, 0), np.unique(a, axis=-1)", kinds="if"),
    Case("np.intersect1d(a, b), np.union1d(a, i), np.setdiff1d(a, b), np.setxor1d(a, b)", 0, "if"),
    Case("np.intersect1d(a, b, return_indices=True), np.setdiff1d(i[:2], a, True)", kinds="i"),
    Case("np.isin(a, b, kind='table'), np.isin(a, b, kind='sort')", kinds="i"),
    Case("np.lexsort((a, b > 0)), np.lexsort((b, a), 0)", kinds="if"),
    Case("np.lexsort(a)", kinds="i", most=1 << 15),
    Case("np.sort_complex(a)"),
]
