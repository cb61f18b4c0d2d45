"""Programs that work a row or a scalar at a time. They are called as those of programs.py are."""

import math


def cholesky(np, a):
    """Factorise a positive definite matrix, one element at a time."""
    n = len(a)
    low = np.zeros_like(a)
    for i in range(n):
        for j in range(i):
            low[i, j] = (a[i, j] - np.dot(low[i, :j], low[j, :j])) / low[j, j]
        low[i, i] = np.sqrt(a[i, i] - np.sum(low[i, :i] ** 2))
    return low


def householder(np, a):
    """Reduce a matrix to a triangle by reflections of its shrinking corner."""
    r = np.copy(a)
    for k in range(r.shape[1] - 1):
        v = np.copy(r[k:, k])
        v[0] += np.copysign(np.linalg.norm(v), v[0])
        v /= np.linalg.norm(v)
        r[k:, k:] -= 2 * np.outer(v, v @ r[k:, k:])
    return r


def substitution(np, low, b):
    """Solve `low @ low.T @ x == b`, forwards and then backwards."""
    n = len(b)
    y, x = np.zeros_like(b), np.zeros_like(b)
    for i in range(n):
        y[i] = (b[i] - low[i, :i] @ y[:i]) / low[i, i]
    for i in reversed(range(n)):
        x[i] = (y[i] - low[i + 1 :, i] @ x[i + 1 :]) / low[i, i]
    return x


def gauss_seidel(np, plate, sweeps=2):
    """Relax Laplace's equation in place, one point at a time."""
    u = np.copy(plate)
    for _ in range(sweeps):
        for i in range(1, u.shape[0] - 1):
            for j in range(1, u.shape[1] - 1):
                u[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])
    return u


def levinson(np, r):
    """Fit an autoregression to an autocorrelation, by Durbin's recurrence."""
    a, error = np.zeros_like(r[1:]), r[0]
    for k in range(len(a)):
        reflection = (r[k + 1] - np.dot(a[:k], np.flip(r[1 : k + 1]))) / error
        a[:k] -= reflection * np.flip(a[:k])
        a[k] = reflection
        error = error * (1 - reflection**2)
    return a


def alignment(np, first, second, gap=2):
    """Score two sequences of letters against each other, as Smith and Waterman do."""
    score = np.zeros((len(first) + 1, len(second) + 1), dtype=np.int64)
    for i in range(1, len(first) + 1):
        for j in range(1, len(second) + 1):
            match = 3 if first[i - 1] == second[j - 1] else -1
            skipped = max(score[i - 1, j], score[i, j - 1]) - gap
            score[i, j] = max(score[i - 1, j - 1] + match, skipped, 0)
    return score


def shortest_paths(np, lengths):
    """Find the distance between each pair of nodes, as Floyd and Warshall do."""
    d, nodes = np.copy(lengths), range(len(lengths))
    for k in nodes:
        for i in nodes:
            for j in nodes:
                if d[i, j] > d[i, k] + d[k, j]:
                    d[i, j] = d[i, k] + d[k, j]
    return d


def checksum(np, data):
    """Return the CRC-16 of some bytes, a bit at a time."""
    crc = 0xFFFF
    for byte in data.astype(np.int64):
        crc ^= byte
        for _ in range(8):
            crc = (crc >> 1) ^ 0xA001 if crc & 1 else crc >> 1
    return crc


def sparse_product(np, starts, columns, values, x):
    """Multiply a matrix in compressed rows by a vector, one row at a time."""
    y = np.zeros_like(x)
    for i in range(len(y)):
        row = slice(starts[i], starts[i + 1])
        y[i] = values[row] @ x[columns[row]]
    return y


def particle_filter(np, observations, noise, offsets):
    """Track a random walk, with systematic resampling. The random numbers are given."""
    count = noise.shape[1]
    particles, estimates = np.zeros(count), np.zeros_like(observations)
    for t, seen in enumerate(observations):
        particles = 0.9 * particles + noise[t]
        weights = np.exp(-0.5 * (seen - particles) ** 2)
        weights /= np.sum(weights)
        estimates[t] = weights @ particles
        picks = np.searchsorted(np.cumsum(weights), (offsets[t] + np.arange(count)) / count)
        particles = particles[np.minimum(picks, count - 1)]
    return estimates


def lorenz(np, start, steps=60, dt=0.01):
    """Integrate Lorenz's three equations by the classical Runge-Kutta method."""

    def slope(state):
        x, y, z = state
        return np.array([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z])

    path = np.empty((steps + 1, 3))
    path[0] = state = start
    for step in range(steps):
        k1 = slope(state)
        k2 = slope(state + dt / 2 * k1)
        k3 = slope(state + dt / 2 * k2)
        k4 = slope(state + dt * k3)
        path[step + 1] = state = state + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    return path


def garch(np, returns, omega=0.1, alpha=0.1, beta=0.8):
    """Return the log-likelihood of a series whose variance follows its own recent past."""
    variance = np.empty_like(returns)
    variance[0] = np.var(returns)
    for t in range(1, len(returns)):
        variance[t] = omega + alpha * returns[t - 1] ** 2 + beta * variance[t - 1]
    return -0.5 * np.sum(np.log(2 * math.pi * variance) + returns**2 / variance)
