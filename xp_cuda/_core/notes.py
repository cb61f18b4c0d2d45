"""What has been learnt of a storage's contents."""

from typing import Any

from xp_cuda._engine import Storage


def notes_on(storage: Storage) -> dict[str, Any]:
    """Return a place for notes, which any write of ours discards."""
    notes = storage.notes or {}
    # A graph's writes pass the write gate only as they are recorded.
    replays = storage.memory.replays if storage.op is None else 0
    if notes.get("replays", 0) != replays:
        notes = {"replays": replays}
    storage.notes = notes
    return notes


def version_in(storage: Storage) -> object:
    """Return a value that compares unequal after any write that passes the write gate."""
    return notes_on(storage).setdefault("version", object())
