"""Result types. Their fields are those of the JSON of the command line and the server."""

from __future__ import annotations

import binascii
import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._native import _RunOutput

Verdict = Literal[
    "accepted",
    "wrong_answer",
    "runtime_error",
    "time_limit",
    "memory_limit",
    "output_limit",
    "compile_error",
    "skipped",
    "unsupported",
    "error",
]
Termination = Literal[
    "exited", "trapped", "time_limit", "memory_limit", "output_limit", "compile_error"
]

MAX_REPR_CHARS = 200


class Record:
    """A JSON object whose fields are attributes."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.__dict__ = fields

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain data, ready for `json.dumps`."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __repr__(self) -> str:
        fields = self._get_repr_fields().items()
        parts = (
            f"{name}={_format_truncated(value)}"
            for name, value in fields
            if value not in (None, "")
        )
        return f"{type(self).__name__}({', '.join(parts)})"

    def _get_repr_fields(self) -> dict[str, Any]:
        return self.to_dict()


def _format_truncated(value: object) -> str:
    if isinstance(value, str) and len(value) > MAX_REPR_CHARS:
        return f"{value[: MAX_REPR_CHARS // 2]!r}...{value[-MAX_REPR_CHARS // 2 :]!r}"
    return repr(value)


class Image(NamedTuple):
    """An image file that a cell displayed. `media_type` is `image/png` or `image/jpeg`."""

    media_type: str
    data: bytes

    def __repr__(self) -> str:
        return f"<{self.media_type} of {len(self.data)} bytes>"

    def to_dict(self) -> dict[str, str]:
        data = binascii.b2a_base64(self.data, newline=False).decode()
        return {"media_type": self.media_type, "data": data}


class RunResult(Record):
    """The termination, output and resource usage of one run."""

    termination: Termination
    exit_code: int | None
    stdout: str
    stderr: str
    fuel: int
    time: float
    memory: int
    trace: str | None
    message: str | None = None
    unsupported: str | None = None
    stopped_by: str | None = None
    calls: Sequence[dict[str, Any]] = ()
    """The calls of host functions as JSON data: `function`, `args`, `kwargs`, and `result` or
    `exception`."""
    _stdout: bytes | None = None
    _files: dict[str, bytes] | None = None

    @classmethod
    def _from_output(cls, output: _RunOutput) -> Self:
        text, stdout, stderr, files, images = output
        fields = json.loads(text)
        fields["stdout"] = stdout.decode(errors="replace")
        fields["stderr"] = stderr.decode(errors="replace")
        if "\N{REPLACEMENT CHARACTER}" in fields["stdout"]:
            fields["_stdout"] = stdout
        if files:
            fields["_files"] = dict(files)
        if images:
            fields["images"] = [Image(*image) for image in images]
        return cls(fields)

    @property
    def ok(self) -> bool:
        """Whether the program exited with status 0 within its limits."""
        return self.termination == "exited" and self.exit_code == 0

    @property
    def stdout_bytes(self) -> bytes:
        """The raw stdout, in which invalid UTF-8 is not replaced."""
        return self.stdout.encode() if self._stdout is None else self._stdout

    @property
    def files(self) -> dict[str, bytes]:
        """The files named in `fetch` that existed when the run ended."""
        return self._files or {}


class CellResult(RunResult):
    """The result of one cell of an interpreter. An uncaught exception is exit status 1."""

    value: str | None
    """The `repr` of the final expression, unless there is none or it is `None`."""
    images: list[Image]
    rolled_back: bool
    """Whether the cell met a limit, trapped or ended the process, so that it changed nothing."""

    def describe_failure(self) -> str:
        """Returns stderr, and the cause of a rollback, as feedback for the author of the cell."""
        lines = [self.stderr.rstrip()] if self.stderr else []
        if self.unsupported:
            lines.append(f"The sandbox does not have {self.unsupported}.")
        if self.rolled_back:
            cause = self.message or f"exited with status {self.exit_code}"
            lines.append(f"The code was stopped, and its changes were undone: {cause}.")
        return "\n".join(lines) or f"The code exited with status {self.exit_code}."

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "images": [image.to_dict() for image in self.images]}

    def _get_repr_fields(self) -> dict[str, Any]:
        return {**super().to_dict(), "images": self.images or None}


class TestResult(Record):
    """One test. Only a sample's first failing test has the fields from `message` on."""

    # Keeps pytest from collecting it in the modules that import it.
    __test__ = False

    verdict: Verdict
    fuel: int
    time: float
    memory: int
    name: str | None = None
    stopped_by: str | None = None
    isolation: str | None = None
    message: str | None = None
    input: str | None = None
    expected: str | None = None
    actual: str | None = None
    stderr: str | None = None
    trace: str | None = None


class Grade(Record):
    """The result of one program on one problem. The last three fields are a Kattis package's."""

    verdict: Verdict
    passed: bool
    score: float | None
    tests: list[TestResult]
    message: str | None = None
    points: float | None = None
    max_points: float | None = None
    groups: list[dict[str, Any]] | None = None

    def __init__(self, fields: dict[str, Any]) -> None:
        super().__init__({**fields, "tests": [TestResult(test) for test in fields["tests"]]})

    @property
    def first_failure(self) -> TestResult | None:
        """The first test that ran and is not accepted."""
        return next(
            (test for test in self.tests if test.verdict not in ("accepted", "skipped")), None
        )

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "tests": [test.to_dict() for test in self.tests]}

    def _get_repr_fields(self) -> dict[str, Any]:
        accepted = sum(test.verdict == "accepted" for test in self.tests)
        return {**vars(self), "tests": f"{accepted} of {len(self.tests)} accepted"}


class Step(NamedTuple):
    """The result of one action. `info["error"]` is the reason for a rejection."""

    observation: Any
    reward: float
    done: bool
    info: dict[str, Any]

    @property
    def truncated(self) -> bool:
        """Whether a limit on rounds or on rejected actions ended the episode."""
        return self.done and bool(self.info.get("truncated"))

    def to_dict(self) -> dict[str, Any]:
        return self._asdict()
