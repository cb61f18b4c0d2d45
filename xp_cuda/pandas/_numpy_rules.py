"""Wrappers that give columns on the device the rules of NumPy's.

pandas takes it that an extension dtype has a missing value of its own, and no NumPy counterpart.
"""

import functools
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import no_default
from pandas.api.types import is_scalar, pandas_dtype
from pandas.core import algorithms
from pandas.core.internals.blocks import Block, EABackedBlock, ExtensionBlock
from pandas.core.internals.managers import BlockManager, SingleBlockManager
from pandas.core.missing import mask_missing
from pandas.core.reshape import merge
from pandas.io.parsers import TextFileReader

from xp_cuda.pandas._array import DeviceArray
from xp_cuda.pandas._dtype import DeviceDtype, common_plain_dtype
from xp_cuda.pandas._values import brings_missing, is_number
from xp_cuda.pandas._wrapping import ahead_of


def _as_floats(block: Any, value: Any) -> Any:
    """Return a block of integers as floats if a value has missing ones, and otherwise None."""
    if isinstance(block.values, DeviceArray) and brings_missing(value, block.values._data):
        return block.astype(DeviceDtype(float))
    return None


@ahead_of(EABackedBlock, "setitem")
def _assigned(block: Any, indexer: Any, value: Any) -> Any:
    floats = _as_floats(block, value)
    return NotImplemented if floats is None else floats.setitem(indexer, value)


@ahead_of(EABackedBlock, "putmask")
def _assigned_by_mask(block: Any, mask: Any, new: Any) -> Any:
    if not (isinstance(block.values, DeviceArray) and block.dtype.kind in "iu" and mask.any()):
        return NotImplemented
    used: Any = None if new is no_default else block._maybe_squeeze_arg(new)
    if getattr(used, "shape", None) == block.values.shape:  # alignment leaves NaN in the rest
        used = used[block._maybe_squeeze_arg(mask)]
    floats = _as_floats(block, used)
    return NotImplemented if floats is None else floats.putmask(mask, new)


@ahead_of(Block, "replace")
def _replaced(
    block: Any, to_replace: Any, value: Any, inplace: bool = False, mask: Any = None
) -> Any:
    if not isinstance(block.values, DeviceArray):
        return NotImplemented
    if mask is None and (is_number(to_replace) or (is_scalar(to_replace) and pd.isna(to_replace))):
        mask = mask_missing(block.values, to_replace)
    if mask is None or not mask.any():
        return [block.copy(deep=False)]
    if is_number(value):
        return [block.make_block_same_class(block.values._where(~mask, value))]
    objects = block.astype(np.dtype(object))
    return objects.replace(to_replace, value, inplace=True, mask=mask.reshape(objects.shape))


@ahead_of(algorithms, "diff")
def _differences(arr: Any, n: Any, axis: int = 0) -> Any:
    """Integers are subtracted before they become floats."""
    if not isinstance(arr, DeviceArray) or axis or n != int(n):
        return NotImplemented
    return arr._differences(int(n))


@ahead_of(pd.DataFrame, "_reduce")
def _reduced_across(frame: Any, op: Any, name: str, *, axis: Any = 0, **options: Any) -> Any:
    """In a reduction across columns, bools count as numbers, where joining would make objects."""
    dtypes = list(frame.dtypes)
    bools = [k for k, dtype in enumerate(dtypes) if dtype == DeviceDtype(bool)]
    numbers = [x for x in dtypes if isinstance(x, DeviceDtype) and x.kind != "b"]
    if axis in (0, "index") or options.get("filter_type") or not (bools and numbers):
        return NotImplemented
    frame = frame.copy(deep=False)
    for position in bools:
        frame.isetitem(position, frame.iloc[:, position].astype(numbers[0]))
    return frame._reduce(op, name, axis=axis, **options)


def _on_host(values: Any) -> Any:
    return values.to_numpy() if isinstance(values, DeviceArray) else values


_get_merge_keys = merge._MergeOperation._get_merge_keys


@functools.wraps(_get_merge_keys)
def _merge_keys(operation: Any) -> Any:
    """Keys are matched on the host in any case, and keep their dtypes if they start there."""
    left, right, *others = _get_merge_keys(operation)
    return list(map(_on_host, left)), list(map(_on_host, right)), *others


merge._MergeOperation._get_merge_keys = _merge_keys


@ahead_of(merge, "_factorize_keys")
def _matched(lk: Any, rk: Any, *args: Any, **options: Any) -> Any:
    """The labels of an index get here without passing `_merge_keys`."""
    if not (isinstance(lk, DeviceArray) or isinstance(rk, DeviceArray)):
        return NotImplemented
    return merge._factorize_keys(_on_host(lk), _on_host(rk), *args, **options)


@ahead_of(merge, "na_value_for_dtype")
def _placeholder(dtype: Any, compat: bool = True) -> Any:
    """One side's keys are padded until the other's fill them in. A NaN would make them floats."""
    if not isinstance(dtype, DeviceDtype):
        return NotImplemented
    return merge.na_value_for_dtype(dtype.numpy_dtype, compat)


@ahead_of(BlockManager, "_interleave")
def _as_matrix(manager: Any, dtype: Any = None, **options: Any) -> Any:
    """`to_numpy` would make Python objects of several extension columns."""
    dtypes = [block.dtype for block in manager.blocks]
    if dtype is not None or not any(isinstance(x, DeviceDtype) for x in dtypes):
        return NotImplemented
    return manager._interleave(common_plain_dtype(dtypes), **options)


# Columns that are shared until written are one array object, which a pickle would keep, though
# not pandas' note that it is shared. So each is pickled by a view of its own, as NumPy's are.


@ahead_of(ExtensionBlock, "__reduce__")
def _reduced_block(block: Any) -> Any:
    if not isinstance(block.values, DeviceArray):
        return NotImplemented
    rebuild, (values, *others) = Block.__reduce__(block)
    return rebuild, (values[:], *others)


_get_state = SingleBlockManager.__getstate__


@functools.wraps(_get_state)
def _series_state(manager: Any) -> Any:
    is_ours = isinstance(manager.array, DeviceArray)
    return _get_state(manager.get_slice(slice(None)) if is_ours else manager)


SingleBlockManager.__getstate__ = _series_state


@ahead_of(TextFileReader, "__init__")
def _refuse_other_separators(reader: Any, *args: Any, **options: Any) -> Any:
    """An extension dtype is given a file's raw text, in which "1.500" could only be 1.5."""
    if options.get("thousands") is not None or options.get("decimal", ".") != ".":
        asked = options.get("dtype")
        specs = asked.values() if isinstance(asked, dict) else [asked]
        if any(isinstance(pandas_dtype(spec), DeviceDtype) for spec in specs):
            raise ValueError(
                "pandas does not apply `decimal` or `thousands` to an xp_cuda dtype: read the file "
                "with NumPy's dtypes, and then call xp_cuda.pandas.to_device()"
            )
    return NotImplemented
