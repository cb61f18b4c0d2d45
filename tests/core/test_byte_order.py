import hashlib
import io

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import DTYPES, assert_same, sample

WIDE = [dtype for dtype in DTYPES if np.dtype(dtype).itemsize > 1]
REQUESTS = [
    lambda np, a, big: a.astype(big),
    lambda np, a, big: a.astype(big, copy=False),
    lambda np, a, big: a[0, 0, ...].astype(big),
    lambda np, a, big: np.asarray(a, big),
    lambda np, a, big: np.array([[1, 2]], big),
    lambda np, a, big: np.ascontiguousarray(a.T, big),
    lambda np, a, big: np.ones(3, big),
    lambda np, a, big: np.full(3, 7, big),
    lambda np, a, big: np.full_like(a, 7, big),
    lambda np, a, big: np.arange(1, 5, dtype=big),
    lambda np, a, big: np.linspace(0, 4, 3, dtype=big),
    lambda np, a, big: np.eye(2, dtype=big),
]
DERIVED = [
    lambda a: a,
    lambda a: a.T[::-1],
    lambda a: a.copy(),
    lambda a: a.T.flatten(),
    lambda a: a.T.reshape(-1),
    lambda a: a[[1, 0]],
    lambda a: a[a != 0],
    lambda a: a.real,
    lambda a: a.byteswap(),
    lambda a: a.view("uint8"),
    lambda a: a.getfield("uint8", 1),
]


def warned(call):
    with pytest.warns(UserWarning, match="byte order") as caught:
        result = call()
    assert {warning.filename for warning in caught} == {__file__}
    return result


@pytest.mark.parametrize("dtype", ["int16", "float32", "complex128"])
@pytest.mark.parametrize("request_", REQUESTS)
def test_a_byte_order_that_is_asked_for_is_written(request_, dtype, tmp_path):
    host, big = sample((2, 3), dtype), np.dtype(dtype).newbyteorder()
    ours, theirs = warned(lambda: request_(xp, xp.asarray(host), big)), request_(np, host, big)
    assert_same(ours, theirs.astype(dtype))
    ours.tofile(tmp_path / "raw")
    expected = np.asarray(theirs, big).tobytes()
    assert ours.tobytes() == (tmp_path / "raw").read_bytes() == expected


@pytest.mark.parametrize("dtype", WIDE)
@pytest.mark.parametrize("derive", DERIVED)
def test_an_upload_remembers_its_byte_order(derive, dtype):
    host = sample((2, 3), dtype).astype(np.dtype(dtype).newbyteorder())
    array = xp.asarray(host)
    assert warned(lambda: derive(array).tobytes()) == derive(host).tobytes()


def test_arithmetic_and_casts_give_native_bytes():
    host = np.arange(3, dtype=">i4")
    for make in (
        lambda np, a: a + a,
        lambda np, a: a.astype("i4"),
        lambda np, a: np.full(3, a, "i4"),
    ):
        assert make(xp, xp.asarray(host)).tobytes() == make(np, host).tobytes()


def test_filling_an_array_of_the_other_order():
    record = warned(lambda: xp.zeros(2, ">u2"))
    record[0] = 1
    record += 1
    assert bytes(record) == b"\0\2\0\1"


@pytest.mark.parametrize("source", ["<i4", ">i4"])
@pytest.mark.parametrize(
    "read",
    [
        lambda a: a.view(">u2"),
        lambda a: a.view(">u4"),
        lambda a: a.view(">i4"),
        lambda a: a.view("u1").view(">i8"),
        lambda a: a.getfield(">i2", 2),
        lambda a: a.byteswap().view(a.dtype.newbyteorder()),
    ],
)
def test_reading_bytes_in_the_other_order(read, source):
    host = np.array([1, -70000], source)
    assert warned(lambda: read(xp.asarray(host))).tolist() == read(host).tolist()


@pytest.mark.parametrize("source", ["<i4", ">i4"])
@pytest.mark.parametrize("field", ["<i2", ">i2"])
def test_setfield(field, source):
    host = np.array([1, -70000], source)
    array = xp.asarray(host)
    array.setfield(258, field, 2)
    host.setfield(258, field, 2)
    assert array.tolist() == host.tolist()


def test_other_requests_warn_and_sharing_is_refused():
    assert warned(lambda: xp.concatenate([xp.ones(1)], dtype=">f4")).tolist() == [1]
    with pytest.raises(ValueError, match="byte order"):
        xp.asarray(np.ones(2, ">f4"), device="cpu", copy=False)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(), (0,), (3,), (2, 3)])
def test_bytes(shape, dtype):
    host = np.asarray(abs(sample(shape, dtype))).astype(dtype)
    assert bytes(xp.asarray(host).T) == bytes(host.T)


def test_what_needs_a_buffer_says_so():
    a = xp.asarray([1, 2], "int16")
    for call in (io.BytesIO().write, hashlib.sha256, memoryview):
        with pytest.raises(TypeError, match=r"bytes-like|buffer"):
            call(a)
    with pytest.warns(UserWarning, match="tobytes"):
        bytearray(a)
    assert bytearray(a.astype("uint8")) == b"\1\2"


def test_the_native_order_can_be_asked_for():
    host = np.array([1, 2], ">f4")
    x = xp.asarray(host)
    for native in (xp.asarray(x, "=f4"), xp.ascontiguousarray(x, "f4"), x.astype("f4", copy=False)):
        assert native.tobytes() == host.astype("=f4").tobytes()
