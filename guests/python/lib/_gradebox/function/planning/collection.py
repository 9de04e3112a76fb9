"""Decides whether pytest runs a test file, and prepares the file for it."""

import ast
import re

from ..report import Outcome
from .names import Names
from .request import BrokenTestError
from .syntax import (
    DEFINITIONS,
    FUNCTIONS,
    find_loads,
    find_strings,
    get_attribute_path,
    get_last_name,
    get_parent,
    is_binding,
    is_called,
    is_literal,
    iter_ancestors,
    walk,
)

_MAIN_GUARD = re.compile(r"__name__ == '__main__'|'__main__' == __name__")
_RUNNER_CALL = re.compile(r"(?:(?:sys\.)?exit\(|raise SystemExit\()?(?:unittest|pytest)\.main\(")
CONDITIONAL_MARKS = frozenset({"skipif", "skipIf", "skipUnless", "xfail"})
SKIP_CALLS = frozenset({"skip", "skipTest", "SkipTest", "xfail"})
# A condition on these has the value that it has on Linux.
PLATFORM_PATHS = ("sys.version", "sys.platform", "os.name", "platform.system")


def is_main_guard(statement: ast.AST) -> bool:
    return type(statement) is ast.If and bool(_MAIN_GUARD.fullmatch(ast.unparse(statement.test)))


def is_runner_call(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr | ast.Raise) and bool(
        type(getattr(statement, "value", None) or getattr(statement, "exc", None)) is ast.Call
        and _RUNNER_CALL.match(ast.unparse(statement))
    )


def find_uncollected_names(tree: ast.Module, names: Names) -> frozenset[str] | None:
    """The module-level names that pytest must not collect, or None if the code runs itself."""
    definitions = [it for it in names.index.find(*DEFINITIONS) if is_module_level(it, tree)]
    classes = {it.name: it for it in definitions if type(it) is ast.ClassDef}
    has_tests = generates_tests(names)
    self_running: set[str] = set()
    for definition in definitions:
        name = definition.name
        uses = [it for it in names.index.loads.get(name, []) if refers_to_global(it)]
        is_run = any(is_called(use) and runs_on_import(use, tree) for use in uses)
        if type(definition) is ast.ClassDef:
            lineage = find_lineage(definition, classes)
            bases = {names.get_function_name(base) for cls in lineage for base in cls.bases}
            methods = {it.name for cls in lineage for it in cls.body if isinstance(it, FUNCTIONS)}
            has_test_methods = any(method.startswith("test") for method in methods)
            if any(base.endswith("TestCase") for base in bases):
                check_test_case(lineage, bases)
                has_tests = True
                continue
            # An imported base class may be a TestCase.
            may_be_test = name.startswith("Test") or bases & names.library_paths.keys() - {"ABC"}
            if not (has_test_methods and may_be_test):
                continue
            if "__init__" in methods:
                if not any(map(is_called, uses)):
                    raise BrokenTestError(
                        f"pytest cannot collect {name}, because it has an __init__"
                    )
                is_run = True
        elif name.startswith("test") and "fixture" not in map(
            get_last_name, definition.decorator_list
        ):
            # A helper with parameters that other code supplies.
            is_run |= bool(uses and definition.args.args and not definition.decorator_list)
        else:
            continue
        if is_run:
            self_running.add(name)
        has_tests |= not is_run
    foreign_names = names.candidate_names | names.helper_names - names.index.find_bound_names()
    return frozenset(self_running | foreign_names) if has_tests else None


def refers_to_global(load: ast.Name) -> bool:
    functions = [it for it in iter_ancestors(load) if isinstance(it, FUNCTIONS)]
    bindings = (it for function in functions for it in walk(function) if is_binding(it))
    return all(load.id != (getattr(it, "id", None) or it.arg) for it in bindings)


def runs_on_import(node: ast.AST, tree: ast.Module) -> bool:
    """Whether a failure at `node` fails the test. Code under the main guard replaces pytest."""
    is_caught = any(isinstance(it, ast.Try) or is_main_guard(it) for it in iter_ancestors(node))
    return is_module_level(node, tree) and not is_caught


def generates_tests(names: Names) -> bool:
    """As in `globals()[f"test_{index}"] = ...`."""
    targets = [it for it in names.index.find(ast.Subscript) if type(it.ctx) is ast.Store]
    return any(
        get_last_name(target.value) == "globals" and text.startswith("test")
        for target in targets
        for text in find_strings(target.slice)
    )


def runs_candidate(tree: ast.Module, names: Names) -> bool:
    """Whether a plain script uses the candidate outside functions that nothing calls."""
    unused = [it for it in tree.body if isinstance(it, FUNCTIONS) and not it.decorator_list]
    unused = [function for function in unused if function.name not in names.index.loads]
    if not any(map(names.uses_candidate, unused)):
        return True
    return any(
        names.uses_candidate(statement) for statement in tree.body if statement not in unused
    )


def is_module_level(node: ast.AST, tree: ast.Module) -> bool:
    scopes = (it for it in iter_ancestors(node) if isinstance(it, (*DEFINITIONS, ast.Module)))
    return next(scopes) is tree


def find_lineage(cls: ast.ClassDef, classes: dict[str, ast.ClassDef]) -> list[ast.ClassDef]:
    """`cls` and those of its ancestors that are in `classes`."""
    lineage = [cls]
    for member in lineage:
        bases = (classes.get(base.id) for base in member.bases if type(base) is ast.Name)
        lineage.extend([base for base in bases if base and base not in lineage])
    return lineage


def check_test_case(lineage: list[ast.ClassDef], bases: set[str]) -> None:
    """unittest passes a test method that returns a coroutine or a generator without running it."""
    for method in (it for cls in lineage for it in cls.body if isinstance(it, FUNCTIONS)):
        if not method.name.startswith("test") or method.decorator_list:
            continue
        if type(method) is ast.AsyncFunctionDef and "IsolatedAsyncioTestCase" not in bases:
            raise BrokenTestError(f"{method.name} is async, so it needs IsolatedAsyncioTestCase")
        for node in walk(method):
            if isinstance(node, ast.Yield | ast.YieldFrom):
                if next(it for it in iter_ancestors(node) if isinstance(it, FUNCTIONS)) is method:
                    raise BrokenTestError(f"{method.name} is a generator, which would never run")


def remove_runner_calls(tree: ast.Module, names: Names, uncollected: frozenset[str]) -> None:
    """Removes `unittest.main()`, and a main guard that has no checks of its own."""

    def has_own_checks(guard: ast.If) -> bool:
        loaded = {load.id for load in find_loads(guard)}
        if any(type(it) is ast.Assign and get_last_name(it.value) == "main" for it in guard.body):
            return False
        return (
            any(type(node) is ast.Assert for node in walk(guard))
            or names.uses_candidate(guard)
            or any(name.startswith("test") for name in loaded & uncollected)
        )

    def filter_body(body: list[ast.stmt]) -> list[ast.stmt]:
        return [statement for statement in body if not is_runner_call(statement)]

    tree.body = filter_body(tree.body)
    for guard in tree.body:
        if isinstance(guard, ast.If) and is_main_guard(guard):
            # A definition under the guard is kept, since it may be a test.
            definitions: list[ast.stmt] = [
                it
                for it in guard.body
                if isinstance(it, (*DEFINITIONS, ast.Import, ast.ImportFrom))
            ]
            guard.body = filter_body(guard.body) if has_own_checks(guard) else definitions
            guard.body = guard.body or [ast.copy_location(ast.Pass(), guard)]


def get_marked_skip_outcome(names: Names) -> Outcome:
    """A mark leaves a test out of the score only if neither the candidate nor the sandbox can
    affect the mark's condition."""
    outcome = Outcome.EXCLUDED
    for call in names.index.find(ast.Call):
        if get_last_name(call) not in CONDITIONAL_MARKS:
            continue
        conditions = [*call.args[:1], *(it.value for it in call.keywords if it.arg == "condition")]
        for load in (load for condition in conditions for load in find_loads(condition)):
            if is_constant(names, load.id):
                continue
            if load.id not in names.library_paths and not names.is_builtin(load.id):
                return Outcome.FAILED
            path = ".".join([names.library_paths.get(load.id, load.id), *get_attribute_path(load)])
            if not path.startswith(PLATFORM_PATHS):
                outcome = Outcome.UNSUPPORTED
    return outcome


def is_constant(names: Names, name: str) -> bool:
    statements = [get_parent(store) for store in names.index.stores.get(name, [])]
    return bool(statements) and all(
        type(it) is ast.Assign and type(get_parent(it)) is ast.Module and is_literal(it.value)
        for it in statements
    )


def find_unconditional_skip_lines(names: Names) -> frozenset[int]:
    """The lines of the skips that are a test function's own statement, in no branch."""
    return frozenset(
        line
        for statement in names.index.find(ast.Expr, ast.Raise)
        if isinstance(function := get_parent(statement), FUNCTIONS)
        and function.name.startswith("test")
        and get_last_name(getattr(statement, "value", None) or statement.exc) in SKIP_CALLS
        for line in range(statement.lineno, statement.end_lineno + 1)
    )
