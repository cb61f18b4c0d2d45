"""Every public signature has real types, but for the few that are listed here."""

import inspect
import typing

import xp_cuda as xp
from tests.fixtures.writing import public_objects

UNTYPED = {
    # The dtype, the key or the file decides.
    "ndarray.item: return",
    "ndarray.tolist: return",
    "scalar_attribute.<locals>.read: return",
    "Selecting.__getitem__: return",
    "DeviceArray.__getitem__: return",
    "load: return",
    # Another library does.
    "ndarray.__array_function__: return",
    "ndarray.__array_ufunc__: return",
    "Arithmetic.__array_ufunc__: return",
    "Container.get: return",
    "DeviceArray.__array_ufunc__: options",
    "DeviceArray.__array_ufunc__: return",
    "DeviceDtype.__from_arrow__: array",
    "DeviceDtype.__from_arrow__: return",
    "NestedSequence.count: value",
}


def members_of(value):
    if not isinstance(value, type):
        return [value._call if isinstance(value, xp.ufunc) else value]
    members = inspect.getmembers_static(value)
    public = [member for name, member in members if name[0] != "_" or name.endswith("__")]
    return [f for x in public for f in ((x.fget, x.fset) if isinstance(x, property) else [x])]


def public_functions():
    """Those that wrap one of NumPy's have its signature, and are left to user_code.py."""
    members = [member for _, value in public_objects() for member in members_of(value)]
    plain = [getattr(member, "__func__", member) for member in members]
    functions = [inspect.unwrap(f) for f in plain if inspect.isfunction(f)]
    package = xp.__path__[0]
    return {
        f for f in functions if inspect.isfunction(f) and inspect.getfile(f).startswith(package)
    }


def test_what_is_still_any():
    functions, found = public_functions(), set()
    assert {xp.sum, xp.ndarray.sum, xp.sparse.csr_array.tocsc, xp.ndarray.base.fget} < functions
    for function in functions:
        hints, name = function.__annotations__, function.__code__.co_qualname
        for part in {*inspect.signature(function).parameters, "return"} - {"self", "cls"}:
            if hints.get(part, "Any") in ("Any", typing.Any):
                found.add(f"{name}: {part}")
    assert found == UNTYPED


def test_no_array_method_hides_its_parameters():
    for name, method in inspect.getmembers(xp.ndarray, inspect.isfunction):
        assert not str(inspect.signature(method)).startswith("(self, /, *args"), name
    assert list(inspect.signature(xp.ones(1).sum).parameters)[:3] == ["axis", "dtype", "out"]


def test_annotations_can_be_evaluated():
    for name in xp.__all__:
        if inspect.isfunction(function := getattr(xp, name)):
            typing.get_type_hints(function)
    assert typing.get_type_hints(xp.sum)["a"] == xp.typing.ArrayLike
    assert typing.get_origin(xp.typing.NDArray[xp.float32]) is xp.ndarray
