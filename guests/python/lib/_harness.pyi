"""The built-in module that harness/module.c defines."""

from collections.abc import Callable
from types import CodeType

def load_program() -> CodeType: ...
def write_cause(record: str, /) -> None: ...
def renumber_fd(fd: int, target_fd: int, /) -> None: ...
def get_heap_size() -> int: ...
def create_line_counter(
    filter_code: Callable[[CodeType], object], period: int, on_period_end: Callable[[], None], /
) -> Callable[[CodeType, int], object]:
    """Returns a LINE event callback that calls `on_period_end` after every `period` lines.

    A line is counted if `filter_code` returns None. Any other result is passed to sys.monitoring.
    """

def exchange_message(kind: int, message: bytes, /) -> bytes:
    """Sends `message` to the host, and returns the reply. message_calls.rs lists the kinds."""
