"""Running one program."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING

from . import _native
from ._arguments import RunOptions, parse_run_options
from ._host_functions import (
    Calls,
    Functions,
    await_output,
    check_functions,
    encode_calls,
    wait_for_output,
)
from .results import RunResult

if TYPE_CHECKING:
    from typing_extensions import Unpack


def run(
    source: str | bytes,
    stdin: str | bytes | None = None,
    *,
    language: str = "python",
    args: Sequence[str] = (),
    files: Mapping[str, str | bytes] | None = None,
    dirs: Mapping[str, str | PathLike[str]] | None = None,
    fetch: Sequence[str] = (),
    functions: Functions | None = None,
    calls: Calls | None = None,
    **options: Unpack[RunOptions],
) -> RunResult:
    """Runs a program once, with fresh state. A program that fails is a result, not an exception.

    The working directory has a copy of each of `files`, and read-only access to each host
    directory in `dirs`. The files that `fetch` selects, by path, directory or glob pattern, are
    returned in the result's `files`.

    The program calls each of `functions`, blocking or async, as a global function. `calls` is the
    `calls` of an earlier result, to replay instead of calling them.
    """
    functions = check_functions(functions)
    inputs = (source, language, stdin, args, files, dirs, fetch)
    task = _native.run(*inputs, list(functions), encode_calls(calls), parse_run_options(options))
    return RunResult._from_output(wait_for_output(task, functions))


async def arun(
    source: str | bytes,
    stdin: str | bytes | None = None,
    *,
    language: str = "python",
    args: Sequence[str] = (),
    files: Mapping[str, str | bytes] | None = None,
    dirs: Mapping[str, str | PathLike[str]] | None = None,
    fetch: Sequence[str] = (),
    functions: Functions | None = None,
    calls: Calls | None = None,
    **options: Unpack[RunOptions],
) -> RunResult:
    """`run` for asyncio. Cancelling it stops the program."""
    functions = check_functions(functions)
    inputs = (source, language, stdin, args, files, dirs, fetch)
    task = _native.run(*inputs, list(functions), encode_calls(calls), parse_run_options(options))
    return RunResult._from_output(await await_output(task, functions))
