"""Replaces the module `_thread`, on which `threading` is built."""

import _thread
import sys
import time
from collections.abc import Callable
from posix import _exit
from time import monotonic
from types import ModuleType
from typing import Any

from .. import uncaught, unsupported
from . import scheduler
from .scheduler import FOREVER, Thread, wait_in_queue, wake_thread

MIN_STACK_BYTES = 32768
stack_bytes = 0
non_daemon_handles: dict["ThreadHandle", None] = {}


class Lock:
    __slots__ = ("__weakref__", "_is_held", "_waiters")

    def __init__(self) -> None:
        self._is_held = False
        self._waiters: list[Thread] = []

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        deadline = FOREVER
        if timeout != -1:
            if not blocking:
                raise ValueError("can't specify a timeout for a non-blocking call")
            if not timeout >= 0:
                raise ValueError("timeout value must be a non-negative number")
            if timeout > _thread.TIMEOUT_MAX:
                raise OverflowError("timeout value is too large")
            deadline = monotonic() + timeout
        while self._is_held:
            if not (blocking and wait_in_queue(self._waiters, deadline)):
                return False
        self._is_held = True
        return True

    def release(self) -> None:
        if not self._is_held:
            raise RuntimeError("release unlocked lock")
        self._is_held = False
        # A pinned thread may not resume soon, so the next waiter is woken too.
        for thread in self._waiters:
            wake_thread(thread)
            if not thread.is_pinned:
                break

    def locked(self) -> bool:
        return self._is_held

    def __exit__(self, *exc_info: object) -> None:
        self.release()

    def __repr__(self) -> str:
        state = "locked" if self._is_held else "unlocked"
        return f"<{state} _thread.lock object at {id(self):#x}>"

    def __reduce__(self) -> Any:
        raise TypeError("cannot pickle '_thread.lock' object")

    __enter__ = acquire_lock = acquire
    release_lock = release
    locked_lock = locked
    _at_fork_reinit = __init__


class ThreadHandle:
    def __init__(self, ident: int = 0) -> None:
        self.ident = ident
        self._is_done = False
        self._waiters: list[Thread] = []

    def is_done(self) -> bool:
        return self._is_done

    def join(self, timeout: float | None = None) -> None:
        if not self.ident:
            raise RuntimeError("thread not started")
        if self.ident == get_ident() and not self._is_done:
            raise RuntimeError("Cannot join current thread")
        deadline = FOREVER if timeout is None or timeout < 0 else monotonic() + timeout
        while not self._is_done and wait_in_queue(self._waiters, deadline):
            pass

    def _set_done(self) -> None:
        if not self.ident:
            raise RuntimeError("thread not started")
        self._is_done = True
        non_daemon_handles.pop(self, None)
        for thread in self._waiters:
            wake_thread(thread)


def get_ident() -> int:
    return scheduler.current_thread.ident


def get_native_id() -> int:
    return (get_ident() - scheduler.main_thread.ident) % 1_000_003 + 42


def start_joinable_thread(
    function: Callable[[], object], handle: ThreadHandle | None = None, daemon: bool = True
) -> ThreadHandle:
    if not callable(function):
        raise TypeError("thread function must be callable")
    thread_handle = handle or ThreadHandle()
    if thread_handle.ident:
        raise RuntimeError("thread already started")

    def run_thread() -> None:
        try:
            function()
        except SystemExit:
            pass
        except BaseException as error:
            print(f"Exception ignored in thread started by {function!r}:", file=sys.stderr)
            uncaught.report_exception(error)
        finally:
            thread_handle._set_done()

    thread_handle.ident = scheduler.start_thread(run_thread).ident
    if not daemon:
        non_daemon_handles[thread_handle] = None
    return thread_handle


def start_new_thread(
    function: Callable[..., object], args: tuple[object, ...], kwargs: dict[str, Any] | None = None
) -> int:
    if not callable(function):
        raise TypeError("first arg must be callable")
    if not isinstance(args, tuple):
        raise TypeError("2nd arg must be a tuple")
    return start_joinable_thread(lambda: function(*args, **(kwargs or {}))).ident


def join_all() -> None:
    while non_daemon_handles:
        next(iter(non_daemon_handles)).join()


def stack_size(size: int = 0, /) -> int:
    """Records `size` only: every thread uses the single native stack."""
    global stack_bytes
    if not hasattr(size, "__index__"):
        raise TypeError(f"{type(size).__name__!r} object cannot be interpreted as an integer")
    if size < 0:
        raise ValueError("size must be 0 or a positive value")
    if 0 < size < MIN_STACK_BYTES:
        raise ValueError(f"size not valid: {size} bytes")
    previous, stack_bytes = stack_bytes, size
    return previous


def excepthook(args: Any, /) -> None:
    """Exits on a missing feature: a failed thread leaves the exit status 0, which would hide it."""
    error = getattr(args, "exc_value", None)
    is_unsupported = error is not None and unsupported.report_unsupported(error)
    if error is not None:
        uncaught.hide_harness_frames(error)
    _thread._excepthook(args)
    if is_unsupported:
        _exit(1)


def install_patches() -> None:
    """The import system keeps the built-in module, whose locks are faster."""
    Lock.__name__ = Lock.__qualname__ = "lock"
    Lock.__module__ = "_thread"
    module = sys.modules["_thread"] = ModuleType("_thread")
    vars(module).update(vars(_thread))
    vars(module).update(
        dict.fromkeys(["LockType", "lock", "allocate_lock", "allocate"], Lock),
        RLock=None,
        get_ident=get_ident,
        get_native_id=get_native_id,
        stack_size=stack_size,
        start_joinable_thread=start_joinable_thread,
        start_new=start_new_thread,
        start_new_thread=start_new_thread,
        _ThreadHandle=ThreadHandle,
        _count=lambda: scheduler.spawned_count,
        _excepthook=excepthook,
        _get_main_thread_ident=lambda: scheduler.main_thread.ident,
        _make_thread_handle=ThreadHandle,
        _shutdown=join_all,
    )
    vars(time).update(sleep=scheduler.sleep)

    import queue
    import threading

    vars(module).update(RLock=vars(threading)["_PyRLock"])
    vars(queue).update(SimpleQueue=vars(queue)["_PySimpleQueue"])
