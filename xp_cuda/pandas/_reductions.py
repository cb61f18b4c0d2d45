"""Reductions and running totals that skip NaN."""

from typing import Any

import numpy as np
import pandas as pd

import xp_cuda as xp
from xp_cuda.pandas._values import may_be_missing

REDUCTIONS = frozenset(
    "all any count kurt max mean median min prod sem skew std sum var".split()  # noqa: SIM905
)
_ACCUMULATIONS = {"cumsum": "sum", "cumprod": "prod", "cummin": "min", "cummax": "max"}
UFUNCS: dict[str, Any] = {"sum": xp.add, "prod": xp.multiply, "min": xp.minimum, "max": xp.maximum}


def neutral(name: str, dtype: np.dtype[Any]) -> Any:
    """Return the value that a reduction ignores."""
    if name not in ("min", "max"):
        return dtype.type(name in ("prod", "all"))
    if dtype.kind in "iu":
        return dtype.type(np.iinfo(dtype).max if name == "min" else np.iinfo(dtype).min)
    if dtype.kind == "b":
        return np.bool_(name == "min")
    return dtype.type(np.inf if name == "min" else -np.inf)


def neutralized(x: xp.ndarray, name: str) -> xp.ndarray:
    """Replace each NaN by a value that a reduction ignores."""
    return xp.where(x == x, x, neutral(name, x.dtype)) if may_be_missing(x) else x


def present(x: xp.ndarray) -> xp.ndarray:
    return x[x == x] if may_be_missing(x) else x


def float_dtype(x: xp.ndarray) -> np.dtype[Any]:
    return x.dtype if may_be_missing(x) else np.dtype(float)


def _shape_statistic(x: xp.ndarray, name: str) -> Any:
    """The unbiased skewness, or excess kurtosis."""
    n = x.size
    if n < (3 if name == "skew" else 4) or x.min() == x.max():
        return getattr(pd.Series(np.zeros(min(n, 4))), name)()  # releases of pandas differ here
    deviations = x.astype(float) - x.mean(dtype=float)
    scores = deviations / xp.sqrt((deviations**2).sum() / (n - 1))
    if name == "skew":
        return float((scores**3).sum()) * n / ((n - 1) * (n - 2))
    scaled = float((scores**4).sum()) * n * (n + 1) / (n - 1)
    return (scaled - 3 * (n - 1) ** 2) / ((n - 2) * (n - 3))


def reduced(
    x: xp.ndarray, name: str, skipna: bool = True, min_count: int = 0, ddof: int = 1
) -> Any:
    """Return one of `REDUCTIONS` as a NumPy scalar."""
    if x.dtype == np.float16 and name in ("sum", "mean"):  # which would soon overflow
        x = x.astype(float)
    missing = float_dtype(x).type(np.nan)
    if name in ("median", "skew", "kurt"):
        values = present(x)
        if not values.size or (values.size < x.size and not skipna):
            return missing
        if name == "median":
            return xp.median(values.astype(missing.dtype, copy=False)).get()[()]
        return missing.dtype.type(_shape_statistic(values, name))
    skips = (skipna or name == "count") and may_be_missing(x)
    terms = neutralized(x, name) if skips else x
    if name in ("sum", "prod", "any", "all") and min_count <= 0:
        return getattr(xp, name)(terms).get()[()]
    count = (x == x).sum() if skips else x.size  # pending, so it can share the result's kernel
    if name == "count":
        return np.int64(int(count))
    if name in ("var", "std", "sem"):
        if int(count) <= max(ddof, 0):
            return missing.real
        spread = xp.var(x, ddof=ddof, where=x == x if skips else True)
        spread = spread / int(count) if name == "sem" else spread
        return (spread if name == "var" else xp.sqrt(spread)).get()[()]
    if not x.size:
        return missing
    if name == "mean":
        result = (terms.sum(dtype=np.result_type(x.dtype, float)) / count).astype(missing.dtype)
    else:
        result = getattr(xp, name)(terms)
    return missing if int(count) < max(min_count, 1) else result.get()[()]


def position_of(x: xp.ndarray, name: str, skipna: bool) -> int:
    """Return where the first "min" or "max" is."""
    if not x.size:
        raise ValueError(f"attempt to get arg{name} of an empty sequence")
    extreme = reduced(x, name, skipna)
    if extreme != extreme:
        found = "all NA values" if skipna else "an NA value with skipna=False"
        raise ValueError(f"Encountered {found}, in an attempt to get arg{name}")
    return int(xp.argmax(x == extreme))


def quantiles(x: xp.ndarray, fractions: np.ndarray, method: Any) -> xp.ndarray:
    values = present(x)
    if not values.size:
        return xp.full(len(fractions), np.nan, float_dtype(x), device=x.device)
    return xp.quantile(values, fractions, method=method)


def accumulated(x: xp.ndarray, name: str, skipna: bool) -> xp.ndarray:
    reduction = _ACCUMULATIONS[name]
    accumulate = UFUNCS[reduction].accumulate
    if not (skipna and may_be_missing(x)):
        return xp.asarray(accumulate(x))
    return xp.where(x == x, accumulate(neutralized(x, reduction)), x)
