"""Finds the expressions of a test whose values no candidate can affect."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from .isolation import REFLECTION, STATEFUL_BUILTINS, is_stateless
from .names import Names
from .syntax import (
    FUNCTIONS,
    get_attribute_path,
    get_last_name,
    get_parent,
    is_binding,
    iter_ancestors,
    walk,
)

# A name, with the id of the outermost function that binds it, or 0 for the module.
type Variable = tuple[int, str]


def iter_expressions(names: Names) -> Iterator[tuple[Any, list[Any]]]:
    """Yields each expression that a statement evaluates, with the targets that it is assigned to."""
    for statement in names.index.find_statements():
        match statement:
            case ast.Assert(test):
                pending = [test]
                for condition in pending:
                    if type(condition) is ast.BoolOp:
                        pending += condition.values
                    else:
                        yield condition, []
            case ast.Assign(targets, value):
                yield value, targets
            case ast.For(target, value):
                yield value, [target]
            case _:
                for child in ast.iter_child_nodes(statement):
                    if not isinstance(child, ast.stmt | ast.ExceptHandler | ast.match_case):
                        yield child, []


def reads_state(names: Names, load: ast.Name) -> bool:
    """Whether the candidate can affect what a library's or builtin name gives, as for `open`."""
    if path := names.library_paths.get(load.id):
        return not is_stateless(".".join([path, *get_attribute_path(load)])) or path == "time"
    return load.id in STATEFUL_BUILTINS or load.id in REFLECTION


def find_independent_expressions(names: Names) -> list[ast.AST]:
    """An expression depends on the candidate if it shares a variable with one that uses it."""
    scopes = {
        id(function): {
            it.arg if type(it) is ast.arg else it.id for it in walk(function) if is_binding(it)
        }
        for function in names.index.find(*FUNCTIONS)
    }

    def get_variable(node: ast.AST, name: str) -> Variable:
        owners = [id(it) for it in iter_ancestors(node) if name in scopes.get(id(it), ())]
        return owners[-1] if owners else 0, name

    expressions, dependent = [], []
    variables_by_index: list[set[Variable]] = []
    indexes_by_variable: defaultdict[Variable, list[int]] = defaultdict(list)
    for index, (expression, targets) in enumerate(iter_expressions(names)):
        variables = set()
        is_dependent = bool(targets) and is_conditional(get_parent(targets[0]))
        for node in (node for root in [expression, *targets] for node in walk(root)):
            if type(node) is ast.arg:
                is_dependent |= not is_input_parameter(node)
                variables.add(get_variable(node, node.arg))
            elif type(node) is not ast.Name:
                continue
            elif node.id in names.library_paths or names.is_builtin(node.id):
                is_dependent |= reads_state(names, node)
            elif node.id == "self":
                is_dependent |= not get_last_name(get_parent(node)).startswith("assert")
            else:
                is_own = node.id in names.index.stores or get_variable(node, node.id)[0]
                is_dependent |= names.is_candidate(node.id) or not (is_own or is_lambda_local(node))
                is_dependent |= is_binding(node) and not has_visible_value(node)
                variables.add(get_variable(node, node.id))
        expressions.append(expression)
        variables_by_index.append(variables)
        for variable in variables:
            indexes_by_variable[variable].append(index)
        if is_dependent:
            dependent.append(index)

    excluded = set(dependent)
    for index in dependent:
        for variable in variables_by_index[index]:
            reached = [it for it in indexes_by_variable.pop(variable, []) if it not in excluded]
            excluded.update(reached)
            dependent += reached
    return [it for index, it in enumerate(expressions) if index not in excluded]


def has_visible_value(target: ast.AST) -> bool:
    """Whether the expression that binds `target` is all that its value comes from."""
    parent = get_parent(target)
    while isinstance(parent, ast.Tuple | ast.List | ast.Starred):
        parent = get_parent(parent)
    return isinstance(parent, ast.Assign | ast.For | ast.comprehension | ast.NamedExpr)


def is_lambda_local(name: ast.Name) -> bool:
    functions = (it for it in iter_ancestors(name) if type(it) is ast.Lambda)
    return any(name.id == it.arg for function in functions for it in function.args.args)


def is_input_parameter(parameter: ast.arg) -> bool:
    function = get_parent(get_parent(parameter))
    decorators = map(get_last_name, getattr(function, "decorator_list", ()))
    return type(function) is ast.Lambda or parameter.arg == "self" or "parametrize" in decorators


def is_conditional(statement: ast.AST) -> bool:
    """Whether the candidate may decide if, or how often, the assignment `statement` runs."""
    for ancestor in iter_ancestors(statement):
        if isinstance(ancestor, FUNCTIONS):
            return ancestor.name[:4] != "test"
        if type(ancestor) is ast.For:
            loaded = {it.id for it in walk(ancestor.iter) if type(it) is ast.Name}
            if loaded - {"range"} and not all(name.isupper() for name in loaded):
                return True
        elif isinstance(ancestor, ast.If | ast.While | ast.Try | ast.Match | ast.With):
            return True
    return False
