"""pandas columns on the device. After this import, `df.astype("xp_cuda[float64]")` works.

Examples
--------
>>> import pandas as pd
>>> import xp_cuda.pandas
>>> prices = pd.Series([1.0, None, 3.0], dtype="xp_cuda[float64]")
>>> float((2 * prices).sum())
8.0
"""

import importlib as _importlib

try:
    _version = _importlib.import_module("pandas").__version__
except ModuleNotFoundError as _error:
    raise ModuleNotFoundError(
        'xp_cuda.pandas needs pandas: pip install "xp_cuda[pandas]"', name="pandas"
    ) from _error
if _version.startswith(("1.", "2.")):
    raise ImportError(f"xp_cuda.pandas needs pandas 3, not {_version}", name="pandas")

from xp_cuda._publishing import publish as _publish
from xp_cuda.pandas import _numpy_rules, _shortcuts  # noqa: F401
from xp_cuda.pandas._array import DeviceArray
from xp_cuda.pandas._dtype import DeviceDtype
from xp_cuda.pandas._frames import to_device, to_host
from xp_cuda.pandas._index import DeviceIndex

__all__ = ["DeviceArray", "DeviceDtype", "DeviceIndex", "to_device", "to_host"]

_publish(__name__)
