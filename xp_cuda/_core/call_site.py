"""Finding the user's line behind a call."""

import sys

_LIBRARIES = ("xp_cuda", "numpy", "contextlib")


def call_site() -> tuple[str, int]:
    """Return "file:line" of the nearest frame outside the libraries, and its `stacklevel`."""
    frame, depth = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES:
        frame, depth = frame.f_back, depth + 1
    return f"{frame.f_code.co_filename}:{frame.f_lineno}", depth
