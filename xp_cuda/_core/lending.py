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
from xp_cuda._core.call_site import call_site
from xp_cuda._core.dtypes import BOOL
from xp_cuda._core.layout import Layout, Role, layout_of
from xp_cuda._core.mirroring import Mirror, mirror
from xp_cuda._core.pending import read
from xp_cuda._core.storage import LOCK, Storage, View, holding, notes_on
from xp_cuda._core.transfer import upload
from xp_cuda._core.writing import store, write

# How many open loans a new copy is brought up to date with: a list of all rows must stay O(n).
_RECENT_LOANS = 8
_THREADS, _SMALLEST_SHARED = 8, 32 << 20

_open: "weakref.WeakKeyDictionary[Storage, dict[_Loan, None]]" = weakref.WeakKeyDictionary()
_by_owner: dict[int, "_Loan"] = {}


class _Watched(Storage):
    """The class of a storage while it has open loans, so that no other pays for a check.

    Every read and write begins by asking for one of these two attributes. It has no pending
    readers, which would ask in the middle of a launch.
    """

    __slots__ = ()

    backend = property(lambda self: _closed(self).backend)
    memory = property(lambda self: _closed(self).memory)


@contextlib.contextmanager
def _unwatched(storage: Storage) -> Iterator[dict["_Loan", None]]:
    """Let a storage be used without closing its loans, which may be edited meanwhile."""
    with LOCK:
        storage.__class__ = Storage
        loans = _open.pop(storage, {})
        try:
            yield loans
        finally:
            if loans:
                _open[storage] = loans
                storage.__class__ = _Watched


def _closed(storage: Storage) -> Storage:
    with _unwatched(storage) as loans:
        for loan in loans:
            loan.carry_back(storage)
        for loan in loans:
            loan.version = _version(storage)
        loans.clear()
    return storage


def close_loans() -> None:
    """Carry all changes back, ahead of a graph, which uses arrays without asking for them."""
    for storage in list(_open):
        _closed(storage)


def _version(storage: Storage) -> object:
    return notes_on(storage).setdefault("version", object())


def _as_words(layout: Layout) -> Layout:
    """Return the same bytes as unsigned integers, which compare bit for bit."""
    if layout.dtype.itemsize <= 8:
        word = np.dtype(f"u{layout.dtype.itemsize}")
        return layout_of(layout.shape, layout.strides, word, Role.WRITABLE)
    return layout_of((*layout.shape, 2), (*layout.strides, 8), np.dtype("u8"), Role.WRITABLE)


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

    def __init__(self, view: View, mirrored: Mirror) -> None:
        _, _, (lent, self._offset, layout), host = mirrored
        self.storage = weakref.ref(view[0], self._forget)
        self.place = view[1:]
        self.version: object = None  # of the storage, once the loan is closed
        self._backend, self._words = lent.backend, _as_words(layout)
        self._host = (host if host.itemsize <= 8 else host[..., None]).view(self._words.dtype)
        self._before: np.ndarray | None = _snapshot(self._host)
        self._site = call_site()[0]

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
            target = (storage, self._offset, self._words)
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
        is_busy = LOCK._is_owned() or self._backend.capturing  # type: ignore[attr-defined]
        if not is_busy and LOCK.acquire(blocking=False):
            try:
                with _unwatched(storage) as loans:
                    if carried := self.version in (None, _version(storage)):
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


def lend(view: View, with_base: bool) -> np.ndarray:
    """Return `mirror`'s copy of a view. Unless that is read-only, watch it for changes."""
    storage, offset, layout = view
    with _unwatched(storage) as loans:
        for loan in reversed(list(islice(reversed(loans), _RECENT_LOANS))):
            loan.carry_back(storage)
        # The download waits outside the lock, and must not count as a use.
        twin = holding(storage.backend, storage.layout, read(view)[0])
    mirrored = mirror((twin, offset, layout), with_base)
    if layout.role is Role.READONLY:
        mirrored.array.flags.writeable = mirrored.owner.flags.writeable = False
        return mirrored.array
    loan, owner = _Loan(view, mirrored), id(mirrored.owner)
    with _unwatched(storage) as loans:
        write((storage, 0, storage.layout))  # launches the pending readers
        loans[loan] = None
    _by_owner[owner] = loan
    weakref.finalize(mirrored.owner, loan.end, owner)
    return mirrored.array


def lender_of(value: Any) -> View | None:
    """Return the view that a NumPy array is a lent copy of, or is part of one."""
    loan = _by_owner.get(id(value.base)) if isinstance(value, np.ndarray) else None
    if loan is None or (storage := loan.storage()) is None:
        return None
    return storage, *loan.place
