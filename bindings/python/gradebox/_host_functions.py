"""Runs the host functions that a guest calls, on the caller's thread or event loop."""

from __future__ import annotations

import json
import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from . import _native
from ._arguments import create_type_error

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

    from ._native import _RunOutput, _RunTask

Functions = Mapping[str, Callable[..., object]]
Calls = Sequence[Mapping[str, Any]]


def check_functions(functions: Functions | None) -> dict[str, Callable[..., object]]:
    if functions is None:
        return {}
    if not isinstance(functions, Mapping):
        raise create_type_error("functions", "a dict", functions)
    for name, function in functions.items():
        if not isinstance(name, str):
            raise create_type_error("a key of functions", "a str", name)
        if not callable(function):
            raise create_type_error(f"functions[{name!r}]", "callable", function)
    return dict(functions)


def encode_calls(calls: Calls | None) -> str | None:
    """Returns `calls` as JSON in the guest's own format, because arguments are compared as text."""
    return None if calls is None else json.dumps(calls, ensure_ascii=False, separators=(",", ":"))


def bind_arguments(call: _native.PendingCall, functions: Functions) -> Callable[[], object]:
    from ._plain_data import decode_value

    return partial(functions[call.function], *decode_value(call.args), **decode_value(call.kwargs))


def send_result(call: _native.PendingCall, result: object) -> _RunTask:
    from ._plain_data import encode_value

    try:
        encoded = encode_value(result)
    except (TypeError, ValueError) as error:
        error_type = TypeError if isinstance(error, TypeError) else ValueError
        raise error_type(f"the result of the host function {call.function}: {error}") from None
    return call.send_result(encoded)


def send_exception(call: _native.PendingCall, error: Exception) -> _RunTask:
    base = next(cls for cls in type(error).__mro__ if cls.__module__ == "builtins")
    # The guest's KeyError would quote the message a second time.
    is_key = isinstance(error, KeyError) and len(error.args) == 1
    message = str(error.args[0] if is_key else error)
    return call.send_exception(type(error).__name__, base.__name__, message)


@cache
def start_event_loop(process_id: int) -> AbstractEventLoop:
    """Returns the loop on which blocking calls in one process await async functions.

    It is never replaced, because a function's connections may belong to it.
    """
    import asyncio
    import threading

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="host-functions", daemon=True).start()
    return loop


def wait_for_awaitable(awaitable: Awaitable[object]) -> object:
    import asyncio

    async def await_result() -> object:
        return await awaitable

    future = asyncio.run_coroutine_threadsafe(await_result(), start_event_loop(os.getpid()))
    try:
        return future.result()
    finally:
        future.cancel()


def wait_for_output(
    task: _RunTask, functions: Functions, on_poll: Callable[[int], object] | None = None
) -> _RunOutput:
    """Returns the output of `task`, and meanwhile makes its calls on this thread."""
    while isinstance(step := task.wait(on_poll), _native.PendingCall):
        try:
            result = bind_arguments(step, functions)()
            if isinstance(result, Awaitable):
                result = wait_for_awaitable(result)
        except Exception as error:
            task = send_exception(step, error)
        else:
            task = send_result(step, result)
        finally:
            step.cancel()
    return step


async def await_output(task: _RunTask, functions: Functions) -> _RunOutput:
    """`wait_for_output` for asyncio. A blocking function runs on another thread."""
    import asyncio
    import inspect

    from ._asyncio import await_task

    while isinstance(step := await await_task(task), _native.PendingCall):
        try:
            function = bind_arguments(step, functions)
            is_async = inspect.iscoroutinefunction(function)
            result = function() if is_async else await asyncio.to_thread(function)
            if isinstance(result, Awaitable):
                result = await result
        except Exception as error:
            task = send_exception(step, error)
        else:
            task = send_result(step, result)
        finally:
            step.cancel()
    return step
