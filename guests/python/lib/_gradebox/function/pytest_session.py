"""Runs a test module with pytest, and reports each collected test."""

import os
import sys
from collections.abc import Generator
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

import _pytest.config
import _pytest.runner
import _pytest.tmpdir
import pytest

from . import report
from .outcomes import OutcomeReporter
from .plan import VISIBLE_TESTS_FILE
from .report import Evidence, Outcome

# These write to a terminal or a cache, or explain failures. The runner does that itself.
DISABLED_PLUGINS = """
    assertion cacheprovider debugging doctest faulthandler junitxml pastebin setuponly setupplan
    stepwise terminal threadexception unraisableexception
""".split()
ARGUMENTS = [
    *("--rootdir=/work", "--noconftest", "--disable-plugin-autoload", "--capture=no"),
    *("--basetemp=/tmp/pytest", "-p", "pytest_asyncio.plugin", "--asyncio-mode=auto"),
    *("-o", "asyncio_default_fixture_loop_scope=function"),
    *("-o", "empty_parameter_set_mark=fail_at_collect"),
    *(f"-pno:{name}" for name in DISABLED_PLUGINS),
]
WARM_UP_SOURCE = """
import pytest, unittest
@pytest.fixture
def number(): yield 1
@pytest.mark.parametrize("value", [1, 2, 3, 4])
def test_value(number, value): assert value == pytest.approx(number)
class TestClass:
    def test_raises(self):
        with pytest.raises(ValueError, match="a"): int("a")
class Case(unittest.TestCase):
    def test_equal(self): self.assertEqual([1], [2])
    def test_subtest(self):
        with self.subTest(): pass
"""


class LoadedModule(pytest.Module):
    """A test module that the runner has already executed."""

    module_object: ModuleType

    def _getobj(self) -> ModuleType:
        return self.module_object


class ReportFactory:
    """Builds a report without formatting its exception, which needs the source and is slow."""

    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> pytest.TestReport:
        outcome: Literal["passed", "failed", "skipped"] = "passed"
        if call.excinfo:
            outcome = "skipped" if call.excinfo.errisinstance(pytest.skip.Exception) else "failed"
        return pytest.TestReport(item.nodeid, ("", None, ""), {}, outcome, None, call.when)


class Session:
    """A started pytest session, and the plugin that observes it."""

    def __init__(self) -> None:
        # A test's name holds its parameters, which must not reach the candidate.
        _pytest.runner._update_current_test_var = lambda item, when: None
        _pytest.tmpdir._mk_tmp = lambda request, factory: factory.mktemp("test")
        self.uncollected_names: frozenset[str] = frozenset()
        self.collection_errors: list[BaseException] = []
        # The reports of the running test that are not passes, each with its exception.
        self.failed_reports: list[tuple[pytest.TestReport, BaseException | None]] = []
        self.has_passed_call = False
        self.config = _pytest.config._prepareconfig(ARGUMENTS, [ReportFactory(), self])
        # unittest support reads these options of the debugging plugin.
        vars(self.config.option).update(trace=False, usepdb=False)
        self.session = pytest.Session.from_config(self.config)
        self.config._do_configure()
        # This global would lead the candidate to the session, and so to every test.
        pytest.mark._config = None
        # Its handlers on the root logger would turn the candidate's `basicConfig` into a no-op.
        self.logging_plugin = self.config.pluginmanager.unregister(name="logging-plugin")
        self.config.hook.pytest_sessionstart(session=self.session)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: pytest.Collector, name: str) -> Any:
        """Excludes what the module imports, because the candidate may define tests of its own."""
        is_foreign = isinstance(collector, LoadedModule) and name in self.uncollected_names
        return [] if is_foreign else None

    def pytest_exception_interact(self, call: pytest.CallInfo[None]) -> None:
        if call.when == "collect" and call.excinfo:
            self.collection_errors.append(call.excinfo.value)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        original = call.excinfo
        test_report = yield
        if test_report.outcome != "passed":
            excinfo = original or call.excinfo
            self.failed_reports.append((test_report, excinfo.value if excinfo else None))
            for name in "last_exc", "last_value", "last_traceback":
                vars(sys).pop(name, None)
        elif call.when == "call":
            self.has_passed_call = True
        return test_report

    def collect_tests(self, module: ModuleType, path: str) -> list[pytest.Item]:
        collector = LoadedModule.from_parent(self.session, path=Path(path))
        collector.module_object = module
        items = self.session.items = list(self.session.genitems(collector))
        hook = self.config.hook
        hook.pytest_collection_modifyitems(session=self.session, config=self.config, items=items)
        return items

    def run_test(self, items: list[pytest.Item], index: int) -> None:
        self.failed_reports, self.has_passed_call = [], False
        next_item = items[index + 1] if index + 1 < len(items) else None
        self.config.hook.pytest_runtest_protocol(item=items[index], nextitem=next_item)

    def warm_up_caches(self) -> None:
        """Runs some tests before the snapshot, for pytest's lazy imports and caches."""
        module = ModuleType("warm_up")
        exec(compile(WARM_UP_SOURCE, "<warm-up>", "exec", dont_inherit=True), vars(module))
        items = self.collect_tests(module, "/work/warm_up.py")
        for index in range(len(items)):
            self.run_test(items, index)
        self.failed_reports = []
        # pytest sets this for the session, and a runner's guest is not the only user of the snapshot.
        os.environ.clear()

    def run_tests(
        self,
        module: ModuleType,
        conftests: list[ModuleType],
        reporter: OutcomeReporter,
        first_index: int,
        stops_at_failure: bool,
    ) -> None:
        plan, plugins = reporter.plan, self.config.pluginmanager
        self.uncollected_names = plan.uncollected_names or frozenset()
        report.write_collection_start()
        try:
            if any("caplog" in source for source in plan.sources.values()):
                plugins.register(self.logging_plugin, "logging-plugin")
            for index, conftest in enumerate(conftests):
                plugins.register(conftest, f"problem-{index}")
            items = self.collect_tests(module, VISIBLE_TESTS_FILE)
        except BaseException as error:
            self.collection_errors.append(error)
        if self.collection_errors:
            return reporter.report_error(self.collection_errors[0], is_last=True)
        if not items:
            return reporter.report_outcome(
                Outcome.BROKEN, Evidence("pytest collects no test from it")
            )
        for item in items:
            report.write_collected_test(item.nodeid.partition("::")[2])
        for index in range(first_index, len(items)):
            report.write_test_start()
            try:
                self.run_test(items, index)
            except BaseException as error:
                # KeyboardInterrupt and `pytest.exit` end the session.
                return reporter.report_error(error, is_last=True)
            self.report_test(items[index], reporter, is_last=stops_at_failure)
            if stops_at_failure and reporter.has_failed:
                break

    def report_test(self, item: pytest.Item, reporter: OutcomeReporter, is_last: bool) -> None:
        failures = [entry for entry in self.failed_reports if entry[0].outcome == "failed"]
        for test_report, error in failures or self.failed_reports:
            if hasattr(test_report, "wasxfail") and is_expected_to_fail(item):
                return reporter.report_marked_skip("it is marked as an expected failure")
            error = error or AssertionError(str(test_report.longrepr))
            return reporter.report_error(error, is_last)
        if self.has_passed_call:
            reporter.report_success()
        else:
            reporter.report_outcome(Outcome.RAISED, Evidence("the test did not run to its end"))


def is_expected_to_fail(item: Any) -> bool:
    owners = item.function, item.cls
    is_decorated = any(getattr(it, "__unittest_expecting_failure__", False) for it in owners)
    return is_decorated or bool(item.get_closest_marker("xfail"))


SESSION = Session()
