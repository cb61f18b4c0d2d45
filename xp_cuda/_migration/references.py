"""Following imports, aliases and scopes to where code refers to NumPy or scipy.sparse."""

import ast
from collections.abc import Container, Iterator
from typing import NamedTuple

from xp_cuda._migration.sources import Cells

_LIBRARIES = ("numpy", "xp_cuda", "scipy", "cupyx")
_GENERATORS = [f"numpy.random.{name}" for name in ("default_rng", "Generator", "RandomState")]
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Reference(NamedTuple):
    name: str  # in full, as in "numpy.linalg.norm"
    cell: int | None
    node: ast.expr | ast.alias
    call: ast.Call | None = None


def table_name(full_name: str) -> str | None:
    """Return a name as the coverage tables spell it, or None if they do not cover it."""
    library, _, name = full_name.replace("cupyx.scipy.", "scipy.", 1).partition(".")
    owner = "scipy" if name.partition(".")[0] == "sparse" else "numpy"
    return name if library in (owner, "xp_cuda") else None


class _Scope:
    """The names that a module, class, function or comprehension binds, in any order."""

    def __init__(self, parent: "_Scope | None" = None, is_class: bool = False) -> None:
        self.parent: _Scope | None = parent.parent if parent and parent.is_class else parent
        self.is_class: bool = is_class
        self.aliases: dict[str, str] = {}
        self.others: set[str] = set()
        self.outer: set[str] = set()  # declared global or nonlocal
        self.starred: list[str] = []
        self.generators: set[str] = set()  # bound to one of NumPy's random generators

    def lookup(self, name: str, known: Container[str | None]) -> str | None:
        # An alias wins over another binding, as in `except ImportError: np = None`.
        if name in self.aliases:
            return self.aliases[name]
        if name in self.others and name not in self.outer:
            return None
        for module in reversed(self.starred):
            if table_name(f"{module}.{name}") in known:
                return f"{module}.{name}"
        return self.parent.lookup(name, known) if self.parent else None

    def resolve(self, node: ast.expr, known: Container[str | None]) -> str | None:
        attributes: list[str] = []
        while isinstance(node, ast.Attribute):
            attributes.insert(0, node.attr)
            node = node.value
        root = self.lookup(node.id, known) if isinstance(node, ast.Name) else None
        return root and ".".join([root, *attributes])

    def is_generator(self, node: ast.expr, known: Container[str | None]) -> bool:
        if isinstance(node, ast.Call):
            return self.resolve(node.func, known) in _GENERATORS
        if not isinstance(node, ast.Name):
            return False
        if node.id in self.others and node.id not in self.outer:
            return node.id in self.generators
        return self.parent is not None and self.parent.is_generator(node, known)

    def bind(self, node: ast.AST) -> None:
        match node:
            case ast.Name(name, ast.Store()):
                self.others.add(name)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                self.others.add(name)
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
                self.others.add(name)
            case ast.Global(names) | ast.Nonlocal(names):
                self.outer.update(names)
            case ast.Import() | ast.ImportFrom():
                for alias, imported in _imports(node):
                    self._bind_import(alias, imported)

    def _bind_import(self, alias: ast.alias, imported: str | None) -> None:
        local = alias.asname or alias.name.partition(".")[0]
        if imported is None:
            self.others.add(local)
        elif local == "*":
            self.starred.append(imported)
        else:
            target = local if "." in alias.name and not alias.asname else imported
            owner = self.parent if local in self.outer and self.parent else self
            owner.aliases[local] = target


def _imports(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[ast.alias, str | None]]:
    """Yield each clause, with the full name that it imports if that is in one of `_LIBRARIES`."""
    prefix = f"{'.' * node.level}{node.module}." if isinstance(node, ast.ImportFrom) else ""
    for alias in node.names:
        name = (prefix + alias.name).removesuffix(".*")
        yield alias, name if name.partition(".")[0] in _LIBRARIES else None


def _children(node: ast.AST, scope: _Scope) -> list[tuple[ast.AST, _Scope]]:
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, _COMPREHENSIONS):
        scope = _Scope(scope)
    elif isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
        # Decorators, defaults and annotations belong to the scope outside.
        inner = _Scope(scope, isinstance(node, ast.ClassDef))
        if isinstance(node, _FUNCTIONS):
            inner.others.update(x.arg for x in ast.walk(node.args) if isinstance(x, ast.arg))
        body = set(node.body) if isinstance(node.body, list) else {node.body}
        return [(child, inner if child in body else scope) for child in children]
    return [(child, scope) for child in children]


def _scoped_nodes(cells: Cells) -> Iterator[tuple[int | None, ast.AST, _Scope]]:
    """Walk in source order and without recursion, binding names on the way."""
    module = _Scope()
    for cell, tree in cells.items():
        stack: list[tuple[ast.AST, _Scope]] = [(tree, module)]
        while stack:
            node, scope = stack.pop()
            yield cell, node, scope
            scope.bind(node)
            if not isinstance(node, ast.Name | ast.Constant):
                stack += reversed(_children(node, scope))


def _is_shuffle(node: ast.expr, scope: _Scope, known: Container[str | None]) -> bool:
    """The one method of a generator that goes wrong if NumPy's is given our arrays."""
    return (
        isinstance(node, ast.Attribute)
        and node.attr == "shuffle"
        and scope.is_generator(node.value, known)
    )


def references(
    cells: Cells, known: Container[str | None], modules: Container[str | None]
) -> Iterator[Reference]:
    """Yield each import from those libraries, and each use of them.

    `known` has the names that a star import can bring, and `modules` those that an assignment can
    alias, both as `table_name` spells them.
    """
    nodes = list(_scoped_nodes(cells))
    for _, node, scope in nodes:
        match node:
            case ast.Assign([ast.Name(local)], value):
                name = scope.resolve(value, known)
                if name and table_name(name) in modules:
                    scope.aliases[local] = name
                elif scope.is_generator(value, known):
                    scope.generators.add(local)
    calls = {node.func: node for _, node, _ in nodes if isinstance(node, ast.Call)}
    inner = {node.value for _, node, _ in nodes if isinstance(node, ast.Attribute)}
    for cell, node, scope in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (Reference(name, cell, alias) for alias, name in _imports(node) if name)
        elif isinstance(node, ast.Name | ast.Attribute) and node not in inner:
            read = isinstance(node, ast.Attribute) or isinstance(node.ctx, ast.Load)
            if read and (name := scope.resolve(node, known)):
                yield Reference(name, cell, node, calls.get(node))
            elif _is_shuffle(node, scope, known):
                yield Reference("numpy.random.Generator.shuffle", cell, node, calls.get(node))
