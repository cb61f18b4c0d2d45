"""pandas' own tests of an extension array, with a reason for each exception.

Without a GPU they run on float64 alone, unless XP_CUDA_PANDAS_DTYPES names others.
"""

import operator
import os

import numpy as np
import pytest

import xp_cuda as xp

pd = pytest.importorskip("pandas", minversion="3")

from pandas import _testing  # noqa: E402
from pandas.tests.extension import base  # noqa: E402
from pandas.tests.extension.conftest import *  # noqa: E402, F403

from xp_cuda.pandas import DeviceDtype, to_host  # noqa: E402

IS_3_0 = pd.__version__.startswith("3.0.")
NO_NAN = "the test needs integers that are missing, and these become floats, as in NumPy columns"
NEED_MISSING_INTEGERS = {
    *("test_align", "test_align_frame", "test_align_series_frame", "test_argmin_argmax_all_na"),
    *("test_concat_columns", "test_concat_extension_arrays_copy_false", "test_equals"),
    *("test_merge", "test_reindex", "test_series_constructor_no_data_with_index"),
    *("test_series_constructor_scalar_na_with_index", "test_setitem_with_expansion_row"),
    *("test_setitem_with_expansion_dataframe_column", "test_where_series"),
    *("test_setitem_loc_scalar_multiple_homogoneous", "test_shift_empty_array"),
}
DTYPES = os.environ.get("XP_CUDA_PANDAS_DTYPES", "").split() or [
    "float64",
    *[pytest.param(name, marks=pytest.mark.gpu) for name in ("float32", "int64")],
]


def each_of(*values):
    return pytest.fixture(lambda request: request.param, params=values)


if IS_3_0:  # which has these in its main conftest, whose import changes hypothesis' settings
    all_arithmetic_operators = each_of(*_testing.arithmetic_dunder_methods)
    all_boolean_reductions = each_of("all", "any")
    all_numeric_accumulations = each_of("cumsum", "cumprod", "cummin", "cummax")
    all_numeric_reductions = each_of(
        *("count", "sum", "prod", "min", "max", "mean", "median"),
        *("std", "var", "sem", "skew", "kurt"),
    )
    comparison_op = each_of(*[getattr(operator, x) for x in ("eq", "ne", "lt", "le", "gt", "ge")])
    sort_by_key = each_of(None, lambda x: x)

    @pytest.fixture(params=[True, False])
    def using_nan_is_na(request):
        with pd.option_context("future.distinguish_nan_and_na", not request.param):
            yield request.param


@pytest.fixture(params=DTYPES)
def dtype(request):
    dtype = DeviceDtype(request.param)
    if dtype.kind != "f" and request.node.originalname in NEED_MISSING_INTEGERS:
        pytest.skip(NO_NAN)
    if (request.param, request.node.originalname) == ("float32", "test_map") and IS_3_0:
        reason = "pandas 3.0 maps Python's floats to float64, as it does for a NumPy column"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
    return dtype


@pytest.fixture(autouse=True)
def _downloads_allowed():
    with xp.transfer_policy("allow"):
        yield


def fixture_of(*values):
    @pytest.fixture
    def column(dtype):
        if dtype.kind != "f" and None in values:
            pytest.skip(NO_NAN)
        return pd.array(values, dtype)

    return column


data = fixture_of(*range(1, 11))
data_for_twos = fixture_of(*[2] * 10)
data_missing = fixture_of(None, 1)
data_for_sorting = fixture_of(1, 2, 0)
data_missing_for_sorting = fixture_of(1, None, 0)
data_for_grouping = fixture_of(1, 1, None, None, 0, 0, 1, 2)


@pytest.fixture
def na_cmp():
    return lambda left, right: np.isnan(left) and np.isnan(right)


class TestColumn(base.ExtensionTests):
    series_scalar_exc = frame_scalar_exc = series_array_exc = divmod_exc = None
    _combine_le_expected_dtype = DeviceDtype(bool)

    def _supports_reduction(self, ser, op_name):
        return True

    _supports_accumulation = _supports_reduction

    def _get_expected_reduction_dtype(self, arr, op_name, skipna):
        return DeviceDtype(getattr(to_host(pd.Series(arr)).to_frame(), op_name)().dtype)

    def test_value_counts_with_normalize(self, data):
        """The suite wants the shares on the host. They stay on the device."""
        shares = pd.Series(data).value_counts(normalize=True)
        assert shares.dtype == "xp_cuda[float64]"
        expected = to_host(pd.Series(data)).value_counts(normalize=True)
        pd.testing.assert_series_equal(to_host(shares), expected)
