"""`least_squares` and `curve_fit`."""

import inspect
import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal

import numpy as np
import scipy.optimize
from numpy.linalg import LinAlgError

import xp_cuda.linalg as xp_linalg
from xp_cuda._core.annotations import ArrayLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.backend import Backend
from xp_cuda._core.convert import as_array, backend_among, from_host
from xp_cuda._core.dtypes import FLOAT64, kind_of
from xp_cuda._routines.creation.conversion import asarray
from xp_cuda._routines.math.elementwise import divide, isnan
from xp_cuda._routines.sorting.searching import flatnonzero
from xp_cuda.linalg._triangular import substitute
from xp_cuda.scipy._driving import bridged, device_of, to_device, to_host
from xp_cuda.scipy.linalg._arguments import require_finite
from xp_cuda.scipy.optimize._condensed import (
    LOSSES,
    STEP_POWERS,
    Condensed,
    Remembered,
    differences,
)

Method = Literal["trf", "dogbox", "lm"]

_MOST_DOWNLOADED = 4096  # residuals, which then cost no more than the wait for one number


def _is_tall(first: Any, count: int) -> bool:
    return (
        isinstance(first, ndarray) and first.ndim == 1 and len(first) > max(_MOST_DOWNLOADED, count)
    )


def _pair(bounds: Any) -> Any:
    return (bounds.lb, bounds.ub) if isinstance(bounds, scipy.optimize.Bounds) else bounds


def _problem(
    residuals: Remembered,
    jac: Any,
    x0: np.ndarray,
    backend: Backend,
    options: dict[str, Any],
    step: Any,
) -> tuple[Callable[..., Any], dict[str, Any], Condensed | None]:
    """Return the function and the options for SciPy, condensed if that is possible and pays.

    `step` is the relative one for differences. Arguments that SciPy will refuse are left to it.
    """
    loss, bounds = options.get("loss", "linear"), _pair(options["bounds"])
    jacobian = Remembered(jac) if callable(jac) else None
    if (
        (x0.ndim == 1 and len(bounds) == 2 and options.get("jac_sparsity") is None)
        and not options.get("col_deriv")
        and all(np.size(x) in (1, x0.size) for x in bounds)
        and np.all((bounds[0] <= x0) & (x0 <= bounds[1]))
        and (jacobian or jac in STEP_POWERS)
        and (callable(loss) or loss in LOSSES)
        and _is_tall(residuals(x0), x0.size)
        and residuals(x0).dtype.kind != "c"
        and (jacobian is None or isinstance(jacobian(x0), ndarray))
    ):
        numerical = partial(differences, residuals, jac, bounds, step)
        problem = Condensed(residuals, jacobian or numerical, loss, options.get("f_scale", 1.0))
        robust = {} if loss == "linear" else {"loss": problem.loss, "f_scale": 1.0}
        return problem.fun, options | robust | {"jac": problem.jac}, problem
    changes = {"jac": (lambda x: to_host(jacobian(x))) if jacobian else jac}
    changes |= {"loss": bridged(loss, backend)} if callable(loss) else {}
    return lambda x: to_host(residuals(x)), options | changes, None


def _parameters(x0: Any) -> np.ndarray:
    x = np.atleast_1d(to_host(x0))
    return x if kind_of(x.dtype) in "fc" else x.astype(float)


def least_squares(
    fun: Callable[..., Any],
    x0: ArrayLike,
    jac: Literal["2-point", "3-point", "cs"] | Callable[..., Any] = "2-point",
    bounds: object = (-math.inf, math.inf),
    method: Method = "trf",
    ftol: float | None = 1e-8,
    xtol: float | None = 1e-8,
    gtol: float | None = 1e-8,
    x_scale: ArrayLike | Literal["jac"] | None = None,
    loss: str | Callable[..., Any] = "linear",
    f_scale: float = 1.0,
    diff_step: ArrayLike | None = None,
    tr_solver: Literal["exact", "lsmr"] | None = None,
    tr_options: Mapping[str, Any] | None = None,
    jac_sparsity: object = None,
    max_nfev: int | None = None,
    verbose: Literal[0, 1, 2] = 0,
    args: tuple[Any, ...] = (),
    kwargs: Mapping[str, Any] | None = None,
    callback: Callable[..., Any] | None = None,
    workers: int | Callable[..., Any] | None = None,
) -> scipy.optimize.OptimizeResult:
    """Minimise a sum of squares by SciPy's methods. Functions get our arrays.

    Over 4,096 residuals stay on the device, and so does their Jacobian unless it is sparse.
    """
    if not (callable(workers) or workers in (None, 1)):
        raise ValueError("Processes cannot share a device: `workers` must be 1, or like `map`.")
    kwargs = kwargs or {}
    backend, start = device_of(x0, [*args, *kwargs.values()]), _parameters(x0)
    options: dict[str, Any] = {
        "bounds": bounds,
        "method": method,
        "ftol": ftol,
        "xtol": xtol,
        "gtol": gtol,
        "x_scale": x_scale,
        "loss": loss,
        "f_scale": f_scale,
        "diff_step": diff_step,
        "tr_solver": tr_solver,
        "tr_options": tr_options,
        "jac_sparsity": jac_sparsity,
        "max_nfev": max_nfev,
        "verbose": verbose,
        "workers": workers,
    }
    residuals = Remembered(partial(_called, fun, backend.name, args, kwargs))
    jacobian = partial(_called, jac, backend.name, args, kwargs) if callable(jac) else jac
    options, step = to_host((options, diff_step))
    function, options, problem = _problem(residuals, jacobian, start, backend, options, step)
    callback = bridged(_shown_residuals(callback, residuals) if problem else callback, backend)
    result = scipy.optimize.least_squares(function, start, callback=callback, **options)
    if problem:
        result.update(fun=residuals(result.x), jac=problem.jacobian(result.x))
    return to_device(result, backend)


def _called(function: Callable[..., Any], device: str, args: Any, kwargs: Any, x: Any) -> Any:
    result = function(asarray(x, device=device), *args, **kwargs)
    return result.copy("K") if isinstance(result, ndarray) else result  # it may reuse its array


def _shown_residuals(callback: Any, residuals: Remembered) -> Any:
    """A callback that takes the state must see the true residuals in it."""
    if not callback or set(inspect.signature(callback).parameters) != {"intermediate_result"}:
        return callback

    def shown(intermediate_result: Any) -> Any:
        intermediate_result.fun = residuals(intermediate_result.x.get())
        return callback(intermediate_result=intermediate_result)

    return shown


def _whitening(sigma: ndarray | None, count: int) -> Callable[[ndarray], ndarray]:
    """Return what gives residuals, or the columns of their Jacobian, a unit covariance."""
    if sigma is None:
        return lambda r: r
    if sigma.size == 1 or sigma.shape == (count,):
        return lambda r: divide(r.T, sigma.ravel()).T
    if sigma.shape != (count, count):
        raise ValueError("`sigma` has incorrect shape.")
    try:
        factor = xp_linalg.cholesky(sigma)
    except LinAlgError:
        raise ValueError("`sigma` must be positive definite.") from None
    return lambda r: substitute(factor, r.reshape(count, -1), lower=True).reshape(r.shape)


def _without_nans(
    x: Any, y: ndarray, sigma: ndarray | None, policy: str
) -> tuple[Any, ndarray, Any]:
    if policy == "propagate":
        raise ValueError("`nan_policy='propagate'` is not supported by this function.")
    if policy not in ("raise", "omit"):
        raise ValueError("nan_policy must be one of {None, 'raise', 'omit'}")
    missing = isnan(x).any(tuple(range(x.ndim - 1))) | isnan(y)
    if not missing.any():
        return x, y, sigma
    if policy == "raise":
        raise ValueError("The input contains nan values")
    kept = flatnonzero(~missing)
    if sigma is not None and sigma.size > 1:
        sigma = sigma[kept] if sigma.ndim == 1 else sigma[kept[:, None], kept]
    return x[..., kept], y[kept], sigma


def _first_guess(f: Callable[..., Any], bounds: Any) -> np.ndarray:
    """Return ones, but where there are bounds their middle, or one away from the only one."""
    kinds = [x.kind for x in inspect.signature(f).parameters.values()]
    count = sum(kind <= inspect.Parameter.POSITIONAL_OR_KEYWORD for kind in kinds) - 1
    if count < 1:
        raise ValueError("Unable to determine number of fit parameters.")
    low, high = (np.broadcast_to(np.asarray(x, float), count) for x in _pair(bounds))
    with np.errstate(invalid="ignore"):
        guesses = np.array([(low + high) / 2, low + 1, high - 1, np.ones(count)])
    return np.take_along_axis(guesses, np.isfinite(guesses).argmax(0)[None], 0).ravel()


def curve_fit(
    f: Callable[..., Any],
    xdata: object,
    ydata: ArrayLike,
    p0: ArrayLike | None = None,
    sigma: ArrayLike | None = None,
    absolute_sigma: bool = False,
    check_finite: bool | None = None,
    bounds: object = (-math.inf, math.inf),
    method: Method | None = None,
    jac: Literal["2-point", "3-point", "cs"] | Callable[..., Any] | None = None,
    *,
    full_output: bool = False,
    nan_policy: Literal["raise", "omit"] | None = None,
    **kwargs: object,
) -> tuple[Any, ...]:
    """Return the parameters for which `f(xdata, *parameters)` fits `ydata`, and their covariance.

    The data stay on the device, and the residuals do as in `least_squares`.
    """
    if "args" in kwargs:
        raise ValueError("'args' is not a supported keyword argument.")
    backend, bounds = backend_among([ydata, xdata, sigma, p0]), to_host(bounds)
    start = _first_guess(f, bounds) if p0 is None else _parameters(p0)

    def floats(value: Any) -> ndarray:
        return as_array(value, backend).astype(FLOAT64, copy=False)

    is_array = isinstance(xdata, list | tuple | np.ndarray | ndarray)
    x, y = floats(xdata) if is_array else xdata, floats(ydata)
    spread = None if sigma is None else floats(sigma)
    if nan_policy is None if check_finite is None else check_finite:
        require_finite([z for z in (x, y) if isinstance(z, ndarray)])
    if not y.size:
        raise ValueError("`ydata` must not be empty!")
    if nan_policy is not None:
        x, y, spread = _without_nans(x, y, spread, nan_policy)
    whitened = _whitening(spread, y.size)

    def evaluated(function: Any, p: np.ndarray) -> ndarray:
        return as_array(function(x, *from_host(p, backend)), backend)

    residuals = Remembered(lambda p: whitened(evaluated(f, p) - y))
    jacobian = (lambda p: whitened(evaluated(jac, p))) if callable(jac) else jac or "2-point"
    options = to_host(kwargs) | {"bounds": bounds}
    step = options.get("diff_step")
    if method == "lm" or (method is None and all(np.isinf(x).all() for x in _pair(bounds))):
        step = max(options.get("epsfcn") or 0, np.finfo(float).eps) ** 0.5  # as MINPACK's is
    function, options, problem = _problem(residuals, jacobian, start, backend, options, step)
    jacobian = options.pop("jac")
    best, covariance, details, *status = scipy.optimize.curve_fit(
        lambda _, *p: function(np.array(p)),
        None,
        np.zeros(len(start) + 1 if problem else y.shape),
        start,
        absolute_sigma=bool(absolute_sigma or problem),
        method=method,
        jac=(lambda _, *p: jacobian(np.array(p))) if callable(jacobian) else jac,
        full_output=True,
        **options,
    )
    if problem:
        details["fvec"] = residuals(best)
        if not absolute_sigma and np.isfinite(covariance).all():
            covariance *= problem.twice_the_cost(best) / (len(details["fvec"]) - len(best))
    result = (best, covariance, details, *status) if full_output else (best, covariance)
    return to_device(result, backend)  # type: ignore[no-any-return]
