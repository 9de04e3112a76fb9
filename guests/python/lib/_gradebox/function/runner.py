"""The mode `function.runner NAME ENTRY FIRST FLAGS`: runs one test's code.

The device `plan` holds the test. NAME is the candidate's filename, and ENTRY its entry point. Of the
tests that pytest collects, those before the index FIRST are skipped. FLAGS is a bit mask.
"""

import sys
from types import ModuleType

import _guard

from . import explain, pytest_snapshot, report
from .access import CandidateAccess
from .channel import read_device
from .namespace import BUILTINS
from .outcomes import OutcomeReporter
from .plan import (
    CONFTEST_FILE,
    HELPERS_FILE,
    SETUP_FILE,
    TESTS_FILE,
    VISIBLE_TESTS_FILE,
    Plan,
    deserialize_plan,
)
from .report import Evidence, Outcome
from .separate import SeparateCandidate

# The bits of FLAGS. src/language/python/test_runner.rs has the same values.
SHARED_ISOLATION = 1
NEEDS_EVIDENCE = 2
STOP_AT_FAILURE = 4
TRACE_CANDIDATE = 8


def execute_part(plan: Plan, path: str, module: ModuleType) -> None:
    if path in plan.bytecode:
        vars(module)["__builtins__"] = BUILTINS
        exec(plan.bytecode[path], vars(module))


def is_successful_exit(error: BaseException, candidate: CandidateAccess) -> bool:
    """Whether the test ended itself with status 0, as `unittest.main` does."""
    if type(error) is not SystemExit or error.code not in (None, 0) or candidate.has_raised(error):
        return False
    location = explain.find_location(error)
    return bool(
        location and location.path == TESTS_FILE and location.contains_any("exit", "main", "quit")
    )


def main() -> None:
    filename, entry_point, first_index, flags_text = sys.argv
    flags = int(flags_text)
    is_shared = flags & SHARED_ISOLATION
    sys.argv[:] = [VISIBLE_TESTS_FILE]
    report.open_channel()
    if is_shared:
        _guard.track_origins()
    plan = deserialize_plan(read_device("plan"))
    explain.SOURCES.update(plan.sources)
    if filename.removesuffix(".py") in set(plan.imports) - sys.stdlib_module_names:
        plan = plan._replace(candidate_modules=plan.candidate_modules | {filename[:-3]})
    is_collected = plan.uncollected_names is not None
    if is_shared or is_collected or plan.imports:
        pytest_snapshot.restore_modules()
    # Shared isolation hides this module before the tests run.
    session = sys.modules[f"{__package__}.pytest_session"].SESSION if is_collected else None

    module, conftest = sys.modules["__main__"], ModuleType("conftest")
    module.__file__ = f"/work/{plan.test_path}" if plan.test_path else VISIBLE_TESTS_FILE
    conftests = []
    candidate: CandidateAccess
    if is_shared and plan.test_path:
        from .shared.repository import RepositoryCandidate

        candidate = RepositoryCandidate(plan, vars(module))
    elif is_shared:
        from .shared.candidate import SharedCandidate

        candidate = SharedCandidate(plan, vars(module), entry_point, flags & TRACE_CANDIDATE != 0)
    else:
        candidate = SeparateCandidate(plan, vars(module), entry_point)
    BUILTINS.attach_candidate(plan, candidate)
    reporter = OutcomeReporter(plan, candidate, flags & NEEDS_EVIDENCE != 0)
    try:
        execute_part(plan, HELPERS_FILE, module)
        vars(module).pop(entry_point, None)
        candidate.prepare_candidate()
        if CONFTEST_FILE in plan.bytecode:
            BUILTINS.add_private_module(conftest)
            conftests.append(conftest)
        conftests += candidate.load_conftests()
        execute_part(plan, CONFTEST_FILE, conftest)
        execute_part(plan, SETUP_FILE, module)
        execute_part(plan, TESTS_FILE, module)
    except BaseException as error:
        if not is_successful_exit(error, candidate):
            reporter.report_error(error, is_last=True)
            report.exit_runner()

    if session:
        stops_at_failure = flags & STOP_AT_FAILURE != 0
        session.run_tests(module, conftests, reporter, int(first_index), stops_at_failure)
    elif candidate.is_used:
        reporter.report_success()
    else:
        reporter.report_outcome(
            Outcome.BROKEN, Evidence("it never uses the candidate, so it passes anything")
        )
    # Returning is cheaper for the host, but would run the exit handlers of the candidate and of pytest.
    if is_shared or is_collected or plan.imports:
        report.exit_runner()
