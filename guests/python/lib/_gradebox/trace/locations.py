"""Finds and reads the locations that a line mentions, such as `n`, `self.total` and `best[i][j]`.

As in `values`, reading a location runs none of the program's code.
"""

import ast
import builtins
import operator
import sys
from array import array
from collections import deque
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from .values import format_value, get_attributes, is_data

globals()["__builtins__"] = dict(vars(builtins))

OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.RShift: operator.rshift,
}
# A lookup compares the key with others, so a dictionary's keys must all be checked first.
MAX_DICT_SIZE = 2000
KEY_TYPES = {id(kind) for kind in (int, str, bool, float, bytes)}
MAX_LOCATIONS = 16
SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
Locals = type((lambda: sys._getframe().f_locals)())


def walk_statement(node: ast.AST) -> Iterator[ast.AST]:
    """Yields the nodes of a statement in source order, without nested statements and scopes."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        nested_types = (ast.stmt, ast.ExceptHandler, ast.match_case, *SCOPES)
        children = [
            child for child in ast.iter_child_nodes(node) if not isinstance(child, nested_types)
        ]
        pending += reversed(children)


def find_locations(statement: ast.AST) -> list[ast.expr]:
    """Returns the variables of `statement`, and the items and attributes that it may mutate."""
    locations: list[ast.expr] = []
    for node in walk_statement(statement):
        match node:
            case ast.Name() | ast.Subscript(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                locations.append(node)
            case ast.Call(func=ast.Attribute(value=ast.Subscript() | ast.Attribute() as owner)):
                locations.append(owner)
    return locations[:MAX_LOCATIONS]


def index_statements(source: bytes) -> dict[int, ast.stmt]:
    """Maps each line number to the innermost statement that contains it."""
    result = {}
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.stmt):
            body = getattr(node, "body", None)
            last = body[0].lineno - 1 if body else node.end_lineno or node.lineno
            for line in range(node.lineno, max(last, node.lineno) + 1):
                result[line] = node
    return result


def is_plain_key(key: Any) -> bool:
    return id(type(key)) in KEY_TYPES or type(key) is tuple and all(map(is_plain_key, key))


def read_item(container: Any, key: Any) -> object:
    base: Any
    for base in (list, tuple, str, bytearray, deque, array):
        if issubclass(type(container), base) and type(key) is int:
            return base.__getitem__(container, key)
    if issubclass(type(container), dict) and dict.__len__(container) <= MAX_DICT_SIZE:
        if is_plain_key(key) and all(map(is_plain_key, dict.keys(container))):
            if dict.__contains__(container, key):
                return dict.get(container, key)
    raise LookupError


def read_variable(frame: FrameType, name: str) -> object:
    for scope in (frame.f_locals, frame.f_globals):
        if (type(scope) is dict or type(scope) is Locals) and name in scope:
            return scope[name]
        if name in frame.f_code.co_varnames and frame.f_code.co_name != "<module>":
            break
    raise LookupError


def evaluate_node(frame: FrameType, node: ast.expr) -> Any:
    match node:
        case ast.Constant(value=value):
            return value
        case ast.Name(id=name):
            return read_variable(frame, name)
        case ast.Attribute(value=owner, attr=name):
            return get_attributes(evaluate_node(frame, owner))[name]
        case ast.Subscript(value=owner, slice=key):
            return read_item(evaluate_node(frame, owner), evaluate_node(frame, key))
        case ast.Tuple(elts=items):
            return tuple(evaluate_node(frame, item) for item in items)
        case ast.UnaryOp(op=ast.USub()) if (
            type(number := evaluate_node(frame, node.operand)) is int
        ):
            return -number
        case ast.BinOp():
            left, right = evaluate_node(frame, node.left), evaluate_node(frame, node.right)
            if type(left) is int and type(right) is int:
                return OPERATORS[type(node.op)](left, right)
    raise LookupError


def format_label(frame: FrameType, node: ast.expr) -> str:
    match node:
        case ast.Name(id=name):
            return name
        case ast.Attribute(value=owner, attr=name):
            return f"{format_label(frame, owner)}.{name}"
        case ast.Subscript(value=owner, slice=key):
            return f"{format_label(frame, owner)}[{format_value(evaluate_node(frame, key))}]"
    raise LookupError


def read_locations(frame: FrameType, locations: list[ast.expr]) -> dict[str, str]:
    """Maps the label of each readable location to its formatted value."""
    result = {}
    for location in locations:
        try:
            if is_data(value := evaluate_node(frame, location)):
                result[format_label(frame, location)] = format_value(value)
        except (LookupError, ArithmeticError, ValueError):
            pass
    return result
