"""Finding the user's line behind a call."""

import sys
import warnings
from itertools import islice
from traceback import walk_stack

_LIBRARIES = ("xp_cuda", "numpy", "contextlib")


def call_site() -> tuple[str, int]:
    """Return "file:line" of the nearest frame outside the libraries, and its `stacklevel`."""
    frame, depth = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES:
        frame, depth = frame.f_back, depth + 1
    return f"{frame.f_code.co_filename}:{frame.f_lineno}", depth


def functions_called() -> list[str]:
    """Return the names of the functions that are running between here and the user's line."""
    frames = islice(walk_stack(sys._getframe()), call_site()[1] - 1)
    return [frame.f_code.co_name for frame, _ in frames]


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the user's line."""
    warnings.warn(message, category, stacklevel=call_site()[1])
