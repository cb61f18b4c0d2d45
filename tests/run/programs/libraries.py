"""Hands arrays, scalars and generators to installed libraries."""

import io
import pickle
import warnings

import h5py
import numpy as np
import pandas as pd
import scipy
import scipy.sparse.linalg
from matplotlib.figure import Figure
from PIL import Image
from scipy import integrate, interpolate, ndimage, optimize, sparse, special, stats
from showing import case, show_all
from sklearn.cluster import KMeans
from sklearn.model_selection import train_test_split

x = np.arange(6.0)
labels = np.array([0, 1, 0, 2, 1, 0])


@case
def with_pandas():
    frame = pd.DataFrame({"a": x, "b": labels, "mean": x.mean()})
    yield frame[x > 2], frame.groupby(labels).sum(), frame.loc[x > 2, "a"], frame.iloc[x.argmax()]
    yield pd.DataFrame([{"sum": x.sum(), "count": labels.sum()}]).dtypes, pd.unique(labels)
    yield np.log1p(frame.a), np.mean(frame, axis=0), x * frame.a, frame.a * x, x[1] - frame.a
    yield np.where(frame.a > 2, x, 0), np.asarray(frame), x[frame.b > 0], np.round(frame / 3, 1)
    frame["top"], name = x.max(), "least"
    frame[name] = x.min()
    frame["each"] = [np.sqrt(value) for value in x]
    frame.loc[labels[1], "a"] += x.sum()
    frame.at[0, "b"] = labels.max()
    yield frame, frame.dtypes, frame.apply(lambda row: np.hypot(row.a, row.b), axis=1)
    yield labels[1] * pd.Timedelta("1h"), labels * pd.Timedelta("1h")
    limit = x.mean()  # noqa: F841
    yield frame.query("a > @limit"), frame.a.apply(np.sqrt), frame.groupby("b").a.agg(np.ptp)
    np.random.seed(1)
    yield frame.sample(2).index, frame.sample(2, random_state=np.random.default_rng(2)).index


@case
def with_images_and_files():
    image = Image.fromarray((x.reshape(2, 3) * 40).astype(np.uint8))
    yield np.asarray(image.resize((labels.max(), 1))) + 1
    axes = Figure().subplots(labels.max())[0]
    yield axes.plot(x, x**2, linewidth=x[2])[0].get_xydata(), axes.hist(x, labels.max())[0]
    yield axes.fill(x, x, alpha=x[1])[0].get_alpha()
    with h5py.File(io.BytesIO(), "w") as file:
        file["x"], file.attrs["mean"], target = x, x.mean(), np.zeros(6)
        file["x"].read_direct(target)
        yield target, file["x"][x > 3], file.attrs["mean"], np.sum(file["x"])


@case
def with_scikit_learn():
    points = np.random.default_rng(0).normal(size=(12, 2))
    yield train_test_split(x, random_state=np.random.RandomState(0))
    model = KMeans(labels.max(), n_init=1, random_state=np.random.RandomState(1)).fit(points)
    yield model.labels_, np.mean(points[model.labels_ == 0], axis=0)


@case
def with_scipy():
    yield scipy.linalg.det(np.eye(2)), scipy.constants.c, ndimage.gaussian_filter(x, 1)
    yield special.erf(x), special.comb(5, 2), special.gamma(pd.Series([3.0])), special.ellipk(x / 9)
    yield integrate.quad(lambda t: np.exp(-t), 0, x[1])[0], optimize.brentq(np.cos, 0, x[2])
    yield integrate.odeint(lambda y, t: -np.sin(y), [1.0], x).round(5), stats.linregress(x, x).slope
    yield optimize.minimize(lambda p: np.sum((p - x[:2]) ** 2), np.ones(2)).x.round(4) + 0
    yield interpolate.interp1d(x, x**2, "cubic")(2.5), interpolate.UnivariateSpline(x, x**2)(x[1:])
    matrix = sparse.diags([x + 1], [0]).tolil()
    matrix[0, 1] = x[2]
    yield sparse.linalg.spsolve(matrix.tocsr(), x), matrix @ x, sparse.issparse(matrix)
    yield isinstance(matrix.tocsr(), sparse.csr_matrix), sparse.csr_array(np.eye(6)) @ x
    matrix /= x[2]
    yield (matrix * x[3]).sum(), (x[3] * matrix).sum(), (matrix @ sparse.eye(6)).sum()
    factors = sparse.linalg.spilu(matrix.tocsc())
    yield sparse.linalg.LinearOperator((6, 6), factors.solve) @ x
    yield sparse.csr_array(np.eye(2)), str(sparse.csr_array(np.eye(2)))
    yield isinstance(stats.norm, stats.rv_continuous)
    grown = sparse.csr_array(np.diag(x))
    grown.resize(7, 6)
    yield grown @ x, grown.argmax(), grown.todok()[2, 2], sparse.eye(2, format="lil").format
    old = sparse.csr_matrix(x.reshape(2, 3))
    yield old.todense() * old.T.todense(), old.sum(1).A1, old.mean(), old + np.ones((2, 3))
    yield b"xp_cuda" in pickle.dumps([old, np.poly1d(x), np.random.default_rng(0)])
    yield interpolate.splev(x, interpolate.BSpline(*interpolate.splrep(x, x + 1)))
    np.random.seed(5)
    yield stats.norm.rvs(size=2), stats.gamma(2).rvs(2), stats.t.rvs(3), stats.wald.rvs(size=2)
    yield stats.multivariate_normal([0, 1]).rvs(), stats.gaussian_kde(x).resample(2)
    yield stats.poisson.rvs(4, size=3, random_state=np.random.default_rng(1))
    yield sparse.random(2, 3, 0.5, random_state=0).toarray(), stats.kstest(x, stats.norm.cdf).pvalue


@case
def warnings_name_our_line():
    with warnings.catch_warnings(record=True, action="always") as caught:
        stats.pearsonr(x, np.ones(6))
        pd.DataFrame({"a": x})[pd.Series(x > 2)[::-1]]
    yield [warning.category.__name__ for warning in caught], caught[-1].filename == __file__


show_all()
