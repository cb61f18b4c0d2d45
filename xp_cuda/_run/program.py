"""Running a script or a module as `__main__`."""

import builtins
import contextlib
import dataclasses
import importlib.util
import os
import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from multiprocessing import spawn
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

import xp_cuda as xp
from xp_cuda._core.call_site import own_packages
from xp_cuda._core.forking import give_arrays_to_forks
from xp_cuda._run import cupy, importing, rewriting, spawning, tracebacks
from xp_cuda._run.settings import SETTINGS, Settings

_PROFILED_LINES = 20

_former_mains: list[ModuleType] = []  # one of them is still running


def start(settings: Settings) -> None:
    """Have the user's modules rewritten from now on, in this process and in its workers."""
    is_first = not SETTINGS.folder
    vars(SETTINGS).update(dataclasses.asdict(settings))
    own_packages.update(name.partition(".")[0] for name in settings.packages)
    os.environ.setdefault("XP_CUDA_TRANSFERS", "allow")
    if "cupy" not in sys.modules:  # a notebook may have imported the real one
        cupy.install()
    importing.start()
    if is_first:
        spawning.prepare_spawned_with(_resume, SETTINGS)
        give_arrays_to_forks()


def _refuse(message: str, status: int) -> NoReturn:
    print(f"python -m xp_cuda run: {message}", file=sys.stderr)
    raise SystemExit(status)


def _execute(path: str, spec: ModuleSpec | None, name: str = "__main__") -> None:
    loader: Any = spec.loader if spec else SourceFileLoader(name, path)
    module = importlib.util.module_from_spec(spec) if spec else ModuleType(name)
    vars(module).update(__name__=name, __file__=path, __loader__=loader, __builtins__=builtins)
    vars(module).setdefault("__cached__", None)
    tree = importing.parsed(loader.get_data(path), path)
    if rewriting.uses_cupy(tree):
        importing.stop()  # a CuPy program means the host when it says NumPy
        xp.stand_in_for_cupy()
    code = importing.compiled(tree, path)
    _former_mains.append(sys.modules["__main__"])
    sys.modules["__main__"] = sys.modules["__mp_main__"] = module  # as `multiprocessing` has it
    exec(code, vars(module))


def _find_main(name: str) -> ModuleSpec:
    """Find what `python -m` would run. That imports the packages which hold it."""
    try:
        spec = importlib.util.find_spec(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        spec = None
    if spec is not None and spec.submodule_search_locations is not None:
        return _find_main(f"{name}.__main__")
    if spec is None:
        _refuse(f"No module named {name}", 1)
    if not str(spec.origin).endswith(".py"):
        _refuse(f"{name} has no Python source", 1)
    return spec


def _resume(settings: Settings, preparation: dict[str, Any]) -> None:
    """Import the main module in a spawned worker, in the place of `multiprocessing`."""
    path = preparation.pop("init_main_from_path", None)
    name = preparation.pop("init_main_from_name", None)
    spawn.prepare(preparation)
    start(settings)
    if path and Path(path).stem != "ipython":
        _execute(path, None, "__mp_main__")
    elif name and name.rpartition(".")[2] != "__main__":  # those have no guard against a rerun
        spec = _find_main(name)
        _execute(str(spec.origin), spec, "__mp_main__")


@contextlib.contextmanager
def _profiled() -> Iterator[None]:
    """Print the profile when the program ends, however it does."""
    parent, stack = os.getpid(), contextlib.ExitStack()
    report = stack.enter_context(xp.profile())
    try:
        yield
    finally:
        if os.getpid() == parent:
            stack.close()
            costliest = sorted(report.lines.items(), key=lambda item: -item[1].seconds)
            report.lines = {
                site: line
                for rank, (site, line) in enumerate(costliest)
                if rank < _PROFILED_LINES or line.on_cpu
            }
            sys.stdout.flush()
            print(f"\n{report}", file=sys.stderr)


def _put_first_on_path(folder: str) -> None:
    if not sys.flags.safe_path:  # `-m xp_cuda` has put the working folder there
        sys.path[0] = folder


def _check_packages(settings: Settings) -> None:
    for name in settings.packages:
        if importlib.util.find_spec(name.partition(".")[0]) is None:
            _refuse(f"--package: No module named {name}", 2)


def _run_module(name: str, settings: Settings) -> None:
    _check_packages(settings)
    packages = (*settings.packages, name.partition(".")[0])
    start(dataclasses.replace(settings, folder=os.path.realpath("."), packages=packages))
    sys.argv[0] = "-m"
    spec = _find_main(name)
    sys.argv[0] = str(spec.origin)
    _execute(sys.argv[0], spec)


def _run_script(script: str, settings: Settings) -> None:
    path = os.path.join(os.getcwd(), script)
    folder = os.path.dirname(os.path.realpath(path))
    if spec := PathFinder.find_spec("__main__", [path]):  # a folder, or a zip file
        folder, path = os.path.realpath(path), str(spec.origin)
    elif os.path.isdir(path) or not os.path.exists(path):
        _refuse(f"can't open file {path!r}: it is no script, nor a folder with __main__.py", 2)
    _put_first_on_path(folder)
    _check_packages(settings)
    start(dataclasses.replace(settings, folder=folder))
    _execute(path, spec)


def run(command: Sequence[str], is_module: bool, settings: Settings, profile: bool) -> None:
    """Run a program, given with its arguments. Its exceptions and its exit pass through."""
    sys.argv[:] = command
    try:
        with _profiled() if profile else contextlib.nullcontext():
            (_run_module if is_module else _run_script)(command[0], settings)
    except BaseException:
        tracebacks.hide_our_frames()
        raise
