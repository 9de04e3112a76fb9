"""Functions whose result or effect differs from Linux's.

A call to one is reported to the host. If the program then fails, the difference may be the cause,
so the verdict is `unsupported`.
"""

import functools
import os
import posix
import sys
from typing import Any

import _harness

from .. import causes

OBJECT_SIZES = "the object sizes of 64-bit CPython (sys.getsizeof)"
PERMISSIONS = "file permissions (os.chmod)"
FILE_TIMES = "file times (os.utime)"
PROCESSES = "another process (subprocess)"
# These modules copy or reset metadata as a side effect, which a program rarely observes.
EXEMPT_CALLERS = {"shutil", "tarfile", "tempfile"}

wasi_getsizeof = sys.getsizeof
reported: set[str] = set()


def report_difference(feature: str) -> None:
    """Reports `feature` once, unless the function that differs was called by an exempt module."""
    caller = sys._getframe(1).f_back
    is_exempt = caller is not None and caller.f_globals.get("__name__") in EXEMPT_CALLERS
    is_new = (
        feature in (OBJECT_SIZES, PERMISSIONS, FILE_TIMES, PROCESSES) and feature not in reported
    )
    if is_new and not is_exempt:
        reported.add(feature)
        _harness.write_cause(causes.OUTPUT_MAY_DIFFER + feature)


def getsizeof(*args: Any, **kwargs: Any) -> int:
    report_difference(OBJECT_SIZES)
    return wasi_getsizeof(*args, **kwargs)


def chmod(path: int | str, mode: int, *, dir_fd: int | None = None, **options: object) -> None:
    os.stat(path, dir_fd=dir_fd)
    report_difference(PERMISSIONS)


def utime(
    path: int | str, times: object = None, *, dir_fd: int | None = None, **options: object
) -> None:
    os.stat(path, dir_fd=dir_fd)
    if times is not None or "ns" in options:
        report_difference(FILE_TIMES)


def adapt_subprocess(module: Any) -> None:
    """`Popen` raises OSError here, which a program may catch and mistake for a failed command."""
    initialize = module.Popen.__init__

    @functools.wraps(initialize)
    def report_and_initialize(*args: Any, **kwargs: Any) -> None:
        report_difference(PROCESSES)
        initialize(*args, **kwargs)

    module.Popen.__init__ = report_and_initialize


def install_patches() -> None:
    vars(sys).update(getsizeof=getsizeof)
    for module in (os, posix):
        vars(module).update(chmod=chmod, utime=utime)
    if "chmod" not in os.__all__:
        os.__all__.append("chmod")
