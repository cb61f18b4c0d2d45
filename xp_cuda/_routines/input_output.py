"""Files, buffers and text. NumPy reads and writes them; the transfers count as explicit."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

import numpy as np

from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_array
from xp_cuda._routines.creation import asarray
from xp_cuda._routines.host_calls import downloaded, downloading, named_after


def _uploading(function: Callable[..., Any]) -> Callable[..., ndarray]:
    def call(*args: Any, like: Any = None, **kwargs: Any) -> ndarray:
        host = function(*downloaded(args), **downloaded(kwargs))
        if type(host) is not np.ndarray:
            raise NotImplementedError("there are no masked arrays: use filling_values= instead")
        return asarray(host, like=like)

    return named_after(function, call, "with the result copied to the device")


frombuffer = _uploading(np.frombuffer)
fromfile = _uploading(np.fromfile)
fromiter = _uploading(np.fromiter)
fromstring = _uploading(np.fromstring)
genfromtxt = _uploading(np.genfromtxt)
loadtxt = _uploading(np.loadtxt)

array2string = downloading(np.array2string)
save = downloading(np.save)
savetxt = downloading(np.savetxt)
savez = downloading(np.savez)
savez_compressed = downloading(np.savez_compressed)


def _uploaded(loaded: Any) -> Any:
    return as_array(loaded) if isinstance(loaded, np.ndarray) else loaded


class _Attributes:
    def __init__(self, items: Mapping[str, Any]) -> None:
        self._items = items

    def __getattr__(self, name: str) -> Any:
        if name not in self._items:
            raise AttributeError(name)
        return self._items[name]


class NpzFile(Mapping[str, Any]):
    """An open .npz archive, which reads and uploads an array each time one is asked for."""

    def __init__(self, archive: Any) -> None:
        self._archive = archive
        self.files: list[str] = archive.files

    @property
    def f(self) -> Any:
        """The arrays, as attributes."""
        return _Attributes(self)

    def __getitem__(self, key: str) -> Any:
        return _uploaded(self._archive[key])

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
        self._archive.close()


def load(
    file: Any,
    mmap_mode: None = None,
    allow_pickle: bool = False,
    fix_imports: bool = True,
    encoding: Any = "ASCII",
    *,
    max_header_size: int = 10000,
) -> Any:
    """Load an array from a .npy file, or open a .npz archive."""
    if mmap_mode is not None:
        raise NotImplementedError(
            "a file cannot be mapped to the device: map it with numpy.load, "
            "and pass slices of it to xp_cuda.asarray"
        )
    loaded = np.load(
        file, None, allow_pickle, fix_imports, encoding, max_header_size=max_header_size
    )
    return NpzFile(loaded) if isinstance(loaded, np.lib.npyio.NpzFile) else _uploaded(loaded)


def array_repr(
    arr: Any,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
) -> str:
    """Return `repr(arr)` under some print options, downloading only what it shows."""
    with np.printoptions(linewidth=max_line_width, precision=precision, suppress=suppress_small):
        return repr(arr)


def array_str(
    a: Any,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
) -> str:
    """Return `str(a)` under some print options, downloading only what it shows."""
    with np.printoptions(linewidth=max_line_width, precision=precision, suppress=suppress_small):
        return str(a)
