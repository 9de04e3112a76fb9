"""The exceptions. An invalid argument raises a plain `TypeError` or `ValueError`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .results import Grade


class GradeboxError(RuntimeError):
    """A failure of gradebox or of the host. It is never the candidate's failure."""


class GradingError(GradeboxError):
    """A sample got the verdict `error`. `grades` holds all results of the call, in order."""

    def __init__(self, message: str, grades: Sequence[Grade] = ()) -> None:
        super().__init__(message)
        self.grades = list(grades)


class SessionNotFoundError(KeyError):
    """No stored session has the id in `args[0]`."""

    def __str__(self) -> str:
        return f"Session not found: {', '.join(map(str, self.args))}"


class SessionDeleteError(OSError):
    """A session's file exists and cannot be removed. `__cause__` is the system's error."""


class ServerError(GradeboxError):
    """A server answered with the HTTP status `status`, and gave `detail` as the cause."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(status, detail)
        self.status = status
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.detail} (HTTP {self.status})"


class InvalidRequestError(ServerError, ValueError):
    """A server refused a request's values."""


class NotFoundError(ServerError, LookupError):
    """A server has no such session, episode or assistant for this token."""
