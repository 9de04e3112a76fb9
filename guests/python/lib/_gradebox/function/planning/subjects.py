"""Finds the function under test where it has the name of a builtin or of a library function.

`assert divmod(7, 2) == (3, 1)` would check nothing if `divmod` were the builtin, so that call is
the candidate's. Only such a check is redirected. Its result would otherwise be the same for every
candidate, so a candidate gains nothing by defining the name.
"""

import ast
from typing import Any

from .. import libraries
from ..plan import CANDIDATE_OR_BUILTIN_PREFIX, CANDIDATE_PREFIX
from .independence import find_independent_expressions
from .names import Names
from .syntax import (
    find_loads,
    get_attribute_path,
    get_last_name,
    get_parent,
    is_called,
    iter_ancestors,
)


def redirect_subjects(names: Names) -> bool:
    """Rewrites the calls that are the candidate's, and returns whether there were any."""
    calls = [
        load
        for name, loads in names.index.loads.items()
        if name in names.unimported or names.is_builtin(name)
        for load in loads
        if is_called(load)
    ]
    if not calls:
        return False
    if own_classes := {load.id for load in calls if has_foreign_attribute(names, load)}:
        for name in own_classes:
            names.add_subject(name)
        return True

    expressions = find_independent_expressions(names)
    checks = [it for it in expressions if type(it) is not ast.Constant and is_check(it)]
    independent_ids = set(map(id, expressions))
    subjects = {
        id(it): it for check in checks if (it := find_subject(names, check, independent_ids))
    }
    library_subjects = {site.id for site in subjects.values()} & names.unimported
    library_calls = [load for load in calls if load.id in names.unimported]
    has_other_use = bool(names.candidate_names or names.module_aliases or library_subjects)
    if not has_other_use and library_calls:
        # As in `counter = Counter()`: nothing else could be under test.
        names.add_subject(min(library_calls, key=lambda it: (it.lineno, -it.col_offset)).id)
        return True
    # As in `with pytest.raises(ValueError): sqrt(-1)`, beside a check of `sqrt`.
    for expression in expressions:
        subjects |= {id(it): it for it in find_loads(expression) if it.id in library_subjects}
    for site in subjects.values():
        is_optional = has_other_use and site.id not in library_subjects
        site.id = (CANDIDATE_OR_BUILTIN_PREFIX if is_optional else CANDIDATE_PREFIX) + site.id
    return bool(subjects)


def has_foreign_attribute(names: Names, call: ast.Name) -> bool:
    """Whether `counter = Counter()` is then used in a way that the library's class does not offer."""
    match get_parent(get_parent(call)):
        case ast.Assign([ast.Name(variable)]) if call.id in names.unimported and call.id.istitle():
            binding = libraries.WELL_KNOWN[call.id][0]
            cls = libraries.load_binding(binding) if binding[0] != "unittest.mock" else None
            paths = map(get_attribute_path, names.index.loads.get(variable, []))
            return cls is not None and any(path and not hasattr(cls, path[0]) for path in paths)
    return False


def is_check(expression: ast.AST) -> bool:
    """Whether it is the condition of an `assert`, or a call of a method such as `assertEqual`."""
    statement = get_parent(expression)
    while type(statement) is ast.BoolOp:
        statement = get_parent(statement)
    return type(statement) is ast.Assert or get_last_name(expression).startswith("assert")


def find_preceding_assignments(check: ast.AST) -> list[ast.Assign]:
    """The assignments that directly precede the statement of `check`, last first."""
    statement: Any = next(it for it in iter_ancestors(check) if isinstance(it, ast.stmt))
    assignments = []
    while type(statement := getattr(statement, "previous", None)) is ast.Assign:
        assignments.append(statement)
    return assignments


def find_subject(names: Names, check: ast.AST, independent_ids: set[int]) -> ast.Name | None:
    """The call that `check` tests: one in it, or the one that it reads the result of."""
    loads = find_loads(check)
    # As in `result = gcd(4, 6)`, followed by `assert result == 2`.
    for statement in find_preceding_assignments(check):
        is_read = any(it.id == getattr(statement.targets[0], "id", None) for it in loads)
        if is_read and id(statement.value) in independent_ids:
            loads += find_loads(statement.value)
    sites = [it for it in loads if it.id in names.unimported or names.is_builtin(it.id)]
    sites = list(filter(is_called, sites))

    def get_rank(site: ast.Name) -> tuple[bool, bool, bool]:
        # `isclose(sqrt(2), 1.41)` tests `sqrt`, and `gcd(4, 6) == Fraction(2)` tests `gcd`.
        inner = [it for it in find_loads(get_parent(site)) if it is not site and it in sites]
        has_inner_site = any(it.id in names.unimported for it in inner)
        return site.id not in names.unimported, has_inner_site, site.id[0].isupper()

    return min(sites, key=get_rank, default=None)
