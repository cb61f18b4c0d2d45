"""Which storages are pending, and which of them read a given one.

Deferring an operation only notes it in `recent`. Most are temporaries that see one write at most,
so a storage is searched the first time that anyone asks, and indexed only if it lives to a second.
Entries are weak, and go stale when a storage dies or is filled. The copies that the write gate sets
aside are never written, and so are not indexed. The caller holds the lock.
"""

from weakref import ref

from xp_cuda._core.storage import Storage

MAX_RECENT = 256
_FIRST_ROOM = 32  # how long a list of readers may grow before it is pruned

recent: list[ref[Storage]] = []
_searched: list[ref[Storage]] = []


class _Source:
    """Stands where a storage would, with a list of readers."""

    def __init__(self) -> None:
        self.readers: list[ref[Storage]] = []
        self.room = 0


_everything = _Source()  # is read, as it were, by every pending storage
_nothing = _Source()


def _index(weak: ref[Storage], storage: Storage) -> None:
    _everything.readers.append(weak)
    for argument in storage.args:
        if type(argument) is tuple:
            source = argument[0]
            if not source.readers:
                source.readers, source.room = [weak], _FIRST_ROOM
            elif source.readers[-1] is not weak:
                source.readers.append(weak)
                if len(source.readers) > source.room:
                    _pruned(source)
    if len(_everything.readers) > _everything.room:
        _pruned(_everything)


def still_pending(entries: list[ref[Storage]]) -> list[ref[Storage]]:
    return [weak for weak in entries if (storage := weak()) is not None and storage.op is not None]


def _pruned(source: Storage | _Source) -> list[ref[Storage]]:
    kept = still_pending(source.readers)
    source.readers, source.room = kept, 2 * len(kept) + _FIRST_ROOM
    return kept


def suspects(source: Storage | _Source) -> list[ref[Storage]]:
    """Return entries among which are all the readers of a storage. Valid until the next call."""
    for weak in _searched:
        if (storage := weak()) is not None and storage.op is not None:
            _index(weak, storage)
    # In this order, neither an interrupt nor another thread's append can lose an entry.
    _searched[:] = recent
    del recent[: len(_searched)]
    return _pruned(source) + _searched if source.readers else _searched


def drain_recent() -> None:
    """Keep `recent` short, in a program that goes a long time without a write."""
    suspects(_nothing)


def last_searched() -> list[ref[Storage]]:
    """Return the entries that the last search was the first to see, oldest first."""
    return _searched


def readers_of(source: Storage) -> list[Storage]:
    """Return the pending storages that have this one among their arguments."""
    found = []
    for weak in suspects(source):
        if (storage := weak()) is not None and storage.op is not None:
            for argument in storage.args:
                if type(argument) is tuple and argument[0] is source:
                    found.append(storage)
                    break
    return found


def all_pending() -> list[Storage]:
    return [s for weak in suspects(_everything) if (s := weak()) is not None and s.op is not None]
