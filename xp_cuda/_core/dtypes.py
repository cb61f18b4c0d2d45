"""The dtypes: fourteen of NumPy's own, and the bfloat16 of ml_dtypes, once it is asked for."""

from collections.abc import Callable
from functools import cache, partial
from operator import mul
from typing import Any, TypeAlias

import numpy as np

from xp_cuda._core.call_site import warn
from xp_cuda._engine import BFLOAT16_STAND_IN, DTYPES, admit_bfloat16

DType: TypeAlias = np.dtype[Any]

BOOL: DType = np.dtype("bool")
INT64: DType = np.dtype("int64")
UINT64: DType = np.dtype("uint64")
FLOAT16: DType = np.dtype("float16")
FLOAT32: DType = np.dtype("float32")
FLOAT64: DType = np.dtype("float64")
COMPLEX128: DType = np.dtype("complex128")

ALL = tuple([dtype for dtype in DTYPES if dtype is not BFLOAT16_STAND_IN])  # of NumPy's own
WEAK_TYPES = frozenset({int, float, complex})
SCALAR_TYPES: set[type] = {bool, *WEAK_TYPES, *(dtype.type for dtype in ALL)}

# Aliases (longlong) and the other byte order map to one object per dtype.
_CANONICAL = {spelling: dtype for dtype in ALL for spelling in (dtype, dtype.newbyteorder())}
_DTYPE_METACLASS: Any = type(np.dtype)
_NEEDS_ML_DTYPES = "bfloat16 needs ml_dtypes 0.7 or later: pip install 'xp_cuda[bfloat16]'"


@cache
def load_bfloat16() -> DType:
    """Import bfloat16, and add it to the tables."""
    try:
        import ml_dtypes
    except ImportError as error:
        raise ImportError(_NEEDS_ML_DTYPES) from error
    # Earlier releases widen it beside a Python float, and cannot promote it with most dtypes.
    if np.lib.NumpyVersion(ml_dtypes.__version__) < "0.7.0":
        raise ImportError(f"{_NEEDS_ML_DTYPES} (this is {ml_dtypes.__version__})")
    dtype: DType = np.dtype(ml_dtypes.bfloat16)
    admit_bfloat16(dtype)
    SCALAR_TYPES.add(dtype.type)
    _CANONICAL.update({dtype.newbyteorder(): dtype, dtype: dtype})
    return dtype


def is_bfloat16(dtype: DType) -> bool:
    return dtype.type.__name__ == "bfloat16" or dtype is BFLOAT16_STAND_IN


def kind_of(dtype: DType) -> str:
    """Return `dtype.kind`, but "f" for bfloat16, whose own is the "V" of raw bytes."""
    kind = dtype.kind
    return "f" if kind == "V" and is_bfloat16(dtype) else kind


def is_half(dtype: DType) -> bool:
    """Tell whether a dtype is a float of 16 bits, which is computed with as float32."""
    return dtype.itemsize == 2 and kind_of(dtype) == "f"


def widened(dtype: DType) -> DType:
    return FLOAT32 if is_half(dtype) else dtype


def numpys_own(dtype: DType) -> DType:
    """Return the narrowest of NumPy's dtypes that holds one of ours."""
    return FLOAT32 if is_bfloat16(dtype) else dtype


def is_held(dtype: DType) -> bool:
    """Tell whether an array can have just this dtype."""
    try:
        return native_dtype(dtype) == dtype
    except TypeError:
        return False


def buffer_of(host: np.ndarray) -> memoryview:
    """Return `host.data`, which NumPy refuses for bfloat16."""
    return (host.view(np.uint16) if is_bfloat16(host.dtype) else host).data


def known_to_numpy(spec: Any) -> Any:
    """Return a dtype's spelling as it is, unless NumPy would need ml_dtypes to read it."""
    return load_bfloat16() if type(spec) is str and spec == "bfloat16" else spec


def names_bfloat16(spec: Any) -> bool:
    spec = known_to_numpy(spec)
    return getattr(getattr(spec, "type", spec), "__name__", None) == "bfloat16"


def asked_dtype(spec: Any) -> DType:
    """Like `numpy.dtype`, which would take a class such as `Float32DType` for `object`."""
    try:
        dtype: DType = np.dtype((spec.type or spec) if type(spec) is _DTYPE_METACLASS else spec)
    except TypeError:
        if (dtype := known_to_numpy(spec)) is spec:
            raise
    return dtype


def as_dtype(spec: Any) -> DType:
    """Return the dtype that a caller asks for. Warn if its byte order cannot be had."""
    asked = asked_dtype(spec)
    dtype = native_dtype(asked)
    if not asked.isnative:
        warn(
            f"xp_cuda holds {asked.str!r} in native byte order, as {dtype}. An array that is "
            "created or cast so has that order in its tobytes() and tofile(), but one that is "
            f"derived from it may not: to be sure, write x.get().astype({asked.str!r})"
        )
    return dtype


def native_dtype(dtype: DType) -> DType:
    """Return the dtype that holds the values of some data, or raise TypeError if there is none."""
    try:
        return _CANONICAL[dtype]
    except KeyError:
        why = (
            "arrays hold bool, 8- to 64-bit integers, float16, bfloat16, float32, float64, "
            "complex64 or complex128"
        )
    if is_bfloat16(dtype):
        try:
            return load_bfloat16()
        except ImportError as error:
            why = str(error)
    raise TypeError(f"xp_cuda does not support dtype {dtype}: {why}")


def promoted(*operands: Any) -> DType:
    """Like `numpy.result_type`, whose answer for bfloat16 depends on the order of the operands."""
    own = [x if type(x) in WEAK_TYPES else np.result_type(known_to_numpy(x)) for x in operands]
    others = [x for x in own if type(x) in WEAK_TYPES or not is_bfloat16(x)]
    if len(others) == len(own):
        return np.result_type(*own)
    # It promotes as float16 does, except with float16.
    result = np.result_type(FLOAT32 if FLOAT16 in others else FLOAT16, *others)
    return load_bfloat16() if result == FLOAT16 else result


def check_cast(source: DType, target: DType, casting: Any, what: str = "array data") -> None:
    if not np.can_cast(source, target, casting):
        raise TypeError(
            f"Cannot cast {what} from {source!r} to {target!r} according to the rule {casting!r}"
        )


def real_dtype(dtype: DType) -> DType:
    """Return the dtype of the real part."""
    return np.dtype(f"f{dtype.itemsize // 2}") if dtype.kind == "c" else dtype


def complex_dtype(dtype: DType) -> DType:
    """Return the narrowest complex dtype that holds `dtype`."""
    return np.promote_types(dtype, np.complex64)


def accumulator_dtype(dtype: DType) -> DType:
    """Return the dtype that sums and products are carried in: double precision for any float."""
    return np.promote_types(dtype, FLOAT64) if kind_of(dtype) in "fc" else dtype


@cache
def exact_cast(kind: type, dtype: DType) -> Callable[[Any], Any] | None:
    """Return a multiplication by one, where it casts a Python number as NumPy's slower ways do."""
    exact = dtype.kind in {int: "fiu", float: "f"}.get(kind, "")
    return partial(mul, dtype.type(1)) if exact else None


def scalar_cast(kind: type, dtype: DType) -> Callable[[Any], Any]:
    """Return what turns a scalar of some type into an operand of a loop over `dtype`."""
    if kind_of(dtype) in {float: "iu", complex: "iuf"}.get(kind, ""):
        return lambda value: np.asarray(value).astype(dtype)[()]  # only `casting="unsafe"` asks
    return exact_cast(kind, dtype) or dtype.type
