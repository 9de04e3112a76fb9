"""Selects the isolation mode from a test's source.

`separate` needs every interaction with the candidate to be a call with plain data. These rules list
the constructs that are known to satisfy that, and anything else selects `shared`.
"""

import ast
import collections
import datetime
import decimal
import fractions
import itertools
import re
from collections.abc import Iterator

from .names import Names
from .syntax import (
    FUNCTIONS,
    Index,
    find_loads,
    find_strings,
    get_attribute_path,
    get_last_name,
    get_parent,
    get_root,
    is_called,
    is_literal,
    iter_ancestors,
)

# Modules whose use changes nothing that the candidate could observe, except STATEFUL_ATTRIBUTES.
STATELESS_MODULES = frozenset(
    """
    __future__ array base64 bisect calendar cmath collections copy datetime decimal fractions
    functools hashlib heapq itertools json math numbers numpy operator pytest random re
    sortedcontainers statistics string struct textwrap time typing unicodedata unittest
    """.split()
)
STATELESS_PATHS = ("sys.exit", "sys.float_info", "sys.maxsize", "sys.version_info", "sys.platform")
STATEFUL_ATTRIBUTES = frozenset(
    """
    IsolatedAsyncioTestCase MonkeyPatch assertLogs assertNoLogs assertWarns assertWarnsRegex
    deprecated_call errstate filterwarnings getcontext getstate localcontext mock save savetxt seed
    set_printoptions setcontext seterr setstate warns
    """.split()
)
STATEFUL_BUILTINS = frozenset("__import__ eval exec globals input locals open".split())
# These examine an object itself, of which `separate` has only a proxy.
REFLECTION = frozenset(
    """
    Callable Generator Hashable Iterable Iterator Mapping Sequence Sized abc callable delattr dir
    getattr hasattr id issubclass setattr vars
    """.split()
)
MUTATORS = frozenset(
    """
    add append appendleft clear discard extend insert pop popitem popleft remove reverse setdefault
    sort update
    """.split()
)
_PLAIN_TYPES = (
    *(str, bytes, int, float, complex, list, set, dict, range, BaseException, re.Match),
    *(collections.Counter, collections.deque, datetime.datetime, datetime.timedelta),
    *(decimal.Decimal, fractions.Fraction),
)
PLAIN_ATTRIBUTES = frozenset(
    [name for cls in _PLAIN_TYPES for name in dir(cls) if not name.startswith("_")]
    # Those of numpy's arrays, and of what `pytest.raises` and `assertRaises` give.
    + "T all any astype dtype flatten max mean min ndim reshape shape size sum tolist".split()
    + "exception match param type value".split()
)


def find_shared_state(names: Names) -> str | None:
    """Describes the first state that the test shares with the candidate. `separate` cannot run it."""
    return next(iter_shared_state(names), None)


def find_object_use(names: Names) -> str | None:
    """Describes the first use of the candidate's objects other than a call. `separate` forwards
    most such uses, but a correct candidate can fail there."""
    return next(iter_object_uses(names), None)


def iter_shared_state(names: Names) -> Iterator[str]:
    if names.request.conftest:
        yield "has a conftest.py"
    if names.request.repository and len(names.roots) > 1:
        yield "has a conftest.py or a helper module"
    if names.request.repository and names.has_star_import:
        yield "imports *"
    if names.loads_candidate_by_name():
        yield "loads the candidate itself"
    for name in "BaseException", "KeyboardInterrupt", "SystemExit":
        if not all(map(is_called, names.index.loads.get(name, []))):
            yield f"expects {name}"
    for index in names.index, names.used_helpers:
        for name, loads in index.loads.items():
            if name in names.library_paths:
                for load in loads:
                    path = ".".join([names.library_paths[name], *get_attribute_path(load)])
                    if not is_stateless(path):
                        yield f"uses {path}"
            elif name in STATEFUL_BUILTINS and names.is_builtin(name):
                yield f"uses {name}"
        if index.find(ast.AsyncFunctionDef, ast.Await):
            yield "is asynchronous"
    index = names.index
    for attribute in index.find(ast.Attribute):
        root = getattr(get_root(attribute), "id", "")
        if attribute.attr in STATEFUL_ATTRIBUTES and root == "self":
            yield f"uses {attribute.attr}"
        is_module = root in names.module_aliases or root in names.library_paths
        if is_module and type(attribute.ctx) is not ast.Load:
            yield f"sets {ast.unparse(attribute)}"
    for cls in index.find(ast.ClassDef):
        if any(map(names.uses_candidate, [*cls.bases, *cls.keywords, *cls.decorator_list])):
            yield f"derives {cls.name} from the candidate's code"
    for statement in index.find(ast.Global):
        for name in names.helper_names.intersection(statement.names):
            yield f"sets {name}"
    yield from (f"uses the fixture {name}" for name in find_builtin_fixtures(index))


def is_stateless(path: str) -> bool:
    package, *attributes = path.split(".")
    return path.startswith(STATELESS_PATHS) or (
        package in STATELESS_MODULES and STATEFUL_ATTRIBUTES.isdisjoint(attributes)
    )


def find_builtin_fixtures(index: Index) -> list[str]:
    """The fixtures that the test requests and does not define, such as `capsys` and `tmp_path`."""
    defined, requested = {"self", "cls", "request", "subtests"}, []
    for function in index.find(*FUNCTIONS):
        is_fixture = "fixture" in map(get_last_name, function.decorator_list)
        defined.add(function.name)
        if is_fixture or (function.name.startswith("test") and function.name not in index.loads):
            arguments = function.args.args
            requested += [
                it.arg for it in arguments[: len(arguments) - len(function.args.defaults)]
            ]
    for call in index.find(ast.Call):
        match get_last_name(call):
            case "parametrize" if call.args:
                defined.update(re.findall(r"\w+", " ".join(find_strings(call.args[0]))))
            case "usefixtures" | "getfixturevalue":
                requested += find_strings(call)
    return [name for name in requested if name not in defined]


def iter_object_uses(names: Names) -> Iterator[str]:
    index, classes = names.index, names.find_candidate_classes()
    for name, loads in index.loads.items():
        if name in names.module_aliases:
            for path in map(get_attribute_path, loads):
                if len(path) != 1 or path[0] in classes or path[0].startswith("__"):
                    yield f"uses {'.'.join([name, *path])}"
        elif name in names.candidate_names:
            if name in classes or not all(is_used_as_function(names, it) for it in loads):
                yield f"uses the candidate's {name} as an object"
        elif name == "type" and any(
            type(get_parent(get_parent(it))) is ast.Compare for it in loads[1:]
        ):
            yield "compares types"
        elif name in REFLECTION and name not in names.bound_names:
            yield f"uses {name}"

    own_attributes = find_own_attributes(names)
    for attribute in index.find(ast.Attribute):
        root = getattr(get_root(attribute), "id", "")
        if root in names.library_paths:
            is_known = attribute.attr not in REFLECTION
        else:
            is_direct = type(attribute.value) is ast.Name
            is_known = (
                is_direct and (root in ("self", "cls") or root in names.module_aliases)
            ) or (attribute.attr in PLAIN_ATTRIBUTES or attribute.attr in own_attributes)
        is_uncalled_method = attribute.attr in ("count", "index") and not is_called(attribute)
        if not is_known or is_uncalled_method:
            yield f"uses the attribute {attribute.attr}"
    for cls in index.find(ast.ClassDef):
        if not cls.name.startswith("Test") and not is_test_class(cls):
            yield f"defines the class {cls.name}"
    if any(
        names.uses_candidate(item.context_expr) and not is_raises(item)
        for item in index.find(ast.withitem)
    ):
        yield "enters a context manager of the candidate's"
    if passes_function(names):
        yield "passes a function"
    if compares_identity(index):
        yield "compares the identity of objects"
    if variable := find_retained_variable(names):
        yield f"uses {variable} after a further call"
    if variable := find_mutated_variable(names):
        yield f"changes {variable}, to which the candidate may keep a reference"


def is_raises(item: ast.withitem) -> bool:
    return "raises" in get_last_name(item.context_expr).lower()


def passes_function(names: Names) -> bool:
    """Whether the test may give the candidate a function, which could then only be called."""
    index = names.index
    functions = {it.name for it in index.find(*FUNCTIONS) if not it.name.startswith("test")}
    values = [
        load for name in functions - names.candidate_names for load in index.loads.get(name, [])
    ]
    for node in [*values, *index.find(ast.Lambda)]:
        if not is_called(node) and getattr(get_parent(node), "arg", None) not in ("key", "ids"):
            return True
    for call in index.find(ast.Call):
        if names.is_candidate(getattr(get_root(call.func), "id", "")):
            roots = (getattr(get_root(argument), "id", "") for argument in call.args)
            if any(root in names.library_paths or names.is_builtin(root) for root in roots):
                return True
    return False


def is_used_as_function(names: Names, load: ast.Name) -> bool:
    """Whether it is called, or handed to something that calls it, as in `check(f)`."""
    parent = get_parent(load)
    if is_called(load):
        return parent not in getattr(get_parent(parent), "decorator_list", ())
    if type(parent) is not ast.Call:
        return False
    callee = get_last_name(parent)
    return (
        callee in ("map", "filter", "raises") or "Raises" in callee or callee in names.bound_names
    )


def find_retained_variable(names: Names) -> str | None:
    """A result that is called, or an argument that is read after the candidate has run again."""
    index = names.index
    calls = [
        it
        for it in index.find(ast.Call)
        if names.is_candidate(getattr(get_root(it.func), "id", ""))
    ]
    for call, next_call in itertools.zip_longest(calls, calls[1:]):
        match get_parent(call):
            case ast.Assign([ast.Name(result)]) if any(map(is_called, index.loads.get(result, []))):
                return result
        if next_call and get_scope(call) is get_scope(next_call):
            passed_again = {load.id for load in find_loads(next_call)}
            for name in {getattr(it, "id", "") for it in call.args} - passed_again:
                loads = [
                    it for it in index.loads.get(name, [])[-1:] if get_scope(it) is get_scope(call)
                ]
                if loads and get_position(loads[0]) > get_position(next_call):
                    return name
    return None


def get_position(node: ast.expr) -> tuple[int, int]:
    return node.lineno, node.col_offset


def get_scope(node: ast.AST) -> ast.AST | None:
    return next((it for it in iter_ancestors(node) if isinstance(it, FUNCTIONS)), None)


def is_test_class(cls: ast.ClassDef) -> bool:
    methods = (it.name for it in cls.body if isinstance(it, FUNCTIONS))
    is_test_case = any(get_last_name(base).endswith("TestCase") for base in cls.bases)
    return is_test_case or any(name.startswith("test") for name in methods)


def find_own_attributes(names: Names) -> set[str | None]:
    """The attributes of the prompt's classes, whose instances cross as data, and the entry point."""
    helpers = names.helper_index
    stored = (it.attr for it in helpers.find(ast.Attribute) if type(it.ctx) is ast.Store)
    methods = (function.name for function in helpers.find(*FUNCTIONS))
    return {names.request.entry_point, *stored, *methods, *helpers.stores}


def compares_identity(index: Index) -> bool:
    """Whether two results are compared with `is`. A result and its argument compare faithfully."""
    pairs = [
        (it.left, it.comparators[0])
        for it in index.find(ast.Compare)
        if isinstance(it.ops[0], ast.Is | ast.IsNot)
    ]
    calls = index.find(ast.Call)
    pairs += [it.args[:2] for it in calls if get_last_name(it) in ("assertIs", "assertIsNot")]

    def is_singleton(node: ast.expr) -> bool:
        return type(node) is ast.Constant or get_last_name(node) == "type"

    return any(not any(map(is_singleton, pair)) for pair in pairs)


def find_mutated_variable(names: Names) -> str | None:
    """A variable that the test changes after the candidate has received or returned its value."""
    index = names.index
    parameters = {parameter.arg for parameter in index.find(ast.arg)}
    # The first line at which each variable is shared.
    shared_lines: dict[str, int] = {}
    for call in index.find(ast.Call):
        function = getattr(get_root(call.func), "id", "")
        if names.is_candidate(function) or (type(call.func) is ast.Name and function in parameters):
            variables = [it for it in call.args if not is_literal(it)]
            statement = next(it for it in iter_ancestors(call) if isinstance(it, ast.stmt))
            for node in [*variables, *getattr(statement, "targets", ())]:
                for variable in [node] if type(node) is ast.Name else find_loads(node):
                    shared_lines.setdefault(variable.id, call.lineno)
    for node in index.find(ast.Attribute, ast.Subscript):
        if type(node.ctx) is not ast.Load or getattr(node, "attr", "") in MUTATORS:
            root = get_root(node)
            if type(root) is ast.Call and names.uses_candidate(root):
                return "a result"
            name = getattr(root, "id", "")
            if name != "self" and node.lineno > shared_lines.get(name, node.lineno):
                return name
    return None
