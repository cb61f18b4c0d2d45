"""`@fuse`, for code written for CuPy."""

import functools
from collections.abc import Callable
from typing import Any

from xp_cuda._routines.execution import evaluate


def fuse(function: Callable[..., Any] | None = None, *, kernel_name: str | None = None) -> Any:
    """Launch a function's results together when it returns. Fusion itself needs no decorator.

    `kernel_name` becomes the name of the returned function.
    """
    if function is None:
        return functools.partial(fuse, kernel_name=kernel_name)

    @functools.wraps(function)
    def fused(*args: Any, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        evaluate(*(result if isinstance(result, tuple | list) else [result]))
        return result

    fused.__name__ = kernel_name or fused.__name__
    return fused
