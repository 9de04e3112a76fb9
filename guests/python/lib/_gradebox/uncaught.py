"""Reports an uncaught exception as CPython does, with none of the harness's frames."""

import sys
from types import TracebackType

from . import unsupported

HARNESS_DIRECTORY = "/usr/lib/python3.13/_gradebox/"
# CPython prints at most this many frames, and is slow to skip the others.
MAX_PRINTED_FRAMES = 1000


def strip_harness_frames(traceback: TracebackType | None) -> TracebackType | None:
    entries = []
    while traceback is not None:
        entries.append(traceback)
        traceback = traceback.tb_next
    for entry in reversed(entries[-MAX_PRINTED_FRAMES:]):
        if not entry.tb_frame.f_code.co_filename.startswith(HARNESS_DIRECTORY):
            traceback = TracebackType(traceback, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return traceback


def hide_harness_frames(error: BaseException) -> None:
    """Rewrites the tracebacks of `error` and of every exception chained to it."""
    for exception in unsupported.walk_exception_chain(error):
        exception.__traceback__ = strip_harness_frames(exception.__traceback__)


def report_exception(error: BaseException) -> None:
    unsupported.report_unsupported(error)
    hide_harness_frames(error)
    sys.excepthook(type(error), error, error.__traceback__)
