"""Files, buffers and text. NumPy reads and writes them; the transfers count as explicit."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, Literal, Self, cast
from zipfile import ZipFile

import numpy as np

from xp_cuda._core import dtypes
from xp_cuda._core.annotations import ArrayLike, File
from xp_cuda._core.array import ndarray
from xp_cuda._core.byte_order import download_in_byte_order
from xp_cuda._routines.creation.conversion import asarray
from xp_cuda._routines.io import signatures
from xp_cuda._routines.io.host_calls import downloaded, downloading, named_after

_PARSERS = (np.fromstring, np.genfromtxt, np.loadtxt)
_START_BYTES = 64


def _uploaded(loaded: Any, like: Any = None) -> Any:
    """Copy a plain array of numbers to the device. Anything else stays as NumPy gave it."""
    if type(loaded) is not np.ndarray or dtypes.kind_of(loaded.dtype) not in "biufc":
        return loaded
    return asarray(loaded, like=like) if dtypes.is_held(loaded.dtype.newbyteorder("=")) else loaded


def _restored(saved: Any, read_start: Callable[[], bytes]) -> Any:
    """Upload what a .npy file held. NumPy reads bfloat16 as raw bytes, but its header differs."""
    if isinstance(saved, np.ndarray) and saved.dtype == "V2" and b"'<V2'" in read_start():
        saved = saved.view(dtypes.load_bfloat16())
    return _uploaded(saved)


def _start_of(file: Any, position: int | None) -> bytes:
    """Return enough of a .npy to show its dtype: from a path, or from a place in an open file."""
    if position is None:
        with open(file, "rb") as opened:
            return opened.read(_START_BYTES)
    end = file.tell()
    file.seek(position)
    start: bytes = file.read(_START_BYTES)
    file.seek(end)
    return start


def _as_buffer(value: Any) -> Any:
    return download_in_byte_order(value) if isinstance(value, ndarray) else value


def _read(function: Callable[..., Any], args: list[Any], kwargs: dict[str, Any]) -> Any:
    """Call one of NumPy's readers. It parses no bfloat16, so that is rounded from float64."""
    spec = args[1] if args[1:] else kwargs.get("dtype")
    has_separator = function is np.fromfile and (args[3] if args[3:] else kwargs.get("sep"))
    if not (dtypes.names_bfloat16(spec) and (has_separator or function in _PARSERS)):
        return function(*args, **kwargs)
    if args[1:]:
        return function(args[0], float, *args[2:], **kwargs).astype(spec)
    return function(*args, **kwargs | {"dtype": float}).astype(spec)


def _uploading(
    function: Callable[..., Any], on_host: Callable[[Any], Any] = downloaded
) -> Callable[..., Any]:
    def call(*args: Any, like: Any = None, **kwargs: Any) -> Any:
        keywords = {name: on_host(x) for name, x in kwargs.items()}
        host = _read(function, list(map(on_host, args)), keywords)
        if isinstance(host, list):  # the fields of records, with `unpack`
            return [_uploaded(column, like) for column in host]
        return _uploaded(host, like)

    return named_after(function, call)


frombuffer: signatures.FromBuffer = _uploading(np.frombuffer, _as_buffer)
"""Read a vector from the bytes of a buffer."""
fromfile: signatures.FromFile = _uploading(np.fromfile)
"""Read a vector from a file of raw bytes, or with `sep` from one of text."""
fromiter: signatures.FromIter = _uploading(np.fromiter)
"""Collect the items of an iterable in an array."""
fromstring: signatures.FromString = _uploading(np.fromstring)
"""Parse a vector from numbers in text, with `sep` between them."""
vars(fromstring)["__signature__"] = inspect.signature(  # NumPy's has none
    lambda string, dtype=float, count=-1, *, sep, like=None: None
)
genfromtxt: signatures.GenFromTxt = _uploading(np.genfromtxt)
"""Parse a table from a text file in which values may be missing."""
loadtxt: signatures.LoadTxt = _uploading(np.loadtxt)
"""Parse a table from a text file whose rows are all complete."""

array2string = cast(signatures.ArrayToString, downloading(np.array2string))
"""Format an array as text, under some print options."""
save = downloading(np.save)
"""Write one array to a .npy file."""
savetxt = downloading(np.savetxt)
"""Write a vector or a matrix to a text file, a row to a line."""
savez = downloading(np.savez)
"""Write several arrays to a .npz archive, each under its keyword or its position."""
savez_compressed = downloading(np.savez_compressed)
"""Write several arrays to a .npz archive as `savez` does, and compress them."""


class _Attributes:
    def __init__(self, items: Mapping[str, Any]) -> None:
        self._items = items

    def __getattr__(self, name: str) -> Any:
        if name not in self._items:
            raise AttributeError(name)
        return self._items[name]

    def __dir__(self) -> list[str]:
        return list(self._items)


class NpzFile(Mapping[str, Any]):
    """An open .npz archive, which reads and uploads an array each time that it is asked for."""

    def __init__(self, archive: np.lib.npyio.NpzFile) -> None:
        self._archive = archive
        self.files: list[str] = archive.files

    @property
    def f(self) -> _Attributes:
        """The arrays, as attributes."""
        return _Attributes(self)

    @property
    def zip(self) -> ZipFile | None:
        """The `zipfile.ZipFile`, or None once it is closed."""
        return self._archive.zip

    @property
    def allow_pickle(self) -> bool:
        """Whether a member that holds Python objects may be read."""
        return bool(self._archive.allow_pickle)

    @allow_pickle.setter
    def allow_pickle(self, allowed: bool) -> None:
        self._archive.allow_pickle = allowed

    def __getitem__(self, key: str) -> ndarray | Any:
        return _restored(self._archive[key], partial(self._start_of, key))

    def _start_of(self, key: str) -> bytes:
        members = cast(ZipFile, self.zip)
        with members.open(key if key in members.namelist() else f"{key}.npy") as member:
            return member.read(_START_BYTES)

    def __contains__(self, key: object) -> bool:
        return key in self._archive

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def __repr__(self) -> str:
        return repr(self._archive)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the file. Arrays that have been read stay valid."""
        self._archive.close()


def load(
    file: File,
    mmap_mode: Literal["r+", "r", "w+", "c"] | None = None,
    allow_pickle: bool = False,
    fix_imports: bool = True,
    encoding: Literal["ASCII", "latin1", "bytes"] = "ASCII",
    *,
    max_header_size: int = 10000,
) -> Any:
    """Load a .npy or open a .npz file. A map, or what the device cannot hold, is NumPy's."""
    position = file.tell() if hasattr(file, "tell") else None
    loaded = np.load(
        file, mmap_mode, allow_pickle, fix_imports, encoding, max_header_size=max_header_size
    )
    if isinstance(loaded, np.lib.npyio.NpzFile):
        return NpzFile(loaded)
    return _restored(loaded, partial(_start_of, file, position))


def array_repr(
    arr: ArrayLike,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
) -> str:
    """Return `repr(arr)` under some print options, downloading only what it shows."""
    with np.printoptions(linewidth=max_line_width, precision=precision, suppress=suppress_small):
        return repr(arr)


def array_str(
    a: ArrayLike,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
) -> str:
    """Return `str(a)` under some print options, downloading only what it shows."""
    with np.printoptions(linewidth=max_line_width, precision=precision, suppress=suppress_small):
        return str(a)
