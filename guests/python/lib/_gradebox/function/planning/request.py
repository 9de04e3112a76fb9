"""The planner's input for one test. src/language/python/test_runner.rs writes it."""

import re
from typing import Any, NamedTuple

DEFAULT_MODULE = "solution"
_DEFINITION = re.compile(r"^(?:async +)?(def|class) +(\w+)", re.MULTILINE)


class Request(NamedTuple):
    helpers: str
    conftest: str
    setup: str
    tests: str
    reference: str
    entry_point: str | None
    module: str | None
    # The paths of the problem's files.
    files: list[str]
    # `separate` or `shared`, where the problem or an option forces one.
    isolation: str | None
    # Whether the test is from a data set whose tests only call the candidate with plain data.
    has_plain_data_tests: bool
    # For a repository: the fields that `RepositoryPlanner` reads.
    repository: dict[str, Any] | None

    def find_reference_names(self, *keywords: str) -> set[str]:
        """Returns the top-level names that the reference solution defines with one of `keywords`."""
        definitions = _DEFINITION.findall(self.reference)
        return {name for keyword, name in definitions if keyword in keywords}

    def get_subjects(self) -> set[str]:
        entry_points = {self.entry_point} if self.entry_point else set()
        return entry_points | self.find_reference_names("def", "class")

    def get_candidate_modules(self) -> set[str]:
        return {DEFAULT_MODULE, self.module or DEFAULT_MODULE}


class BrokenTestError(Exception):
    """The test cannot grade any candidate."""
