"""The built-in module that harness/ipc.c defines."""

from collections.abc import Sequence
from typing import Any

def send(fd: int, message: object, /) -> bool:
    """Writes `message` to `fd`. Returns False if the peer has closed the pipe."""

def receive(fd: int, /) -> bytes | None:
    """Returns the body of the next message, or None once the peer has exited."""

def load_plain(body: bytes, /) -> Any:
    """Unmarshals `body`. Raises ValueError unless it contains only plain data."""

def collect_containers(
    values: Sequence[Any], table: list[tuple[str, Any]], /
) -> list[tuple[str, Any]] | None:
    """Returns a table of the lists and dictionaries in `values`.

    Returns None unless `values` is a tree of plain data that contains no entry of `table`.
    """

def has_same_items(a: list[Any], b: list[Any], /) -> bool: ...
