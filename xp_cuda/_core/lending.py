"""Host copies that stand in for an array, where NumPy would hand over the array itself.

What is written to one is carried back when it is dropped or when the array is next used, whichever
comes first. That closes the loan: to keep up with it would cost a pass over host memory in every
operation. A later change is found when the copy is dropped, and is warned of.
"""

import contextlib
import threading
import warnings
import weakref
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from xp_cuda._core.backend import op_of
from xp_cuda._core.dtypes import BOOL
from xp_cuda._core.layout import Layout, Role
from xp_cuda._core.mirroring import Mirror, mirror
from xp_cuda._core.notes import version_in
from xp_cuda._core.transfer import upload
from xp_cuda._engine import LOCK, Array, Storage, array_at, holding, read, store, write

# How many open loans a new copy is brought up to date with: a list of all rows must stay O(n).
_RECENT_LOANS = 8
_THREADS, _SMALLEST_SHARED = 8, 32 << 20

_open: "weakref.WeakKeyDictionary[Storage, dict[_Loan, None]]" = weakref.WeakKeyDictionary()
_by_owner: dict[int, "_Loan"] = {}
_addressed: "weakref.WeakKeyDictionary[Storage, dict[tuple[int, Layout], np.ndarray]]"
_addressed = weakref.WeakKeyDictionary()


@contextlib.contextmanager
def _unwatched(storage: Storage) -> Iterator[dict["_Loan", None]]:
    """Let a storage be used without closing its loans, which may be edited meanwhile."""
    with LOCK:
        storage.watcher = None
        loans = _open.pop(storage, {})
        try:
            yield loans
        finally:
            if loans:
                _open[storage] = loans
                storage.watcher = _close


def _close(storage: Storage) -> None:
    """Watches a storage with open loans. That has no pending readers, which would not ask."""
    with _unwatched(storage) as loans:
        for loan in loans:
            loan.carry_back(storage)
        for loan in loans:
            loan.version = version_in(storage)
        loans.clear()


def close_loans() -> None:
    """Carry all changes back, ahead of a graph, which uses arrays without asking for them."""
    for storage in list(_open):
        _close(storage)


def _as_words(layout: Layout) -> Layout:
    """Return the same bytes as unsigned integers, which compare bit for bit."""
    if layout.dtype.itemsize <= 8:
        word = np.dtype(f"u{layout.dtype.itemsize}")
        return Layout(layout.shape, layout.strides, word, Role.WRITABLE)
    return Layout((*layout.shape, 2), (*layout.strides, 8), np.dtype("u8"), Role.WRITABLE)


def _snapshot(host: np.ndarray) -> np.ndarray:
    """Copy an array. A large one's page faults are shared among threads, as a download's are."""
    if host.nbytes < _SMALLEST_SHARED or not threading.main_thread().is_alive():
        return host.copy("K")
    from concurrent.futures import ThreadPoolExecutor  # slow to import

    copy, axis = np.empty_like(host), int(np.argmax(host.shape))
    with ThreadPoolExecutor(_THREADS) as pool:
        list(pool.map(np.copyto, *[np.array_split(x, _THREADS, axis) for x in (copy, host)]))
    return copy


class _Loan:
    """A host copy of some of a storage, and what that held when it was last carried back."""

    def __init__(self, view: Array, mirrored: Mirror, site: str) -> None:
        lent, host = mirrored.source, mirrored.copy
        self.storage = weakref.ref(view._storage, self._forget)
        self.place, self._offset = (view._offset, view._layout), lent._offset
        self.version: object = None  # of the storage, once the loan is closed
        self._backend, self._words = lent._storage.backend, _as_words(lent._layout)
        self._host = (host if host.itemsize <= 8 else host[..., None]).view(self._words.dtype)
        self._before: np.ndarray | None = _snapshot(self._host)
        self._site = site

    def _forget(self, *_: object) -> None:
        self._before, self._host = None, np.empty(0)

    def _has_changed(self) -> bool:
        host, before = self._host, self._before
        return before is not None and not np.array_equal(host, before)

    def carry_back(self, storage: Storage) -> None:
        """Store only the elements that changed: another loan or library may have written others."""
        if self._has_changed():
            now = self._host.copy("K")  # another thread may still be writing
            word, axes = now.dtype, tuple(range(now.ndim))
            changed = upload(self._backend, np.asarray(now != self._before), BOOL, axes)
            target = array_at(storage, self._offset, self._words)
            arguments = [changed, upload(self._backend, now, word, axes), target]
            store(target, op_of("where", (BOOL, word, word), word), arguments)
            self._before = now

    def end(self, owner: int) -> None:
        """Runs when the copy is dropped: on any thread, and perhaps inside our own locked work.

        So it never waits for the lock. An open loan that it leaves is closed by the next use.
        """
        del _by_owner[owner]
        if (storage := self.storage()) is None:
            return
        if not (changed := self._has_changed()):
            self._forget()
        carried = False
        is_busy = LOCK.is_held() or self._backend.capturing
        if not is_busy and LOCK.acquire(timeout=0):
            try:
                with _unwatched(storage) as loans:
                    if carried := self.version in (None, version_in(storage)):
                        self.carry_back(storage)
                    loans.pop(self, None)
            finally:
                LOCK.release()
        if changed and self.version is not None:
            file, _, line = self._site.rpartition(":")
            message = (
                "the NumPy copy of an xp_cuda array that was made here was changed after the array "
                f"had been used again, so the array {'only now has' if carried else 'lacks'} those "
                "changes: write to the array itself, or take a separate copy with xp_cuda.asnumpy()"
            )
            warnings.warn_explicit(message, RuntimeWarning, file, int(line))


def lend(view: Array, with_base: bool, site: str) -> np.ndarray:
    """Return `mirror`'s copy of a view. Unless that is read-only, watch it for changes.

    `site` is the "file:line" that a warning of late changes names.
    """
    storage, offset, layout = view._storage, view._offset, view._layout
    with _unwatched(storage) as loans:
        for loan in reversed(list(islice(reversed(loans), _RECENT_LOANS))):
            loan.carry_back(storage)
        # The download waits outside the lock, and must not count as a use.
        twin = holding(storage.backend, storage.layout, read(view)[0])
    mirrored = mirror(array_at(twin._storage, offset, layout), with_base)
    if layout.role is Role.READONLY:
        mirrored.array.flags.writeable = mirrored.owner.flags.writeable = False
        return mirrored.array
    loan, owner = _Loan(view, mirrored, site), id(mirrored.owner)
    with _unwatched(storage) as loans:
        write(array_at(storage, 0, storage.layout))  # launches the pending readers
        loans[loan] = None
    _by_owner[owner] = loan
    weakref.finalize(mirrored.owner, loan.end, owner)
    return mirrored.array


def lasting_copy(view: Array) -> np.ndarray:
    """Return `numpy.asarray(view)`, kept alive for a caller who takes only its address.

    It lasts as long as the storage, or until that has been used and another is asked for.
    """
    storage, place = view._storage, (view._offset, view._layout)
    copies = _addressed.setdefault(storage, {})
    if storage not in _open:
        copies.clear()
    latest = next(reversed(_open.get(storage, {})), None)
    if place not in copies or _by_owner.get(id(copies[place].base)) is not latest:
        copies[place] = np.asarray(view)
    return copies[place]


def lender_of(value: Any) -> Array | None:
    """Return the view that a NumPy array is a lent copy of, or is part of one."""
    loan = _by_owner.get(id(value.base)) if isinstance(value, np.ndarray) else None
    if loan is None or (storage := loan.storage()) is None:
        return None
    return array_at(storage, *loan.place)
