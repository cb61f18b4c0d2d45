"""A pytest plugin that gives SciPy's tests the functions of xp_cuda.scipy, and watches each call.

SciPy's own code, and ours, still get SciPy's. A test with an `xp` fixture gets xp_cuda for it.
Any other is written for NumPy: its arrays go to our functions, and the results are downloaded.
"""

import fnmatch
import functools
import importlib
import importlib.util
import inspect
import sys
import tomllib
import traceback
from collections.abc import Callable, Generator, Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path
from types import FrameType, FunctionType
from typing import Any

import numpy as np
import pytest
from scipy._lib._array_api import xp_capabilities_table

import xp_cuda as xp
from conformance.crashes import exit_if_crashed
from xp_cuda._core import transfer
from xp_cuda._core.views import have_one_base
from xp_cuda._engine import SETTINGS, materialize_all
from xp_cuda._interop.host_call import mapped
from xp_cuda.scipy._driving import Bridged
from xp_cuda.scipy._mirror import KINDS
from xp_cuda.scipy.results import Solution

# A test's own reference for `filtfilt`, which an optimiser calls 30,000 times. It gets SciPy's.
_REFERENCE = "filtfilt_gust_opt_func"
_OPERATORS = ("__init__", "__call__", "__matmul__", "__rmatmul__", "__mul__", "__rmul__")

notes: dict[str, str] = {}
_data_names: dict[str, Sequence[str]] = {}  # by function: the first that it has is its data
_falling_back: set[str] = set()
_driven: set[str] = set()
_for_numpy = [True]  # not a ContextVar: some tests start threads
_running: ContextVar[tuple[str, Any]] = ContextVar("the native call and its data", default=("", 0))


class _LenientPolicy:
    """Stands in for the variable that holds the policy: a test's callback may do what it likes."""

    def __init__(self, policy: ContextVar[Any]) -> None:
        self._get, self.set, self.reset = policy.get, policy.set, policy.reset

    def get(self) -> Any:
        for frame, _ in traceback.walk_stack(sys._getframe()):
            if frame.f_code is _run_native.__code__:
                break
            if frame.f_code.co_name in _falling_back:
                notes["host fallback"] = "yes"
                return "allow"
            if frame.f_code is Bridged.__call__.__code__:
                return "allow"
            if ".tests." in frame.f_globals.get("__name__", "") and _running.get()[0]:
                return "allow"
        return self._get()


def _data_among(function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
    if type(function) is not FunctionType:
        return None
    given = dict(zip(inspect.signature(function).parameters, args, strict=False)) | kwargs
    names = _data_names.get(function.__name__, ("x",))
    data = next((given[name] for name in names if name in given), None)
    return data if sum(value is data for value in given.values()) == 1 else None


def _run_native(function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
    token = _running.set((getattr(function, "__name__", ""), _data_among(function, args, kwargs)))
    try:
        with xp.transfer_policy("raise"):
            return function(*args, **kwargs)
    except xp.TransferError as error:
        notes["download"] = str(error).partition(". ")[0]
        raise
    finally:
        _running.reset(token)


def _watch_explicit_downloads() -> None:
    """A native function may fetch its coefficients, but not its data."""
    get = xp.ndarray.get

    def watched(array: xp.ndarray, *args: Any, **kwargs: Any) -> np.ndarray:
        name, data = _running.get()
        if isinstance(data, xp.ndarray) and array.size > 1 and have_one_base(array, data):
            notes["download"] = f"{name} downloads its data"
        return get(array, *args, **kwargs)

    xp.ndarray.get = watched


def _downloaded(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype == object:  # from `ndimage.histogram`
        return np.frompyfunc(_downloaded, 1, 1)(value)
    if hasattr(type(value), "_theirs"):  # a frozen distribution, whose class has no public name
        _watch_class(type(value))
    if isinstance(value, Solution):  # nor has that of `solve_ivp`'s dense output
        _watch_class(Solution)
    if xp.sparse.issparse(value):
        return value.get()
    if not isinstance(value, xp.ndarray):
        return value
    host = value.get()
    host.flags.writeable = value.flags.writeable
    return host[()] if xp.isscalar(value) else host


def _is_a_library(frame: FrameType) -> bool:
    module = frame.f_globals.get("__name__", "")
    return module.startswith(("scipy.", "xp_cuda.", __name__)) and ".tests." not in module


def _for_the_test(result: Any) -> Any:
    return mapped(_downloaded, result) if _for_numpy[0] else result


def _call_for_the_test(ours: Any, kind: str, args: Any, kwargs: dict[str, Any]) -> Any:
    notes[kind] = "yes"
    result = _run_native(ours, args, kwargs) if kind == "native" else ours(*args, **kwargs)
    return _for_the_test(result)


def _switch(theirs: Any, ours: Any, kind: str) -> Callable[..., Any]:
    @functools.wraps(ours)
    def switch(*args: Any, **kwargs: Any) -> Any:
        caller = sys._getframe(1)
        if _is_a_library(caller) and caller.f_globals["__name__"] != __name__:
            is_ours = caller.f_globals["__name__"].startswith("xp_cuda.")
            if is_ours and _running.get()[0] == ours.__name__ not in _driven:
                notes["download"] = f"{ours.__name__} calls SciPy's"
            return theirs(*args, **kwargs)
        if caller.f_code.co_name == _REFERENCE:
            return theirs(*args, **kwargs)
        return _call_for_the_test(ours, kind, args, kwargs)

    if theirs in xp_capabilities_table:
        xp_capabilities_table[switch] = xp_capabilities_table[theirs]
    return switch


class _Switched:
    """Stands for a ufunc, or for an object with methods, such as a distribution."""

    def __init__(self, theirs: Any, ours: Any) -> None:
        self._theirs, self._ours = theirs, ours

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if _is_a_library(sys._getframe(1)):
            return self._theirs(*args, **kwargs)
        return _call_for_the_test(self._ours, "native", args, kwargs)

    def __getattr__(self, name: str) -> Any:
        if _is_a_library(sys._getframe(1)) or not hasattr(self._ours, name):
            return getattr(self._theirs, name)
        value = getattr(self._ours, name)
        if callable(value) and name[0] != "_":
            return lambda *args, **kwargs: _call_for_the_test(value, "native", args, kwargs)
        return value


@functools.cache
def _watch_class(ours: type) -> None:
    """Treat what a test calls or reads of an instance as it does a function's call."""

    def watched(method: Any) -> Any:
        @functools.wraps(method)
        def call(*args: Any, **kwargs: Any) -> Any:
            if _is_a_library(sys._getframe(1)):
                return method(*args, **kwargs)
            return _call_for_the_test(method, "native", args, kwargs)

        return call

    def attribute(self: Any, name: str) -> Any:
        try:
            value = object.__getattribute__(self, name)
        except AttributeError:
            if not hasattr(ours, "_theirs") or name[0] == "_":
                raise
            value = ours.__getattr__(self, name)  # a frozen distribution's fallback
            return watched(value) if callable(value) else value
        is_hidden = not isinstance(value, xp.ndarray | tuple) or _is_a_library(sys._getframe(1))
        return value if is_hidden else _for_the_test(value)

    for name in dir(ours):
        method = inspect.getattr_static(ours, name)
        if type(method) is FunctionType and (name[0] != "_" or name in _OPERATORS):
            setattr(ours, name, watched(method))
        elif type(method) is classmethod and name[0] != "_":
            setattr(ours, name, classmethod(watched(method.__func__)))
    ours.__getattribute__ = attribute


def _stand_in(theirs: Any, ours: Any, kind: str) -> Any:
    if inspect.isfunction(ours):
        return _switch(theirs, ours, kind)
    if kind != "native" or inspect.ismodule(ours):
        return theirs
    stand_in = ours if isinstance(ours, type) else _Switched(theirs, ours)
    if theirs in xp_capabilities_table:
        xp_capabilities_table[stand_in] = xp_capabilities_table[theirs]
    return stand_in


def _namespaces(path: str, private: Sequence[str]) -> Iterator[dict[str, Any]]:
    """A private module need not be in every release."""
    yield vars(importlib.import_module(f"scipy.{path}"))
    for name in private:
        if importlib.util.find_spec(f"scipy.{path}.{name.partition('.')[0]}"):
            yield vars(importlib.import_module(f"scipy.{path}.{name}"))


def _install(tables: dict[str, Any]) -> None:
    modules = {path: importlib.import_module(f"xp_cuda.scipy.{path}") for path in tables}
    for path, module in modules.items():
        kinds = {name: kind for name, kind in KINDS[path].items() if kind != "SciPy's"}
        _falling_back.update(tables[path].get("falling_back", ()))
        _driven.update(tables[path].get("driven", ()))
        for name, kind in kinds.items():
            ours = getattr(module, name)
            _data_names[name] = tables[path].get("data", ())
            if kind == "native" and isinstance(ours, type):
                _watch_class(ours)
        for names in _namespaces(path, tables[path].get("private", ())):
            for name in kinds.keys() & names.keys():
                names[name] = _stand_in(names[name], getattr(module, name), kinds[name])


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--skip", action="append", default=[], metavar="PATTERN=WHY")
    parser.addoption("--part", type=Path, required=True)
    parser.addoption("--simulate", action="store_true")


def pytest_configure(config: pytest.Config) -> None:
    _install(tomllib.loads(config.option.part.read_text("utf-8"))["module"])
    _watch_explicit_downloads()
    transfer._policy = _LenientPolicy(transfer._policy)


@pytest.fixture(scope="session", autouse=True)
def _simulator(pytestconfig: pytest.Config) -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        if pytestconfig.option.simulate:
            from tests.simulator import Simulator

            Simulator(Path(__file__).parents[1] / ".pytest_cache/d/simulator").install(patch)
            patch.setattr(SETTINGS, "tape", False)
        yield
        materialize_all()


@pytest.hookimpl(tryfirst=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """SciPy skips no test for a backend that it does not know, so those for CuPy run too."""
    if "xp" in metafunc.fixturenames:
        marker = pytest.mark.parametrize("xp", [xp], ids=["xp"], indirect=True)
        metafunc.definition.add_marker(marker)


def _is_for_numpy(item: pytest.Function) -> bool:
    markers = [*item.iter_markers("skip_xp_backends"), *item.iter_markers("xfail_xp_backends")]
    return "xp" not in item.fixturenames or any(
        x.kwargs.get("np_only") and "cupy" not in x.kwargs.get("exceptions", ()) for x in markers
    )


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Function]) -> None:
    for item in items:
        if "xp" in item.fixturenames and _is_for_numpy(item):
            item.callspec.params["xp"] = np
        for pattern, _, why in (option.partition("=") for option in config.option.skip):
            if fnmatch.fnmatchcase(item.nodeid, f"*{pattern}*"):
                item.add_marker(pytest.mark.skip(reason=why))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Function) -> Generator[None, Any, Any]:
    notes.clear()
    _for_numpy[0] = _is_for_numpy(item)
    return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call() -> Generator[None, Any, Any]:
    try:
        return (yield)
    finally:
        exit_if_crashed()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(item: pytest.Function, call: pytest.CallInfo[None]) -> None:
    if call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception):
        error = call.excinfo.value
        notes["error"] = " ".join(f"{type(error).__name__}: {error}".split())[:300]
        lines = [x.lineno for x in traceback.extract_tb(call.excinfo.tb) if "/tests/" in x.filename]
        notes["place"] = f"line {lines[-1]}" if lines else ""
    if call.when == "teardown":
        item.user_properties += notes.items()
