"""A persistent interpreter, whose variables and files survive between cells."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from . import _native
from ._arguments import InterpreterOptions, parse_run_options, resolve_packages
from ._host_files import Contents, load_files
from ._host_functions import (
    Calls,
    Functions,
    await_output,
    check_functions,
    encode_calls,
    wait_for_output,
)
from .errors import GradeboxError
from .results import CellResult

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

    from ._native import _RunTask

# The cells whose host functions may be running in this context, by the id of their interpreter.
# A cell's list is emptied when it ends, since a task that its function started may outlive it.
_running_cells: ContextVar[tuple[list[int], ...]] = ContextVar("running_cells", default=())


class Interpreter:
    """Runs cells one after another in a sandbox, and keeps their variables and files.

    `files` maps a path to its contents, or to the `pathlib.Path` of a host file or directory to
    copy. Cells call each of `functions`, blocking or async, as a global function. The limits apply
    to each cell. An idle interpreter is only data: it needs no `close`, and it pickles.
    """

    functions: dict[str, Callable[..., object]]
    """The host functions. A change applies to the next cell."""

    def __init__(
        self,
        *,
        language: str = "python",
        files: Mapping[str, Contents] | None = None,
        functions: Functions | None = None,
        **options: Unpack[InterpreterOptions],
    ) -> None:
        resolved_options = resolve_packages(options)
        native_options = parse_run_options(resolved_options, InterpreterOptions)
        self.functions = check_functions(functions)
        self._packages = resolved_options.get("packages")
        self._native = _native.Interpreter(language, native_options)
        if files is not None:
            self._native.write_files(load_files(files))

    def run(
        self, source: str, *, time_limit: float | str | None = None, calls: Calls | None = None
    ) -> CellResult:
        """Runs one cell. A cell that fails is a result, not an exception.

        A cell that raises keeps its changes, and one that meets a limit is rolled back. `calls`
        is the `calls` of an earlier result, to replay instead of calling the functions.
        """
        with self._start_cell(source, time_limit, calls) as (task, functions):
            return CellResult._from_output(wait_for_output(task, functions))

    async def arun(
        self, source: str, *, time_limit: float | str | None = None, calls: Calls | None = None
    ) -> CellResult:
        """`run` for asyncio. Cancelling it stops the cell, and leaves the interpreter unchanged."""
        with self._start_cell(source, time_limit, calls) as (task, functions):
            return CellResult._from_output(await await_output(task, functions))

    @contextlib.contextmanager
    def _start_cell(
        self, source: str, time_limit: float | str | None, calls: Calls | None
    ) -> Iterator[tuple[_RunTask, Functions]]:
        marker = [id(self)]
        if marker in _running_cells.get():
            raise GradeboxError("a host function cannot run a cell in its own interpreter: fork it")
        functions = check_functions(self.functions)
        options = None if time_limit is None else _native.Options({"time_limit": time_limit})
        task = self._native.run(source, list(functions), encode_calls(calls), options)
        token = _running_cells.set((*_running_cells.get(), marker))
        try:
            yield task, functions
        finally:
            marker.clear()
            # The garbage collector may close an abandoned coroutine in another context.
            with contextlib.suppress(ValueError):
                _running_cells.reset(token)

    def fork(self) -> Self:
        """Returns an independent copy of the state after the latest finished cell."""
        fork = object.__new__(type(self))
        vars(fork).update(vars(self), functions=dict(self.functions), _native=self._native.fork())
        return fork

    __copy__ = fork

    def restart(self) -> None:
        """Discards the variables, and keeps the files."""
        self._native.restart()

    def read_file(self, path: str) -> bytes:
        """Returns the contents of a file. A relative path starts at the working directory."""
        return self._native.read_file(path)

    def write_file(self, path: str, contents: Contents) -> None:
        """Writes a file and its parent directories. A `pathlib.Path` is copied from the host."""
        self._native.write_files(load_files({path: contents}))

    def list_files(self, pattern: str = ".") -> list[str]:
        """Returns the paths that `pattern` selects: a file, a directory, or such as `**/*.csv`."""
        return self._native.list_files(pattern)

    def read_files(self, pattern: str = ".") -> dict[str, bytes]:
        """Returns the contents of the files that `list_files` lists, by path."""
        return dict(self._native.read_files(pattern))

    def close(self) -> None:
        """Frees the state now. Any later use raises `ValueError`."""
        self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_native": self._native.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        options = _native.Options({"packages": state["_packages"]})
        vars(self).update(state, _native=_native.Interpreter.from_bytes(state["_native"], options))
