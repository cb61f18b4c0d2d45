"""DLPack capsules. NumPy makes them, which touches no element, and they are then relabelled."""

import ctypes
from typing import Any

import numpy as np

from xp_cuda._core.dtypes import DType, is_bfloat16, load_bfloat16

_IS_COPIED = 2
_UINT, _BFLOAT = 1, 4  # codes of dtypes. NumPy knows no bfloat16, so it is shown uint16.


class _Tensor(ctypes.Structure):
    """The start of a DLTensor, and so of a legacy capsule's contents."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
    )


class _Versioned(ctypes.Structure):
    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("manager", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", _Tensor),
    )


_contents = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Described:
    def __init__(self, owner: object, interface: dict[str, Any]) -> None:
        self._owner = owner
        self.__array_interface__ = interface


def capsule_of(
    owner: Any, interface: dict[str, Any], device: tuple[int, int], versioned: bool, copied: bool
) -> Any:
    """Return a capsule of the memory that an array interface describes. It keeps `owner` alive."""
    version = (1, 0) if versioned else None
    if is_bfloat := is_bfloat16(owner.dtype):
        interface = {**interface, "typestr": np.dtype("u2").str}
    capsule = np.asarray(_Described(owner, interface)).__dlpack__(max_version=version)
    if versioned:
        managed = _Versioned.from_address(_contents(capsule, b"dltensor_versioned"))
        managed.flags |= _IS_COPIED * copied
        tensor = managed.tensor
    else:
        tensor = _Tensor.from_address(_contents(capsule, b"dltensor"))
    tensor.device[:] = device
    if is_bfloat:
        tensor.code = _BFLOAT
    if 0 in interface["shape"]:
        tensor.data = None
    return capsule


_is_valid = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_IsValid", ctypes.pythonapi)
)


def _tensor_in(capsule: object) -> _Tensor:
    if _is_valid(capsule, b"dltensor"):
        return _Tensor.from_address(_contents(capsule, b"dltensor"))
    if _is_valid(capsule, b"dltensor_versioned"):
        tensor: _Tensor = _Versioned.from_address(_contents(capsule, b"dltensor_versioned")).tensor
        return tensor
    raise ValueError("expected a DLPack capsule that has not been used: each serves once")


class _Relabelling:
    """Passes on another library's capsule, and notes the dtype if NumPy must not see it."""

    def __init__(self, source: Any) -> None:
        self._source = source
        self.hidden: DType | None = None

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self._source.__dlpack__(**options)
        tensor = _tensor_in(capsule)
        if (tensor.code, tensor.bits) == (_BFLOAT, 16):
            self.hidden, tensor.code = load_bfloat16(), _UINT
        return capsule


def host_view(source: Any) -> np.ndarray:
    """Like `numpy.from_dlpack`, which can neither take bfloat16 nor give it."""
    if isinstance(source, np.ndarray) and is_bfloat16(source.dtype):
        return source
    relabelling = _Relabelling(source)
    view = np.from_dlpack(relabelling)
    return view if relabelling.hidden is None else view.view(relabelling.hidden)


class Holder:
    """Offers a bare capsule by DLPack's protocol. Its maker has ordered the streams, or not."""

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule
        tensor = _tensor_in(capsule)
        self._device = tensor.device[0], tensor.device[1]

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._device

    def __dlpack__(self, **options: Any) -> Any:
        return self._capsule
