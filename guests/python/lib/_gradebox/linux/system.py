"""Adds Linux's functions to `os` and `time`, for a single process on one processor."""

import os
import posix
import re
import sys
import time
from typing import Any

import _harness

# The owner that WASI gives every file.
USER_ID = 0
CLOCKS = {
    "CLOCK_REALTIME": (0, time.time_ns),
    "CLOCK_MONOTONIC": (1, time.monotonic_ns),
    "CLOCK_PROCESS_CPUTIME_ID": (2, time.process_time_ns),
    "CLOCK_THREAD_CPUTIME_ID": (3, time.process_time_ns),
    "CLOCK_MONOTONIC_RAW": (4, time.monotonic_ns),
    "CLOCK_BOOTTIME": (7, time.monotonic_ns),
}
# Linux's values, which harness/paths.c translates to WASI's.
OPEN_FLAGS = {
    "O_RDONLY": 0,
    "O_WRONLY": 1,
    "O_RDWR": 2,
    "O_ACCMODE": 3,
    "O_CREAT": 0o100,
    "O_EXCL": 0o200,
    "O_NOCTTY": 0o400,
    "O_TRUNC": 0o1000,
    "O_APPEND": 0o2000,
    "O_NONBLOCK": 0o4000,
    "O_NDELAY": 0o4000,
    "O_DSYNC": 0o10000,
    "O_DIRECTORY": 0o200000,
    "O_NOFOLLOW": 0o400000,
    "O_CLOEXEC": 0o2000000,
    "O_SYNC": 0o4010000,
    "O_RSYNC": 0o4010000,
}
UNAME = os.uname_result(("Linux", "localhost", "6.1.0", "#1", "x86_64"))
MUSL_DIRECTIVES = "aAbBcCdDeFgGhHIjmMnprRsStTuUVwWxXyYzZ%"
musl_strftime = time.strftime
wasi_clock_info = time.get_clock_info
current_umask = 0o022


def dup(fd: int, /) -> int:
    os.fstat(fd)
    return os.open(f"/dev/gradebox/fd/{fd:d}", os.O_RDONLY)


def dup2(fd: int, fd2: int, inheritable: bool = True) -> int:
    _harness.renumber_fd(dup(fd), fd2)
    return fd2


def umask(mask: int, /) -> int:
    global current_umask
    previous, current_umask = current_umask, mask & 0o777
    return previous


def times() -> os.times_result:
    return os.times_result((round(time.process_time(), 2), 0.0, 0.0, 0.0, time.monotonic()))


def clock_gettime_ns(clock: int, /) -> int:
    for clock_id, read_clock in CLOCKS.values():
        if clock_id == clock:
            return read_clock()
    raise OSError(22, "Invalid argument")


def get_clock_info(name: Any, /) -> Any:
    return wasi_clock_info("process_time" if name == "thread_time" else name)


def format_directive(match: re.Match[str], time_tuple: Any) -> str:
    flag, letter = match.groups()
    if letter in "klP":
        equivalent = {"k": "H", "l": "I", "P": "p"}[letter]
        return musl_strftime(f"%{flag or '_'}{equivalent}", time_tuple).lower()
    if letter not in MUSL_DIRECTIVES:
        return match[0]
    if flag in ("^", "#"):
        text = musl_strftime(f"%{letter}", time_tuple)
        return text.lower() if flag == "#" and letter in "pZ" else text.upper()
    return musl_strftime(match[0], time_tuple)


def strftime(format: str, *time_tuple: Any) -> str:
    """musl returns an empty string for a format with a glibc extension or an unmatched `%`."""
    if (text := musl_strftime(format, *time_tuple)) or not format:
        return text
    local_time = time_tuple[0] if time_tuple else time.localtime()
    return re.sub(r"%([-_0^#]?)(.)", lambda match: format_directive(match, local_time), format)


def install_patches() -> None:
    sys.platform = "linux"
    attributes = {
        **dict.fromkeys(["getuid", "geteuid", "getgid", "getegid"], lambda: USER_ID),
        **OPEN_FLAGS,
        "cpu_count": lambda: 1,
        "dup": dup,
        "dup2": dup2,
        "getppid": lambda: 1,
        "process_cpu_count": lambda: 1,
        "sched_getaffinity": lambda pid: {0},
        "times": times,
        "umask": umask,
        "uname": lambda: UNAME,
        "writev": lambda fd, buffers: os.write(fd, b"".join(buffers)),
    }
    vars(posix).update(attributes)
    vars(os).update(attributes)
    os.__all__.extend(sorted(attributes.keys() - set(os.__all__)))
    vars(time).update(
        {name: clock_id for name, (clock_id, _) in CLOCKS.items()},
        clock_getres=lambda clock: 1e-9,
        clock_gettime=lambda clock: clock_gettime_ns(clock) / 1e9,
        clock_gettime_ns=clock_gettime_ns,
        get_clock_info=get_clock_info,
        strftime=strftime,
        thread_time=time.process_time,
        thread_time_ns=time.process_time_ns,
    )
