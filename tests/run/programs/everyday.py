"""Prints the same under `python` and under `run`. Each case is a function, shown by name."""

import array
import copy
import ctypes
import datetime
import fractions
import functools
import hashlib
import io
import json
import numbers
import pickle
import random
import sqlite3
import statistics
import threading
import unittest

import numpy as np
import numpy.linalg as la
import numpy.typing as npt
from numpy import add, zeros
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial import Polynomial
from showing import case, show_all

x: npt.NDArray[np.float64] = np.arange(6.0)
labels = np.array([0, 1, 0, 2, 1, 0])
names = np.array(["a", "bb", "ccc"])


@case
def imports():
    yield np.__name__, np.__version__, la is np.linalg, zeros is np.zeros, add is np.add
    yield la.norm(x), sliding_window_view(x, 5), hasattr(np, "asnumpy"), "sum" in dir(np)
    yield np.sum.__name__, np.finfo(np.float32).eps, np.emath.sqrt(-4.0)


@case
def where_the_standard_differs():
    values, vectors = la.eig(np.array([[2.0, 1], [0, 3]]))
    yield np.sort(values), vectors.dtype, la.eigvals([[0, 1], [-1, 0]]).dtype
    yield la.pinv(np.diag([1, *[2e-15] * 19]))[1, 1] > 0, la.pinv(np.diag([1, 1e-3]), rtol=0.1)


@case
def strings():
    yield names[labels], names[labels[:3] > 0], np.where(x > 2, "high", "low"), names[labels[3]]
    yield np.unique(names[labels], return_counts=True), np.char.upper(names), np.argsort(names)
    yield x.astype(str), labels.astype("U1"), np.concatenate([names, labels]), np.isin(names, ["a"])
    yield np.r_[names, names], np.full(2, "z"), np.array(["1.5", "2"]).astype(float) * x[:2]
    yield "-" * labels.sum(), labels == "a", np.select([x > 3], ["big"], "small")
    yield np.genfromtxt(io.StringIO("a,1\nb,2"), delimiter=",", dtype=None)
    yield np.fromiter(iter("ab"), "U1"), np.loadtxt(["a b"], dtype=str)
    yield np.vectorize(lambda v: f"{v:.1f}")(x), np.apply_along_axis(str, 0, np.eye(2))


@case
def dates():
    days = np.arange("2024-01-01", "2024-01-07", dtype="datetime64[D]")
    yield days + labels, labels + days, np.datetime64("2024-02-28") + labels, np.diff(days)
    yield labels * np.timedelta64(1, "h"), labels.astype("datetime64[s]"), np.max(days)
    yield np.maximum.accumulate(days), np.add(days, 1), np.isnat(days), np.busday_count(*days[:2])
    yield datetime.timedelta(seconds=x.mean()), datetime.timedelta(days=1) * x[2]


@case
def records():
    table = np.zeros(6, [("id", int), ("weight", float)])
    table["id"], table["weight"] = labels, x
    table["weight"] += x
    yield np.sort(table, order="id"), np.sum(table["weight"]), np.rec.fromarrays([labels, x]).f1
    pairs = np.arange(4.0)
    pairs.view([("re", float), ("im", float)])["im"] = -1
    yield pairs


@case
def objects():
    yield np.array([1, None, "a"]), np.empty(2, object), labels * fractions.Fraction(1, 3)
    yield labels.astype(object) * 10**30, np.array([2**70]), np.zeros(2, np.longdouble)
    yield np.frompyfunc(max, 2, 1)(x, 2), np.sum([fractions.Fraction(1, 2)] * 3), labels == object()
    yield np.prod(np.arange(1, 25), dtype=object), labels.sum(dtype=object)


@case
def masked():
    m = np.ma.masked_greater(x, 3)
    yield m.mean(), np.mean(m), np.sqrt(m), x + m, m + x, np.ma.log(x), x.dot(m), np.asarray(m)
    yield np.log(np.ma.array(x)).mask, np.add.reduce(m)


@case
def other_classes():
    matrix = np.matrix([[1.0, 2.0], [3.0, 4.0]])
    yield matrix * np.eye(2), np.eye(2) * matrix, la.inv(matrix), np.transpose(matrix)
    yield matrix @ np.eye(2), matrix + x[:2], np.eye(2) @ matrix
    yield Polynomial.fit(x, x**2, 2)(x).round(6) + 0, np.poly1d([1, 2])(x)
    yield np.polynomial.legendre.legval(x, [1, 2]), np.cross(x[:3], x[3:])

    class Tagged(np.ndarray):
        def __new__(cls, values, tag):
            made = np.asarray(values).view(cls)
            made.tag = tag
            return made

        def __array_finalize__(self, source):
            self.tag = getattr(source, "tag", None)

    tagged = Tagged([1.0, 4.0], "metres")
    yield np.sqrt(tagged).tag, (x[:2] * tagged).tag, isinstance(x, Tagged), tagged.view(np.ndarray)


@case
def type_tests():
    total, count = x.sum(), labels.sum()
    for value in (x, names, total, count, x[0] > 1, np.array(1.0), 1.0):
        kinds = np.ndarray, float, int, np.floating, np.integer, np.generic, numbers.Real, np.bool_
        yield [isinstance(value, kind) for kind in (*kinds, (list, np.ndarray), int | np.ndarray)]
        yield type(value), type(value) is np.ndarray, np.isscalar(value)
    yield [total, count], issubclass(np.matrix, np.ndarray), isinstance(np.sin, np.ufunc)

    describe = functools.singledispatch(lambda value: "other")
    describe.register(np.ndarray, lambda value: "array")
    yield describe(x), describe(names), describe([])
    match x:
        case np.ndarray():
            yield "matched"
    match total:
        case float():
            yield "a float"
    yield hasattr(total, "__len__"), hasattr(x, "__len__"), hasattr(count, "__iter__")
    unittest.TestCase().assertIsInstance(total, float)


@case
def writes_reach_their_arrays():
    host = np.ndarray((2, 2))
    host[...] = 0
    np.fill_diagonal(host, x[5])
    np.reshape(host, -1)[1] = 7
    np.add(host, x[:2], out=host)
    np.add.at(host, (labels[:2], 0), 1)
    np.copyto(host[0], host[0] * x[2:4])
    host += x[:2]
    np.clip(host, 0, 20, out=host)
    np.cumsum(x[:2], out=host[1])
    yield host
    shared = array.array("d", [0, 0])
    np.frombuffer(shared)[:] = x[1:3]
    yield shared
    y = np.zeros(3)
    with np.nditer(y, op_flags=["readwrite"]) as cells:
        for cell in cells:
            cell[...] = 2
    y += np.ma.array([1, 2, 3])
    y.ctypes.data_as(ctypes.POINTER(ctypes.c_double))[0] = 9
    worker = threading.Thread(target=np.negative, args=(y, y))
    worker.start()
    worker.join()
    yield y
    io.BytesIO(x[:3].tobytes()).readinto(y)
    yield y


@case
def conversions_of_host_memory_are_views():
    memory = array.array("d", [0] * 8)
    host = np.frombuffer(memory)
    np.asarray(memory)[0] = 1
    np.asarray(host, dtype=float)[1] = 2
    np.ascontiguousarray(host)[2] = 3
    np.require(host)[3] = 4
    np.ravel(host.view(np.memmap))[4] = 5
    yield memory, np.asanyarray(host) is host


@case
def addresses():
    rows, source = np.zeros((3, 20_000)), np.arange(20_000.0)
    addresses = [row.ctypes.data for row in rows]
    for address in addresses:
        ctypes.memmove(address, source.ctypes.data, source.nbytes)
        source += 1
    yield rows.sum(axis=1), source.ctypes.data == source.ctypes.data


class _Store:
    def dumps(self):
        """Not the `dumps` that is called below."""


@case
def functions_reached_indirectly():
    from json import dumps

    yield dumps(x[1]), list(map(json.dumps, x)), functools.partial(json.dumps, indent=1)(x[1])
    yield np.ndarray.sum(x), list(map(np.ndarray.tolist, [x, names])), str.upper("a")
    yield eval("arccosh(2.0)", dict(vars(np)))
    database = sqlite3.connect(":memory:")
    database.execute("create table t(a, b)")
    database.executemany("insert into t values (?, ?)", zip(x, -x, strict=True))
    yield database.execute("select sum(a), min(b) from t").fetchall()
    database.close()


class _Tensor:
    """Like a library's, its operators take NumPy's scalars, and NumPy's leave the work to it."""

    __module__, __array_priority__ = "library", 1000

    def __array__(self, dtype=None, copy=None):
        return np.frombuffer(bytes(8))

    def __array_wrap__(self, *_):
        return "wrapped"

    def __mul__(self, other):
        return "a tensor" if other.__class__ is np.float64 else NotImplemented

    __rmul__ = __mul__


@case
def another_librarys_arrays():
    yield _Tensor() * x[1], x[1] * _Tensor(), np.exp(_Tensor())


@case
def standard_library():
    yield json.dumps({"mean": x.mean(), "all": [x[1], x.tolist()], x[2]: 1}, indent=1)
    yield json.dumps(x, default=lambda value: value.tolist()), statistics.mean(x)
    yield hashlib.sha256(x).hexdigest(), io.BytesIO().write(x), memoryview(x).nbytes
    yield fractions.Fraction(x.mean()), bytearray(labels), np.uint8(x * 2), np.float32(x[1])
    yield pickle.loads(pickle.dumps([x, x.sum(), np.sum, np.sin]))[:2], copy.deepcopy(x)
    yield b"xp_cuda" in pickle.dumps([x, x.sum(), np.sum, np.sin, np.ndarray])


@case
def errors():
    for wrong in (
        lambda: x.reshape(4, 4),
        lambda: np.concatenate([x, np.eye(2)]),
        lambda: x + "a",
        lambda: x + None,
        lambda: np.sqrt("a"),
        lambda: la.inv(np.zeros((2, 2))),
        lambda: np.no_such_name,
        lambda: np.zeros(2, colour="red"),
        lambda: np.apply_along_axis(lambda row: print("called once") + 1, 0, x),
    ):
        try:
            wrong()
        except Exception as error:
            yield type(error).__name__


@case
def seeded():
    np.random.seed(3)
    yield np.random.rand(3), np.random.randint(9), np.random.choice(names), np.random.randn(2)
    pairs = list(zip(np.eye(3), labels, strict=False))
    random.Random(0).shuffle(pairs)
    yield pairs
    np.random.mtrand.shuffle(pairs)
    yield pairs
    rng = np.random.default_rng(4)
    yield rng.random(3), rng.normal(x), rng.permutation(names), rng.choice(x, 2), rng.integers(5)


show_all()
