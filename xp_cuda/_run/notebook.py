"""`%load_ext xp_cuda`."""

import ast
import builtins
import contextlib
import functools
import importlib
import os
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from xp_cuda._run import arrays, hooks, importing, program, rewriting, tracebacks
from xp_cuda._run.settings import Settings
from xp_cuda._run.stand_ins import stand_in

_undoing = contextlib.ExitStack()


class _Cells:
    """IPython gives it each cell's tree. Once one needs the real NumPy, the rest keep that."""

    def __init__(self, shell: Any) -> None:
        self._shell, self._rewrites = shell, True

    def visit(self, tree: ast.Module) -> ast.Module:
        if self._rewrites and rewriting.needs_real_numpy(tree):
            self._rewrites = False
            _rebind(self._shell, importlib.import_module)
        return ast.fix_missing_locations(rewriting.rewritten(tree)) if self._rewrites else tree


def _rebind(shell: Any, module_named: Callable[[str], ModuleType]) -> None:
    for name, value in list(shell.user_ns.items()):
        is_module = isinstance(value, ModuleType)
        if is_module and value.__name__.partition(".")[0] in rewriting.REPLACED:
            shell.user_ns[name] = module_named(value.__name__)


def _show_traceback(
    show: Callable[..., None], exc_tuple: Any = None, *args: Any, **kwargs: Any
) -> None:
    if error := exc_tuple[1] if exc_tuple else sys.exception():
        exc_tuple = tracebacks.without_our_frames(error)
    show(exc_tuple, *args, **kwargs)


def load(shell: Any) -> None:
    if "XP_CUDA_TRANSFERS" not in os.environ:
        _undoing.callback(os.environ.pop, "XP_CUDA_TRANSFERS", None)
    program.start(Settings(os.path.realpath(".")))
    _undoing.callback(setattr, shell, "showtraceback", shell.showtraceback)
    shell.showtraceback = functools.partial(_show_traceback, shell.showtraceback)
    setattr(builtins, rewriting.HOOKS, hooks)  # which survives `%reset`
    shell.push({rewriting.HOOKS: hooks}, interactive=False)
    shell.ast_transformers.append(_Cells(shell))
    _rebind(shell, hooks.module)


def unload(shell: Any) -> None:
    shell.ast_transformers[:] = [x for x in shell.ast_transformers if not isinstance(x, _Cells)]
    _undoing.close()
    importing.stop()
    arrays.stop_imitating()
    stand_in.cache_clear()
    _rebind(shell, importlib.import_module)
