"""The test runner's records for the host. src/grade/function/report.rs reads them.

They travel through a host function that only the runner holds. A record is a tag byte and its
payload. A test's outcome precedes its evidence, so it stands even if the evidence exhausts a limit.
"""

import os
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple, NoReturn

import _guard

MAX_NAME_LENGTH = 200
MAX_TRACEBACK_LENGTH = 4000
# A test may patch `os._exit`.
_exit = os._exit
_write: Callable[[bytes], None]


class Outcome(IntEnum):
    PASSED = 0
    # The test failed on what the candidate did.
    FAILED = 1
    # The candidate raised an exception that the test did not catch.
    RAISED = 2
    # The candidate ended while the runner waited for it.
    EXITED = 3
    # The candidate sent bytes that are not a message.
    MALFORMED_REPLY = 4
    # The test fails whatever the candidate does.
    BROKEN = 5
    UNSUPPORTED = 6
    # The test file leaves this test out for every candidate.
    EXCLUDED = 7


class Evidence(NamedTuple):
    message: str
    input: str = ""
    expected: str = ""
    actual: str = ""
    traceback: str = ""


def open_channel() -> None:
    global _write
    _write = _guard.open_report()


def encode_text(text: str) -> bytes:
    return text.replace("\0", "\\x00").encode(errors="backslashreplace")


def write_involvement() -> None:
    """Must precede any effect that the candidate can have on the runner."""
    _write(b"I")


def write_collection_start() -> None:
    _write(b"C")


def write_collected_test(name: str) -> None:
    _write(b"N" + encode_text(name[:MAX_NAME_LENGTH]))


def write_test_start() -> None:
    _write(b"S")


def write_outcome(outcome: Outcome) -> None:
    _write(b"O%c" % outcome)


def write_evidence(evidence: Evidence) -> None:
    message = " ".join(evidence.message.splitlines())
    _write(b"E" + b"\0".join(map(encode_text, evidence._replace(message=message))))


def exit_runner() -> NoReturn:
    _exit(0)
