"""Looks up who supplied a code object: the candidate, a library or the test.

harness/origin.c records it.
"""

import sys
from types import FrameType, FunctionType, TracebackType

from _guard import get_origin

from ..descriptors import get_frame_code, get_function_code

CANDIDATE, LIBRARY, TEST = range(3)


def get_function_origin(value: object) -> int:
    """Any callable but a plain function counts as the candidate's."""
    return get_origin(get_function_code(value)) if type(value) is FunctionType else CANDIDATE


def is_called_by_candidate() -> bool:
    """Whether the nearest frame that is not a library's is the candidate's."""
    frame: FrameType | None = sys._getframe()
    while frame and get_origin(get_frame_code(frame)) == LIBRARY:
        frame = frame.f_back
    return frame is not None and get_origin(get_frame_code(frame)) == CANDIDATE


def find_candidate_traceback(error: BaseException) -> TracebackType | None:
    """Returns the traceback after the last frame of test code, if it has a candidate's frame."""
    first_entry, entry = None, error.__traceback__
    while entry:
        origin = get_origin(get_frame_code(entry.tb_frame))
        if origin == TEST:
            first_entry = None
        elif origin == CANDIDATE:
            first_entry = first_entry or entry
        entry = entry.tb_next
    return first_entry
