"""Sessions in a plain directory, in which each is `<id>.json`.

Threads and processes may share a directory. An id is 1 to 128 characters of `A-Za-z0-9_-`.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from . import _native
from ._arguments import check_type
from .errors import SessionDeleteError, SessionNotFoundError

__all__ = [
    "SessionDeleteError",
    "SessionNotFoundError",
    "StoredSession",
    "delete_session",
    "list_sessions",
    "load_session",
    "save_session",
    "session_exists",
]


@dataclass(frozen=True)
class StoredSession:
    """A conversation and its token counts. A message is any JSON value."""

    session_id: str
    messages: Sequence[Any] = ()
    input_tokens: int = 0
    output_tokens: int = 0


def save_session(session: StoredSession, directory: str | PathLike[str]) -> Path:
    """Writes `session` atomically and durably, creating `directory`. Returns the file's path."""
    _native.save_session(check_type("session", session, StoredSession), directory)
    return Path(directory, f"{session.session_id}.json")


def load_session(session_id: str, directory: str | PathLike[str]) -> StoredSession:
    """Reads a session, whose `messages` is a tuple, or raises `SessionNotFoundError`."""
    fields = json.loads(_native.load_session(session_id, directory))
    tokens = fields["input_tokens"], fields["output_tokens"]
    return StoredSession(fields["session_id"], tuple(fields["messages"]), *tokens)


def list_sessions(directory: str | PathLike[str]) -> list[str]:
    """Returns the sorted ids. A missing `directory` is empty, and other files are ignored."""
    return _native.list_sessions(directory)


def session_exists(session_id: str, directory: str | PathLike[str]) -> bool:
    """Returns whether `directory` has the session `session_id`."""
    return _native.session_exists(session_id, directory)


def delete_session(session_id: str, directory: str | PathLike[str]) -> bool:
    """Deletes a session. Returns whether it existed, or raises `SessionDeleteError`."""
    return _native.delete_session(session_id, directory)
