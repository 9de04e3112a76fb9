"""The mode `function.planning`: compiles one test and decides how it runs.

It reads a `Request` as JSON from stdin. It writes a line of JSON for the host, and then the `Plan`.
No candidate is involved, so the problem alone decides.
"""

import ast
import gc
import json
import re
import sys
import warnings
from typing import Any

from .. import pytest_snapshot
from ..plan import CONFTEST_FILE, HELPERS_FILE, SETUP_FILE, TEST_DIRECTORY, TESTS_FILE, Plan
from . import collection, instrumentation, isolation
from .names import Names
from .repository import RepositoryPlanner
from .request import BrokenTestError, Request
from .subjects import redirect_subjects
from .syntax import get_parent

_TEST_FRAMEWORK = re.compile(r"\bdef test|TestCase|pytest|import \*")
type Summary = dict[str, Any]


def get_sources(request: Request) -> dict[str, str]:
    parts = {
        HELPERS_FILE: request.helpers,
        CONFTEST_FILE: request.conftest,
        SETUP_FILE: request.setup,
        TESTS_FILE: request.tests,
    }
    return {path: text.removeprefix("\ufeff") for path, text in parts.items() if text.strip()}


def plan_plain_test(request: Request) -> tuple[Summary, Plan]:
    """A data set's plain asserts need no analysis, which would cost more than running them."""
    sources = get_sources(request)
    bytecode = {it: compile(text, it, "exec", dont_inherit=True) for it, text in sources.items()}
    modules = request.get_candidate_modules()
    plan = Plan(sources, bytecode, frozenset(request.get_subjects()), frozenset(modules))
    return {"isolation": "separate"}, plan


def plan_test(request: Request) -> tuple[Summary, Plan]:
    sources = get_sources(request)
    trees = {path: ast.parse(text, path) for path, text in sources.items()}
    tree = trees.get(TESTS_FILE) or ast.Module()
    repository = RepositoryPlanner(request) if request.repository else None
    modules = request.get_candidate_modules()
    if repository:
        modules = repository.find_candidate_modules()
        for path, (source, part) in repository.add_support_trees(tree).items():
            sources[path], trees[path] = source, part
    tests = [tree for path, tree in trees.items() if path != HELPERS_FILE]
    pytest_snapshot.restore_modules()
    names = Names(request, trees.get(HELPERS_FILE) or ast.Module(), tests, modules)
    if repository:
        repository.claim_unknown_modules(names)
    uncollected = collection.find_uncollected_names(tree, names)
    is_collected = uncollected is not None
    if uncollected is not None:
        collection.remove_runner_calls(tree, names, uncollected)
    has_subjects = (not repository or names.has_star_import) and redirect_subjects(names)
    uses_free_names = has_subjects or bool(names.free_names) or names.has_star_import
    imported = {
        (it.module or "") if type(it) is ast.ImportFrom else it.names[0].name
        for it in names.index.find(ast.Import, ast.ImportFrom)
    }
    inferred_module = None
    if len(names.unknown_modules) == 1 and not names.request.module and not repository:
        if not names.free_names & names.subjects and imported.isdisjoint(names.candidate_modules):
            # The test has no other way to reach the candidate.
            (inferred_module,) = names.unknown_modules
            names.candidate_modules.add(inferred_module)
    has_candidate = uses_free_names or names.candidate_names or names.module_aliases
    loads_by_name = names.loads_candidate_by_name()
    # A repository's test may reach the candidate through its files, or by a module's name.
    may_read_files = repository and isolation.find_shared_state(names)
    if not (loads_by_name or may_read_files) and not (
        has_candidate if is_collected else collection.runs_candidate(tree, names)
    ):
        raise BrokenTestError("it never uses the candidate, so it would pass anything")
    remove_star_imports(names)

    summary = select_isolation(names)
    summary["inferred_module"] = inferred_module
    summary["is_collected"] = is_collected
    summary["needs_optional_feature"] = "numpy" in (it.partition(".")[0] for it in names.imports)
    imports_candidate = bool(names.module_aliases or names.candidate_names - names.free_names)
    plan = Plan(
        sources,
        {},
        frozenset(names.subjects),
        frozenset(names.candidate_modules),
        uses_free_names,
        imports_candidate or loads_by_name,
        tuple(dict.fromkeys([*names.imports, *sorted(names.unknown_modules)])),
        () if imports_candidate else tuple(names.library_paths.items()),
        loads_by_name,
        uncollected,
        int(collection.get_marked_skip_outcome(names)),
        collection.find_unconditional_skip_lines(names),
    )
    if summary["isolation"] == "shared":
        plan = plan._replace(
            read_names=instrumentation.find_read_names(names),
            patched_names=instrumentation.find_patched_names(names, tests),
            candidate_classes=frozenset(names.find_candidate_classes()),
        )
        for path, part in trees.items():
            instrumentation.instrument_module(part, names, includes_classes=path != HELPERS_FILE)
    if repository:
        plan = repository.complete_plan(plan, names)
    for path, part in trees.items():
        plan.bytecode[path] = compile(part, path, "exec", dont_inherit=True)
    return summary, plan


def remove_star_imports(names: Names) -> None:
    """`from solution import *` would let the candidate replace any name of the test's."""
    for statement in names.index.find(ast.ImportFrom):
        package = (statement.module or "").partition(".")[0]
        is_candidate = package in names.candidate_modules | names.unknown_modules
        if is_candidate and statement.names[0].name == "*":
            plain_import = ast.Import([ast.alias(statement.module, "@module")])
            for node in plain_import, *plain_import.names:
                ast.copy_location(node, statement)
            for _, field in ast.iter_fields(get_parent(statement)):
                if type(field) is list and statement in field:
                    field[field.index(statement)] = plain_import


def select_isolation(names: Names) -> Summary:
    forced = names.request.isolation
    if forced == "shared":
        return {"isolation": forced}
    shared_state = isolation.find_shared_state(names)
    object_use = None if shared_state else isolation.find_object_use(names)
    if forced == "separate":
        return {"isolation": forced, "shared_state": shared_state, "object_use": object_use}
    return {"isolation": "shared" if shared_state or object_use else "separate"}


def main() -> None:
    gc.disable()
    warnings.simplefilter("ignore")
    request = Request(**json.loads(sys.stdin.buffer.read()))
    is_plain = request.has_plain_data_tests and request.isolation != "shared"
    try:
        if is_plain and not _TEST_FRAMEWORK.search(request.tests):
            summary, plan = plan_plain_test(request)
        else:
            summary, plan = plan_test(request)
        output = json.dumps({"Ok": summary}).encode() + b"\n" + plan.serialize()
    except SyntaxError as error:
        location = f"{(error.filename or '').removeprefix(TEST_DIRECTORY)}, line {error.lineno}"
        output = json.dumps({"Err": f"it does not compile: {error.msg} ({location})"}).encode()
    except BrokenTestError as error:
        output = json.dumps({"Err": str(error)}).encode()
    sys.stdout.buffer.write(output)
