"""What the planner derives from a test's source, once for all of a problem's samples."""

import marshal
from types import CodeType
from typing import NamedTuple

# The filenames of test code. No such directory exists, so the candidate cannot read them.
TEST_DIRECTORY = "/tests/"
HELPERS_FILE = f"{TEST_DIRECTORY}helpers.py"
CONFTEST_FILE = f"{TEST_DIRECTORY}conftest.py"
SETUP_FILE = f"{TEST_DIRECTORY}setup.py"
TESTS_FILE = f"{TEST_DIRECTORY}tests.py"
# The prefix of the filename of a repository's conftest file or helper module.
SUPPORT_DIRECTORY = f"{TEST_DIRECTORY}repository/"
# The value of the test module's `__file__`, beside the problem's files.
VISIBLE_TESTS_FILE = "/work/tests.py"

# Names in rewritten test code. They are not identifiers, so they collide with none of the test's.
CANDIDATE_PREFIX = "@candidate "
CANDIDATE_OR_BUILTIN_PREFIX = "@candidate or builtin "
HOOK_PREFIX = "@hook "
SUPPORT_PREFIX = "@support "

NO_NAMES: frozenset[str] = frozenset()


class Plan(NamedTuple):
    """Every field is a value that `marshal` can store."""

    # The source and the bytecode of each part, by filename.
    sources: dict[str, str]
    bytecode: dict[str, CodeType]
    # Free names that are the candidate's even where a builtin or a library has the same name.
    subjects: frozenset[str]
    # The module names that refer to the candidate.
    candidate_modules: frozenset[str]
    # Whether the candidate must be loaded before the test code runs.
    uses_free_names: bool = True
    imports_candidate: bool = False
    # The other modules that the test code imports.
    imports: tuple[str, ...] = ()
    # Where test and candidate are written as one file: the dotted path of each of the test's imports.
    shared_imports: tuple[tuple[str, str], ...] = ()
    # Whether the test loads the candidate itself, as `runpy` does.
    loads_candidate_by_name: bool = False
    # The module-level names that pytest must not collect, or None for a plain script.
    uncollected_names: frozenset[str] | None = None
    # The `Outcome` of a test that a mark skips, or marks as an expected failure.
    marked_skip_outcome: int = 0
    # The lines of TESTS_FILE at which a test skips itself unconditionally.
    unconditional_skip_lines: frozenset[int] = frozenset()
    # For shared isolation: the attribute names that the test reads, those that it may patch, and
    # the candidate's classes that the problem names.
    read_names: frozenset[str] = NO_NAMES
    patched_names: frozenset[str] = NO_NAMES
    candidate_classes: frozenset[str] = NO_NAMES
    # The remaining fields are for a repository. The test's path in it is otherwise empty.
    test_path: str = ""
    # The directories that hold the candidate's modules.
    search_path: tuple[str, ...] = ()
    # The private name and the path of each support module. A directory's path is empty.
    support_paths: tuple[tuple[str, str], ...] = ()
    # The private names of the test's conftest files, outermost first.
    conftest_names: tuple[str, ...] = ()
    # The candidate's modules that the test imports, and those that it imports with `*`.
    candidate_imports: tuple[str, ...] = ()
    star_imports: tuple[str, ...] = ()
    # The problem's classes whose instances may be equal whatever their attributes are.
    stateless_classes: frozenset[str] = NO_NAMES

    def serialize(self) -> bytes:
        return marshal.dumps(tuple(self))


def deserialize_plan(data: bytes) -> Plan:
    return Plan._make(marshal.loads(data))
