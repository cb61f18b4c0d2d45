"""Times SciPy and scikit-learn on the arrays of xp_cuda, NumPy, CuPy and PyTorch."""

import argparse
import os
import statistics
import time
import warnings

os.environ["SCIPY_ARRAY_API"] = "1"
os.environ["XP_CUDA_DEVICE"] = "cuda"

import libraries
import numpy as np
import scipy
import sklearn
from run import print_header, print_row
from scipy import signal, special, stats
from sklearn import decomposition, linear_model, mixture

import xp_cuda

ROWS, COLUMNS = 1_000_000, 100


def gaussian_mixture(x, y, labels):
    model = mixture.GaussianMixture(4, init_params="random", max_iter=3, tol=0, random_state=0)
    return model.fit(x).means_


def logistic_regression(x, y, labels):
    return linear_model.LogisticRegression(max_iter=20).fit(x, labels).coef_


WORKLOADS = {
    "PCA": lambda x, y, labels: decomposition.PCA(10, svd_solver="covariance_eigh").fit_transform(
        x
    ),
    "Ridge": lambda x, y, labels: linear_model.Ridge(solver="svd").fit(x, y).coef_,
    "LogisticRegression": logistic_regression,
    "GaussianMixture": gaussian_mixture,
    "stats.zscore": lambda x, y, labels: stats.zscore(x),
    "special.logsumexp": lambda x, y, labels: special.logsumexp(x, axis=1),
    "signal.fftconvolve": lambda x, y, labels: signal.fftconvolve(x, x[:31, :1], axes=0),
}


class NumPy:
    name, launch = "NumPy", None
    upload = download = staticmethod(np.asarray)
    wait = release_memory = staticmethod(lambda: None)


def make_data():
    rng = np.random.default_rng(0)
    x = (
        rng.standard_normal((ROWS, COLUMNS), np.float32)
        / np.arange(1, COLUMNS + 1, dtype="f4") ** 0.5
    )
    y = x @ rng.standard_normal(COLUMNS, np.float32) + rng.standard_normal(ROWS, np.float32)
    return x, y, (y > 0).astype(np.int64)


def timed(library, workload, data):
    library.wait()
    start = time.perf_counter()
    result = workload(*data)
    library.wait()
    return result, time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", action="store_true", help="also print xp_cuda's profiles")
    profiling = parser.parse_args().profile
    sklearn.set_config(array_api_dispatch=True)
    warnings.simplefilter("ignore", sklearn.exceptions.ConvergenceWarning)
    contenders, host = [*libraries.installed(), NumPy()], make_data()
    uploaded = [[library.upload(array) for array in host] for library in contenders]
    gpu = xp_cuda._core.device.backend_for("cuda").gpu
    print(f"{gpu.name}, SciPy {scipy.__version__}, scikit-learn {sklearn.__version__}")
    print(f"Milliseconds, on {ROWS:,} x {COLUMNS} float32 values:")
    print_header("workload", *[library.name for library in contenders], "CuPy / xp_cuda")
    ratios, profiles = [], []
    for name, workload in WORKLOADS.items():
        reference, times = None, {}
        for library, data in zip(contenders, uploaded, strict=True):
            try:
                result, first = timed(library, workload, data)
            except Exception as error:
                if library.name == "xp_cuda":
                    raise
                times[library.name] = np.nan
                profiles.append(f"{name} fails on {library.name}: {error!r:.200}")
                continue
            result = library.download(result).ravel()[:: 1 if len(result) < 1000 else 997]
            reference = result if reference is None else reference
            tolerance = 1e-2 * max(np.abs(reference).max(), 1)
            np.testing.assert_allclose(result, reference, 0, tolerance, err_msg=library.name)
            # NumPy has nothing to warm up, and takes long.
            runs = [timed(library, workload, data)[1] for _ in range(3 * (library.name != "NumPy"))]
            times[library.name] = statistics.median(runs or [first])
            if profiling and library.name == "xp_cuda":
                with xp_cuda.profile() as report:
                    timed(library, workload, data)
                profiles += ["", name, *str(report).splitlines()[:9]]
            library.release_memory()
        ratios.append(times.get("CuPy", np.nan) / times["xp_cuda"])
        print_row(name, *[f"{t * 1e3:.1f}" for t in times.values()], f"{ratios[-1]:.2f}")
    print(
        f"\nGeometric mean of CuPy / xp_cuda: {np.exp(np.log(ratios).mean()):.2f}",
        *profiles,
        sep="\n",
    )


if __name__ == "__main__":
    main()
