"""The dtype of a column on the device."""

import builtins
import re
from typing import Any, ClassVar, Self

import numpy as np
from pandas.api.extensions import ExtensionDtype, register_extension_dtype
from pandas.core.dtypes.cast import find_common_type

from xp_cuda.pandas._values import is_numeric
from xp_cuda.typing import DTypeLike


@register_extension_dtype
class DeviceDtype(ExtensionDtype):  # type: ignore[misc]
    """The dtype that pandas knows as "xp_cuda[float64]", "xp_cuda[bool]" and so on.

    As in a NumPy column, NaN marks a missing value, and integers become floats to hold one.

    Parameters
    ----------
    numpy_dtype
        The dtype of the elements: bool, or a number.

    Examples
    --------
    >>> from xp_cuda.pandas import DeviceDtype
    >>> DeviceDtype("int32")
    xp_cuda[int32]
    """

    _metadata = ("numpy_dtype",)
    _is_numeric = True
    # The modules that define these two import this one, and fill them in.
    _array_class: ClassVar[builtins.type]
    index_class: ClassVar[builtins.type]

    def __init__(self, numpy_dtype: DTypeLike = "float64") -> None:
        self.numpy_dtype: np.dtype[Any] = np.dtype(numpy_dtype).newbyteorder("=")
        if not is_numeric(self.numpy_dtype):
            raise TypeError(f"an xp_cuda column holds numbers or bools, not {self.numpy_dtype}")

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[builtins.type, tuple[str]]:
        return DeviceDtype, (self.numpy_dtype.name,)

    @property
    def name(self) -> str:
        """The text that stands for this dtype."""
        return f"xp_cuda[{self.numpy_dtype}]"

    @property
    def type(self) -> builtins.type[np.generic]:
        """NumPy's type for one element."""
        return self.numpy_dtype.type

    @property
    def kind(self) -> str:
        """NumPy's letter for the kind of element."""
        return self.numpy_dtype.kind

    @property
    def itemsize(self) -> int:
        """The bytes in one element."""
        return self.numpy_dtype.itemsize

    @property
    def _is_boolean(self) -> bool:
        return self.kind == "b"

    @classmethod
    def construct_array_type(cls) -> builtins.type:
        """Return `DeviceArray`."""
        return cls._array_class

    @classmethod
    def construct_from_string(cls, string: str) -> Self:
        """Return the dtype that has a name."""
        if not isinstance(string, str):
            raise TypeError(f"'construct_from_string' expects a string, got {type(string)}")
        if match := re.fullmatch(r"xp_cuda\[(\w+)\]", string):
            return cls(match[1])
        raise TypeError(f"Cannot construct a '{cls.__name__}' from '{string}'")

    def _get_common_dtype(self, dtypes: list[Any]) -> "DeviceDtype | None":
        common = common_plain_dtype(dtypes)
        return DeviceDtype(common) if is_numeric(common) else None

    def __from_arrow__(self, array: Any) -> Any:
        values = array.to_numpy(zero_copy_only=False)
        return self.construct_array_type()._from_sequence(values, dtype=self)  # type: ignore[attr-defined]


def common_plain_dtype(dtypes: list[Any]) -> Any:
    """Return the dtype in which pandas would join some columns, if NumPy held them."""
    return find_common_type([x.numpy_dtype if isinstance(x, DeviceDtype) else x for x in dtypes])
