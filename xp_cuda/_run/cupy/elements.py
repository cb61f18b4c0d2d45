"""In CuPy `a[0]` is a view, which programs write through. So it is here, in code that imports it.

Any other code in the process, ours too, counts on NumPy's copy.
"""

import linecache
import re
from types import ModuleType
from typing import Any

from xp_cuda._engine import SETTINGS

_IMPORT = re.compile(r"\s*(from|import)\s+cupyx?\b")
_verdicts: dict[tuple[object, int, int], bool] = {}


def _imports_cupy(names: dict[str, Any]) -> bool:
    """A notebook has no file, and an import within a function leaves no global."""
    modules = [x.__name__ for x in list(names.values()) if issubclass(type(x), ModuleType)]
    if any(name.partition(".")[0] in ("cupy", "cupyx") for name in modules):
        return True
    return any(map(_IMPORT.match, linecache.getlines(names.get("__file__") or "", names)))


def _is_cupys(names: dict[str, Any]) -> bool:
    key = names.get("__name__"), id(names), len(names)  # which a later import changes
    if key not in _verdicts:
        _verdicts[key] = not str(key[0]).startswith("xp_cuda.") and _imports_cupy(names)
    return _verdicts[key]


def view_them_in_cupys_code() -> None:
    SETTINGS.views_elements = _is_cupys
