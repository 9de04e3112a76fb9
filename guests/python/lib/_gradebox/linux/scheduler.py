"""A deterministic round-robin scheduler for threads on one native stack.

A blocked thread is suspended as a fiber. That is impossible if a call from C is among its frames:
the thread is then pinned, and stays on the stack below the threads that it runs until it is ready.
"""

import sys
from _heapq import heappop, heappush
from collections import deque
from collections.abc import Callable
from itertools import count
from posix import _exit
from time import monotonic
from time import sleep as sleep_process
from typing import NoReturn

import _fibers
import _harness

from .. import causes

FOREVER = float("inf")
# Longer than any time limit.
MAX_SLEEP_SECONDS = 1e6
# Pinning a thread can block another, so a thread first overruns by this many slices.
SLICES_BEFORE_PINNING = 4
PINNED_THREADS_FEATURE = "threads that wait for one another inside calls from built-in functions"
# If a pinned thread has been ready for this many slices, it is reported as the cause of a timeout.
STARVATION_SLICES = 20


class Thread:
    """The fiber calls `function` next. `wait_id` identifies the current wait, or is 0."""

    def __init__(self, fiber: object, function: Callable[[], object]) -> None:
        self.fiber = fiber
        self.function = function
        self.ident = next(thread_idents)
        self.is_pinned = False
        self.wait_id = 0
        self.overrun_count = 0
        self.missed_slice_count = 0


def resume_fiber() -> None:
    _fibers.attach_frames()


thread_idents = count(0x7F00_0000_0740, 0x80_1000)
wait_ids = count(1)
main_thread = current_thread = Thread(None, resume_fiber)
# The number of unfinished threads other than the main one.
spawned_count = 0
ready_queue: deque[Thread] = deque()
deadline_heap: list[tuple[float, int, Thread]] = []
# Signal handlers that the main thread must call as soon as possible.
main_callbacks: deque[Callable[[], object]] = deque()
# Each fires its timer if it is due, and returns the seconds until it must be called again.
timer_callbacks: list[Callable[[], float]] = []


def start_thread(function: Callable[[], object]) -> Thread:
    global spawned_count
    spawned_count += 1
    thread = Thread(_fibers.create_fiber(), function)
    ready_queue.append(thread)
    _fibers.set_interrupt_handler(preempt_thread)
    return thread


def wake_thread(thread: Thread) -> None:
    if thread.wait_id:
        thread.wait_id = 0
        ready_queue.append(thread)
        _fibers.set_interrupt_handler(preempt_thread)


def queue_main_callback(callback: Callable[[], object]) -> None:
    main_callbacks.append(callback)
    wake_thread(main_thread)
    _fibers.set_interrupt_handler(preempt_thread)


def run_main_callbacks() -> None:
    while main_callbacks and current_thread is main_thread:
        main_callbacks.popleft()()


def process_deadlines() -> float:
    """Fires due timers and wakes due threads. Returns the seconds until the next deadline."""
    delay = min([check_timer() for check_timer in timer_callbacks[:]], default=FOREVER)
    now = monotonic()
    while deadline_heap:
        deadline, wait_id, thread = deadline_heap[0]
        if wait_id == thread.wait_id:
            if deadline > now:
                return min(delay, deadline - now)
            wake_thread(thread)
        heappop(deadline_heap)
    return delay


def pop_ready_thread(caller: Thread | None) -> Thread:
    while True:
        delay = process_deadlines()
        for index, thread in enumerate(ready_queue):
            if thread is caller or not thread.is_pinned:
                del ready_queue[index]
                return thread
        if ready_queue and delay == FOREVER:
            _harness.write_cause(causes.MISSING_FEATURE + PINNED_THREADS_FEATURE)
            _exit(1)
        # A deadlocked program sleeps until the time limit, as it would natively.
        sleep_process(min(delay, MAX_SLEEP_SECONDS))


def run_until_scheduled(caller: Thread | None) -> None:
    """Runs other threads until `caller` is scheduled."""
    global current_thread, spawned_count
    while (thread := pop_ready_thread(caller)) is not caller:
        current_thread = thread
        function, thread.function = thread.function, resume_fiber
        outcome = _fibers.run_fiber(thread.fiber, function)
        del function
        if outcome is False:
            continue
        if thread is main_thread:
            main_thread.function = create_finalizer(outcome)
            ready_queue.appendleft(main_thread)
        else:
            spawned_count -= 1
            # This releases the thread's thread-local values.
            thread.fiber = None
    current_thread = thread


def create_finalizer(outcome: bool | BaseException) -> Callable[[], NoReturn]:
    """Returns the main thread's finalizer. It runs as a fiber, as threads to join may be pinned."""

    def finalize_run() -> NoReturn:
        status = _fibers.report_exception(outcome) if isinstance(outcome, BaseException) else 0
        try:
            sys.modules["threading"]._shutdown()
        finally:
            _fibers.finalize_and_exit(status)

    return finalize_run


def run_pending_threads() -> None:
    """The harness calls this instead of ending the run if the main thread is suspended."""
    run_until_scheduled(None)


def switch_thread(may_pin: bool = True) -> bool:
    """Yields to other threads. Once the frames are detached, returning ends `run_fiber`."""
    if spawned_count and _fibers.detach_frames():
        return True
    caller = current_thread
    if may_pin:
        caller.is_pinned = True
        run_until_scheduled(caller)
        caller.is_pinned = False
        caller.missed_slice_count = 0
    return may_pin


def block_thread(deadline: float = FOREVER) -> None:
    """Blocks until `wake_thread` or `deadline`. It may return early, so the caller must loop."""
    caller = current_thread
    if not (main_callbacks and caller is main_thread):
        caller.wait_id = next(wait_ids)
        if deadline != FOREVER:
            heappush(deadline_heap, (deadline, caller.wait_id, caller))
            _fibers.set_interrupt_handler(preempt_thread)
        switch_thread()
    run_main_callbacks()


def wait_in_queue(waiters: list[Thread], deadline: float) -> bool:
    """Blocks in the queue `waiters`. Returns False if `deadline` has already passed."""
    if deadline != FOREVER and monotonic() >= deadline:
        return False
    caller = current_thread
    waiters.append(caller)
    try:
        block_thread(deadline)
    finally:
        waiters.remove(caller)
    return True


def report_starvation() -> None:
    for thread in ready_queue:
        thread.missed_slice_count += thread.is_pinned
        if thread.missed_slice_count == STARVATION_SLICES:
            _harness.write_cause(causes.SLOW_FEATURE + PINNED_THREADS_FEATURE)


def preempt_thread() -> None:
    """The interrupt handler, called at the end of each time slice."""
    caller = current_thread
    if process_deadlines() == FOREVER and not (ready_queue or timer_callbacks):
        _fibers.set_interrupt_handler(None)
    if ready_queue:
        caller.overrun_count += 1
        has_runnable_thread = any([not thread.is_pinned for thread in ready_queue])
        report_starvation()
        ready_queue.append(caller)
        may_pin = has_runnable_thread and caller.overrun_count >= SLICES_BEFORE_PINNING
        if switch_thread(may_pin) is False:
            ready_queue.pop()
        else:
            caller.overrun_count = 0
    run_main_callbacks()


def deliver_signals() -> None:
    """Runs the handlers of expired timers. The harness calls this during a long call to C."""
    process_deadlines()
    run_main_callbacks()


def sleep(seconds: float, /) -> None:
    """Replaces `time.sleep`."""
    if not (spawned_count or timer_callbacks or main_callbacks) or not isinstance(
        seconds, int | float
    ):
        return sleep_process(seconds)
    if not 0 <= seconds < FOREVER:
        return sleep_process(seconds)
    deadline = monotonic() + seconds
    block_thread(deadline)
    while monotonic() < deadline:
        block_thread(deadline)
