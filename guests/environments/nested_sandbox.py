"""The module `gradebox` in an environment script: runs or grades code in another sandbox.

A call whose result is not yet known ends the script. The host executes the request, and runs the
script again with the result in a file. src/episode/nested.rs reads the requests.
"""

import itertools
import json
import os
from collections.abc import Iterable, Mapping
from types import SimpleNamespace
from typing import Any

_call_indices = itertools.count()


def _call_host(**request: object) -> dict[str, Any]:
    try:
        with open(f"/work/.results/{next(_call_indices)}", "rb") as file:
            response = json.load(file)
    except FileNotFoundError:
        with open(1, "wb") as stdout:
            stdout.write(
                json.dumps({"nested": request}, ensure_ascii=False).encode(errors="replace")
            )
        # No handler in the script may intercept the exit.
        os._exit(0)
    if "error" in response:
        raise ValueError(response["error"])
    result: dict[str, Any] = response["result"]
    return result


def run(
    source: str,
    *,
    language: str = "python",
    stdin: str = "",
    args: Iterable[str] = (),
    files: Mapping[str, str] | None = None,
    fetch: Iterable[str] = (),
    time_limit: float | str | None = None,
    memory_limit: int | str | None = None,
    output_limit: int | str | None = None,
) -> SimpleNamespace:
    """Runs the program `source`. Raises ValueError if an argument is invalid."""
    result = _call_host(
        function="run",
        source=source,
        language=language,
        stdin=stdin,
        args=list(args),
        files=dict(files or {}),
        fetch=list(fetch),
        limits={"time": time_limit, "memory": memory_limit, "output": output_limit},
    )
    ok = result["termination"] == "exited" and result["exit_code"] == 0
    return SimpleNamespace({"message": None, "unsupported": None} | result, ok=ok)


def grade(
    problem: Mapping[str, Any],
    solution: str,
    *,
    language: str = "python",
    all_tests: bool = False,
    time_limit: float | str | None = None,
    memory_limit: int | str | None = None,
) -> SimpleNamespace:
    """Grades the program `solution` against `problem`, a row in any layout."""
    result = _call_host(
        function="grade",
        problem=json.dumps(problem),
        solution=solution,
        language=language,
        all_tests=all_tests,
        limits={"time": time_limit, "memory": memory_limit},
    )
    tests = [SimpleNamespace(test) for test in result["tests"]]
    return SimpleNamespace({"message": None, "score": None} | result, tests=tests)
