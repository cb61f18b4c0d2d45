"""Copies between the host and devices, and the policy for downloads that nobody asked for."""

import contextlib
import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import TYPE_CHECKING, Literal, cast

import numpy as np

from xp_cuda._core.backend import Backend, Region
from xp_cuda._core.call_site import users_line
from xp_cuda._core.dtypes import DType
from xp_cuda._core.gpu import GpuBackend
from xp_cuda._core.layout import Shape, compacted, packed
from xp_cuda._engine import (
    LOCK,
    Array,
    bytes_in,
    copy_op,
    deferred,
    holding,
    new_array,
    read,
    readable,
    upload_on_tape,
)

if TYPE_CHECKING:
    from xp_cuda._core.array import ndarray

_POLICIES = ("allow", "warn", "raise")
# Of all that one line has copied. Small copies count too, since each waits for the GPU.
_WARN_FROM_BYTES, _WARN_FROM_COPIES = 1 << 20, 64

_policy: ContextVar[str | None] = ContextVar("xp_cuda_transfer_policy", default=None)
_counts: Counter[str] = Counter()
_bytes: Counter[str] = Counter()
_warned: set[str] = set()

download_listeners: list[Callable[[str, str], None]] = []
"""Each is told the line and the description of every implicit download."""


class TransferError(RuntimeError):
    """An array was about to be copied to the host implicitly, under the "raise" policy."""

    __module__ = "xp_cuda"


class TransferWarning(UserWarning):
    """An array was copied to the host implicitly."""

    __module__ = "xp_cuda"


def upload(
    backend: Backend, host: np.ndarray, dtype: DType, slowest_first: Shape | None
) -> "ndarray":
    layout = packed(host.shape, dtype, slowest_first)
    if backend.inherited:
        # Its first use raises. An error here would be in unpickling, which hangs a `Pool.map`.
        return holding(backend, layout, backend.adopt(0, None))
    array = new_array(backend, layout)
    if host.size:
        in_order = np.ascontiguousarray(
            host.transpose(slowest_first) if slowest_first else host, dtype
        )
        if not upload_on_tape(array, in_order):
            backend.upload(in_order, array._storage.memory)
    return array


def _without_gaps(array: Array) -> Region:
    """Return the elements in one stretch of memory, ready to read. The caller holds the lock."""
    backend, layout = array._storage.backend, array._layout
    if not layout.dense:
        layout = packed(layout.shape, layout.dtype)
        array = deferred(backend, copy_op(layout.dtype), [array], layout)
    region = read(readable(array))
    backend.order((region[0],), ())
    return region


def copy_between_gpus(array: Array, target: GpuBackend) -> "ndarray":
    """Return a copy on another GPU, which keeps the memory order as a download does."""
    with LOCK:
        memory, offset, layout = _without_gaps(array)
        copy = new_array(target, compacted(layout))
        if layout.size:
            source = cast(GpuBackend, array._storage.backend)
            source.copy_to_peer(memory.ptr + offset, target, read(copy)[0].ptr, layout.nbytes)
    return copy


def download(array: Array) -> np.ndarray:
    """Return a new NumPy array, which keeps the memory order of one that has no gaps."""
    backend, layout = array._storage.backend, array._layout
    if layout.size <= 1:
        host = np.empty(layout.shape, layout.dtype)
        if layout.size:
            host.reshape(-1).view(np.uint8).data[:] = bytes_in(array)
        return host
    with LOCK:
        memory, offset, layout = _without_gaps(array)
    # The wait is outside the lock, so that other threads can go on launching.
    if layout.c_contiguous:
        host = np.empty(layout.shape, layout.dtype)
        backend.download(memory, offset, host)
        return host
    slowest_first = np.argsort(layout.strides)[::-1]
    host = np.empty([layout.shape[axis] for axis in slowest_first], layout.dtype)
    backend.download(memory, offset, host)
    return host.transpose(np.argsort(slowest_first))


def _checked(policy: str, source: str) -> str:
    if policy not in _POLICIES:
        raise ValueError(f"{source} must be 'allow', 'warn' or 'raise', not {policy!r}")
    return policy


@contextlib.contextmanager
def transfer_policy(policy: Literal["allow", "warn", "raise"]) -> Iterator[None]:
    """Choose what an implicit download does within a block, in this thread or task.

    Outside any block, XP_CUDA_TRANSFERS decides. Without that, a line warns once its copies come
    to 1 MiB, or number 64.

    Parameters
    ----------
    policy
        "allow" is silent, "warn" warns once for each line, and "raise" raises `TransferError`.

    Examples
    --------
    >>> import numpy
    >>> with xp.transfer_policy("raise"):
    ...     numpy.asarray(xp.ones(3))
    Traceback (most recent call last):
    xp_cuda.TransferError: Converting an xp_cuda array to NumPy copies 24 bytes to the host. ...
    """
    token = _policy.set(_checked(policy, "the transfer policy"))
    try:
        yield
    finally:
        _policy.reset(token)


def transfer_counts() -> dict[str, int]:
    """Return how many implicit downloads each "file:line" has caused.

    The line is in your own code, even if the download was made by an installed library.

    Examples
    --------
    >>> import numpy
    >>> before = sum(xp.transfer_counts().values())
    >>> with xp.transfer_policy("allow"):
    ...     host = numpy.array(xp.ones(3))
    >>> sum(xp.transfer_counts().values()) - before
    1
    """
    return dict(_counts)


def _chosen_policy() -> str | None:
    from_environment = os.environ.get("XP_CUDA_TRANSFERS")
    return _policy.get() or (from_environment and _checked(from_environment, "XP_CUDA_TRANSFERS"))


def note_host_work(description: str) -> None:
    """Count a fallback that downloads nothing. It waits for nothing, so by default it is silent."""
    site, depth = users_line()
    chosen = _chosen_policy()
    message = f'{description} Permit it with xp_cuda.transfer_policy("allow").'
    if chosen == "raise":
        raise TransferError(message)
    _counts[site] += 1
    for listener in download_listeners:
        listener(site, description)
    if chosen == "warn" and site not in _warned:
        _warned.add(site)
        warnings.warn(message, TransferWarning, stacklevel=depth)


def note_implicit_download(
    nbytes: int, cause: str, advice: Callable[[], str] | None = None, site: str = ""
) -> None:
    """Count an implicit download against the user's line, and apply the policy.

    `advice` says what runs on the CPU, if `cause` does not. It is called only if someone is told.
    `site` is that line, from a caller that has already looked for it.
    """
    site = site or users_line()[0]
    chosen = _chosen_policy()
    if chosen == "raise":
        raise TransferError(_message(nbytes, cause, advice))
    _counts[site] += 1
    _bytes[site] += nbytes
    for listener in download_listeners:
        listener(site, advice() if advice else f"{cause}.")
    is_costly = _bytes[site] >= _WARN_FROM_BYTES or _counts[site] >= _WARN_FROM_COPIES
    if site not in _warned and (chosen == "warn" or (not chosen and is_costly)):
        _warned.add(site)
        total = (
            f", and this line has now made {_counts[site]} copies of {_bytes[site]} bytes in all"
        )
        message = _message(nbytes, cause, advice, total if _counts[site] > 1 else "")
        warnings.warn(message, TransferWarning, stacklevel=users_line()[1])


def _message(nbytes: int, cause: str, advice: Callable[[], str] | None, total: str = "") -> str:
    return (
        f"{cause} copies {nbytes} bytes to the host{total}. "
        f"{advice() if advice else 'That work runs on the CPU.'} Call xp_cuda.asnumpy() to copy "
        'explicitly, or permit it with xp_cuda.transfer_policy("allow").'
    )
