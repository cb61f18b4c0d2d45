"""What `xp_cuda.scipy` makes is pickled by public names, and works as before when it is opened."""

import pickle

import numpy as np
import pytest

import xp_cuda as xp
from tests.test_pickles import private_names
from xp_cuda.scipy import integrate, interpolate, spatial, stats
from xp_cuda.scipy.sparse.linalg import LinearOperator, aslinearoperator

X = np.linspace(0, 1, 9)
NAMES = {"xp": xp, "x": X, "y": X**2, "at": X[1:] - 0.03, "matrix": np.array([[1, 2j], [3, 4]])}
NAMES |= {"integrate": integrate, "spatial": spatial, "stats": stats, **vars(interpolate)}
NAMES |= {"operator": aslinearoperator, "LinearOperator": LinearOperator}
USES = {
    "CubicSpline(x, y)": "it(at)",
    "BSpline(x, y[:5], 3)": "it(at)",
    "interp1d(x, y, 'cubic')": "it(at)",
    "interp1d(x, y, 'nearest', bounds_error=False, fill_value=(5, 6))": "it(3 * at - 1)",
    "RegularGridInterpolator([x], y, 'cubic')": "it(at[:, None])",
    "stats.gamma(2, scale=3)": "it.cdf(at)",
    "stats.rayleigh(scale=3)": "it.cdf(at)",
    "stats.multivariate_normal([0, 1], [1, 2])": "it.pdf(at.reshape(4, 2))",
    "stats.gaussian_kde(y)": "it(at)",
    "stats.gaussian_kde(y, 'silverman')": "it.set_bandwidth() or it(at)",
    "stats.gaussian_kde(y, 0.3)": "it.set_bandwidth() or it(at)",
    "stats.binned_statistic(x, y, bins=2)": "it.statistic",
    "stats.binned_statistic_2d(x, y, y, 'sum')": "it.statistic",
    "stats.binned_statistic_dd([x, y], y, 'sum')": "it.statistic",
    "spatial.cKDTree(y[:, None] / 2, 2, boxsize=1)": "it.query(at[:, None])[0] * it.leafsize",
    "integrate.solve_ivp(lambda t, y: -y, (0, 1), y, dense_output=True)": "it.sol(at)",
    "(2 * operator(matrix).T @ operator(matrix).H - operator(matrix)) ** 2": "it @ y[1:3]",
    "LinearOperator((2, 2), xp.cumsum, xp.flip).T": "it @ y[1:3]",
}


@pytest.mark.parametrize("text", USES)
def test_objects(text):
    made = eval(text, NAMES)
    with xp.transfer_policy("allow"):
        expected = eval(USES[text], NAMES, {"it": made})
        assert not private_names(made)
        found = eval(USES[text], NAMES, {"it": pickle.loads(pickle.dumps(made))})
    np.testing.assert_array_equal(xp.asnumpy(found), xp.asnumpy(expected), strict=True)


@pytest.mark.parametrize("family", [stats.norm, stats.rayleigh, stats.multivariate_normal])
def test_a_frozen_distribution_goes_on_with_the_same_draws(family):
    frozen, again = family(), family()
    frozen.random_state = again.random_state = 7
    assert frozen.rvs(3).tolist() == again.rvs(3).tolist()
    assert pickle.loads(pickle.dumps(frozen)).rvs(3).tolist() == again.rvs(3).tolist()
