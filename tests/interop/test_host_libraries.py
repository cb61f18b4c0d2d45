"""pandas, h5py and Pillow, given our arrays outside `run`."""

import io

import numpy as np
import pytest

import xp_cuda as xp


@pytest.fixture(autouse=True)
def _allowing_downloads():
    with xp.transfer_policy("allow"):
        yield


@pytest.mark.parametrize(
    "use",
    [
        "frame[x > 2]",
        "frame.a[x > 2]",
        "frame.loc[x > 2, ['a']]",
        "frame.iloc[x.argmax()]",
        "frame.iloc[labels[1] : labels.sum()]",
        "frame[[value > 1 for value in x]]",
        "frame.index[x > 1]",
        "frame.index[list(x > 1)]",
        "[frame.columns[labels[1]], frame.at[labels[3], 'a'], frame.iat[labels[1], labels[1]]]",
        "[labels[3] in frame.a, x[1] in pd.Index(frame.a), frame.b.array[x.argmax()]]",
        "frame.groupby(labels).sum()",
        "frame.a.groupby([labels, x > 1]).sum()",
        "frame.assign(mean=x.mean(), each=list(x))",
        "pd.DataFrame([{'sum': x.sum(), 'count': labels.sum()}, {'sum': 1.5, 'count': 2}])",
        "pd.DataFrame({'a': x, 'mean': x.mean()})",
        "pd.Series([1, x.max()])",
        "pd.Series([1, 'a', None])",
        "frame.a.map(lambda value: x[1] * value)",
    ],
)
def test_pandas(use):
    pd = pytest.importorskip("pandas")
    names = {"pd": pd, "frame": pd.DataFrame({"a": [1.0, 2, 3, 4], "b": [5, 6, 7, 8]})}
    expected, found = (
        eval(use, names | {"x": module.arange(4.0), "labels": module.array([0, 1, 0, 2])})
        for module in (np, xp)
    )
    pd.testing.assert_frame_equal(pd.DataFrame(found), pd.DataFrame(expected))


def test_a_mask_for_pandas_is_an_implicit_download():
    series = pytest.importorskip("pandas").Series([1, 2])
    with xp.transfer_policy("raise"), pytest.raises(xp.TransferError, match="pandas"):
        series[xp.ones(2, bool)]


def test_h5py():
    x = xp.arange(4.0)
    with pytest.importorskip("h5py").File(io.BytesIO(), "w") as file:
        file["x"] = x
        file["x"][x > 2] = x.min()
        assert file["x"][x > 1].tolist() == [2, 0]


def test_pillow():
    pixels = np.arange(24, dtype=np.uint8).reshape(2, 4, 3)
    image = pytest.importorskip("PIL.Image").fromarray(xp.asarray(pixels)[:, ::-1])
    np.testing.assert_array_equal(np.asarray(image), pixels[:, ::-1])
