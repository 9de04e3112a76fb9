"""The built-in module that harness/guard.c defines."""

from collections.abc import Callable
from types import CodeType

def open_report() -> Callable[[bytes], None]:
    """Returns the function that sends a record to the host. Only the first call succeeds."""

def watch(owner: object, is_framework: bool, /) -> None:
    """Marks a module, class or dictionary as the library's, which the candidate may not change."""

def track_origins() -> None:
    """Records from now on who supplies each code object, and watches each imported module."""

def get_origin(code: CodeType, /) -> int: ...
def is_library_class(cls: type, /) -> bool: ...
def set_type_attribute(cls: type, name: str, value: object, /) -> None:
    """Sets an attribute of a built-in type."""

def arm(
    exempt_names: frozenset[str],
    read_names: frozenset[str],
    patched_names: frozenset[str],
    protected_modules: frozenset[str],
    /,
) -> None:
    """Starts to enforce the rules of harness/tampering.c for the rest of the run."""
