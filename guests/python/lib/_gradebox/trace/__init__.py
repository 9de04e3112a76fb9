"""The mode `trace NAME ARGS...`: like `run`, but records the lines that the program executes.

Another mode can call `start_tracing` before it runs the program's code.
"""

import sys
from types import FunctionType

import _harness

from .tracer import EXTRA_FRAMES, start_tracing

__all__ = ["start_tracing", "main"]


def main() -> None:
    code = _harness.load_program()
    namespace = vars(sys.modules["__main__"])
    namespace.update(__file__=code.co_filename, __cached__=None)
    sys.setrecursionlimit(sys.getrecursionlimit() + EXTRA_FRAMES)
    start_tracing(code)
    # Unlike `exec`, this leaves no C frame below the program, so its threads run as in `run`.
    FunctionType(code, namespace)()
