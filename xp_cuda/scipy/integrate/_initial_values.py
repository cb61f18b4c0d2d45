"""`solve_ivp`."""

import math
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np
import scipy.integrate
from scipy.optimize import OptimizeResult

from xp_cuda._core.annotations import ArrayLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.backend import Backend
from xp_cuda._core.convert import as_array
from xp_cuda._core.dtypes import COMPLEX128, FLOAT64
from xp_cuda._core.transfer import note_implicit_download
from xp_cuda._core.views import backend_of
from xp_cuda._routines.execution import evaluate
from xp_cuda._routines.manipulation.joining import concatenate, stack
from xp_cuda._routines.manipulation.shapes import broadcast_to
from xp_cuda._routines.math.elementwise import isfinite
from xp_cuda.scipy._driving import bridged, device_of, to_device, to_host
from xp_cuda.scipy.integrate._events import Event, terminal_time
from xp_cuda.scipy.integrate._runge_kutta import Stepper, StepTooSmallError
from xp_cuda.scipy.results import Interpolant, Solution

_EXPLICIT = {name: getattr(scipy.integrate, name) for name in ("RK23", "RK45", "DOP853")}
_MESSAGES = {
    -1: scipy.integrate.OdeSolver.TOO_SMALL_STEP,
    0: "The solver successfully reached the end of the integration interval.",
    1: "A termination event occurred.",
}


def _sample_times(t_eval: Any, start: float, end: float) -> np.ndarray:
    times = np.asarray(to_host(t_eval))
    if times.ndim != 1:
        raise ValueError("`t_eval` must be 1-dimensional.")
    if ((times < min(start, end)) | (times > max(start, end))).any():
        raise ValueError("Values in `t_eval` are not within `t_span`.")
    if start != end and (np.diff(times) * math.copysign(1, end - start) <= 0).any():
        raise ValueError("Values in `t_eval` are not properly sorted.")
    return times


def _initial_state(y0: ndarray) -> ndarray:
    if y0.ndim != 1:
        raise ValueError("`y0` must be 1-dimensional.")
    if not isfinite(y0).all():
        raise ValueError("All components of the initial state `y0` must be finite.")
    return y0.astype(COMPLEX128 if y0.dtype.kind == "c" else FLOAT64)


class _Derivative:
    """The user's function, counted, with a result that is stored and is its own."""

    def __init__(self, fun: Callable[..., Any], args: Sequence[Any], vectorized: bool) -> None:
        self._fun, self._args, self._vectorized, self.calls = fun, args, vectorized, 0

    def __call__(self, t: float, y: ndarray) -> ndarray:
        self.calls += 1
        evaluate(y)
        given = self._fun(t, y[:, None] if self._vectorized else y, *self._args)
        slope = as_array(given, backend_of(y)).astype(y.dtype)
        evaluate(slope)
        return broadcast_to(slope.ravel() if self._vectorized else slope, y.shape)


def _integrate(
    stepper: Stepper,
    span: tuple[float, float],
    y0: ndarray,
    times: np.ndarray | None,
    dense: bool,
    events: list[Event],
) -> OptimizeResult:
    start, end = span
    sign, status, sampled = math.copysign(1, end - start), 0, 0
    knots, pieces, columns = [start], [], [y0[:, None]] * (times is None)
    ascending = None if times is None else sign * times

    def record(t: float, y: ndarray, interpolant: Callable[[], Interpolant]) -> None:
        nonlocal sampled
        knots.append(t)
        if dense:
            pieces.append(interpolant())
        if ascending is None:
            columns.append(y[:, None])
        elif (due := int(ascending.searchsorted(sign * t, "right"))) > sampled:
            columns.append(interpolant()(sign * ascending[sampled:due]))
            evaluate(columns[-1])
            sampled = due

    try:
        for step in stepper.steps(start, end):
            if (t := terminal_time(events, step)) is None:
                record(step.t, step.y, lambda: step.interpolant)  # noqa: B023
                continue
            if not (dense and t == knots[-1] and pieces):  # the knots must differ
                record(t, step.interpolant(t), lambda: step.interpolant)  # noqa: B023
            status = 1
            break
    except StepTooSmallError:
        status = -1
    if len(knots) == 1 and not status:  # there is no time to cover, or no state
        record(end, y0, lambda: Interpolant(start, end, [y0], False))
    reached = np.array(knots) if times is None else times[:sampled]
    return OptimizeResult(
        t=reached if reached.size else [],  # as SciPy has them, if no `t_eval` was reached
        y=concatenate([x.T for x in columns]).T if reached.size else [],
        sol=Solution(knots, pieces, str(y0.device)) if dense else None,
        status=status,
        message=_MESSAGES[status],
        success=status >= 0,
    )


def _on_the_host(backend: Backend, fun: Any, events: Any, args: Any, **options: Any) -> Any:
    """SciPy's other methods keep the state on the host, but the functions still get our arrays."""
    if isinstance(method := options["method"], type) or method in ("Radau", "BDF", "LSODA"):
        note_implicit_download(options["y0"].nbytes, f"Running SciPy's {method} on the host")

    def bridged_event(event: Any) -> Any:
        result = bridged(event, backend, args)
        for name in ("terminal", "direction"):
            if hasattr(event, name):
                setattr(result, name, getattr(event, name))
        return result

    result = scipy.integrate.solve_ivp(
        bridged(fun, backend, args),
        events=None if events is None else list(map(bridged_event, events)),
        args=args or None,
        **{
            name: bridged(x, backend, args) if name == "jac" else to_host(x)
            for name, x in options.items()
        },
    )
    if result.sol is not None:
        result.sol = Solution(result.sol.ts, result.sol.interpolants, backend.name)
    return result


def solve_ivp(
    fun: Callable[..., Any],
    t_span: Sequence[float] | ndarray,
    y0: ArrayLike,
    method: str | type = "RK45",
    t_eval: ArrayLike | None = None,
    dense_output: bool = False,
    events: Callable[..., Any] | Sequence[Callable[..., Any]] | None = None,
    vectorized: bool = False,
    args: Sequence[Any] | None = None,
    **options: object,
) -> OptimizeResult:
    """Integrate `dy/dt = fun(t, y)` from `y0`. Functions get our arrays, and `t` as a float.

    With "RK23", "RK45" and "DOP853" the state stays on the device. Any other method is SciPy's own,
    and counts as a host fallback.
    """
    try:
        args = () if args is None else tuple(args)
    except TypeError:
        raise TypeError(f"Supplied 'args' cannot be unpacked. Try: args=({args},)") from None
    backend, (start, end) = device_of(y0, args), map(float, t_span)
    y0, events = as_array(y0, backend), [events] if callable(events) else events
    pair = _EXPLICIT.get(method, method) if isinstance(method, str) else method
    if pair not in _EXPLICIT.values():
        options |= {"t_span": (start, end), "y0": y0, "method": method, "t_eval": t_eval}
        options |= {"dense_output": dense_output, "vectorized": vectorized}
        return to_device(_on_the_host(backend, fun, events, args, **options), backend)
    times = None if t_eval is None else _sample_times(t_eval, start, end)
    y0, derivative = _initial_state(y0), _Derivative(fun, args, vectorized)
    stepper = Stepper(pair, derivative, y0, **cast(dict[str, Any], options))
    watched = [Event(event, args, start, y0) for event in events or ()]
    result = _integrate(stepper, (start, end), y0, times, dense_output, watched)
    result.update(nfev=derivative.calls, njev=0, nlu=0, t_events=None, y_events=None)
    if events is not None:
        result.t_events = [np.array(event.times) for event in watched]
        result.y_events = [stack(x.states) if x.states else np.zeros(0) for x in watched]
    return to_device(result, backend)
