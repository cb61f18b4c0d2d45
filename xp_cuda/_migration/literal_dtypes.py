"""Finding dtypes that the device cannot hold, where a call spells one out."""

import ast
import warnings

import numpy as np

from xp_cuda._migration.references import Reference

_POSITIONS = {
    **dict.fromkeys(("dtype", "ndarray.astype", "ndarray.view"), 0),
    **dict.fromkeys(("array", "asarray", "asanyarray", "ascontiguousarray", "astype"), 1),
    **dict.fromkeys(("empty", "ones", "zeros", "empty_like", "ones_like", "zeros_like"), 1),
    **dict.fromkeys(("frombuffer", "fromfile", "fromiter", "genfromtxt", "loadtxt"), 1),
    **dict.fromkeys(("full", "full_like"), 2),
}
# The arguments whose values make the result's dtype.
_DATA = {
    **dict.fromkeys(("array", "asarray", "asanyarray"), (("object", 0),)),
    **dict.fromkeys(("repeat", "tile", "unique"), (("a", 0),)),
    "full": (("fill_value", 1),),
    "select": (("choicelist", 1), ("default", 2)),
    "where": (("x", 1), ("y", 2)),
}
_BUILTINS = {"str": "U", "bytes": "S", "object": "O"}
# The name of NumPy's whose advice applies to each kind of dtype.
_TYPES = {
    **dict.fromkeys("SUT", "str_"),
    "M": "datetime64",
    "m": "timedelta64",
    "O": "object_",
    "V": "record",
}


def _kind_of(dtype: ast.expr, use: Reference) -> str:
    if isinstance(dtype, ast.Name):
        if (owner := use.scope.owner_of(dtype.id)) is None:
            return _BUILTINS.get(dtype.id, "")
        if len(values := owner.values[dtype.id]) == 1:
            dtype = values[0]
    match dtype:
        case ast.List() | ast.ListComp() | ast.Dict():
            return "V"
        case ast.Constant(str(text)) | ast.JoinedStr([ast.Constant(str(text)), *_]):
            try:
                with warnings.catch_warnings(action="ignore"):
                    return np.dtype(text).kind
            except (TypeError, ValueError, SyntaxError):
                return ""
    return ""


def _kind_of_data(data: ast.expr | None) -> str:
    if isinstance(data, ast.List | ast.Tuple):
        has_none = any(isinstance(x, ast.Constant) and x.value is None for x in data.elts)
        return "O" if has_none else next(filter(None, map(_kind_of_data, data.elts)), "")
    is_text = isinstance(data, ast.Constant) and isinstance(data.value, str | bytes)
    return "U" if is_text or isinstance(data, ast.JoinedStr) else ""


def unsupported_type(name: str, use: Reference) -> str | None:
    """Return NumPy's type for a dtype of text, dates, records or objects that a call asks for."""
    if dtype := use.argument("dtype", _POSITIONS.get(name)):
        kind = _kind_of(dtype, use)
        # `x.dtype == dtype(object)` makes no array.
        return None if name == "dtype" and isinstance(dtype, ast.Name) else _TYPES.get(kind)
    kinds = (_kind_of_data(use.argument(*place)) for place in _DATA.get(name, ()))
    return _TYPES.get(next(filter(None, kinds), ""))
