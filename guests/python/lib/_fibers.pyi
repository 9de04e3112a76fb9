"""The built-in module that harness/fibers.c defines. The main thread's fiber is None."""

from collections.abc import Callable
from typing import NoReturn

def create_fiber() -> object: ...
def run_fiber(fiber: object, function: Callable[[], object], /) -> bool | BaseException:
    """Calls `function` on `fiber`. Returns True if it returned, False if it detached its frames, or
    the exception that it raised.
    """

def detach_frames() -> bool:
    """Detaches the frames below the caller, so that the caller's return ends `run_fiber`.

    Does nothing and returns False if a call from C is among those frames.
    """

def attach_frames() -> bool:
    """Reattaches the detached frames below the caller, which then returns to the top one."""

def set_interrupt_handler(function: Callable[[], None] | None, /) -> None:
    """Makes running code call `function` every 5 ms, between instructions and with no C frame."""

def report_exception(error: BaseException, /) -> int:
    """Treats `error` as uncaught, and returns the exit status for it."""

def finalize_and_exit(status: int, /) -> NoReturn:
    """Runs the exit handlers, flushes and exits."""
