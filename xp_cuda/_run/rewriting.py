"""Rewriting the user's code, as a syntax tree, to go through `hooks`. Lines and columns are kept.

import numpy as np      is followed by   np = hooks.module("numpy")
f(x)                    becomes          hooks.route(f)(x)
isinstance(x, float)    becomes          hooks.is_instance(x, float)
type(x)                 becomes          hooks.type_of(x)
hasattr(x, "__len__")   becomes          hasattr(hooks.numpy_scalar(x), "__len__"), as in a `match`
map(f, x)               becomes          map(hooks.route(f), x)
frame["a"] = x          becomes          hooks.container(frame)["a"] = x

In a module that imports PyTorch, any variable may be a tensor, so all subscripts and methods go so.
"""

import ast
import builtins
from collections.abc import Iterator
from types import FunctionType
from typing import Any

import xp_cuda as xp

HOOKS = "__xp_cuda__"
"""The global by which rewritten code knows `hooks`. It marks a module as the user's."""

REPLACED = ("numpy", "scipy")
KEPT = frozenset(
    {"broadcast", "finfo", "frombuffer", "iinfo", "ndenumerate", "show_config", "show_runtime"}
    | {"vectorize"}
)
"""Names that stay NumPy's. Ours would differ, and gain nothing: the work is the host's anyway."""

_CUPY, _NUMBA = {"cupy", "cupyx"}, {"numba"}
_TYPE_TESTS = {"isinstance": "is_instance", "type": "type_of"}
# Calls that keep our arrays as they are, and are too quick to bear a detour.
_BUILTINS = frozenset(dir(builtins)) - {"bytearray", "memoryview"}
_CONTAINERS_METHODS = frozenset({"add", "append", "extend", "get", "pop", "setdefault"})
_OUR_FUNCTIONS = frozenset(
    name
    for name, value in vars(xp).items()
    if isinstance(value, FunctionType | xp.ufunc)
    and value.__module__.startswith("xp_cuda")
    and name not in KEPT
)
_ARRAYS_METHODS = frozenset(
    {"all", "any", "argmax", "argmin", "copy", "cumsum", "flatten", "item", "max", "mean"}
    | {"min", "ravel", "reshape", "squeeze", "std", "sum", "swapaxes", "transpose", "var"}
)
_NEVER_ARRAYS = frozenset({"bytes", "dict", "list", "set", "slice", "str", "tuple"})
_QUICK_MODULES = ("math", "cmath")
# These may need NumPy or SciPy, whatever their arguments.
_METHODS_ALWAYS_ROUTED = ("astype", "resample", "rvs", "view")
_INDEXERS = ("at", "iat", "iloc", "loc")


def _imports(tree: ast.AST) -> Iterator[tuple[str, str]]:
    """Yield each name that an import binds, after the module that it comes from."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((x.name, x.asname or x.name.partition(".")[0]) for x in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from ((f"{node.module}.{x.name}", x.asname or x.name) for x in node.names)


def _packages(tree: ast.AST) -> set[str]:
    return {source.partition(".")[0] for source, _ in _imports(tree)}


def uses_cupy(tree: ast.AST) -> bool:
    return not _CUPY.isdisjoint(_packages(tree))


def needs_real_numpy(tree: ast.AST) -> bool:
    """CuPy's users tell host from device by the library, and Numba compiles NumPy's functions."""
    return not (_CUPY | _NUMBA).isdisjoint(_packages(tree))


def _root(node: ast.expr) -> str | None:
    """Return the `a` of `a.b.c`."""
    return _root(node.value) if isinstance(node, ast.Attribute) else getattr(node, "id", None)


def _names_no_number(kinds: ast.expr) -> bool:
    parts = kinds.elts if isinstance(kinds, ast.Tuple) else [kinds]
    return all(isinstance(x, ast.Name) and x.id in _NEVER_ARRAYS for x in parts)


def _hook_for_first_argument(builtin: str, arguments: list[ast.expr]) -> str | None:
    match builtin, arguments:
        case "map", [ast.Name() | ast.Attribute(), *_]:
            return "route"
        case "hasattr", [_, ast.Constant("__iter__" | "__len__")]:
            return "numpy_scalar"
    return None


def _hook(name: str, *arguments: ast.expr, at: ast.AST) -> ast.Call:
    hooks = ast.copy_location(ast.Name(HOOKS, ast.Load()), at)
    function = ast.copy_location(ast.Attribute(hooks, name, ast.Load()), at)
    return ast.copy_location(ast.Call(function, list(arguments), []), at)


def _statement(source: str, model: ast.AST) -> ast.stmt:
    (statement,) = ast.parse(source).body
    for part in ast.walk(statement):
        ast.copy_location(part, model)
    return statement


class _Rewriter(ast.NodeTransformer):
    def __init__(self, tree: ast.AST) -> None:
        imports = list(_imports(tree))
        self._imported = {name for _, name in imports}
        functions: set[str] = set()
        others = set(self._imported)
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                (others if node.decorator_list else functions).add(node.name)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                others.add(node.id)
            elif isinstance(node, ast.arg):
                others.add(node.arg)
        self._defined, self._bound = functions - others, functions | others
        self._has_tensors = "torch" in _packages(tree)
        self._numpy = {name for source, name in imports if source == "numpy"}
        self._quick = {name for source, name in imports if source.split(".")[0] in _QUICK_MODULES}

    def visit_Import(self, node: ast.Import) -> list[ast.stmt]:
        bound = {}
        for alias in node.names:
            if (package := alias.name.partition(".")[0]) in REPLACED:
                bound[alias.asname or package] = alias.name if alias.asname else package
        lines = [f"{name} = {HOOKS}.module({source!r})" for name, source in bound.items()]
        return [node, *[_statement(line, node) for line in lines]]

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        if node.level or (node.module or "").partition(".")[0] not in REPLACED:
            return [node]
        lines = [
            f"{HOOKS}.import_all({node.module!r})"
            if alias.name == "*"
            else f"{alias.asname or alias.name} = {HOOKS}.module({node.module!r}).{alias.name}"
            for alias in node.names
        ]
        return [node, *[_statement(line, node) for line in lines]]

    def _stays_direct(self, call: ast.Call) -> bool:
        callee = call.func
        if isinstance(callee, ast.Name):
            name = callee.id
            is_builtin = name in _BUILTINS and name not in self._bound
            return is_builtin or name in self._defined or name in self._quick
        if not isinstance(callee, ast.Attribute):
            return False
        owner = callee.value.id if isinstance(callee.value, ast.Name) else None
        if owner in self._numpy:
            return callee.attr in _OUR_FUNCTIONS
        if _root(callee) in self._imported:
            return owner in self._quick
        if self._has_tensors:
            return False
        if callee.attr in _ARRAYS_METHODS:
            return {"dtype", "out", None}.isdisjoint(x.arg for x in call.keywords)
        is_own_method = owner == "self" and callee.attr in self._defined
        return is_own_method or callee.attr in _CONTAINERS_METHODS

    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        callee, given = node.func, [*node.args, *[keyword.value for keyword in node.keywords]]
        builtin = callee.id if isinstance(callee, ast.Name) and callee.id not in self._bound else ""
        if builtin in _TYPE_TESTS:
            is_simple = len(node.args) == len(given) < 3 and ast.Starred not in map(type, given)
            if is_simple and not (given[1:] and _names_no_number(given[1])):
                return _hook(_TYPE_TESTS[builtin], *node.args, at=node)
        elif hook := _hook_for_first_argument(builtin, node.args):
            node.args[0] = _hook(hook, node.args[0], at=node.args[0])
        elif not self._stays_direct(node):
            has_variables = not all(isinstance(x, ast.Constant) for x in given)
            if has_variables or getattr(callee, "attr", None) in _METHODS_ALWAYS_ROUTED:
                node.func = _hook("route", callee, at=callee)
        return node

    def visit_Match(self, node: ast.Match) -> ast.Match:
        self.generic_visit(node)
        patterns = (x for case in node.cases for x in ast.walk(case.pattern))
        if ast.MatchClass in map(type, patterns):
            node.subject = _hook("numpy_scalar", node.subject, at=node.subject)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AugAssign:
        self.generic_visit(node)
        if self._has_tensors:  # given our scalar, a tensor's `*=` would make a new tensor
            node.value = _hook("numpy_scalar", node.value, at=node.value)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.Subscript:
        self.generic_visit(node)
        is_column = isinstance(node.slice, ast.Constant) and isinstance(node.slice.value, str)
        is_labelled = is_column or getattr(node.value, "attr", None) in _INDEXERS
        is_assigned = is_labelled and isinstance(node.ctx, ast.Store)
        if is_assigned or (self._has_tensors and not isinstance(node.ctx, ast.Del)):
            node.value = _hook("container", node.value, at=node.value)
        return node

    def generic_visit(self, node: ast.AST) -> ast.AST:
        # Annotations may be kept as text, and read in another namespace.
        kept: dict[str, Any] = {x: getattr(node, x, None) for x in ("annotation", "returns")}
        kept = {name: value for name, value in kept.items() if value is not None}
        vars(node).update(dict.fromkeys(kept))
        super().generic_visit(node)
        vars(node).update(kept)
        return node


def rewritten(tree: ast.Module) -> ast.Module:
    """Rewrite a tree in place, unless it needs the real NumPy."""
    if not needs_real_numpy(tree):
        _Rewriter(tree).visit(tree)
    return tree


def with_hooks(tree: ast.Module) -> ast.Module:
    """Import `hooks` ahead of the first statement that may be preceded.

    A module that uses Numba is not marked as the user's, and so is handed NumPy's arrays.
    """
    packages = _packages(tree)
    if _NUMBA.isdisjoint(packages) or not _CUPY.isdisjoint(packages):
        for place, statement in enumerate(tree.body):
            is_docstring = not place and ast.get_docstring(tree, False) is not None
            if not is_docstring and getattr(statement, "module", None) != "__future__":
                line = f"import xp_cuda._run.hooks as {HOOKS}"
                tree.body.insert(place, _statement(line, statement))
                break
    return tree
