"""Runs a candidate on inputs, and returns AlphaCodium's result types."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from enum import Enum

from .. import _native
from .._arguments import check_list, check_type
from .._host_functions import wait_for_output
from ..results import RunResult

TRACEBACK_HEADER = "Traceback (most recent call last):\n"
EXCEPTION_GROUP_PREFIX = "  + Exception Group "
CHAIN_SEPARATORS = (
    "\nDuring handling of the above exception, another exception occurred:\n\n",
    "\nThe above exception was the direct cause of the following exception:\n\n",
)


class ProgramStatus(Enum):
    kUnknown = 0
    kSuccess = 1
    kFailed = 2
    kTimeout = 3


@dataclass
class ExecutionResult:
    """One run. `sandbox_result` is its traceback, or the limit that it exceeded."""

    stdout: str = ""
    stderr: str = ""
    execution_duration: timedelta = timedelta()
    program_status: ProgramStatus = ProgramStatus.kUnknown
    program_hash: int = 0
    sandbox_result: str = ""
    passed: bool = False
    trace: str = ""
    expected_output: str = ""
    actual_output: str = ""


@dataclass
class MultiTestResult:
    compilation_result: ExecutionResult = field(default_factory=ExecutionResult)
    test_results: list[ExecutionResult] = field(default_factory=list)


class Execution:
    """Runs a candidate on inputs in sequence, and calls `on_poll` periodically while it waits."""

    def __init__(
        self,
        candidate: str | None,
        timeout: float,
        snoop: bool,
        on_poll: Callable[[int], object] | None = None,
    ) -> None:
        self.source = "" if candidate is None else check_type("candidate", candidate, str)
        digest = hashlib.sha256(self.source.encode(errors="replace")).digest()
        self.hash = int.from_bytes(digest[:8], "big")
        self.compilation = ExecutionResult(
            program_status=ProgramStatus.kSuccess, program_hash=self.hash
        )
        if not self.source.strip():
            self._fail_compilation("Solution was empty")
        self.on_poll = on_poll
        try:
            self.options = _native.Options({"time_limit": timeout, "trace": bool(snoop)})
        except (TypeError, ValueError) as error:
            raise type(error)(str(error).replace("time_limit", "timeout")) from None

    def run_inputs(
        self, inputs: Iterable[str], break_on_timeout: bool
    ) -> Iterator[ExecutionResult]:
        for stdin in inputs:
            result = self._run_input(stdin)
            yield result
            if break_on_timeout and result.program_status is ProgramStatus.kTimeout:
                return

    def _fail_compilation(self, reason: str) -> None:
        self.compilation.program_status = ProgramStatus.kFailed
        self.compilation.sandbox_result = reason

    def _run_input(self, stdin: str) -> ExecutionResult:
        if self.compilation.program_status is ProgramStatus.kSuccess:
            task = _native.run(self.source, None, stdin, (), None, None, (), [], None, self.options)
            run = RunResult._from_output(wait_for_output(task, {}, self.on_poll))
            if run.termination != "compile_error":
                return self._convert_result(run)
            self._fail_compilation(run.stderr.rstrip())
        return replace(self.compilation)

    def _convert_result(self, run: RunResult) -> ExecutionResult:
        status, stderr, cause = ProgramStatus.kSuccess, run.stderr, ""
        if not run.ok:
            timed_out = run.termination == "time_limit"
            status = ProgramStatus.kTimeout if timed_out else ProgramStatus.kFailed
            start = _find_traceback_start(stderr) if run.exit_code is not None else len(stderr)
            causes = [stderr[start:].rstrip(), run.message]
            if run.unsupported:
                causes.append(f"unsupported: the program needs {run.unsupported}")
            stderr = stderr[:start]
            cause = "\n".join(filter(None, causes)) or f"exited with status {run.exit_code}"
        return ExecutionResult(
            stdout=run.stdout.strip(),
            stderr=stderr,
            execution_duration=timedelta(seconds=run.time),
            program_status=status,
            program_hash=self.hash,
            sandbox_result=cause,
            trace=run.trace or "",
        )


def _find_traceback_start(stderr: str) -> int:
    """Returns the index of the last traceback and its chained ones, or else `len(stderr)`."""
    start = len(stderr)
    while (found := stderr.rfind(TRACEBACK_HEADER, 0, start)) >= 0:
        is_group = stderr.endswith(EXCEPTION_GROUP_PREFIX, 0, found)
        start = found - len(EXCEPTION_GROUP_PREFIX) if is_group else found
        # The members of an exception group are prefixed with "| ".
        if not stderr.endswith((*CHAIN_SEPARATORS, "| "), 0, start):
            break
    return start


def check_strings(name: str, values: Iterable[str]) -> list[str]:
    return [
        check_type(f"{name}[{index}]", text, str)
        for index, text in enumerate(check_list(name, values))
    ]


def compare_result(result: ExecutionResult, expected: str) -> ExecutionResult:
    succeeded = result.program_status is ProgramStatus.kSuccess
    return replace(
        result,
        passed=succeeded and _native.outputs_match(expected, result.stdout),
        expected_output=expected.rstrip(),
        actual_output=result.stdout.rstrip(),
    )


def execute_candidate_code(
    candidate: str | None,
    inputs: Sequence[str],
    test_id: object,
    timeout: float = 10,
    sandbox: bool = True,
    snoop: bool = False,
    break_on_timeout: bool = False,
) -> MultiTestResult:
    """Runs `candidate` on each input, with fresh state and `timeout` seconds for each.

    The run is sandboxed regardless of `sandbox`. With `snoop`, each result has a trace.
    """
    execution = Execution(candidate, timeout, snoop)
    results = list(execution.run_inputs(check_strings("inputs", inputs), break_on_timeout))
    return MultiTestResult(execution.compilation, results)


def calculate_tests_pass_fail(
    multi_result: MultiTestResult, expected_results: Sequence[str]
) -> MultiTestResult:
    """A copy of `multi_result` with `passed`, `expected_output` and `actual_output` filled in."""
    results = check_type("multi_result", multi_result, MultiTestResult).test_results
    expected = check_strings("expected_results", expected_results)
    if len(expected) < len(results):
        raise ValueError(f"expected_results has {len(expected)} items for {len(results)} results")
    return MultiTestResult(
        replace(multi_result.compilation_result), list(map(compare_result, results, expected))
    )
