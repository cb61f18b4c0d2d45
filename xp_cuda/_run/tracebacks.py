"""Showing an uncaught error with the frames that it would have under plain Python."""

import os
import sys
from types import TracebackType

from xp_cuda._core.errors import DeviceUnavailableError

STAND_IN_FRAME = "<on the host>"
"""The name of a frame of ours that poses as the user's."""

Report = tuple[type[BaseException], BaseException, TracebackType | None]

_HIDDEN = ("xp_cuda", "runpy", "importlib", "_frozen_importlib", "_frozen_importlib_external")


def _trim(error: BaseException | None, seen: set[int]) -> None:
    if error is None or id(error) in seen:
        return
    seen.add(id(error))
    entries, entry = [], error.__traceback__
    while entry is not None:
        names = entry.tb_frame.f_globals
        module = getattr(names.get("__spec__"), "name", None) or str(names.get("__name__"))
        is_posing = entry.tb_frame.f_code.co_name == STAND_IN_FRAME
        if module.partition(".")[0] not in _HIDDEN and not is_posing:
            entries.append(entry)
        entry = entry.tb_next
    error.__traceback__ = None
    for entry in reversed(entries):
        error.__traceback__ = TracebackType(
            error.__traceback__, entry.tb_frame, entry.tb_lasti, entry.tb_lineno
        )
    for related in (error.__cause__, error.__context__, *getattr(error, "exceptions", ())):
        _trim(related, seen)


def without_our_frames(error: BaseException) -> Report:
    """Edit an error's traceback, unless XP_CUDA_DEBUG is 1, and return its `sys.exc_info`."""
    if not _is_debugging():
        _trim(error, set())
    return type(error), error, error.__traceback__


def _is_debugging() -> bool:
    return os.environ.get("XP_CUDA_DEBUG") == "1"


def hide_our_frames() -> None:
    """Put a filter ahead of the hook that the program has left."""
    show = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, _: TracebackType | None) -> None:
        if isinstance(error, DeviceUnavailableError) and not _is_debugging():
            print(f"error: {error}", file=sys.stderr)
        else:
            show(*without_our_frames(error))

    sys.excepthook = hook
