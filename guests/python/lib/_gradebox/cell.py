"""Runs one cell of a persistent interpreter in the namespace of `__main__`."""

import ast
import builtins
import inspect
import io
import linecache
import sys
from types import CodeType
from typing import Any

import _harness

from . import host_functions, uncaught

CELL_MESSAGE, DISPLAY_MESSAGE = 1, 2
COMPILE_ERROR_STATUS = -1
IMAGE_METHODS = {"_repr_png_": b"image/png", "_repr_jpeg_": b"image/jpeg"}

cell_count = 0
function_names = b""
asyncio_runner: Any = None


def display_data(media_type: bytes, data: bytes) -> None:
    _harness.exchange_message(DISPLAY_MESSAGE, b"%b %d\n%b" % (media_type, len(data), data))


def display_value(value: Any) -> None:
    vars(builtins)["_"] = value
    display_data(b"text/plain", repr(value).encode(errors="backslashreplace"))
    for method_name, media_type in IMAGE_METHODS.items():
        if hasattr(type(value), method_name):
            if isinstance(image := getattr(value, method_name)(), bytes):
                return display_data(media_type, image)


def compile_cell(source: str, file_name: str) -> list[CodeType]:
    """Returns the code of the cell's statements, and then that of its final expression."""
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    tree = compile(source, file_name, "exec", flags | ast.PyCF_ONLY_AST, dont_inherit=True)
    expressions = []
    if tree.body and type(tree.body[-1]) is ast.Expr and not source.rstrip().endswith(";"):
        expressions.append(ast.Expression(tree.body.pop().value))
    codes = [compile(tree, file_name, "exec", flags, dont_inherit=True)] if tree.body else []
    return codes + [compile(it, file_name, "eval", flags, dont_inherit=True) for it in expressions]


def evaluate_code(code: CodeType) -> object:
    global asyncio_runner
    value = eval(code, vars(sys.modules["__main__"]))
    if not code.co_flags & inspect.CO_COROUTINE:
        return value
    if asyncio_runner is None:
        asyncio_runner = __import__("asyncio").Runner()
    return asyncio_runner.run(value)


def report_error(error: BaseException) -> int:
    """Reports `error` as the `python` command does, and returns the exit status."""
    if isinstance(error, MemoryError):
        # The harness reports it without allocating, and the host rolls the cell back.
        raise error
    if not isinstance(error, SystemExit):
        uncaught.report_exception(error)
        return 1
    display_data(b"application/x-exit", b"")
    if error.code is None or isinstance(error.code, int):
        return (error.code or 0) & 0xFF
    print(error.code, file=sys.stderr)
    return 1


def execute_source(source: str, file_name: str) -> int:
    try:
        codes = compile_cell(source, file_name)
    except SyntaxError as error:
        sys.excepthook(type(error), error.with_traceback(None), None)
        return COMPILE_ERROR_STATUS
    linecache.cache[file_name] = (len(source), None, io.StringIO(source).readlines(), file_name)
    try:
        for code in codes:
            if (value := evaluate_code(code)) is not None:
                display_value(value)
        return 0
    except BaseException as error:
        return report_error(error)
    finally:
        # Only a cell that defines a function can appear in a later traceback.
        if CodeType not in [type(constant) for code in codes for constant in code.co_consts]:
            linecache.cache.pop(file_name, None)


def invalidate_import_caches() -> None:
    """A finder notices a new file by its directory's timestamp, and timestamps never change."""
    for path, finder in list(sys.path_importer_cache.items()):
        if not path.startswith("/usr/"):
            if finder is None:
                del sys.path_importer_cache[path]
            elif hasattr(finder, "invalidate_caches"):
                finder.invalidate_caches()


def flush_streams() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        try:
            stream.flush()  # type: ignore[union-attr]
        except (AttributeError, OSError, ValueError):
            # The cell has closed or removed the stream.
            pass


def prepare_interpreter() -> None:
    sys.argv.append("")
    # A cell that meets a limit still shows the lines that it has printed.
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    # site's versions close stdin.
    vars(builtins).update(exit=sys.exit, quit=sys.exit)


def run_cell() -> int:
    """Runs the host's cell, and returns its exit status."""
    global cell_count, function_names
    names, _, source = _harness.exchange_message(CELL_MESSAGE, b"").partition(b"\n")
    if not cell_count:
        prepare_interpreter()
    cell_count += 1
    if names != function_names:
        host_functions.bind_functions(names.decode().split())
        function_names = names
    invalidate_import_caches()
    try:
        return execute_source(source.decode(), f"<cell {cell_count}>")
    finally:
        flush_streams()
