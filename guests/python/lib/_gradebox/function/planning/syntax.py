"""An index of a syntax tree, built in one pass."""

import ast
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
_CONTAINERS = (ast.List, ast.Tuple, ast.Set, ast.Dict, ast.UnaryOp, ast.BinOp, ast.keyword)
# The fields of each node type that can hold child nodes, last first.
_CHILD_FIELDS = {
    cls: tuple(field for field in reversed(cls._fields) if field not in ("ctx", "op", "ops"))
    for cls in vars(ast).values()
    if isinstance(cls, type) and issubclass(cls, ast.AST)
}


def walk(root: ast.AST) -> Iterator[Any]:
    """Yields `root` and its descendants in source order, except constants, and links them:
    each node to its `parent`, and each statement of a body to the `previous` one."""
    pending: list[Any] = [root]
    while pending:
        node = pending.pop()
        yield node
        for field in _CHILD_FIELDS[type(node)]:
            value = getattr(node, field, None)
            for child in reversed(value) if type(value) is list else (value,):
                if type(child) is not ast.Constant and type(child) in _CHILD_FIELDS:
                    child.parent = node  # type: ignore[union-attr]
                    pending.append(child)
            if field == "body" and type(value) is list:
                for previous, statement in itertools.pairwise(value):
                    statement.previous = previous


def get_parent(node: ast.AST) -> Any:
    return getattr(node, "parent", None)


def iter_ancestors(node: ast.AST) -> Iterator[Any]:
    while node := get_parent(node):
        yield node


def is_literal(node: ast.AST) -> bool:
    return type(node) is ast.Constant or all(type(part) in _CONTAINERS for part in walk(node))


def is_binding(node: ast.AST) -> bool:
    return type(node) is ast.arg or (type(node) is ast.Name and type(node.ctx) is not ast.Load)


def is_called(node: ast.AST) -> bool:
    return type(parent := get_parent(node)) is ast.Call and parent.func is node


def get_last_name(node: ast.AST) -> str:
    """`patch` for `patch`, `mock.patch` and `mock.patch(...)`. Empty for any other expression."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Call(func=function):
            return get_last_name(function)
    return ""


def get_attribute_path(node: ast.AST) -> list[str]:
    """The attributes that are read from `node` in turn: `path` and `join` for `os.path.join`."""
    path = []
    while type(node := get_parent(node)) is ast.Attribute:
        path.append(node.attr)
    return path


def get_root(node: ast.AST) -> ast.AST:
    """The expression that a chain of attributes and subscripts starts from."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node


def find_loads(root: ast.AST) -> list[ast.Name]:
    return [node for node in walk(root) if type(node) is ast.Name and type(node.ctx) is ast.Load]


def find_strings(root: ast.AST) -> Iterator[str]:
    for node in ast.walk(root):
        if type(node) is ast.Constant and type(node.value) is str:
            yield node.value


class Index:
    """The nodes of some trees by type, and their variables by name."""

    def __init__(self, roots: Iterable[ast.AST]) -> None:
        self._nodes: defaultdict[type, list[Any]] = defaultdict(list)
        self.loads: dict[str, list[ast.Name]] = {}
        self.stores: dict[str, list[ast.Name]] = {}
        for root in roots:
            for node in walk(root):
                self._nodes[type(node)].append(node)
        for name in self._nodes[ast.Name]:
            table = self.loads if type(name.ctx) is ast.Load else self.stores
            table.setdefault(name.id, []).append(name)

    def find(self, *types: type) -> list[Any]:
        return [node for cls in types for node in self._nodes[cls]]

    def find_statements(self) -> list[Any]:
        return self.find(*[cls for cls in self._nodes if issubclass(cls, ast.stmt)])

    def find_bound_names(self) -> set[str]:
        """The names that any scope binds, other than by an import."""
        named = self.find(*DEFINITIONS, ast.ExceptHandler, ast.MatchAs, ast.MatchStar, ast.TypeVar)
        return {*self.stores, *(it.name for it in named), *(it.arg for it in self.find(ast.arg))}
