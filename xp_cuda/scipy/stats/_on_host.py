"""SciPy's distributions, with methods that are host fallbacks."""

import pkgutil
from collections.abc import Collection
from functools import partial
from typing import Any

import scipy.stats

from xp_cuda.scipy._fallback import StandIn, fallback

MODULE = "xp_cuda.scipy.stats"


class OnHost(StandIn):
    """Stands for one of SciPy's objects, in whatever a subclass does not define."""

    def __init__(self, name: str, theirs: Any, made_by: partial[Any]) -> None:
        self._name, self._theirs, self._made_by = name, theirs, made_by

    @property
    def random_state(self) -> Any:
        """What `rvs` draws from by default. It can be set to a seed."""
        return self._theirs.random_state

    @random_state.setter
    def random_state(self, seed: Any) -> None:
        self._theirs.random_state = seed

    def _own_random_state(self) -> Any:
        return self.random_state

    def __reduce__(self) -> tuple[Any, ...]:
        return self._made_by, (), (None, {"random_state": self._own_random_state()})

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name in ("_name", "_theirs"):
            raise AttributeError(name)
        value = getattr(self._theirs, name)
        is_method = callable(value) and not name.startswith("_")
        return fallback(value, f"{self._name}.{name}", MODULE) if is_method else value

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *dir(self._theirs)})


class Family(OnHost):
    """A distribution whose parameters are yet to be given."""

    def __init__(self, name: str) -> None:
        self._name, self._theirs = name, getattr(scipy.stats, name)

    def __call__(self, *args: Any, **kwds: Any) -> Any:
        """Return the distribution with these parameters."""
        return OnHost(
            self._name, self._frozen_by_scipy(*args, **kwds), partial(self, *args, **kwds)
        )

    def _frozen_by_scipy(self, *args: Any, **kwds: Any) -> Any:
        return fallback(self._theirs.__call__, self._name, MODULE)(*args, **kwds)

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (f"{MODULE}:{self._name}",)

    def __repr__(self) -> str:
        return f"<distribution {MODULE}.{self._name}>"


def other_distributions(native: Collection[str]) -> dict[str, Family]:
    values = {name: getattr(scipy.stats, name) for name in scipy.stats.__all__}
    names = [k for k, x in values.items() if hasattr(x, "rvs") or hasattr(x, "pmf")]
    return {k: Family(k) for k in names if k not in native and not isinstance(values[k], type)}
