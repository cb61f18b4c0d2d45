"""Seeded tests against scipy.stats, on both sides of each place where an algorithm changes."""

import numpy as np
import pytest
from scipy import stats

import xp_cuda as xp

N = 40_000
LEVEL = 1e-4

CONTINUOUS = [
    *[("beta", p, stats.beta(*p)) for p in [(0.02, 0.6), (0.5, 0.5), (1, 1), (2, 7), (1e6, 3e6)]],
    *[("chisquare", (df,), stats.chi2(df)) for df in (0.5, 9)],
    ("exponential", (2.5,), stats.expon(0, 2.5)),
    ("f", (3, 11), stats.f(3, 11)),
    *[("gamma", (k, 3), stats.gamma(k, 0, 3)) for k in (0.03, 0.999, 1, 1.5, 40, 1e14)],
    ("gumbel", (1, 2), stats.gumbel_r(1, 2)),
    ("laplace", (1, 2), stats.laplace(1, 2)),
    ("logistic", (1, 2), stats.logistic(1, 2)),
    ("lognormal", (1, 0.5), stats.lognorm(0.5, 0, np.e)),
    *[("noncentral_chisquare", p, stats.ncx2(*p)) for p in [(0.5, 3), (4, 50), (3, 0)]],
    ("noncentral_f", (3, 11, 4), stats.ncf(3, 11, 4)),
    ("normal", (-3, 2), stats.norm(-3, 2)),
    ("pareto", (2.5,), stats.lomax(2.5)),
    ("power", (0.4,), stats.powerlaw(0.4)),
    ("random", (), stats.uniform()),
    ("rayleigh", (3,), stats.rayleigh(0, 3)),
    ("standard_cauchy", (), stats.cauchy()),
    ("standard_exponential", (), stats.expon()),
    ("standard_gamma", (2.5,), stats.gamma(2.5)),
    ("standard_normal", (), stats.norm()),
    *[("standard_t", (df,), stats.t(df)) for df in (0.7, 12)],
    *[("triangular", (1, m, 5), stats.triang((m - 1) / 4, 1, 4)) for m in (1, 2, 5)],
    ("uniform", (-2, 5), stats.uniform(-2, 7)),
    ("vonmises", (0, 0), stats.uniform(-np.pi, 2 * np.pi)),
    *[("vonmises", (0, kappa), stats.vonmises(kappa)) for kappa in (0.01, 1, 30)],
    ("vonmises", (0, 1e20), stats.norm(0, 1e-10)),
    *[("wald", (m, s), stats.invgauss(m / s, 0, s)) for m, s in [(2, 3), (1e9, 1)]],
    ("weibull", (1.7,), stats.weibull_min(1.7)),
]

BINOMIALS = [(1, 0.3), (19, 0.5), (20, 0.5), (25, 0.41), (30, 0.9), (500, 0.7), (10**12, 2e-12)]
URNS = [(1, 1, 1), (5, 9, 4), (9, 5, 11), (3, 900, 40), (400, 300, 500), (10**8, 10**7, 60)]
DISCRETE = [
    *[("binomial", p, stats.binom(*p)) for p in BINOMIALS],
    ("binomial", (10**18, 0.25), stats.norm(0.25e18, np.sqrt(3e18 / 16))),
    *[("geometric", (p,), stats.geom(p)) for p in (1e-9, 0.1, 0.9)],
    *[("hypergeometric", (g, b, n), stats.hypergeom(g + b, g, n)) for g, b, n in URNS],
    *[("integers", p, stats.randint(*p)) for p in [(-3, 4), (0, 10**12)]],
    *[("logseries", (p,), stats.logser(p)) for p in (0.05, 0.6, 0.99)],
    *[("negative_binomial", p, stats.nbinom(*p)) for p in [(0.4, 0.2), (30, 0.6)]],
    *[("poisson", (lam,), stats.poisson(lam)) for lam in (0.02, 3, 9.99, 10, 16.5, 1e4)],
    ("poisson", (1e18,), stats.norm(1e18, 1e9)),
    *[("zipf", (a,), stats.zipf(a)) for a in (1.7, 4)],
]


def cases(table):
    names = [f"{name}{parameters}" for name, parameters, _ in table]
    return pytest.mark.parametrize(("name", "parameters", "law"), table, ids=names)


def assert_counts_follow(values, law):
    """A chi-square test, with bins that end at quantiles."""
    edges = np.unique(np.quantile(values, np.linspace(0.001, 0.999, 60), method="lower"))
    edges = edges[edges < values.max()]
    observed = np.bincount(np.searchsorted(edges, values))
    expected = np.diff([0, *[law.cdf(edge) for edge in edges], 1]) * values.size
    assert law.support()[0] <= values.min() <= values.max() <= law.support()[1]
    assert stats.chisquare(observed, expected).pvalue > LEVEL


@cases(CONTINUOUS)
def test_continuous(name, parameters, law):
    values = getattr(xp.random.default_rng(1), name)(*parameters, size=N).get()
    assert stats.kstest(values, law.cdf).pvalue > LEVEL


@cases(DISCRETE)
def test_discrete(name, parameters, law):
    assert_counts_follow(getattr(xp.random.default_rng(2), name)(*parameters, size=N).get(), law)


@cases([row for row in CONTINUOUS if row[0] in ("random", "standard_normal", "standard_gamma")])
def test_single_precision(name, parameters, law):
    values = getattr(xp.random.default_rng(3), name)(*parameters, N, "float32").get()
    assert values.dtype == "float32"
    assert stats.kstest(values, law.cdf).pvalue > LEVEL


@pytest.mark.parametrize(
    ("name", "parameters", "value"),
    [
        ("binomial", (0, 0.5), 0),
        ("binomial", (7, 0), 0),
        ("binomial", (2**63 - 1, 1), 2**63 - 1),
        ("gamma", (0,), 0),
        ("gamma", (np.inf,), np.inf),
        ("gamma", (np.nan,), np.nan),
        ("geometric", (1,), 1),
        ("geometric", (1e-300,), 2**63 - 1),
        ("hypergeometric", (0, 0, 0), 0),
        ("hypergeometric", (4, 0, 3), 3),
        ("hypergeometric", (4, 5, 9), 4),
        ("logseries", (0,), 1),
        ("negative_binomial", (3, 1), 0),
        ("noncentral_chisquare", (2, np.nan), np.nan),
        ("noncentral_chisquare", (2, np.inf), np.inf),
        ("poisson", (0,), 0),
        ("vonmises", (1, np.inf), 1),
        ("vonmises", (1, np.nan), np.nan),
        ("weibull", (0,), 0),
        ("zipf", (np.inf,), 1),
    ],
)
def test_degenerate_parameters(name, parameters, value):
    values = getattr(xp.random.default_rng(4), name)(*parameters, size=N).get()
    np.testing.assert_array_equal(values, value)


def test_extreme_parameters_stay_in_range():
    rng = xp.random.default_rng(5)
    assert rng.zipf(1 + 1e-12, N).get().min() >= 1
    assert abs(rng.vonmises(40, 0.5, N).get()).max() <= np.pi
    assert_counts_follow(rng.beta(1e-300, 3e-300, N).get().astype(int), stats.bernoulli(0.25))


def test_each_element_follows_its_own_parameter():
    means = [0.5, 8, 12, 300]
    columns = xp.random.default_rng(6).poisson(xp.asarray(means), (N, 4)).get().T
    for column, mean in zip(columns, means, strict=True):
        assert_counts_follow(column, stats.poisson(mean))


def test_integers_are_unbiased_where_a_word_barely_covers_the_range():
    # Without rejection, one residue in three would take half of the draws.
    values = xp.random.default_rng(7).integers(3 << 62, size=N, dtype="uint64").get()
    assert_counts_follow((values % 3).astype(int), stats.randint(0, 3))
    assert stats.kstest(values / (3 << 62), "uniform").pvalue > LEVEL


def test_dirichlet():
    alpha = np.array([0.05, 2, 0, 5])
    values = xp.random.default_rng(8).dirichlet(alpha, N).get()
    np.testing.assert_allclose(values.sum(axis=1), 1)
    assert not values[:, 2].any()
    for k in (0, 1, 3):
        law = stats.beta(alpha[k], alpha.sum() - alpha[k])
        assert stats.kstest(values[:, k], law.cdf).pvalue > LEVEL


def test_multinomial_gives_the_last_outcome_what_is_left():
    values = xp.random.default_rng(9).multinomial(60, [0.1, 0.4, 0, 0.2, 0], N).get()
    assert (values.sum(axis=1) == 60).all()
    assert not values[:, 2].any()
    for chosen, p in [([0], 0.1), ([3], 0.2), ([4], 0.3), ([1, 4], 0.7)]:
        assert_counts_follow(values[:, chosen].sum(axis=1), stats.binom(60, p))


def test_multivariate_hypergeometric():
    colors = np.array([12, 30, 5])
    values = xp.random.default_rng(10).multivariate_hypergeometric(colors, 20, N).get()
    assert (values.sum(axis=1) == 20).all()
    for column, count in zip(values.T, colors, strict=True):
        assert_counts_follow(column, stats.hypergeom(47, count, 20))


@pytest.mark.parametrize("method", ["svd", "eigh", "cholesky"])
def test_multivariate_normal(method):
    mean, cov = np.array([1, -2, 0]), np.array([[4, 1, -1], [1, 2, 0.5], [-1, 0.5, 3]])
    values = xp.random.default_rng(11).multivariate_normal(mean, cov, N, method=method).get()
    for direction in [*np.eye(3), np.array([1, -2, 3])]:
        law = stats.norm(direction @ mean, np.sqrt(direction @ cov @ direction))
        assert stats.kstest(values @ direction, law.cdf).pvalue > LEVEL


def test_weighted_choice():
    p = [0.1, 0, 0.6, 0.3, 0]
    values = xp.random.default_rng(12).choice(5, N, p=p).get()
    assert set(values) == {0, 2, 3}
    assert_counts_follow(values, stats.rv_discrete(values=(range(5), p)))


def test_weighted_choice_without_replacement_draws_one_after_another():
    rng, p = xp.random.default_rng(13), [0.6, 0.3, 0.1, 0]
    pairs = [tuple(rng.choice(4, 2, replace=False, p=p).tolist()) for _ in range(400)]
    chances = {(i, j): p[i] * p[j] / (1 - p[i]) for i in range(3) for j in range(3) if i != j}
    observed = [pairs.count(pair) for pair in chances]
    assert stats.chisquare(observed, [400 * chance for chance in chances.values()]).pvalue > LEVEL


@pytest.mark.parametrize("population", [9000, 70_000, 10**15])
def test_choice_without_replacement(population):
    values = xp.random.default_rng(14).choice(population, 8000, replace=False).get()
    assert len(set(values)) == 8000
    assert stats.kstest(values[:2000] / population, "uniform").pvalue > LEVEL


def test_every_order_is_equally_likely():
    rows = xp.random.default_rng(15).permuted(np.tile(np.arange(4), (2400, 1)), axis=1).get()
    orders, counts = np.unique(rows, axis=0, return_counts=True)
    assert len(orders) == 24
    assert stats.chisquare(counts).pvalue > LEVEL
