"""Polynomial arithmetic and `poly1d`, which each refer to the other."""

# A poly1d is array-like too, so the order of the overloads decides.
# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import Any, cast, overload

import numpy as np

from xp_cuda._core.annotations import ArrayLike, DTypeLike, IntLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.backend import op_of
from xp_cuda._core.convert import as_arrays, common_dtype, contiguous
from xp_cuda._core.dtypes import FLOAT64, INT64, is_half, kind_of
from xp_cuda._core.layout import Role
from xp_cuda._core.primitives import apply_op
from xp_cuda._core.views import array_layout, launch, with_role
from xp_cuda._routines.creation.filled import ones, zeros, zeros_like
from xp_cuda._routines.creation.matrices import eye
from xp_cuda._routines.creation.ranges import arange
from xp_cuda._routines.manipulation.joining import concatenate
from xp_cuda._routines.products.convolution import convolve
from xp_cuda._routines.sorting.searching import flatnonzero
from xp_cuda._routines.sorting.sorts import sort
from xp_cuda.linalg import eigvals

_MOST_UNROLLED = 16  # coefficients; more would not fuse into one kernel


def _coefficients(*polynomials: Any) -> list[ndarray]:
    arrays = as_arrays(*[p.coeffs if isinstance(p, poly1d) else p for p in polynomials])
    return [x if x.ndim else x[None] for x in arrays]


def _like(result: ndarray, *given: Any) -> poly1d | ndarray:
    return poly1d(result) if any(isinstance(p, poly1d) for p in given) else result


def _from_first(significant: ndarray, c: ndarray) -> ndarray:
    """Drop the coefficients before the first significant one, but never the last."""
    positions = flatnonzero(significant)
    return c[int(positions[0]) if positions.size else -1 :]


def poly(seq_of_zeros: ArrayLike) -> ndarray:
    """Return the monic polynomial with these roots, or a matrix's characteristic polynomial."""
    (r,) = _coefficients(seq_of_zeros)
    if r.ndim == 2 and r.shape[0] == r.shape[1] != 0:
        r = eigvals(r)
    elif r.ndim != 1:
        raise ValueError("input must be 1d or non-empty square 2d array.")
    if not r.size:
        return ones((), device=r.device)[()]
    dtype = r.dtype if kind_of(r.dtype) in "fc" and not is_half(r.dtype) else FLOAT64
    c = eye(1, r.size + 1, dtype=dtype, device=r.device)[0]
    for k, root in enumerate(r, 1):
        c[1 : k + 1] -= root * c[:k]
    return c.real.copy() if dtype.kind == "c" and (sort(r) == sort(r.conj())).all() else c


def roots(p: ArrayLike) -> ndarray:
    """Return the roots, in no set order. They are real if all of them can be."""
    (c,) = _coefficients(p)
    if c.ndim != 1:
        raise ValueError("Input must be a rank-1 array.")
    positions = flatnonzero(c)
    found = zeros(0, device=c.device)
    if not positions.size:
        return found
    first, last = int(positions[0]), int(positions[-1])
    if last > first:
        c = c if kind_of(c.dtype) in "fc" else c.astype(FLOAT64)
        companion = eye(last - first, k=-1, dtype=c.dtype, device=c.device)
        companion[0] = -c[first + 1 : last + 1] / c[first]
        found = eigvals(companion)
        found = found if c.dtype.kind == "c" or found.imag.any() else found.real
    return concatenate([found, zeros_like(found, shape=c.size - 1 - last)])


def _horner(c: ndarray, x: ndarray, start: ndarray) -> ndarray:
    dtype = start.dtype
    table = with_role(contiguous(c, dtype), Role.TABLE)
    op = op_of("horner", (dtype, INT64, dtype, dtype), dtype)
    result = apply_op(op, (table, len(c), x, start), array_layout(start))
    launch(result)  # far too costly to recompute inside other kernels
    return result


@overload
def polyval(p: ArrayLike, x: poly1d) -> poly1d: ...
@overload
def polyval(p: ArrayLike, x: ArrayLike) -> ndarray: ...
def polyval(p: ArrayLike, x: ArrayLike) -> poly1d | ndarray:
    """Evaluate by Horner's rule. A `poly1d` for `x` gives the composition."""
    y: poly1d | ndarray
    if isinstance(x, poly1d):
        c, y = as_arrays(p.coeffs if isinstance(p, poly1d) else p, x.coeffs)[0], x * 0
    else:
        c, x = as_arrays(p.coeffs if isinstance(p, poly1d) else p, x)
        y = zeros_like(x)
        if c.ndim == 1 and len(c) > _MOST_UNROLLED and not is_half(common_dtype((c, x))):
            return _horner(c[1:], x, y * x + c[0, ...])
    for k in range(len(c)):
        y = y * x + c[k, ...]
    return y


def _aligned(a1: Any, a2: Any) -> list[ndarray]:
    pair = _coefficients(a1, a2)
    n = max(map(len, pair))
    return [c if len(c) == n else concatenate([zeros_like(c, shape=n - len(c)), c]) for c in pair]


@overload
def polyadd(a1: poly1d, a2: ArrayLike) -> poly1d: ...
@overload
def polyadd(a1: ArrayLike, a2: poly1d) -> poly1d: ...
@overload
def polyadd(a1: ArrayLike, a2: ArrayLike) -> ndarray: ...
def polyadd(a1: ArrayLike, a2: ArrayLike) -> poly1d | ndarray:
    """Add two polynomials."""
    return _like(operator.add(*_aligned(a1, a2)), a1, a2)


@overload
def polysub(a1: poly1d, a2: ArrayLike) -> poly1d: ...
@overload
def polysub(a1: ArrayLike, a2: poly1d) -> poly1d: ...
@overload
def polysub(a1: ArrayLike, a2: ArrayLike) -> ndarray: ...
def polysub(a1: ArrayLike, a2: ArrayLike) -> poly1d | ndarray:
    """Subtract the second polynomial from the first."""
    return _like(operator.sub(*_aligned(a1, a2)), a1, a2)


@overload
def polymul(a1: poly1d, a2: ArrayLike) -> poly1d: ...
@overload
def polymul(a1: ArrayLike, a2: poly1d) -> poly1d: ...
@overload
def polymul(a1: ArrayLike, a2: ArrayLike) -> ndarray: ...
def polymul(a1: ArrayLike, a2: ArrayLike) -> poly1d | ndarray:
    """Multiply two polynomials."""
    first, second = (poly1d(c).coeffs for c in _coefficients(a1, a2))
    return _like(convolve(first, second), a1, a2)


@overload
def polydiv(u: poly1d, v: ArrayLike) -> tuple[poly1d, poly1d]: ...
@overload
def polydiv(u: ArrayLike, v: poly1d) -> tuple[poly1d, poly1d]: ...
@overload
def polydiv(u: ArrayLike, v: ArrayLike) -> tuple[ndarray, ndarray]: ...
def polydiv(u: ArrayLike, v: ArrayLike) -> tuple[poly1d, poly1d] | tuple[ndarray, ndarray]:
    """Return the quotient and the remainder."""
    dividend, divisor = (c + 0.0 for c in _coefficients(u, v))
    rest = dividend.astype(np.promote_types(dividend.dtype, divisor.dtype))
    steps, scale = len(rest) - len(divisor) + 1, 1 / divisor[0]
    quotient = zeros_like(rest, shape=max(steps, 1))
    for k in range(steps):
        quotient[k] = scale * rest[k]
        rest[k : k + len(divisor)] -= quotient[k] * divisor
    remainder = _from_first(~(abs(rest) <= 1e-8), rest)
    if isinstance(u, poly1d) or isinstance(v, poly1d):
        return poly1d(quotient), poly1d(remainder)
    return quotient, remainder


def _checked_order(m: Any) -> int:
    if int(m) < 0:
        raise ValueError("the order of a derivative or an integral must not be negative")
    return int(m)


@overload
def polyder(p: poly1d, m: IntLike = ...) -> poly1d: ...
@overload
def polyder(p: ArrayLike, m: IntLike = ...) -> ndarray: ...
def polyder(p: ArrayLike, m: IntLike = 1) -> poly1d | ndarray:
    """Return the `m`th derivative."""
    (c,) = _coefficients(p)
    for _ in range(_checked_order(m)):
        c = c[:-1] * arange(len(c) - 1, 0, -1, device=c.device)
    return _like(c, p)


@overload
def polyint(p: poly1d, m: IntLike = ..., k: ArrayLike | None = ...) -> poly1d: ...
@overload
def polyint(p: ArrayLike, m: IntLike = ..., k: ArrayLike | None = ...) -> ndarray: ...
def polyint(p: ArrayLike, m: IntLike = 1, k: ArrayLike | None = None) -> poly1d | ndarray:
    """Return the `m`th antiderivative, with the constants of integration `k`."""
    m = _checked_order(m)
    c, constants = _coefficients(p, 0.0 if k is None else k)
    if len(constants) == 1 and m > 1:
        constants = constants * ones(m, device=c.device)
    if len(constants) < m:
        raise ValueError("k must be a scalar or a rank-1 array of length 1 or >m.")
    for step in range(m):
        powers = arange(len(c), 0, -1, device=c.device)
        c = concatenate([c / powers, constants[step : step + 1]])
    return _like(c, p)


_Operator = Callable[["poly1d", ArrayLike], "poly1d"]


def _operators(function: Callable[[Any, Any], Any]) -> tuple[_Operator, _Operator]:
    def forward(self: poly1d, other: ArrayLike) -> poly1d:
        return cast(poly1d, function(self, other))

    def reflected(self: poly1d, other: ArrayLike) -> poly1d:
        return cast(poly1d, function(other, self))

    return forward, reflected


class poly1d:
    """A polynomial with operators. `r` says that the roots are given, not the coefficients."""

    __module__ = "xp_cuda"
    __hash__ = None  # type: ignore[assignment]
    __array_ufunc__ = None  # so that an array on the left leaves an operator to this class

    def __init__(self, c_or_r: ArrayLike, r: bool = False, variable: str | None = None) -> None:
        self.variable: str = variable or getattr(c_or_r, "variable", "x")
        (c,) = _coefficients(poly(c_or_r) if r and not isinstance(c_or_r, poly1d) else c_or_r)
        if c.ndim > 1:
            raise ValueError("Polynomial must be 1d only.")
        self._coefficients = _from_first(c, c) if c.size else zeros_like(c, shape=1)

    @property
    def coeffs(self) -> ndarray:
        """The coefficients, from the highest power down."""
        return self._coefficients

    @coeffs.setter
    def coeffs(self, value: ndarray) -> None:
        if value is not self._coefficients:  # an in-place operator assigns the same array
            raise AttributeError("Cannot set attribute")

    @property
    def order(self) -> int:
        """The degree."""
        return len(self.coeffs) - 1

    @property
    def roots(self) -> ndarray:
        """The roots, in no set order."""
        return roots(self)

    c = coef = coefficients = coeffs
    o, r = order, roots

    def __call__(self, val: ArrayLike) -> ndarray | Any:
        return polyval(self, val)

    def __len__(self) -> int:
        return self.order

    def __iter__(self) -> Iterator[ndarray]:
        return iter(self.coeffs)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return self.coeffs.__array__(dtype, copy)

    def __getstate__(self) -> dict[str, Any]:
        return {"coeffs" if k == "_coefficients" else k: v for k, v in vars(self).items()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"_coefficients" if k == "coeffs" else k: v for k, v in state.items()})

    def __repr__(self) -> str:
        return repr(np.poly1d(self.coeffs.get()))

    def __str__(self) -> str:
        return str(np.poly1d(self.coeffs.get(), variable=self.variable))

    def __getitem__(self, power: int) -> ndarray:
        power = operator.index(power)
        if 0 <= power <= self.order:
            return self.coeffs[-1 - power]
        return zeros_like(self.coeffs, shape=())[()]

    def __setitem__(self, power: int, value: ArrayLike) -> None:
        power = operator.index(power)
        if power < 0:
            raise ValueError("Does not support negative powers.")
        if power > self.order:
            higher = zeros_like(self.coeffs, shape=power - self.order)
            self._coefficients = concatenate([higher, self.coeffs])
        self.coeffs[-1 - power] = value

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, poly1d):
            return NotImplemented
        return self.order == other.order and bool((self.coeffs == other.coeffs).all())

    def __neg__(self) -> poly1d:
        return poly1d(-self.coeffs)

    def __pos__(self) -> poly1d:
        return self

    __add__, __radd__ = _operators(polyadd)
    __sub__, __rsub__ = _operators(polysub)

    def __mul__(self, other: ArrayLike) -> poly1d:
        return poly1d(self.coeffs * other) if _is_scalar(other) else polymul(self, other)

    __rmul__ = __mul__

    def __truediv__(self, other: ArrayLike) -> poly1d | Any:
        return poly1d(self.coeffs / other) if _is_scalar(other) else polydiv(self, other)

    def __rtruediv__(self, other: ArrayLike) -> poly1d | Any:
        return poly1d(other / self.coeffs) if _is_scalar(other) else polydiv(other, self)

    def __pow__(self, val: int) -> poly1d:
        if not _is_scalar(val) or int(val) != val or val < 0:
            raise ValueError("Power to non-negative integers only.")
        result = poly1d(ones(1, int, device=self.coeffs.device))
        for _ in range(int(val)):
            result = result * self
        return result

    def deriv(self, m: IntLike = 1) -> poly1d:
        """Return the `m`th derivative."""
        return polyder(self, m)

    def integ(self, m: IntLike = 1, k: ArrayLike = 0) -> poly1d:
        """Return the `m`th antiderivative, with the constants of integration `k`."""
        return polyint(self, m, k)


def _is_scalar(value: Any) -> bool:
    return np.isscalar(value) or getattr(value, "ndim", None) == 0
