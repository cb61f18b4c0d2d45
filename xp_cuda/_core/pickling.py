"""Keeping private attributes' names out of pickles."""

from typing import Any, ClassVar


class PublicState:
    """Pickles each attribute of `_pickled` without its underscore, and no dict of `_caches`.

    Pickles of 0.1.0 have the underscores, and open too.
    """

    _pickled: ClassVar[tuple[str, ...]] = ()
    _caches: ClassVar[tuple[str, ...]] = ()

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: value for name, value in vars(self).items() if name not in self._caches}
        return {name[1:] if name in self._pickled else name: kept[name] for name in kept}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            vars(self)[f"_{name}" if f"_{name}" in self._pickled else name] = value
        vars(self).update({name: {} for name in self._caches})
