"""Awaits native tasks with no thread: one descriptor wakes the event loop for all of them."""

from __future__ import annotations

import asyncio
import itertools
from typing import TypeVar

from . import _native

T = TypeVar("T")


class Waiters:
    """The tasks that one event loop awaits. It exists only while there is at least one."""

    def __init__(self) -> None:
        self.notifier = _native.EventLoopNotifier()
        self.events: dict[int, asyncio.Event] = {}

    def wake_tasks(self) -> None:
        for token in self.notifier.take_tokens():
            if token in self.events:
                self.events[token].set()


_waiters: dict[asyncio.AbstractEventLoop, Waiters] = {}
_tokens = itertools.count()


async def await_task(task: _native.Task[T]) -> T:
    """Returns the result of `task`. Cancelling the coroutine cancels the task."""
    loop = asyncio.get_running_loop()
    waiters = _waiters.get(loop)
    if waiters is None:
        waiters = _waiters[loop] = Waiters()
        loop.add_reader(waiters.notifier.fileno(), waiters.wake_tasks)
    token = next(_tokens)
    event = waiters.events[token] = asyncio.Event()
    try:
        while (result := task.poll(waiters.notifier, token)) is None:
            await event.wait()
            event.clear()
        return result
    finally:
        task.cancel()
        del waiters.events[token]
        if not waiters.events:
            del _waiters[loop]
            loop.remove_reader(waiters.notifier.fileno())
