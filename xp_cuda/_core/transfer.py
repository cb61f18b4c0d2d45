"""Copies between host and device, and the policy for downloads that nobody asked for."""

import contextlib
import os
import struct
import warnings
from collections import Counter
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any, Literal

import numpy as np

from xp_cuda._core.backend import Backend, Identity
from xp_cuda._core.call_site import call_site
from xp_cuda._core.dtypes import STRUCT_FIELDS, DType
from xp_cuda._core.layout import Role, Shape, packed
from xp_cuda._core.pending import materialize, read, stored_copy
from xp_cuda._core.storage import LOCK, View, allocate

_POLICIES = ("allow", "warn", "raise")
_WARN_FROM_BYTES = 1 << 20
_FORMATS = {dtype: struct.Struct(field) for dtype, field in STRUCT_FIELDS.items()}

_policy: ContextVar[str | None] = ContextVar("xp_cuda_transfer_policy", default=None)
_counts: Counter[str] = Counter()
_warned: set[str] = set()


class TransferError(RuntimeError):
    """An array was about to be copied to the host implicitly, under the "raise" policy."""

    __module__ = "xp_cuda"


class TransferWarning(UserWarning):
    """An array was copied to the host implicitly."""

    __module__ = "xp_cuda"


def upload(backend: Backend, host: np.ndarray, dtype: DType, slowest_first: Shape) -> View:
    view = allocate(backend, packed(host.shape, dtype, slowest_first))
    if host.size:
        in_order = np.ascontiguousarray(host.transpose(slowest_first), dtype)
        with LOCK:
            backend.upload(in_order, view[0].memory)
    return view


def download(view: View) -> np.ndarray:
    """Return a new NumPy array, which keeps the view's memory order where it has no gaps."""
    storage, _, layout = view
    backend, dtype = storage.backend, layout.dtype
    if not layout.size:
        return np.empty(layout.shape, dtype)
    with LOCK:
        if layout.size == 1:
            view = (*_original(view)[:2], layout)
        elif not layout.dense:
            view = stored_copy(view)
        memory, offset, layout = read(view)
        backend.order((memory,), ())
    # The wait is outside the lock, so that other threads can go on launching.
    if layout.c_contiguous:
        host = np.empty(layout.shape, dtype)
        backend.download(memory, offset, host)
        return host
    slowest_first = np.argsort(layout.strides)[::-1]
    host = np.empty([layout.shape[axis] for axis in slowest_first], dtype)
    backend.download(memory, offset, host)
    return host.transpose(np.argsort(slowest_first))


def download_element(view: View) -> Any:
    """Return the only element of a view, as a Python number."""
    storage, offset, layout = view
    backend = storage.backend
    with LOCK:
        if storage.op is not None:
            storage, offset, _ = _original(view)
            materialize(storage)
        memory = storage.memory
        backend.order((memory,), ())
    parts = _FORMATS[layout.dtype].unpack(backend.peek(memory, offset, layout.nbytes))
    return parts[0] if len(parts) == 1 else complex(*parts)


def _original(element: View) -> View:
    """Look through a pending copy of a stored element, so that `float(a[i])` needs no kernel."""
    storage, _, layout = element
    if type(storage.op) is Identity and layout.nbytes == storage.layout.nbytes:
        source: View = storage.args[0]
        return element if source[2].role is Role.IOTA else source
    return element


def _checked(policy: str, source: str) -> str:
    if policy not in _POLICIES:
        raise ValueError(f"{source} must be 'allow', 'warn' or 'raise', not {policy!r}")
    return policy


@contextlib.contextmanager
def transfer_policy(policy: Literal["allow", "warn", "raise"]) -> Iterator[None]:
    """Choose what an implicit download does within the block, in this thread or task."""
    token = _policy.set(_checked(policy, "the transfer policy"))
    try:
        yield
    finally:
        _policy.reset(token)


def transfer_counts() -> dict[str, int]:
    """Return how many implicit downloads each "file:line" has caused."""
    return dict(_counts)


def note_implicit_download(nbytes: int, cause: str) -> None:
    """Count an implicit download against the calling line, and apply the policy."""
    site, depth = call_site()
    from_environment = os.environ.get("XP_CUDA_TRANSFERS")
    chosen = _policy.get() or (from_environment and _checked(from_environment, "XP_CUDA_TRANSFERS"))
    message = (
        f"{cause} copies {nbytes} bytes to the host. Call xp_cuda.asnumpy() to do that "
        'explicitly, or permit it with xp_cuda.transfer_policy("allow").'
    )
    if chosen == "raise":
        raise TransferError(message)
    _counts[site] += 1
    if site not in _warned and (chosen == "warn" or (not chosen and nbytes >= _WARN_FROM_BYTES)):
        _warned.add(site)
        warnings.warn(message, TransferWarning, stacklevel=depth)
