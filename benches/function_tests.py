#!/usr/bin/env python3
"""Times function tests: HumanEval samples against human-eval's harness, a small file against
pytest, and a single call.

SHARED holds data/humaneval/{HumanEval,samples}.jsonl.gz. The harness runs the samples unsandboxed,
under the Python that --python names, which needs `pip install human-eval==1.0.3 pytest==9.2.0`.
"""

import argparse
import json
import math
import os
import tempfile
from pathlib import Path
from typing import Any

from contest import measure_wall_seconds, read_jsonl

HARNESS = """
import sys
from human_eval.evaluation import evaluate_functional_correctness as evaluate
samples, jobs, seconds, problems = sys.argv[1:]
evaluate(samples, [1], int(jobs), float(seconds), problems, ignore_incomplete=True)
"""
PYTEST_FILE = """
import pytest
from solution import add

@pytest.fixture
def one():
    return 1

@pytest.mark.parametrize("left, expected", [(1, 2), (2, 3), (-1, 0)])
def test_add(one, left, expected):
    assert add(left, one) == expected

def test_mixed_types():
    with pytest.raises(TypeError):
        add(1, "1")

class TestFloats:
    def test_close(self):
        assert add(0.1, 0.2) == pytest.approx(0.3)
"""
PYTEST_SAMPLE_COUNT = 200
# The label, the arguments, the candidate's result and the call count of each measurement.
CALLS = [
    ("two integers", "1, 2", "a[0]", 100_000),
    ("a string", "'hello world'", "a[0]", 100_000),
    ("list of 5 in, number out", "[1, 2, 3, 4, 5]", "a[0][0]", 50_000),
    ("list of 5 in and out", "[1, 2, 3, 4, 5]", "a[0][:]", 50_000),
    *(
        (f"list of {10**power:,} in and out", f"list(range({10**power}))", "a[0][:]", count)
        for power, count in [(3, 3000), (4, 300), (5, 30), (6, 3)]
    ),
]


class Benchmark:
    def __init__(self, args: argparse.Namespace, temporary_directory: Path) -> None:
        self.args = args
        self.temporary_directory = temporary_directory

    def write_jsonl(self, name: str, content: list[dict[str, Any]]) -> Path:
        path = self.temporary_directory / f"{name}.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in content))
        return path

    def run_gradebox(
        self, *arguments: Any, repeats: int = 1, jobs: int = 0
    ) -> tuple[float, list[dict[str, Any]]]:
        results_path = self.temporary_directory / "results.jsonl"
        flags = [
            "--out",
            results_path,
            "--overwrite",
            "--run-duplicates",
            "--jobs",
            jobs or self.args.jobs,
        ]
        return measure_wall_seconds(
            [self.args.gradebox, "grade", *arguments, *flags], repeats
        ), read_jsonl(results_path)

    def compare_graders(
        self, label: str, samples: list[dict[str, Any]], repeats: int
    ) -> list[float]:
        """Times both graders. Returns each sample's time, which is infinite if either timed out."""
        jobs, seconds = self.args.jobs, self.args.seconds
        problems = self.args.shared / "data/humaneval/HumanEval.jsonl.gz"
        path = self.write_jsonl("samples", samples)
        gradebox_seconds, results = self.run_gradebox(
            problems, path, "--time-limit", seconds, repeats=repeats
        )
        # The samples are whole programs, and the harness puts the prompt before each.
        promptless = self.write_jsonl(
            "bare", [row | {"prompt": ""} for row in read_jsonl(problems)]
        )
        path = self.write_jsonl("whole", [row | {"completion": row["solution"]} for row in samples])
        harness_seconds = measure_wall_seconds(
            [self.args.python, "-c", HARNESS, path, jobs, seconds, promptless]
        )
        pairs = list(zip(results, read_jsonl(Path(f"{path}_results.jsonl")), strict=True))
        agreement_count = sum(a["passed"] == b["passed"] for a, b in pairs)
        print(f"{len(samples)} samples, {label}: {agreement_count} pass or fail alike")
        print(
            f"  gradebox {gradebox_seconds:.2f} s, human-eval {harness_seconds:.2f} s, "
            f"{harness_seconds / gradebox_seconds:.1f}x as long"
        )
        return [
            math.inf
            if a["verdict"] == "time_limit" or b["result"] == "timed out"
            else sum(test["time"] for test in a["tests"])
            for a, b in pairs
        ]

    def measure_humaneval(self) -> None:
        samples = read_jsonl(self.args.shared / "data/humaneval/samples.jsonl.gz")
        times = self.compare_graders("with timeouts", samples, 1)
        for label, max_seconds in ("without timeouts", math.inf), ("each under a second", 1):
            self.compare_graders(
                label, [sample for sample, time in zip(samples, times) if time < max_seconds], 3
            )

    def measure_pytest(self) -> None:
        solution = "def add(a, b): return a + b\n"
        (self.temporary_directory / "solution.py").write_text(solution)
        (test_path := self.temporary_directory / "test_add.py").write_text(PYTEST_FILE)
        native = measure_wall_seconds([self.args.python, "-m", "pytest", "-q", test_path], 5)
        print(f"python -m pytest on 5 tests: {native * 1e3:.0f} ms")
        problems = self.write_jsonl("problems", [{"task_id": "add", "test": PYTEST_FILE}])
        for isolation in "separate", "shared":
            for count in 1, PYTEST_SAMPLE_COUNT:
                sample = {"task_id": "add", "solution": solution}
                samples = self.write_jsonl("samples", [sample] * count)
                arguments = problems, samples, "--isolation", isolation
                seconds, results = self.run_gradebox(*arguments, repeats=5, jobs=1)
                assert all(result["passed"] for result in results), results[0]
                mean_seconds = seconds / count
                print(
                    f"  {isolation}, {count} in one command: {mean_seconds * 1e3:.1f} ms a sample",
                    end="",
                )
                print(f", {native / mean_seconds:.1f}x as fast")

    def measure_calls(self) -> None:
        def time_calls(args: str, result: str, count: int) -> float:
            test = f"args = {args},\nfor _ in range({count}): f(*args)"
            solution = f"def f(*a): return {result}"
            problem = self.write_jsonl(
                "call", [{"entry_point": "f", "test": test, "solution": solution}]
            )
            seconds, (graded,) = self.run_gradebox(problem, repeats=3)
            assert graded["passed"], graded
            return seconds

        for label, args, result, count in CALLS:
            mean_seconds = (
                time_calls(args, result, count + 1) - time_calls(args, result, 1)
            ) / count
            print(f"{label:32} {mean_seconds * 1e6:12,.1f} µs a call")


def main() -> None:
    parts = ["calls", "humaneval", "pytest"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--python", default="python3.13")
    parser.add_argument("--gradebox", default="target/release/gradebox")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--seconds", type=float, default=3.0, help="the limit; human-eval's is 3")
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    args = parser.parse_args()
    # The first run after an install compiles the interpreter.
    measure_wall_seconds([args.gradebox, "doctor"])
    with tempfile.TemporaryDirectory() as temporary_directory:
        bench = Benchmark(args, Path(temporary_directory))
        for part in args.only:
            getattr(bench, f"measure_{part}")()


if __name__ == "__main__":
    main()
