"""Resource limits and usage. Limits are stored but not enforced: the host enforces its own."""

import time as _time
from typing import NamedTuple as _NamedTuple

import _harness

error = OSError
RLIM_INFINITY = -1
(
    RLIMIT_CPU,
    RLIMIT_FSIZE,
    RLIMIT_DATA,
    RLIMIT_STACK,
    RLIMIT_CORE,
    RLIMIT_RSS,
    RLIMIT_NPROC,
    RLIMIT_NOFILE,
    RLIMIT_MEMLOCK,
    RLIMIT_AS,
) = range(10)
RLIMIT_SIGPENDING, RLIMIT_MSGQUEUE, RLIMIT_NICE, RLIMIT_RTPRIO, RLIMIT_RTTIME = range(11, 16)
RLIMIT_OFILE = RLIMIT_NOFILE
RUSAGE_CHILDREN, RUSAGE_SELF, RUSAGE_THREAD = -1, 0, 1

_limits = dict.fromkeys(range(16), (RLIM_INFINITY, RLIM_INFINITY))
_limits.update({RLIMIT_STACK: (8 << 20, RLIM_INFINITY), RLIMIT_NOFILE: (1024, 1 << 20)})


class struct_rusage(_NamedTuple):
    ru_utime: float = 0.0
    ru_stime: float = 0.0
    ru_maxrss: int = 0
    ru_ixrss: int = 0
    ru_idrss: int = 0
    ru_isrss: int = 0
    ru_minflt: int = 0
    ru_majflt: int = 0
    ru_nswap: int = 0
    ru_inblock: int = 0
    ru_oublock: int = 0
    ru_msgsnd: int = 0
    ru_msgrcv: int = 0
    ru_nsignals: int = 0
    ru_nvcsw: int = 0
    ru_nivcsw: int = 0


def getrlimit(resource: int, /) -> tuple[int, int]:
    if resource not in _limits:
        raise ValueError("invalid resource specified")
    return _limits[resource]


def setrlimit(resource: int, limits: tuple[int, int], /) -> None:
    getrlimit(resource)
    if len(pair := [range(limit).stop for limit in limits]) != 2:
        raise ValueError("expected a tuple of 2 integers")
    soft, hard = pair
    if soft % 2**64 > hard % 2**64:
        raise ValueError("current limit exceeds maximum limit")
    _limits[resource] = soft, hard


def prlimit(pid: int, resource: int, limits: tuple[int, int] | None = None, /) -> tuple[int, int]:
    previous = getrlimit(resource)
    if limits is not None:
        setrlimit(resource, limits)
    return previous


def getrusage(who: int, /) -> struct_rusage:
    if who == RUSAGE_CHILDREN:
        return struct_rusage()
    if who not in (RUSAGE_SELF, RUSAGE_THREAD):
        raise ValueError("invalid who parameter")
    return struct_rusage(round(_time.process_time(), 6), ru_maxrss=_harness.get_heap_size() >> 10)


def getpagesize() -> int:
    return 4096
