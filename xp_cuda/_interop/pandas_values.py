"""Letting pandas take our arrays as masks, labels and groups, and our scalars as numbers.

It has no protocol for that, so a few of its functions are wrapped. Other values pass unchanged.
"""

import functools
from collections.abc import Callable
from numbers import Number
from typing import Any

import numpy as np
from pandas import Index
from pandas._libs import lib
from pandas.api.extensions import ExtensionArray
from pandas.core import common, construction, indexing
from pandas.core.groupby import grouper

from xp_cuda._core.array import ndarray
from xp_cuda._interop.keys import key_on_host, numpy_scalar

_resolve_key, _convert_grouper = common.apply_if_callable, grouper._convert_grouper
_convert_objects = lib.maybe_convert_objects
_repeat_scalar = construction.construct_1d_arraylike_from_scalar


@functools.wraps(_resolve_key)
def _key(maybe_callable: Any, obj: Any, **kwargs: Any) -> Any:
    return key_on_host(_resolve_key(maybe_callable, obj, **kwargs), "pandas")


@functools.wraps(_convert_grouper)
def _groups(axis: Any, grouper: Any) -> Any:
    return _convert_grouper(axis, key_on_host(grouper, "pandas"))


@functools.wraps(_convert_objects)
def _inferred(objects: Any, **options: Any) -> Any:
    result = _convert_objects(objects, **options)
    is_unresolved = result is objects and result.ndim == 1 and len(result)
    may_be_numbers = is_unresolved and isinstance(objects[0], ndarray | Number | None)
    if may_be_numbers and ndarray in map(type, objects):
        return _convert_objects(np.fromiter(map(numpy_scalar, objects), object), **options)
    return result


@functools.wraps(_repeat_scalar)
def _column(value: Any, *args: Any, **kwargs: Any) -> Any:
    return _repeat_scalar(numpy_scalar(value), *args, **kwargs)


def _taking_our_keys(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def keyed(self: Any, key: Any, *value: Any) -> Any:
        return method(self, key_on_host(key, "pandas"), *map(numpy_scalar, value))

    return keyed


def _family(kind: type) -> set[type]:
    return {kind}.union(*map(_family, kind.__subclasses__()))


# These do not pass their keys through `apply_if_callable`.
for _kind in _family(Index) | _family(ExtensionArray) | _family(indexing._ScalarAccessIndexer):
    for _name in {"__contains__", "__getitem__", "__setitem__"} & vars(_kind).keys():
        setattr(_kind, _name, _taking_our_keys(vars(_kind)[_name]))
common.apply_if_callable, grouper._convert_grouper = _key, _groups
lib.maybe_convert_objects, construction.construct_1d_arraylike_from_scalar = _inferred, _column
