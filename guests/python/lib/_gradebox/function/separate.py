"""Separate isolation: the candidate runs in another guest, behind `RemoteCandidate`."""

import sys
from functools import partial
from itertools import accumulate
from types import ModuleType
from typing import Any

from . import explain, report
from .access import CandidateAccess, Failure
from .libraries import Binding
from .plan import Plan
from .remote import RemoteCandidate, is_test_class
from .report import MAX_TRACEBACK_LENGTH, Evidence, Outcome


class SeparateCandidate(CandidateAccess):
    def __init__(self, plan: Plan, test_globals: dict[str, Any], entry_point: str) -> None:
        self.plan = plan
        self.test_globals = test_globals
        self.entry_point = entry_point
        self.remote = RemoteCandidate(test_globals)
        self.entry_handle = self.remote.create_named_handle(entry_point)

    def prepare_candidate(self) -> None:
        classes = filter(is_test_class, self.test_globals.values())
        self.remote.shared_classes = {cls.__name__: cls for cls in classes}
        if self.plan.test_path:
            return self.add_repository_modules()
        module = ModuleType("solution")
        vars(module)["__getattr__"] = self.get_module_attribute
        sys.modules.update(dict.fromkeys(self.plan.candidate_modules, module))

    def add_repository_modules(self) -> None:
        """Adds a proxy for each module that the test imports from the candidate's repository."""
        for imported in self.plan.candidate_imports:
            for name in accumulate(imported.split("."), "{}.{}".format):
                module = sys.modules[name] = ModuleType(name)
                vars(module)["__getattr__"] = partial(self.import_attribute, name)

    def import_attribute(self, module_name: str, name: str) -> Any:
        if name.startswith("__") and name != "__version__":
            raise AttributeError(name)
        if not self.remote.is_started:
            settings = self.plan.search_path, tuple(sorted(self.plan.candidate_modules))
            self.remote.request_operation("set_search_path", "", settings)
        self.is_used = True
        return self.remote.request_operation("import", "", (module_name, name))

    def get_module_attribute(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self.get_global(name)

    def get_global(self, name: str) -> Any:
        self.is_used = True
        if name == self.entry_point:
            return self.entry_handle
        return self.remote.request_operation("get", name, ())

    def has_global(self, name: str) -> bool:
        return self.remote.request_operation("defines", "", (name,)) is True

    def find_binding(self, name: str, bindings: list[Binding]) -> int:
        index = self.remote.request_operation("find_binding", "", (name, bindings))
        return index if type(index) is int and 0 <= index < len(bindings) else 0

    def is_involved(self) -> bool:
        return self.remote.is_started

    def has_raised(self, error: BaseException) -> bool:
        return error is self.remote.last_error

    def is_missing_module(self, error: ModuleNotFoundError) -> bool:
        return error.name is not None and not error.name.startswith(
            tuple(self.plan.candidate_modules)
        )

    def report_exception(self, error: BaseException, needs_evidence: bool, is_last: bool) -> None:
        remote = self.remote
        traceback = (
            None if is_last else remote.request_operation("format_exception", "", (needs_evidence,))
        )
        # Without a traceback, the host must see the exception end the candidate to classify it.
        if type(traceback) is not str:
            remote.exit_with_error(error)
        report.write_outcome(Outcome.RAISED)
        if needs_evidence:
            with remote.suspend_requests():
                location = explain.find_location(error)
                evidence = explain.explain_interruption(
                    explain.describe_exception(error), remote.last_call, location
                )
            report.write_evidence(evidence._replace(traceback=traceback[-MAX_TRACEBACK_LENGTH:]))

    def explain_failure(self, error: BaseException) -> Evidence:
        with self.remote.suspend_requests():
            return explain.explain_separate_failure(error, self.remote.last_call)

    def finish_test(self) -> Failure | None:
        # A test such as `assert callable(f)` has not yet asked whether there is an `f`.
        if self.is_used and not self.remote.is_started and not sys.exception():
            self.remote.request_operation("get", self.entry_point, ())
        return None
