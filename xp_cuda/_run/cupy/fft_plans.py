"""What CuPy's transforms have beyond NumPy's and SciPy's: plans, callbacks and work in place."""

import contextlib
import functools
import inspect
from collections.abc import Callable
from typing import Any, Self

import xp_cuda as xp
from xp_cuda._core.annotations import Axes, ShapeLike
from xp_cuda._core.layout import as_integers
from xp_cuda._run.cupy.fft_callbacks import ENTERED

__all__ = ["Plan1d", "PlanNd", "get_fft_plan"]

_SUFFIXES = ("fft", "fft2", "fftn")
_TRANSFORMS: dict[str, Callable[..., xp.ndarray]] = {
    "C2C": xp.fft.fftn,
    "R2C": xp.fft.rfftn,
    "C2R": xp.fft.irfftn,
}


class _Plan:
    """Stands for a plan in the cache, where each transform finds its own.

    It keeps the callbacks under which it was made.
    """

    def __init__(self, *, result: xp.ndarray) -> None:
        self._size, self._dtype = result.size, result.dtype
        self._callbacks = ENTERED.get()[-1]

    def __enter__(self) -> Self:
        ENTERED.set((*ENTERED.get(), self._callbacks))
        return self

    def __exit__(self, *exception: object) -> None:
        ENTERED.set(ENTERED.get()[:-1])


class Plan1d(_Plan):
    """What `get_fft_plan` returns for one axis."""


class PlanNd(_Plan):
    """What `get_fft_plan` returns for several axes."""


def get_fft_plan(
    a: xp.ndarray, shape: ShapeLike | None = None, axes: Axes | None = None, value_type: str = "C2C"
) -> Plan1d | PlanNd:
    """Make the plan for a transform of arrays like `a` now, by running it once on zeros."""
    if value_type not in _TRANSFORMS:
        raise ValueError(f"value_type must be one of {', '.join(_TRANSFORMS)}, not {value_type!r}")
    lengths = None if shape is None else as_integers(shape)
    over = range(-(a.ndim if lengths is None else len(lengths)), 0) if axes is None else axes
    chosen = as_integers(over)
    result = _TRANSFORMS[value_type](xp.zeros_like(a), lengths, chosen)
    return (Plan1d if len(chosen) == 1 else PlanNd)(result=result)


def _called_back(name: str, transform: Callable[..., xp.ndarray]) -> Callable[..., xp.ndarray]:
    @functools.wraps(transform)
    def run(*args: Any, **kwargs: Any) -> xp.ndarray:
        if (callbacks := ENTERED.get()[-1]) is None:
            return transform(*args, **kwargs)
        given = inspect.signature(transform).bind(*args, **kwargs)
        given.apply_defaults()
        return callbacks._transform(name, given.arguments)

    return run


def _planned(transform: Callable[..., xp.ndarray]) -> Callable[..., xp.ndarray]:
    place = list(inspect.signature(transform).parameters).index("overwrite_x") - 1

    @functools.wraps(transform)
    def run(x: Any, *args: Any, plan: _Plan | None = None, **kwargs: Any) -> xp.ndarray:
        if not (plan is None or isinstance(plan, _Plan)):
            raise TypeError(f"plan must be from get_fft_plan, not a {type(plan).__name__}")
        with plan or contextlib.nullcontext():
            result = transform(x, *args, **kwargs)
        if plan is not None and (plan._size, plan._dtype) != (result.size, result.dtype):
            raise ValueError("the plan was made for a transform of another size or dtype")
        overwrites = args[place] if len(args) > place else kwargs.get("overwrite_x")
        # CuPy's programs count on this, where SciPy promises nothing of what `x` holds.
        if overwrites and _can_hold(x, result):
            x[...] = result
            return x  # type: ignore[no-any-return]
        return result

    return run


def _can_hold(x: object, result: xp.ndarray) -> bool:
    is_array = isinstance(x, xp.ndarray) and x.flags.writeable
    return is_array and (x.shape, x.dtype) == (result.shape, result.dtype)  # type: ignore[attr-defined]


def with_callbacks(members: dict[str, Any]) -> dict[str, Any]:
    return {k: _called_back(k, x) if k.endswith(_SUFFIXES) else x for k, x in members.items()}


def with_plans(members: dict[str, Any]) -> dict[str, Any]:
    found = with_callbacks(members)
    return {k: _planned(x) if k.endswith(_SUFFIXES) else x for k, x in found.items()}
