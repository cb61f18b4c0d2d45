"""Code that mypy and pyright must accept, but for each line marked "rejected". It is never run."""

# ruff: noqa: B018
from typing import Any, assert_type

import numpy as np

import xp_cuda as xp
import xp_cuda.sparse.linalg
from xp_cuda import ndarray
from xp_cuda.pandas import DeviceArray, DeviceDtype
from xp_cuda.scipy import fft, ndimage, signal
from xp_cuda.typing import ArrayLike, DTypeLike, NDArray


def normalised(data: ArrayLike, dtype: DTypeLike = xp.float32) -> NDArray[xp.float32]:
    x = xp.asarray(data, dtype)
    return (x - x.mean(axis=0)) / x.std(0, ddof=1)


def aliases(single: NDArray[xp.float32], double: NDArray[xp.float64], host: np.ndarray) -> None:
    assert_type(single.dtype, np.dtype[np.float32])
    single = normalised([[1, 2], [3.0, double]])
    normalised(host, "float32")
    normalised(np.float64(1), float)
    normalised(range(3))
    single = double  # rejected
    single = host  # rejected
    normalised("text")  # rejected
    normalised(None)  # rejected
    normalised({1, 2})  # rejected
    normalised(host, 1.5)  # rejected


def names() -> None:
    xp.sparse.csr_array
    xp.random.default_rng
    xp.testing.assert_allclose
    xp.typing.NDArray
    xp.results.SVDResult
    xp.lib.stride_tricks.sliding_window_view
    xp.summ  # rejected
    xp.linalg.svdd  # rejected
    xp.sparse.lil_array  # rejected
    xp.add.reducee  # rejected


def methods(a: ndarray) -> None:
    assert_type(a.sum(axis=(0, 1), keepdims=True), ndarray)
    assert_type(a.reshape(2, -1).reshape((2, 3)).T.astype("int32").clip(0, None), ndarray)
    assert_type(a.all(0, keepdims=True), ndarray)
    assert_type(a.nonzero(), tuple[ndarray, ...])
    assert_type(a.get(), np.ndarray)
    assert_type(a.flat[0], ndarray)
    assert_type(a.data.ptr, int)
    assert_type(round(a), int)
    a.sum(axs=0)  # rejected
    a.mean(axis="rows")  # rejected
    a.argmax((0, 1))  # rejected
    a.ravel("Z")  # rejected
    a.clip(0, 1, outt=a)  # rejected
    a.sort(stabel=True)  # rejected
    a.summ()  # rejected


def operators(a: ndarray, host: np.ndarray) -> None:
    assert_type(2 * a[1:, None, ...] @ a[a > 0] + host - [1, 2], ndarray)
    assert_type(divmod(a, 2), tuple[ndarray, ndarray])
    a[a.argmax(), ::2] += np.float32(1)
    a + "text"  # rejected
    a["name"]  # rejected


def functions(a: ndarray) -> None:
    assert_type(xp.zeros((2, np.int64(3)), xp.int8, order="F", device="cpu"), ndarray)
    assert_type(xp.concatenate([a, [1, 2]], axis=None), ndarray)
    assert_type(xp.vstack(a), ndarray)
    assert_type(xp.percentile(a, [25, 75], axis=0), ndarray)
    assert_type(xp.fft.rfft(a, norm="ortho"), ndarray)
    assert_type(xp.pad(a, ((1, 1), (0, 2)), "edge"), ndarray)
    assert_type(xp.histogram(a, "auto", (0, a.max())), tuple[ndarray, ndarray])
    assert_type(xp.r_[1:3, a, 0], ndarray)
    assert_type(xp.allclose(a, 1), bool)
    xp.zeros(2.5)  # rejected
    xp.sum(a, axs=0)  # rejected
    xp.concatenate(1)  # rejected
    xp.nanstd(a, dof=1)  # rejected
    xp.percentile(a)  # rejected
    xp.fft.rfft(a, norm="unit")  # rejected
    xp.searchsorted(a, 1, side="middle")  # rejected
    xp.errstate(divide="shout")  # rejected


def numbers_that_were_computed(a: ndarray, n: np.int64, step: np.float32) -> None:
    count = a.max() + 1
    xp.eye(count), xp.bincount(a, minlength=count), xp.linspace(0, 1, count), xp.random.rand(n, 2)
    xp.fft.fftfreq(n, a[1] - a[0]), xp.unwrap(a, period=step), xp.kaiser(n, step), a.std(ddof=n)
    a.sum(np.argmax(a.shape)), xp.concatenate([a, a], n), xp.fft.fftn(a, (n, count), (0, n))
    xp.eye(step)  # rejected
    a.sum(1.0)  # rejected
    a[len(a) / 2]  # rejected


def words(a: ndarray) -> None:
    xp.pad(a, 1, constant_values=(0, 1)), xp.pad(a, 1, lambda *_: None, anything=1)
    xp.quantile(a, 0.5, method="nearest"), np.from_dlpack(a), xp.asarray(memoryview(b"ab"))
    xp.pad(a, 1, constant_value=1)  # rejected
    xp.quantile(a, 0.5, method="near")  # rejected
    xp.histogram(a, "automatic")  # rejected
    xp.random.default_rng().multivariate_normal(a, a, method="qr")  # rejected


def ufuncs(a: ndarray) -> None:
    assert_type(xp.sqrt(2), ndarray)
    assert_type(xp.add(a, 1, a, where=a > 0, casting="unsafe"), ndarray)
    assert_type(xp.frexp(a), tuple[ndarray, ndarray])
    assert_type(xp.maximum.reduce(a, axis=None), ndarray)
    assert_type(xp.vecdot(a, a, axis=0), ndarray)
    assert_type(xp.special.erf(a, out=a), ndarray)
    xp.add.at(a, (a, slice(None)), 1)
    xp.add(a)  # rejected
    xp.sqrt("text")  # rejected
    xp.sqrt(a, otu=a)  # rejected
    xp.sqrt(a, out=np.ones(3))  # rejected
    xp.special.erf(a, otu=a)  # rejected


def results_that_follow_a_flag(a: ndarray, flag: bool) -> None:
    assert_type(xp.linalg.svd(a, full_matrices=False), xp.results.SVDResult)
    assert_type(xp.linalg.svd(a).S, ndarray)
    assert_type(xp.linalg.svd(a, compute_uv=False), ndarray)
    assert_type(xp.linalg.svd(a, compute_uv=flag), xp.results.SVDResult | ndarray)
    assert_type(xp.linalg.qr(a), xp.results.QRResult)
    assert_type(xp.linalg.qr(a, "r"), ndarray)
    assert_type(xp.linalg.qr(a, mode="raw"), tuple[ndarray, ndarray])
    assert_type(xp.unique(a, axis=0), ndarray)
    assert_type(xp.unique(a, return_counts=True), tuple[ndarray, ...])
    assert_type(xp.unique(a, True, True), tuple[ndarray, ...])
    assert_type(xp.linspace(0, 1, 5), ndarray)
    assert_type(xp.linspace(0, 1, retstep=True), tuple[ndarray, Any])
    assert_type(xp.average(a, returned=True), tuple[ndarray, ndarray])
    assert_type(xp.where(a > 0), tuple[ndarray, ...])
    assert_type(xp.atleast_2d(a), ndarray)
    assert_type(xp.polyfit(a, a, 2), ndarray)
    assert_type(xp.polyder(xp.poly1d([1, 2]) + 1), xp.poly1d)
    xp.linalg.svd(a, compute_uv=False).U  # rejected
    xp.linalg.qr(a, "thin")  # rejected
    xp.where(a, 1)  # rejected


def random(a: ndarray) -> None:
    rng = xp.random.default_rng(np.random.SeedSequence(1))
    assert_type(xp.random.default_rng(rng).normal(a, 2, size=(3, 4)), ndarray)
    assert_type(xp.random.randint(5, size=3), ndarray)
    rng.shuffle(["a", "b"])
    rng.normal(sigma=1)  # rejected
    rng.integers(5, size=2.5)  # rejected
    xp.random.seed("text")  # rejected


def sparse(a: ndarray) -> None:
    xp.sparse.eye_array(a.max() + 1, k=a.argmax()).diagonal(a.argmin())
    xp.sparse.tril(xp.sparse.random(3, a.max(), a.mean()), a.argmax())
    xp.sparse.identity(2.5)  # rejected
    rows = xp.sparse.csr_array((a, (a, a)), shape=(3, 3))
    assert_type(rows @ a, ndarray)
    assert_type((rows @ rows.T + 2 * rows).toarray(), ndarray)
    assert_type(rows.sqrt().astype(float), xp.sparse.csr_array)
    assert_type(xp.sparse.eye(3).tocsc(), xp.sparse.csc_matrix)
    assert_type(xp.sparse.diags_array(a).tocsr().indptr, ndarray)
    assert_type(xp.sparse.linalg.cg(rows, a), tuple[ndarray, int])
    rows.row  # rejected
    rows.sum(axs=0)  # rejected


def scientific(a: ndarray) -> None:
    assert_type(fft.dctn(a, 2, axes=(0, 1), norm="ortho", workers=-1), ndarray)
    ndimage.gaussian_filter(a, (1, 2.5), mode="nearest")
    signal.sosfiltfilt(signal.butter(4, 0.2, output="sos"), a).sum()
    signal.welch(a, fs=1 / (a[1] - a[0]), nperseg=np.int64(8))
    ndimage.rotate(ndimage.median_filter(a, np.int64(3)), a.mean(), cval=a.min())
    ndimage.gaussian_filter(a, [a.std(), np.float32(1)], truncate=np.float32(3))
    fft.rfftn(a, (np.int64(8), a.argmax()))
    signal.welch(a, nperseg=2.5)  # rejected
    fft.dct(a, type=5)  # rejected
    ndimage.rotate(a, angel=30)  # rejected


def files_and_checks(a: ndarray) -> None:
    xp.save("a.npy", a)
    xp.savez("a.npz", a=a)
    xp.loadtxt("a.csv", delimiter=",").sum()
    xp.testing.assert_allclose(a, a, rtol=1e-6, atol=1e-9 * a.max())
    assert_type(xp.array2string(a, precision=2), str)
    xp.loadtxt("a.csv", delimeter=",")  # rejected
    xp.testing.assert_array_equal(a, a, strikt=True)  # rejected


def images(a: ndarray) -> None:
    labels, count = ndimage.label(ndimage.gaussian_filter(a, (1, 2.5), mode="wrap") > 0)
    assert_type(count, int)
    assert_type(ndimage.label(a, output=labels), int)
    assert_type(ndimage.distance_transform_edt(ndimage.binary_fill_holes(a)), ndarray)
    assert_type(ndimage.mean(a, labels, range(1, count + 1)), ndarray)
    ndimage.rotate(a, 30, output=np.float32, mode="edge")  # rejected
    ndimage.gaussian_laplace(a, 1, truncat=3)  # rejected


def columns(a: ndarray) -> None:
    assert_type(DeviceArray(a).take([0, -1], allow_fill=True).dtype, DeviceDtype)
    assert_type(DeviceArray(a).to_numpy(float), np.ndarray)
    DeviceArray(a).shift("1")  # rejected


@xp.fuse
def fused(x: ndarray) -> ndarray:
    return x * x


def gpu(a: ndarray) -> None:
    with xp.cuda.Stream() as stream, xp.cuda.capture() as graph:
        assert_type(fused(a).get(stream), np.ndarray)
    graph.launch(stream)
    fused(a, a)  # rejected
    a.get(stream=3)  # rejected


def ranks(group: xp.distributed.Group, workers: xp.distributed.DaskGroup, a: ndarray) -> None:
    def count(group: xp.distributed.Group, extra: int) -> int:
        return group.size + extra

    assert_type(group.all_reduce(a, "max", out=a), ndarray)
    assert_type(group.reduce([1, 2]), ndarray | None)
    assert_type(workers.run(count, 1), list[int])
    group.all_reduce(a, "mean")  # rejected
    workers.run(count, "one")  # rejected
