"""Adds interval timers, and signals that a program sends to itself, to the module `_signal`."""

import errno
import os
import sys
from collections.abc import Callable, Iterable
from importlib import import_module
from posix import _exit
from time import monotonic, process_time
from types import FrameType
from typing import Any

import _fibers

from . import scheduler

_signal: Any = import_module("_signal")
wasi_signal = _signal.signal
BLOCK, UNBLOCK, SET_MASK = range(3)
IGNORED_BY_DEFAULT = {_signal.SIGCHLD, _signal.SIGCONT, _signal.SIGURG, _signal.SIGWINCH}
blocked_signals: set[int] = set()
pending_signals: set[int] = set()
handled_count = 0


class ItimerError(OSError):
    __module__ = "signal"


class Timer:
    def __init__(self, signal_number: int, clock: Callable[[], float]) -> None:
        self.signal_number = signal_number
        self.clock = clock
        self.deadline = self.interval = 0.0

    def get_setting(self) -> tuple[float, float]:
        return self.deadline and round(max(self.deadline - self.clock(), 1e-6), 6), self.interval

    def set_interval(self, seconds: float, interval: float) -> None:
        if self.deadline:
            scheduler.timer_callbacks.remove(self.fire_if_due)
        self.deadline, self.interval = float(seconds and self.clock() + seconds), float(interval)
        if self.deadline:
            scheduler.timer_callbacks.append(self.fire_if_due)
            _fibers.set_interrupt_handler(scheduler.preempt_thread)

    def fire_if_due(self) -> float:
        if self.clock() >= self.deadline:
            self.set_interval(self.interval, self.interval)
            send_signal(self.signal_number)
        is_running = self.deadline and self.clock is monotonic
        return max(self.deadline - monotonic(), 0) if is_running else scheduler.FOREVER


TIMERS = [
    Timer(_signal.SIGALRM, monotonic),
    Timer(_signal.SIGVTALRM, process_time),
    Timer(_signal.SIGPROF, process_time),
]


def find_interrupted_frame() -> FrameType | None:
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    return frame


def send_signal(signal_number: int) -> None:
    def call_handler() -> None:
        global handled_count
        if callable(handler := _signal.getsignal(signal_number)):
            handled_count += 1
            handler(int(signal_number), find_interrupted_frame())

    handler = _signal.getsignal(signal_number)
    if signal_number in blocked_signals:
        pending_signals.add(signal_number)
    elif callable(handler):
        scheduler.queue_main_callback(call_handler)
    elif handler != _signal.SIG_IGN and signal_number not in IGNORED_BY_DEFAULT:
        _exit(128 + signal_number)


def signal(signal_number: int, handler: object, /) -> object:
    if scheduler.current_thread is not scheduler.main_thread:
        raise ValueError("signal only works in main thread of the main interpreter")
    return wasi_signal(signal_number, handler)


def raise_signal(signal_number: int, /) -> None:
    if signal_number:
        send_signal(signal_number)
        scheduler.run_main_callbacks()


def kill(pid: int, signal_number: int, /) -> None:
    if pid not in (0, os.getpid()):
        raise OSError(errno.ESRCH, os.strerror(errno.ESRCH))
    raise_signal(signal_number)


def getitimer(which: int, /) -> tuple[float, float]:
    if which not in range(len(TIMERS)):
        raise ItimerError(errno.EINVAL, os.strerror(errno.EINVAL))
    return TIMERS[which].get_setting()


def setitimer(which: int, seconds: float, interval: float = 0.0, /) -> tuple[float, float]:
    previous = getitimer(which if seconds >= 0 and interval >= 0 else -1)
    TIMERS[which].set_interval(seconds, interval)
    return previous


def alarm(seconds: int, /) -> int:
    remaining, _ = setitimer(0, range(seconds).stop)
    return max(round(remaining), 1) if remaining else 0


def pause() -> None:
    previous = handled_count
    while handled_count == previous:
        scheduler.block_thread()


def pthread_sigmask(how: int, mask: Iterable[int], /) -> set[int]:
    global blocked_signals
    previous, specified = blocked_signals, set(map(int, mask)) - {_signal.SIGKILL, _signal.SIGSTOP}
    if how not in (BLOCK, UNBLOCK, SET_MASK):
        raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
    blocked_signals = [previous | specified, previous - specified, specified][how]
    for signal_number in sorted(pending_signals - blocked_signals):
        pending_signals.discard(signal_number)
        raise_signal(signal_number)
    return set(previous)


def interrupt_main(signal_number: int = _signal.SIGINT, /) -> None:
    if callable(_signal.getsignal(signal_number)):
        raise_signal(signal_number)


def install_patches() -> None:
    vars(_signal).update(
        ITIMER_REAL=0,
        ITIMER_VIRTUAL=1,
        ITIMER_PROF=2,
        SIG_BLOCK=BLOCK,
        SIG_UNBLOCK=UNBLOCK,
        SIG_SETMASK=SET_MASK,
        ItimerError=ItimerError,
        alarm=alarm,
        getitimer=getitimer,
        pause=pause,
        pthread_kill=lambda thread, signal_number: raise_signal(signal_number),
        pthread_sigmask=pthread_sigmask,
        raise_signal=raise_signal,
        setitimer=setitimer,
        siginterrupt=lambda signal_number, flag: None,
        signal=signal,
        sigpending=lambda: set(pending_signals),
        valid_signals=lambda: set(range(1, _signal.NSIG)) - {32, 33},
    )
    vars(os).update(kill=kill)
    vars(sys.modules["_thread"]).update(interrupt_main=interrupt_main)
