"""AlphaCodium's test runners, and `eval_solution`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from threading import Event
from typing import Any, TypeVar

from .._arguments import check_choice, check_type
from ..errors import GradeboxError
from .execution import Execution, MultiTestResult, check_strings, compare_result

TestId = TypeVar("TestId")
CandidateId = TypeVar("CandidateId")

DEFAULT_TIMEOUT_SECONDS = 10
EVAL_TIMEOUT_SECONDS = 3
BAR_WIDTH = 30


class PythonTestsRunner:
    """Runs candidates on tests and compares their outputs."""

    stop_on_first_failure = False

    @staticmethod
    def factory(runner_type: str) -> PythonTestsRunner:
        """The runner "local", or "code_contests", which stops at a candidate's first failure."""
        check_choice("runner_type", runner_type, *RUNNERS)
        return RUNNERS[runner_type]()

    def run_tests(
        self,
        test_id: TestId,
        candidate_id: CandidateId,
        candidate: str | None,
        test_inputs: Sequence[str],
        tests_outputs: Sequence[str],
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
        snoop: bool | None = None,
        break_on_timeout: bool = False,
    ) -> tuple[TestId, CandidateId, MultiTestResult]:
        """Returns `test_id`, `candidate_id`, and a result for each test that ran."""
        execution = Execution(candidate, timeout, bool(snoop))
        results = self._run_and_compare(execution, test_inputs, tests_outputs, break_on_timeout)
        return test_id, candidate_id, results

    def test_interpreter(self) -> None:
        """Runs a known program and prints the result. Raises `GradeboxError` if it fails."""
        _, _, result = self.run_tests(0, 0, "print(input())", ["hello"], ["hello"])
        self.print_test_results(result, ["hello"])
        if not result.test_results[0].passed:
            raise GradeboxError(f"the interpreter failed its test: {result.test_results[0]}")

    def print_test_results(
        self, result: MultiTestResult, test_inputs: Sequence[str] | None = None
    ) -> None:
        """Prints each test's status, with its input, its outputs and how it failed."""
        print(f"compilation: {result.compilation_result.program_status.name}")
        for index, test in enumerate(result.test_results):
            print(f"test-{index}: status={test.program_status.name}, passed={test.passed}")
            details = {
                "input": "" if test_inputs is None else test_inputs[index],
                "expected": test.expected_output,
                "actual": test.actual_output,
                "stderr": test.stderr,
                "error": test.sandbox_result,
            }
            for label, text in details.items():
                if text:
                    print(f"  {label}: {_escape_for_terminal(text.rstrip())}")

    def bulk_test(
        self,
        num_workers: int,
        predictions: Iterable[Mapping[str, Any]],
        references: Iterable[Mapping[str, Any]],
    ) -> tuple[dict[str, dict[str, Any]], dict[str, list[MultiTestResult]]]:
        """Tests each prediction's `solution_candidates` against the reference at the same index.

        Returns the inputs and the results, both by `task_name`, and shows a progress bar on
        stderr. A task without candidates or tests is skipped, with a line on stderr.
        """
        if check_type("num_workers", num_workers, int) < 1:
            raise ValueError("num_workers must be 1 or more")
        tasks = _pair_tasks(list(predictions), list(references))
        stopped = Event()

        def raise_if_stopped(_: int) -> None:
            if stopped.is_set():
                raise CancelledError

        def test_candidate(task: Mapping[str, Any], candidate: str) -> MultiTestResult:
            execution = Execution(candidate, DEFAULT_TIMEOUT_SECONDS, False, raise_if_stopped)
            return self._run_and_compare(
                execution, task["tests_inputs"], task["tests_outputs"], False
            )

        pool = ThreadPoolExecutor(num_workers)
        try:
            futures = {
                name: [
                    pool.submit(test_candidate, task, candidate) for candidate in task["candidates"]
                ]
                for name, task in tasks.items()
            }
            all_futures = [future for group in futures.values() for future in group]
            show_progress = _create_progress_bar(len(all_futures))
            for done, future in enumerate(as_completed(all_futures), 1):
                future.result()
                show_progress(done)
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)
        return tasks, {
            name: [future.result() for future in group] for name, group in futures.items()
        }

    def _run_and_compare(
        self,
        execution: Execution,
        test_inputs: Sequence[str],
        tests_outputs: Sequence[str],
        break_on_timeout: bool,
    ) -> MultiTestResult:
        inputs = check_strings("test_inputs", test_inputs)
        outputs = check_strings("tests_outputs", tests_outputs)
        if len(inputs) != len(outputs):
            raise ValueError(f"tests_outputs has {len(outputs)} items for {len(inputs)} inputs")
        results = []
        for result in map(compare_result, execution.run_inputs(inputs, break_on_timeout), outputs):
            results.append(result)
            if self.stop_on_first_failure and not result.passed:
                break
        return MultiTestResult(execution.compilation, results)


class LocalPythonTestsRunner(PythonTestsRunner):
    """Runs every test."""


class CodeContestsGeneralPythonTestsRunner(PythonTestsRunner):
    """Stops at a candidate's first failure."""

    stop_on_first_failure = True


RUNNERS = {"local": LocalPythonTestsRunner, "code_contests": CodeContestsGeneralPythonTestsRunner}


def _escape_for_terminal(text: str) -> str:
    """Returns `text` with its lines indented and its control characters escaped."""
    safe = (
        character if character.isprintable() or character in "\n\t" else ascii(character)[1:-1]
        for character in text
    )
    return "".join(safe).replace("\n", "\n    ")


def _pair_tasks(
    predictions: Sequence[Mapping[str, Any]], references: Sequence[Mapping[str, Any]]
) -> dict[str, dict[str, Any]]:
    if len(references) != len(predictions):
        raise ValueError(f"references has {len(references)} for {len(predictions)} predictions")
    tasks: dict[str, dict[str, Any]] = {}
    for prediction, reference in zip(predictions, references):
        name = prediction["task_name"]
        if name in tasks:
            raise ValueError(f"predictions has the task_name {name!r} twice")
        task = {
            "tests_inputs": reference["tests_inputs"],
            "tests_outputs": reference["tests_outputs"],
            "candidates": prediction["solution_candidates"],
        }
        if missing := [part for part, items in task.items() if items is None or not len(items)]:
            print(f"skipping {name!r}: it has no {missing[0]}", file=sys.stderr)
        else:
            tasks[name] = task
    return tasks


def _create_progress_bar(total: int) -> Callable[[int], None]:
    """Returns a callback that redraws the bar on a terminal, and elsewhere prints the last one."""

    def show_progress(done: int) -> None:
        bar = (
            f"Testing candidates [{'#' * (BAR_WIDTH * done // total):<{BAR_WIDTH}}] {done}/{total}"
        )
        if done == total or sys.stderr.isatty():
            print(bar, end="\n" if done == total else "\r", file=sys.stderr, flush=True)

    return show_progress


def eval_solution(
    evaluation_test_type: str = "private_tests",
    example: Mapping[str, Any] | None = None,
    prediction: str = "",
    test_inputs: Sequence[str] | None = None,
    test_outputs: Sequence[str] | None = None,
    silent: bool = False,
    break_on_timeout: bool = False,
) -> tuple[Sequence[str] | None, MultiTestResult | list[Any]]:
    """Tests `prediction` on the given tests, or else on the example's valid ones, at 3 s each.

    Returns the inputs and the results, which are `[]` if there are no tests.
    """
    groups = ("public_tests", "private_tests", "generated_tests")
    check_choice("evaluation_test_type", evaluation_test_type, *groups)
    tests = (example or {}).get(evaluation_test_type) or {}
    test_inputs = test_inputs or _get_valid_tests(tests, "input")
    test_outputs = test_outputs or _get_valid_tests(tests, "output")
    if not test_inputs or not test_outputs:
        return test_inputs, []
    runner = LocalPythonTestsRunner()
    _, _, results = runner.run_tests(
        None,
        None,
        prediction,
        test_inputs,
        test_outputs,
        EVAL_TIMEOUT_SECONDS,
        False,
        break_on_timeout,
    )
    if not silent:
        runner.print_test_results(results, test_inputs)
    return test_inputs, results


def _get_valid_tests(tests: Mapping[str, Any], field: str) -> list[str] | None:
    texts, validity = tests.get(field), tests.get("is_valid_test")
    if texts is None:
        return None
    if validity is None or not len(validity):
        return list(texts)
    if len(validity) != len(texts):
        raise ValueError(f"example: is_valid_test has {len(validity)} items for {len(texts)} tests")
    return [text for text, is_valid in zip(texts, validity) if is_valid]
