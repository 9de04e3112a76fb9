"""Prepares the started interpreter for its snapshot. No test is charged for this work."""

import contextlib
import importlib
import io
import os
import sys

from . import linux, packages

PRELOADED = """
    __future__ abc array ast atexit base64 bisect calendar cmath collections collections.abc
    contextlib copy dataclasses datetime decimal enum fileinput fractions functools gc hashlib heapq
    inspect io itertools json keyword linecache math numbers operator os os.path pprint queue random
    re resource signal statistics string struct textwrap threading time tokenize traceback types typing unicodedata
    warnings weakref _pylong sortedcontainers
    encodings.ascii encodings.latin_1 encodings.utf_8_sig
    _gradebox.cell _gradebox.preamble _gradebox.trace _gradebox.uncaught
    _gradebox.function.candidate _gradebox.function.planning
    _gradebox.function.runner
""".split()


def warm_up_tracebacks() -> None:
    """Printing a traceback imports modules and compiles patterns on first use."""
    try:
        [][0] + 1  # noqa: B018
    except IndexError as error:
        with contextlib.redirect_stderr(io.StringIO()):
            sys.excepthook(type(error), error, error.__traceback__)


def main() -> None:
    linux.install_patches()
    for name in PRELOADED:
        importlib.import_module(name)
    if "numpy._core._multiarray_umath" in sys.builtin_module_names:
        importlib.import_module("_gradebox.numpy_snapshot").preload_numpy()
    warm_up_tracebacks()
    os.chdir("/work")
    importlib.import_module("_gradebox.function.pytest_snapshot").preload()
    sys.argv.clear()
    sys.path.insert(0, "/work")
    packages.add_to_search_path()
