"""NumPy and the Python Array API standard on NVIDIA GPUs, with automatic kernel fusion.

The names are NumPy's, and `help` on one says how it differs and whether it waits for the GPU.
`asnumpy` brings an array back to the host, and `profile` shows what each line costs.

- `linalg`, `fft`, `random`, `emath`, `lib`, `testing` and `typing` follow NumPy's modules.
- `special`, `sparse` and `scipy` follow SciPy's, and `pandas` keeps a frame's columns on the GPU.
- `cuda` has streams, events, memory and graphs, and `results` the types that functions return.
- `distributed` has collective operations among GPUs.

`python -m xp_cuda info` lists the devices, and `python -m xp_cuda migrate` scans a NumPy program.

Examples
--------
>>> import xp_cuda as xp
>>> x = xp.linspace(0, 1, 5)
>>> float(xp.sum((x - 1) ** 2))
1.875
"""

# ruff: noqa: I001, RUF022
# fmt: off
import importlib as _importlib
import typing as _typing

from numpy import (
    False_, ScalarType, True_, base_repr, binary_repr, bool, bool_, byte, cdouble, character,
    complex128, complex64, complexfloating, csingle, double, dtype, dtypes, e, euler_gamma,
    exceptions, flexible, float16, float32, float64, floating, format_float_positional,
    format_float_scientific, generic, get_printoptions, getbufsize, geterr, geterrcall, half,
    index_exp, inexact, inf, int16, int32, int64, int8, int_, intc, integer, intp,
    iterable, little_endian, long, longlong, mintypecode, nan, ndindex, newaxis, number,
    pi, printoptions, promote_types, s_, sctypeDict, set_printoptions, setbufsize, short,
    signedinteger, single, typecodes, typename, ubyte, uint, uint16, uint32, uint64, uint8, uintc,
    uintp, ulong, ulonglong, unsignedinteger, ushort,
)

from xp_cuda import cuda, emath, fft, lib, linalg, special
from xp_cuda import results as results
from xp_cuda._config import show_config
from xp_cuda._core.array import ndarray
from xp_cuda._core.dtypes import load_bfloat16 as _load_bfloat16
from xp_cuda._core.device import Device
from xp_cuda._core.flat import flatiter
from xp_cuda._core.transfer import TransferError, TransferWarning, transfer_counts, transfer_policy
from xp_cuda._core.ufunc import ufunc
from xp_cuda._cupy_alias import stand_in_for_cupy
from xp_cuda._custom.array_kernels import ElementwiseKernel, ReductionKernel
from xp_cuda._custom.fuse import fuse
from xp_cuda._custom.raw_kernels import RawKernel, RawModule
from xp_cuda._former_modules import install as _install_former_modules
from xp_cuda._interop.exchange import from_dlpack
from xp_cuda._linking import link as _link
from xp_cuda._polynomials.fitting import polyfit
from xp_cuda._polynomials.functions import (
    poly, poly1d, polyadd, polyder, polydiv, polyint, polymul, polysub, polyval, roots,
)
from xp_cuda._profiling import profile
from xp_cuda._publishing import publish as _publish
from xp_cuda._routines.creation.conversion import (
    array, asanyarray, asarray, asarray_chkfinite, ascontiguousarray, asfortranarray, copy, require,
)
from xp_cuda._routines.creation.filled import (
    empty, empty_like, full, full_like, ones, ones_like, zeros, zeros_like,
)
from xp_cuda._routines.creation.grids import c_, mgrid, ogrid, r_
from xp_cuda._routines.creation.matrices import (
    diag, diagflat, eye, identity, tri, tril, triu, vander,
)
from xp_cuda._routines.creation.ranges import arange, geomspace, linspace, logspace, meshgrid
from xp_cuda._routines.creation.windows import bartlett, blackman, hamming, hanning, kaiser
from xp_cuda._routines.data_types import (
    __array_namespace_info__, astype, can_cast, common_type, finfo, iinfo, isdtype, issubdtype,
    min_scalar_type, result_type,
)
from xp_cuda._routines.execution import (
    asnumpy, counters, evaluate, get_array_module, synchronize, wait_for_compiles,
)
from xp_cuda._routines.indexing.assignment import (
    copyto, fill_diagonal, place, put, put_along_axis, putmask,
)
from xp_cuda._routines.indexing.choosing import choose, compress, extract, select
from xp_cuda._routines.indexing.coordinates import (
    diag_indices, diag_indices_from, fromfunction, indices, ix_, mask_indices, ravel_multi_index,
    tril_indices, tril_indices_from, triu_indices, triu_indices_from, unravel_index,
)
from xp_cuda._routines.indexing.iteration import broadcast, ndenumerate
from xp_cuda._routines.indexing.taking import diagonal, take, take_along_axis
from xp_cuda._routines.io.files import (
    array2string, array_repr, array_str, frombuffer, fromfile, fromiter, fromstring, genfromtxt,
    load, loadtxt, save, savetxt, savez, savez_compressed,
)
from xp_cuda._routines.manipulation.bit_packing import packbits, unpackbits
from xp_cuda._routines.manipulation.dimensions import ndim, shape, size
from xp_cuda._routines.manipulation.joining import (
    append, block, column_stack, concat, concatenate, dstack, hstack, stack, vstack,
)
from xp_cuda._routines.manipulation.overlap import may_share_memory, shares_memory
from xp_cuda._routines.manipulation.padding import pad
from xp_cuda._routines.manipulation.rearranging import (
    flip, fliplr, flipud, repeat, roll, rot90, tile,
)
from xp_cuda._routines.manipulation.resizing import delete, insert, resize, trim_zeros
from xp_cuda._routines.manipulation.shapes import (
    atleast_1d, atleast_2d, atleast_3d, broadcast_arrays, broadcast_shapes, broadcast_to,
    expand_dims, moveaxis, permute_dims, ravel, reshape, rollaxis, squeeze, swapaxes, transpose,
)
from xp_cuda._routines.manipulation.splitting import (
    array_split, dsplit, hsplit, split, unstack, vsplit,
)
from xp_cuda._routines.math.calculus import diff, ediff1d, gradient, interp, trapezoid, unwrap
from xp_cuda._routines.math.complex_numbers import angle, imag, real, real_if_close
from xp_cuda._routines.math.elementwise import (
    abs, absolute, acos, acosh, add, arccos, arccosh, arcsin, arcsinh, arctan, arctan2, arctanh,
    asin, asinh, atan, atan2, atanh, bitwise_and, bitwise_count, bitwise_invert, bitwise_left_shift,
    bitwise_not, bitwise_or, bitwise_right_shift, bitwise_xor, cbrt, ceil, conj, conjugate,
    copysign, cos, cosh, deg2rad, degrees, divide, divmod, equal, exp, exp2, expm1, fabs,
    float_power, floor, floor_divide, fmax, fmin, fmod, frexp, gcd, greater, greater_equal,
    heaviside, hypot, invert, isfinite, isinf, isnan, lcm, ldexp, left_shift, less, less_equal, log,
    log10, log1p, log2, logaddexp, logaddexp2, logical_and, logical_not, logical_or, logical_xor,
    maximum, minimum, mod, modf, multiply, negative, nextafter, not_equal, positive, pow, power,
    rad2deg, radians, reciprocal, remainder, right_shift, rint, sign, signbit, sin, sinh, spacing,
    sqrt, square, subtract, tan, tanh, true_divide, trunc,
)
from xp_cuda._routines.math.error_state import errstate, seterr, seterrcall
from xp_cuda._routines.math.functional import (
    apply_along_axis, apply_over_axes, piecewise, vectorize,
)
from xp_cuda._routines.math.logic import (
    all, allclose, any, array_equal, array_equiv, isclose, iscomplex, iscomplexobj, isfortran,
    isneginf, isposinf, isreal, isrealobj, isscalar,
)
from xp_cuda._routines.math.rounding import around, clip, fix, nan_to_num, round
from xp_cuda._routines.math.special_functions import i0, sinc
from xp_cuda._routines.math.updating import float_atomics
from xp_cuda._routines.products.convolution import convolve, correlate
from xp_cuda._routines.products.einstein import einsum, einsum_path
from xp_cuda._routines.products.matrices import matmul, matrix_transpose, matvec, vecdot, vecmat
from xp_cuda._routines.products.tensors import (
    cross, dot, inner, kron, outer, tensordot, trace, vdot,
)
from xp_cuda._routines.sorting.searching import (
    argmax, argmin, argwhere, count_nonzero, flatnonzero, nonzero, searchsorted, where,
)
from xp_cuda._routines.sorting.selection import argpartition, partition
from xp_cuda._routines.sorting.sets import (
    intersect1d, isin, setdiff1d, setxor1d, union1d, unique, unique_all, unique_counts,
    unique_inverse, unique_values,
)
from xp_cuda._routines.sorting.sorts import argsort, lexsort, sort, sort_complex
from xp_cuda._routines.statistics.averages import average, corrcoef, cov, ptp
from xp_cuda._routines.statistics.binning import bincount, digitize
from xp_cuda._routines.statistics.histograms import (
    histogram, histogram2d, histogram_bin_edges, histogramdd,
)
from xp_cuda._routines.statistics.nan_statistics import (
    nanargmax, nanargmin, nancumprod, nancumsum, nanmax, nanmean, nanmin, nanprod, nanstd, nansum,
    nanvar,
)
from xp_cuda._routines.statistics.quantiles import (
    median, nanmedian, nanpercentile, nanquantile, percentile, quantile,
)
from xp_cuda._routines.statistics.reductions import (
    amax, amin, cumprod, cumsum, cumulative_prod, cumulative_sum, max, mean, min, prod, std, sum,
    var,
)
from xp_cuda.cuda._memory import get_default_memory_pool

_link(__name__)

# Last, because it may import adapters for the libraries that are already loaded.
from xp_cuda._interop import registration as _registration  # noqa: E402, F401

__version__ = "0.1.0"
__array_api_version__ = "2025.12"

__all__ = [
    "Device", "ElementwiseKernel", "False_", "RawKernel", "RawModule", "ReductionKernel",
    "ScalarType", "TransferError", "TransferWarning", "True_", "__array_api_version__",
    "__array_namespace_info__", "abs", "absolute", "acos", "acosh", "add", "all", "allclose",
    "amax", "amin", "angle", "any", "append", "apply_along_axis", "apply_over_axes", "arange",
    "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh", "argmax", "argmin",
    "argpartition", "argsort", "argwhere", "around", "array", "array2string", "array_equal",
    "array_equiv", "array_repr", "array_split", "array_str", "asanyarray", "asarray",
    "asarray_chkfinite", "ascontiguousarray", "asfortranarray", "asin", "asinh", "asnumpy",
    "astype", "atan", "atan2", "atanh", "atleast_1d", "atleast_2d", "atleast_3d", "average",
    "bartlett", "base_repr", "binary_repr", "bincount", "bitwise_and", "bitwise_count",
    "bitwise_invert", "bitwise_left_shift", "bitwise_not", "bitwise_or", "bitwise_right_shift",
    "bitwise_xor", "blackman", "block", "bool", "bool_", "broadcast", "broadcast_arrays",
    "broadcast_shapes", "broadcast_to", "byte", "c_", "can_cast", "cbrt", "cdouble", "ceil",
    "character", "choose", "clip", "column_stack", "common_type", "complex128", "complex64",
    "complexfloating", "compress", "concat", "concatenate", "conj", "conjugate", "convolve", "copy",
    "copysign", "copyto", "corrcoef", "correlate", "cos", "cosh", "count_nonzero", "counters",
    "cov", "cross", "csingle", "cuda", "cumprod", "cumsum", "cumulative_prod", "cumulative_sum",
    "deg2rad", "degrees", "delete", "diag", "diag_indices", "diag_indices_from", "diagflat",
    "diagonal", "diff", "digitize", "divide", "divmod", "dot", "double", "dsplit", "dstack",
    "dtype", "dtypes", "e", "ediff1d", "einsum", "einsum_path", "emath", "empty", "empty_like",
    "equal", "errstate", "euler_gamma", "evaluate", "exceptions", "exp", "exp2", "expand_dims",
    "expm1", "extract", "eye", "fabs", "fft", "fill_diagonal", "finfo", "fix", "flatiter",
    "flatnonzero", "flexible", "flip", "fliplr", "flipud", "float16", "float32", "float64",
    "float_atomics", "float_power", "floating", "floor", "floor_divide", "fmax", "fmin", "fmod",
    "format_float_positional", "format_float_scientific", "frexp", "from_dlpack", "frombuffer",
    "fromfile", "fromfunction", "fromiter", "fromstring", "full", "full_like", "fuse", "gcd",
    "generic", "genfromtxt", "geomspace", "get_array_module", "get_default_memory_pool",
    "get_printoptions", "getbufsize", "geterr", "geterrcall", "gradient", "greater",
    "greater_equal", "half", "hamming", "hanning", "heaviside", "histogram", "histogram2d",
    "histogram_bin_edges", "histogramdd", "hsplit", "hstack", "hypot", "i0", "identity", "iinfo",
    "imag", "index_exp", "indices", "inexact", "inf", "inner", "insert", "int16", "int32", "int64",
    "int8", "int_", "intc", "integer", "interp", "intersect1d", "intp", "invert", "isclose",
    "iscomplex", "iscomplexobj", "isdtype", "isfinite", "isfortran", "isin", "isinf", "isnan",
    "isneginf", "isposinf", "isreal", "isrealobj", "isscalar", "issubdtype", "iterable", "ix_",
    "kaiser", "kron", "lcm", "ldexp", "left_shift", "less", "less_equal", "lexsort", "lib",
    "linalg", "linspace", "little_endian", "load", "loadtxt", "log", "log10", "log1p", "log2",
    "logaddexp", "logaddexp2", "logical_and", "logical_not", "logical_or", "logical_xor",
    "logspace", "long", "longlong", "mask_indices", "matmul", "matrix_transpose", "matvec", "max",
    "maximum", "may_share_memory", "mean", "median", "meshgrid", "mgrid", "min", "min_scalar_type",
    "minimum", "mintypecode", "mod", "modf", "moveaxis", "multiply", "nan", "nan_to_num",
    "nanargmax", "nanargmin", "nancumprod", "nancumsum", "nanmax", "nanmean", "nanmedian", "nanmin",
    "nanpercentile", "nanprod", "nanquantile", "nanstd", "nansum", "nanvar", "ndarray",
    "ndenumerate", "ndim", "ndindex", "negative", "newaxis", "nextafter", "nonzero", "not_equal",
    "number", "ogrid", "ones", "ones_like", "outer", "packbits", "pad", "partition", "percentile",
    "permute_dims", "pi", "piecewise", "place", "poly", "poly1d", "polyadd", "polyder", "polydiv",
    "polyfit", "polyint", "polymul", "polysub", "polyval", "positive", "pow", "power",
    "printoptions", "prod", "profile", "promote_types", "ptp", "put", "put_along_axis", "putmask",
    "quantile", "r_", "rad2deg", "radians", "random", "ravel", "ravel_multi_index", "real",
    "real_if_close", "reciprocal", "remainder", "repeat", "require", "reshape", "resize",
    "result_type", "right_shift", "rint", "roll", "rollaxis", "roots", "rot90", "round", "s_",
    "save", "savetxt", "savez", "savez_compressed", "sctypeDict", "searchsorted", "select",
    "set_printoptions", "setbufsize", "setdiff1d", "seterr", "seterrcall", "setxor1d", "shape",
    "shares_memory", "short", "show_config", "sign", "signbit", "signedinteger", "sin", "sinc",
    "single", "sinh", "size", "sort", "sort_complex", "spacing", "special", "split", "sqrt",
    "square", "squeeze", "stack", "stand_in_for_cupy", "std", "subtract", "sum", "swapaxes",
    "synchronize", "take",
    "take_along_axis", "tan", "tanh", "tensordot", "tile", "trace", "transfer_counts",
    "transfer_policy", "transpose", "trapezoid", "tri", "tril", "tril_indices", "tril_indices_from",
    "trim_zeros", "triu", "triu_indices", "triu_indices_from", "true_divide", "trunc", "typecodes",
    "typename", "ubyte", "ufunc", "uint", "uint16", "uint32", "uint64", "uint8", "uintc", "uintp",
    "ulong", "ulonglong", "union1d", "unique", "unique_all", "unique_counts", "unique_inverse",
    "unique_values", "unpackbits", "unravel_index", "unsignedinteger", "unstack", "unwrap",
    "ushort", "vander", "var", "vdot", "vecdot", "vecmat", "vectorize", "vsplit", "vstack",
    "wait_for_compiles", "where", "zeros", "zeros_like",
]
# fmt: on

# `results` is not in `__all__`, where a star import would replace a user's variable.
_publish(__name__, results.__name__)
_install_former_modules()

# To keep the import quick.
_ON_DEMAND = ("distributed", "pandas", "random", "scipy", "sparse", "testing", "typing")
if _typing.TYPE_CHECKING:
    # Not `pandas`, which is written over this module: a checker needs `import xp_cuda.pandas`.
    from xp_cuda import distributed as distributed
    from xp_cuda import random
    from xp_cuda import scipy as scipy
    from xp_cuda import sparse as sparse
    from xp_cuda import testing as testing
    from xp_cuda import typing as typing

    bfloat16: type[generic]
else:  # or a checker would accept any name

    def __getattr__(name: str) -> object:
        if name in _ON_DEMAND:
            return _importlib.import_module(f"xp_cuda.{name}")
        if name == "bfloat16":
            try:
                return _load_bfloat16().type
            except ImportError as error:  # libraries probe with `hasattr`
                raise AttributeError(str(error)) from error
        raise AttributeError(f"module 'xp_cuda' has no attribute {name!r}")


def __dir__() -> list[str]:
    # `help` reads each name, and these two may be errors.
    return sorted({*globals(), *_ON_DEMAND} - {"pandas", "scipy"})


def load_ipython_extension(ipython: object) -> None:
    """Serve `%load_ext xp_cuda`, after which `numpy` and `scipy` are ours in a notebook's cells."""
    _importlib.import_module("xp_cuda._run.notebook").load(ipython)


def unload_ipython_extension(ipython: object) -> None:
    """Serve `%unload_ext xp_cuda`."""
    _importlib.import_module("xp_cuda._run.notebook").unload(ipython)
