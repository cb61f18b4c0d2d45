"""The inputs and sizes of the programs in loops.py."""

import loops
from program_cases import Program


def _positive_definite(np, rng, n):
    a = rng.standard_normal((n, n))
    return [a @ a.T / n + np.eye(n)]


def _triangular(np, rng, n):
    return [np.tril(rng.random((n, n))) / n + np.eye(n), rng.random(n)]


def _square(np, rng, n):
    return [rng.random((n, n))]


def _autocorrelation(np, rng, n):
    lags = np.arange(n)
    return [0.9**lags * np.cos(lags / 3)]


def _compressed_rows(np, rng, n):
    starts = np.cumulative_sum(rng.integers(1, 20, n), include_initial=True)
    count = int(starts[-1])
    return [starts, rng.integers(0, n, count), rng.random(count), rng.random(n)]


def _tracked(np, rng, n):
    return [rng.standard_normal(50), rng.standard_normal((50, n)), rng.random(50)]


def _loop(name, run, make, size, data):
    return Program(name, run, make, size, data, small=True, toy_size=8)


LOOPS = [
    _loop("Cholesky", loops.cholesky, _positive_definite, 40, "{}² float64"),
    _loop("Householder QR", loops.householder, _square, 60, "{}² float64"),
    _loop("substitution", loops.substitution, _triangular, 300, "{}² float64"),
    _loop("Gauss-Seidel", loops.gauss_seidel, _square, 24, "{}² float64"),
    _loop("Levinson-Durbin", loops.levinson, _autocorrelation, 200, "{} lags"),
    _loop(
        "GARCH likelihood",
        loops.garch,
        lambda np, rng, n: [rng.standard_normal(n)],
        1000,
        "{:,} days",
    ),
    _loop(
        "sequence alignment",
        loops.alignment,
        lambda np, rng, n: [rng.integers(0, 4, n, np.uint8) for _ in range(2)],
        24,
        "{0} x {0} letters",
    ),
    _loop("shortest paths", loops.shortest_paths, _square, 12, "{} nodes"),
    _loop(
        "CRC-16",
        loops.checksum,
        lambda np, rng, n: [rng.integers(0, 256, n, np.uint8)],
        128,
        "{} bytes",
    ),
    _loop("sparse product", loops.sparse_product, _compressed_rows, 300, "{} rows"),
    _loop("particle filter", loops.particle_filter, _tracked, 1000, "{:,} particles"),
    _loop("Lorenz by RK4", loops.lorenz, lambda np, rng, n: [1 + rng.random(3)], 3, "{} unknowns"),
]


def trials(toy):
    return [program.trial(toy)._replace(peers=("CuPy", "NumPy")) for program in LOOPS]
