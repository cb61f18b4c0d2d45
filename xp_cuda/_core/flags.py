"""`ndarray.flags`."""

from typing import Any

from xp_cuda._core.layout import Layout, Role

_ABBREVIATIONS = {"C": "C_CONTIGUOUS", "F": "F_CONTIGUOUS", "W": "WRITEABLE", "A": "ALIGNED"}
_NAMES = tuple(_ABBREVIATIONS.values())


class Flags:
    """An array's contiguity and writability, as attributes or by NumPy's upper-case keys."""

    __slots__ = ("_array",)

    aligned = True

    def __init__(self, array: Any) -> None:
        self._array = array

    @property
    def _layout(self) -> Layout:
        layout: Layout = self._array._view[2]
        return layout

    @property
    def c_contiguous(self) -> bool:
        return self._layout.c_contiguous

    contiguous = c_contiguous

    @property
    def f_contiguous(self) -> bool:
        return self._layout.f_contiguous

    @property
    def writeable(self) -> bool:
        return self._layout.role is not Role.READONLY

    @writeable.setter
    def writeable(self, value: bool) -> None:
        storage, offset, layout = self._array._view
        repeats = any(n > 1 and not s for n, s in zip(layout.shape, layout.strides, strict=True))
        if value and (repeats or storage.layout.role is Role.READONLY):
            raise ValueError("cannot set WRITEABLE flag to True of this array")
        role = Role.WRITABLE if value else Role.READONLY
        self._array._view = (storage, offset, layout.with_role(role))

    def __getitem__(self, key: str) -> bool:
        return bool(getattr(self, _attribute(key)))

    def __setitem__(self, key: str, value: bool) -> None:
        setattr(self, _attribute(key), value)

    def __repr__(self) -> str:
        return "".join(f"  {name} : {self[name]}\n" for name in _NAMES)


def _attribute(key: str) -> str:
    name = _ABBREVIATIONS.get(key, key)
    if name not in _NAMES:
        raise KeyError(f"Unknown flag {key!r}")
    return name.lower()
