"""Array methods that spell the functions for selecting and partitioning."""

from tests.differential.case import Case

CASES = [
    Case("(a > 0).choose([a, b]), a.compress([True, False, True], axis=0)", kinds="i"),
    Case("a.put(i, [1, 2, 3], mode='wrap')", kinds="i"),
    # Only the element at `kth` has a definite place.
    Case("(c := a.copy()).partition(1) or c[..., 1]", kinds="i"),
    Case("np.take_along_axis(a, a.argpartition(1), -1)[..., 1]", kinds="i", empty=False),
]
