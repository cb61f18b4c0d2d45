"""`__array__`. NumPy does not say what a conversion is for, so that is told from who asks."""

import warnings
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any

import numpy as np

from xp_cuda._core.array import ndarray
from xp_cuda._core.call_site import module_of, name_being_called, users_line
from xp_cuda._core.convert import NestedDeviceArrayError, reading_sequence
from xp_cuda._core.layout import Role
from xp_cuda._core.lending import lend
from xp_cuda._core.transfer import note_implicit_download
from xp_cuda._core.views import array_layout, base_layout
from xp_cuda._interop.host_advice import advice_on_conversion

_CONVERTERS = ("array", "asanyarray", "asarray", "ascontiguousarray", "asfortranarray")
_NDIMAGE_OUTPUTS = ("output", "distances", "indices")


def to_host(array: ndarray, dtype: Any, copy: bool | None, caller: FrameType | None) -> np.ndarray:
    if reading_sequence.get():
        raise NestedDeviceArrayError
    if copy is False:
        raise ValueError("Unable to avoid copy while converting an xp_cuda array to a NumPy array")
    layout = array_layout(array)
    if layout.role is Role.SCALAR:
        return np.asarray(array.get(), dtype)
    site = users_line()[0]
    # `as_strided` is given a view to start from, and may read anywhere in the array behind that.
    with_base = caller is not None and caller.f_code.co_name == "as_strided"
    if layout.shape or dtype is None:  # NumPy's scalar types pass theirs: they are like `float(x)`
        nbytes = base_layout(array).nbytes if with_base else layout.nbytes
        cause = "Converting an xp_cuda array to NumPy"
        note_implicit_download(nbytes, cause, advice_on_conversion, site)
    _warn_of_ignored_outputs(caller)
    is_cast = dtype is not None and dtype != layout.dtype
    if copy or is_cast or not layout.size or _takes_it_for_a_copy(caller, dtype):
        return np.asarray(array.get(), dtype)
    return lend(array, with_base, site)


def _takes_it_for_a_copy(caller: FrameType | None, dtype: Any) -> bool:
    """pandas and compiled wrappers, such as LAPACK's, copy NumPy's arrays before they write, but
    not what they have converted. The wrappers have no frame, and always name a dtype."""
    if caller is None or module_of(caller).startswith("pandas."):
        return True
    return dtype is not None and name_being_called(caller) not in _CONVERTERS


def _callers(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def _warn_of_ignored_outputs(caller: FrameType | None) -> None:
    """Some of scipy.ndimage asks whether an output is NumPy's, and if not, takes it for a dtype."""
    if caller is None or not module_of(caller).startswith("scipy.ndimage"):
        return
    ignoring = None
    for frame in _callers(caller):
        module, code = module_of(frame), frame.f_code
        if module.startswith("scipy.ndimage"):
            given = (frame.f_locals.get(name) for name in _NDIMAGE_OUTPUTS)
            if _checks_its_output(module, code) and any(isinstance(x, ndarray) for x in given):
                ignoring = code.co_name
        elif ignoring is None:
            return
        elif not module.startswith(("scipy.", "skimage.")):
            message = (
                f"scipy.ndimage's {ignoring} writes only to NumPy's arrays, so the xp_cuda array "
                "that it was given as an output stays as it is, and a result that depends on that "
                "is wrong: make this call on xp_cuda.asnumpy() copies"
            )
            warnings.warn_explicit(message, RuntimeWarning, code.co_filename, frame.f_lineno)
            return


def _checks_its_output(module: str, code: CodeType) -> bool:
    in_question = module.endswith("._morphology") or code.co_name in ("label", "watershed_ift")
    return in_question and "ndarray" in code.co_names
