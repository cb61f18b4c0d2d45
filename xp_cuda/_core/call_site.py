"""Finding the user's line behind a call."""

import dis
import sys
import warnings
from functools import lru_cache
from itertools import islice
from traceback import walk_stack
from types import CodeType, FrameType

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


def name_being_called(frame: FrameType) -> str | None:
    """Return the last name in what a frame is calling, which is "f" for `a.b.f(x)`."""
    return _name_called_at(frame.f_code, frame.f_lasti)


@lru_cache(1024)
def _name_called_at(code: CodeType, offset: int) -> str | None:
    *earlier, call = [step for step in dis.get_instructions(code) if step.offset <= offset]
    # Going back from the call, its arguments lie further right in the source than its start.
    start = call.positions and (call.positions.lineno, call.positions.col_offset)
    for step in reversed(earlier):
        here = step.positions and (step.positions.lineno, step.positions.col_offset)
        if here == start and step.opname.startswith("LOAD_") and isinstance(step.argval, str):
            return step.argval
    return None


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the user's line."""
    warnings.warn(message, category, stacklevel=call_site()[1])
