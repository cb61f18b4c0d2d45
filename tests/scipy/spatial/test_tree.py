import pickle

import numpy as np
import pytest
import scipy.spatial

import xp_cuda as xp
from xp_cuda._core.primitives import run
from xp_cuda.scipy import spatial


def cloud(count, dimensions=3, seed=0):
    return np.random.default_rng(seed).random((count, dimensions))


def trees(data, **options):
    return spatial.KDTree(xp.asarray(data), **options), scipy.spatial.KDTree(data, **options)


def check_query(ours, theirs, *args, **options):
    (distances, indices), expected = ours.query(*args, **options), theirs.query(*args, **options)
    np.testing.assert_allclose(distances.get(), expected[0], 1e-13, strict=True)
    np.testing.assert_array_equal(indices.get(), expected[1], strict=True)


@pytest.mark.parametrize("p", [1, 2, 3.5, np.inf])
@pytest.mark.parametrize("boxsize", [None, [1, 0, 1.5]])
def test_each_norm(p, boxsize):
    (ours, theirs), x = (
        trees(cloud(333), boxsize=boxsize),
        3 * cloud(24, seed=1).reshape(4, 6, 3) - 1,
    )
    for k in (1, 7, [2, 40]):
        check_query(ours, theirs, x, k, p=p)
    check_query(ours, theirs, x[0, 0], 3, p=p, distance_upper_bound=0.3)
    radii = np.linspace(0, 0.9, 6)
    assert (
        ours.query_ball_point(x, radii, p).tolist() == theirs.query_ball_point(x, radii, p).tolist()
    )
    counts = ours.query_ball_point(x, 0.5, p, return_length=True)
    assert counts.tolist() == theirs.query_ball_point(x, 0.5, p, return_length=True).tolist()
    assert ours.query_pairs(0.1, p) == theirs.query_pairs(0.1, p)
    table, expected = (t.sparse_distance_matrix(t, 0.2, p, "coo_matrix") for t in (ours, theirs))
    np.testing.assert_allclose(table.toarray().get(), expected.toarray(), 1e-13)


@pytest.mark.parametrize("count", [0, 1, 2, 10, 11, 33])
@pytest.mark.parametrize("leafsize", [1, 10])
def test_small_trees_and_missing_neighbours(count, leafsize):
    ours, theirs = trees(cloud(count, 2), leafsize=leafsize)
    for k in (1, 12, [50]):
        check_query(ours, theirs, cloud(5, 2, seed=1), k)
    check_query(ours, theirs, np.zeros((0, 2)))
    assert ours.query_ball_point([0, 0], np.inf) == list(range(count))
    assert (ours.mins.tolist(), ours.maxes.tolist()) == (
        theirs.mins.tolist(),
        theirs.maxes.tolist(),
    )


def test_the_nodes_are_scipys_and_cost_one_download():
    ours, theirs = trees(cloud(99), leafsize=4, balanced_tree=False, boxsize=1)
    with pytest.raises(xp.TransferError, match="k-d tree"):
        ours.tree  # noqa: B018
    with xp.transfer_policy("allow"):
        assert isinstance(ours.tree, spatial.KDTree.innernode)
    assert (ours.size, ours.tree.less.split) == (theirs.size, theirs.tree.less.split)
    assert ours.indices.tolist() == theirs.indices.tolist()


def test_eps_admits_what_rounding_puts_beyond_the_radius_and_no_more():
    tree = spatial.cKDTree(np.array([[0], [0.1], [0.1 + 0.2], [0.51]]))
    assert tree.query_pairs(0.2) == {(0, 1)}
    assert tree.query_pairs(0.2, eps=0.5) == {(0, 1), (1, 2)}
    assert tree.query_ball_point([0.1], 0.2, eps=0.5) == [0, 1, 2]


def test_one_query_of_a_ckdtree_gives_pythons_numbers():
    found = spatial.cKDTree([[0], [4]]).query([3])
    assert (found, *map(type, found)) == ((1, 1), float, int)


def test_ties_go_to_the_lower_index_and_bounds_are_scipys():
    grid = np.indices((6, 6)).reshape(2, -1).T.repeat(2, 0)
    ours, theirs = trees(grid, leafsize=3)
    expected = scipy.spatial.distance.cdist(grid, grid).argsort(1, kind="stable")[:, :7]
    assert ours.query(grid, 7)[1].tolist() == expected.tolist()
    assert ours.query_ball_tree(ours, 1) == theirs.query_ball_point(grid, 1).tolist()
    assert ours.query([0, 0], 3, distance_upper_bound=1)[1].tolist() == [0, 1, 72]


def test_lists_come_a_part_at_a_time(monkeypatch):
    monkeypatch.setattr(spatial._tree, "MOST_LISTED", 50)
    (ours, theirs), x = trees(cloud(200)), 2 * cloud(30, seed=1)
    assert ours.query_ball_point(x, 0.6).tolist() == theirs.query_ball_point(x, 0.6).tolist()
    assert ours.query_pairs(0.1) == theirs.query_pairs(0.1)


def test_counting_neighbours():
    (a, host_a), (b, host_b) = trees(cloud(50)), trees(cloud(30, seed=1))
    for weights in (None, (np.arange(50.0), None), (np.arange(50.0), np.arange(30.0))):
        for cumulative in (True, False):
            options = [0.1, 0.3, 0.5], 2, weights, cumulative
            expected = host_a.count_neighbors(host_b, *options)
            np.testing.assert_array_equal(
                a.count_neighbors(b, *options).get(), expected, strict=True
            )


def test_a_tree_pickles_and_outlives_writes_to_its_data():
    data = xp.asarray(cloud(40))
    tree = spatial.cKDTree(data)
    data[:] = 0
    check_query(pickle.loads(pickle.dumps(tree)), scipy.spatial.KDTree(cloud(40)), cloud(5, seed=1))


@pytest.mark.parametrize("name", ["data", "n", "m", "leafsize", "boxsize", "mins", "maxes"])
def test_a_tree_cannot_be_changed(name):
    tree = spatial.KDTree(cloud(9), boxsize=1)
    with pytest.raises(AttributeError):
        setattr(tree, name, 0)
    if isinstance(value := getattr(tree, name), xp.ndarray):
        with pytest.raises(ValueError, match="read-only"):
            value[:] = 0


def test_refusals():
    for data, options in [
        ([1, 2], {}),
        ([[np.nan]], {}),
        ([[1]], {"leafsize": 0}),
        ([[1]], {"boxsize": 1}),
    ]:
        with pytest.raises(ValueError):
            spatial.KDTree(data, **options)
    tree = spatial.KDTree(cloud(5))
    for options in [
        {"x": [1, 2]},
        {"x": [1, 2, np.inf]},
        {"k": 0},
        {"k": None},
        {"p": 0.5},
        {"workers": 0},
    ]:
        with pytest.raises(ValueError):
            tree.query(**{"x": [1, 2, 3]} | options)


@pytest.mark.kernels
@pytest.mark.parametrize(
    ("dimensions", "p", "period"), [(3, 2, np.inf), (4, np.inf, 1), (5, 1.5, 1)]
)
def test_the_kernels_find_what_the_cpu_device_does(dimensions, p, period):
    data, x = cloud(517, dimensions).round(1) % 1, cloud(270, dimensions, seed=1).round(1) % 1
    tree = spatial._tree.Tree.of(
        xp.asarray(data, device="cpu"), 4, xp.full(dimensions, float(period), device="cpu")
    )

    def search(device, task, limit, extra, out):
        given = *[a.get() for a in tree], x, np.full(len(x), limit), extra, out
        arrays = [xp.asarray(a, device=device) for a in given]
        run("search_tree", *arrays, p=p, task=task)
        return [a.get() for a in arrays[-2:]]

    def on_both(*args):
        return [search(device, *args) for device in (None, "cpu")]

    for k, limit in [(1, np.inf), (12, 0.123)]:
        ours, expected = on_both("nearest", limit, np.zeros((270, k)), np.zeros((270, k), int))
        np.testing.assert_allclose(ours[0], expected[0], 1e-14)
        assert p == 1.5 or ours[1].tolist() == expected[1].tolist()  # `pow` may round ties apart
    (_, counts), (_, expected) = on_both("count", 0.234, *np.zeros((2, 270), int))
    assert counts.tolist() == expected.tolist()
    lists = on_both("list", 0.234, counts.cumsum() - counts, np.zeros(counts.sum(), int))
    ours, expected = (np.sort(np.arange(270).repeat(counts) * 1000 + labels) for _, labels in lists)
    assert ours.tolist() == expected.tolist()


@pytest.mark.gpu
def test_a_million_points():
    (ours, theirs), x = trees(cloud(10**6)), cloud(10**5, seed=1)
    check_query(ours, theirs, x, 8)
    assert ours.query_ball_point(x, 0.01).tolist() == theirs.query_ball_point(x, 0.01).tolist()
    equal = xp.zeros((10**6, 2))
    assert (spatial.KDTree(equal).query(equal, 2)[1] == xp.arange(2)).all()


@pytest.mark.parametrize("container", ["coo_array", "coo_matrix", "dok_array", "dok_matrix"])
def test_each_sparse_container(container):
    tree = spatial.KDTree([[0], [1], [3]])
    table = tree.sparse_distance_matrix(tree, 2, output_type=container)
    assert (type(table).__name__, xp.sparse.issparse(table)) == (container, "coo" in container)
    assert table.toarray().tolist() == [[0, 1, 0], [1, 0, 2], [0, 2, 0]]
