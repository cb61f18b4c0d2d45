"""cuFFT's callbacks, each run as an elementwise kernel before or after the transform."""

import contextvars
import functools
import re
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

import xp_cuda as xp
from xp_cuda._core.dtypes import DType, real_dtype
from xp_cuda._custom.signature import strings
from xp_cuda.cuda import MemoryPointer
from xp_cuda.fft._transforms import Request, resized

__all__ = ["set_cufft_callbacks"]

# By dtype: what cuFFT calls an element, the letter of its callbacks, and the element's own type.
_ELEMENTS = {
    "float32": ("cufftReal", "R", "float"),
    "float64": ("cufftDoubleReal", "D", "double"),
    "complex64": ("cufftComplex", "C", "float2"),
    "complex128": ("cufftDoubleComplex", "Z", "double2"),
}
_TYPES = "".join(
    f"typedef {own} {element};"
    f"typedef {own} (*cufft{form}CallbackLoad{letter})(void*, {offset}, void*, void*);"
    f"typedef void (*cufft{form}CallbackStore{letter})(void*, {offset}, {own}, void*, void*);"
    for element, letter, own in _ELEMENTS.values()
    for form, offset in (("", "size_t"), ("JIT", "unsigned long long"))
)
# These take only a callback for the transform's own type, where cuFFT would misread the memory.
_CALLS = """
template <class Element, class Offset> void callback_for_this_dtype(
    Element (*load)(void*, Offset, void*, void*), const void* x, void* y, size_t i, size_t info) {
  *(Element*)y = load((void*)x, i, (void*)info, nullptr);
}
template <class Element, class Offset> void callback_for_this_dtype(
    void (*store)(void*, Offset, Element, void*, void*), const void* x, void* y, size_t i,
    size_t info) {
  store(y, i, *(const Element*)x, (void*)info, nullptr);
}
"""
_CUFFTS_HEADER = re.compile(r'#\s*include\s*[<"]cufft(Xt)?\.h[>"]')
_NEEDS_CUCOMPLEX = re.compile(r"\b(make_)?cu(C[a-z]|FloatComplex|DoubleComplex)")


@functools.lru_cache(256)
def _kernel(
    is_load: bool, code: str, name: str, options: tuple[str, ...], dtype: DType
) -> xp.ElementwiseKernel:
    header = "#include <cuComplex.h>\n" * bool(_NEEDS_CUCOMPLEX.search(code))
    preamble = f"{header}{_TYPES}{_CALLS}#line 1\n{_CUFFTS_HEADER.sub('', code)}"
    source, target = ("x.data()", "&y") if is_load else ("&x", "y.data()")
    return xp.ElementwiseKernel(
        f"{'raw ' * is_load}T x, uint64 info",
        f"{'raw ' * (not is_load)}T y",
        f"callback_for_this_dtype<{_ELEMENTS[dtype.name][0]}>({name}, {source}, {target}, i, info)",
        "load_callback" if is_load else "store_callback",
        preamble=preamble,
        options=options,
    )


class _Callback:
    def __init__(
        self, role: str, code: Any, name: str | None, data: Any, array: Any, options: Sequence[str]
    ) -> None:
        if not isinstance(code, str | None):
            raise TypeError(f"cb_{role} must be CUDA source, not {type(code).__name__}")
        if array is not None and data is not None:
            raise ValueError(f"give either cb_{role}_data or cb_{role}_aux_arr, not both")
        self._data = data if array is None else array.data
        if not isinstance(self._data, MemoryPointer | None):
            raise TypeError(f"cb_{role}_data must be a MemoryPointer, such as an array's `data`")
        self._code, self._name = code, name or f"d_{role}CallbackPtr"
        self._is_load, self._options = role == "load", strings("nvrtc_options", options)

    def __call__(self, x: xp.ndarray) -> xp.ndarray:
        if not self._code:
            return x
        kernel = _kernel(self._is_load, self._code, self._name, self._options, x.dtype)
        info = np.uint64(0 if self._data is None else self._data.ptr)
        # A store need not write every element.
        return kernel(x, info, (xp.empty_like if self._is_load else xp.zeros_like)(x, order="C"))


class set_cufft_callbacks:
    """In a `with` block, has transforms read and write each element through a device function.

    An offset counts in C order, with the transformed axes last. A store comes before the scaling.
    """

    def __init__(
        self,
        cb_load: str | None = None,
        cb_store: str | None = None,
        *,
        cb_load_aux_arr: xp.ndarray | None = None,
        cb_store_aux_arr: xp.ndarray | None = None,
        cb_load_name: str | None = None,
        cb_store_name: str | None = None,
        cb_load_data: MemoryPointer | None = None,
        cb_store_data: MemoryPointer | None = None,
        cb_ver: str = "legacy",
        nvrtc_options: Sequence[str] = (),
    ) -> None:
        if cb_ver not in ("legacy", "jit"):
            raise ValueError(f"cb_ver must be 'legacy' or 'jit', not {cb_ver!r}")
        self._load = _Callback(
            "load", cb_load, cb_load_name, cb_load_data, cb_load_aux_arr, nvrtc_options
        )
        self._store = _Callback(
            "store", cb_store, cb_store_name, cb_store_data, cb_store_aux_arr, nvrtc_options
        )

    def __enter__(self) -> Self:
        ENTERED.set((*ENTERED.get(), self))
        return self

    def __exit__(self, *exception: object) -> None:
        ENTERED.set(ENTERED.get()[:-1])

    def _transform(self, name: str, given: dict[str, Any]) -> xp.ndarray:
        """Do what the function of that name does with the arguments that it was given."""
        to_real, from_real = name.startswith(("irfft", "hfft")), name.startswith(("rfft", "ihfft"))
        s, axes = ([given["n"]], [given["axis"]]) if "n" in given else (given["s"], given["axes"])
        request = Request(next(iter(given.values())), s, axes, given["norm"], half=to_real)
        x, axes, lengths = request.x, request.axes, request.lengths
        if from_real and x.dtype.kind == "c":
            raise TypeError(f"a real transform needs real input, not {x.dtype}")
        held = [*lengths[:-1], lengths[-1] // 2 + 1] if to_real else lengths
        last = tuple(range(-len(axes), 0))
        x = xp.moveaxis(resized(x.conj() if name[0] == "h" else x, axes, held), axes, last)
        x = self._load(x.astype(real_dtype(request.dtype) if from_real else request.dtype, "C"))
        if to_real or (name[0] == "i" and not from_real):
            x = (xp.fft.irfftn if to_real else xp.fft.ifftn)(x, lengths, last, "forward")
        else:
            x = (xp.fft.rfftn if from_real else xp.fft.fftn)(x, lengths, last)
        x = xp.moveaxis(self._store(x), last, axes)
        return request.finish(x.conj() if name[:2] == "ih" else x, name[0] == "i", given.get("out"))


# The callbacks of each `with` block that this thread is in. None is for a plan that has none.
ENTERED: contextvars.ContextVar[tuple[set_cufft_callbacks | None, ...]] = contextvars.ContextVar(
    "callbacks", default=(None,)
)
