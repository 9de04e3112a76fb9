"""The interface through which the test runner reaches the candidate in either isolation mode."""

from abc import ABC, abstractmethod
from types import ModuleType
from typing import Any

from .libraries import Binding
from .report import Evidence, Outcome

type Failure = tuple[Outcome, Evidence]


class CandidateAccess(ABC):
    # The globals of the test code.
    test_globals: dict[str, Any]
    # Whether the test code has referred to the candidate.
    is_used = False

    @abstractmethod
    def prepare_candidate(self) -> None:
        """Runs after the prompt's helpers, and before any other test code."""

    def load_conftests(self) -> list[ModuleType]:
        """Executes and returns the conftest files of a repository, outermost first."""
        return []

    @abstractmethod
    def get_global(self, name: str) -> Any:
        """Raises NameError if the candidate has no global `name`."""

    @abstractmethod
    def has_global(self, name: str) -> bool: ...

    @abstractmethod
    def find_binding(self, name: str, bindings: list[Binding]) -> int:
        """Returns the index in `bindings` of what the candidate has imported as `name`, or 0."""

    @abstractmethod
    def is_involved(self) -> bool:
        """Whether the candidate can have affected the test so far."""

    @abstractmethod
    def has_raised(self, error: BaseException) -> bool:
        """Whether `error` came out of the candidate's code."""

    @abstractmethod
    def is_missing_module(self, error: ModuleNotFoundError) -> bool:
        """Whether an import of the test's failed for a reason other than the candidate."""

    @abstractmethod
    def report_exception(self, error: BaseException, needs_evidence: bool, is_last: bool) -> None:
        """Reports the outcome for an `error` that the candidate raised. It may end the runner."""

    @abstractmethod
    def explain_failure(self, error: BaseException) -> Evidence:
        """Returns the evidence for an `error` that the test code raised."""

    @abstractmethod
    def finish_test(self) -> Failure | None:
        """Ends a test, and returns a failure that overrides a pass, if there is one."""
