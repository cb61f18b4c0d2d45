"""Three ordinary NumPy programs. Each runs wherever its input arrays are."""

import math
from typing import Any

from xp_cuda import get_array_module


def heat(initial: Any, steps: int = 50, alpha: float = 0.2) -> Any:
    """Diffuse heat over a plate whose edges keep their temperature."""
    xp = get_array_module(initial)
    u = xp.copy(initial)
    for _ in range(steps):
        laplacian = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * u[1:-1, 1:-1]
        u[1:-1, 1:-1] += alpha * laplacian
    return u


def kmeans(points: Any, k: int = 16, iterations: int = 10) -> Any:
    """Find cluster centres by Lloyd's algorithm, starting from the first `k` points."""
    xp = get_array_module(points)
    centres = points[:k]
    for _ in range(iterations):
        distances = xp.sum((points[:, None, :] - centres[None, :, :]) ** 2, axis=-1)
        labels = xp.argmin(distances, axis=1)
        members = xp.astype(xp.arange(k)[:, None] == labels, points.dtype)
        centres = members @ points / xp.maximum(members.sum(axis=1), 1)[:, None]
    return centres


def _normal_cdf(x: Any) -> Any:
    """Abramowitz and Stegun's formula 26.2.17."""
    xp = get_array_module(x)
    t = 1 / (1 + 0.2316419 * xp.abs(x))
    series = t * (
        0.31938153 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429)))
    )
    tail = xp.exp(-0.5 * x * x) / math.sqrt(2 * math.pi) * series
    return xp.where(x > 0, 1 - tail, tail)


def black_scholes(
    price: Any, strike: Any, years: Any, rate: float = 0.02, volatility: float = 0.3
) -> tuple[Any, Any]:
    """Price European call and put options."""
    xp = get_array_module(price, strike, years)
    spread = volatility * xp.sqrt(years)
    d1 = (xp.log(price / strike) + (rate + 0.5 * volatility**2) * years) / spread
    d2 = d1 - spread
    discounted = strike * xp.exp(-rate * years)
    call = price * _normal_cdf(d1) - discounted * _normal_cdf(d2)
    put = call - price + discounted
    return call, put
