#!/usr/bin/env python3
"""Compares gradebox's base and plus results with EvalPlus's, on correct and incorrect solutions.

The solutions are each problem's canonical one, variants of it with one small change, and those of
--samples. EvalPlus runs them unsandboxed. It needs
`pip install --no-deps evalplus==0.3.1` and `pip install numpy psutil appdirs tempdir wget datasets`.
"""

import argparse
import ast
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from contest import read_jsonl

MUTATIONS = {"<": "<=", ">": ">=", "==": "!=", "+": "-", "-": "+", "and": "or", "//": "/", "0": "1"}
RESULT_WRAPPERS = ["{}", "tuple({})", "list({})", "{}[::-1]", "{} + 1e-8", "{} + 1e-3", "float({})"]


def generate_variants(source: str, entry_point: str) -> Iterator[str]:
    code = ast.unparse(ast.parse(source))
    start = code.rfind('"""') + 1
    for old, new in MUTATIONS.items():
        if f" {old} " in code[start:]:
            yield code[:start] + code[start:].replace(f" {old} ", f" {new} ", 1)
    for result in RESULT_WRAPPERS:
        wrapper = f"def {entry_point}(*a): return {result.format('_inner(*a)')}"
        yield f"{code}\n_inner = {entry_point}\n{wrapper}"


def run_evalplus(problem: dict[str, Any], solutions: list[str]) -> Iterator[tuple[bool, bool]]:
    """Yields whether each solution passes the base inputs, and whether it passes all."""
    check, entry_point = import_module("evalplus.eval"), problem["entry_point"]
    is_mbpp = problem["task_id"].startswith("Mbpp")
    name = "mbpp" if is_mbpp else "humaneval"
    groups = []
    for inputs in problem["base_input"], problem["plus_input"]:
        if is_mbpp:
            convert = import_module("evalplus.data.mbpp").mbpp_deserialize_inputs
            inputs = convert(problem["task_id"], inputs)
        expected, times = import_module("evalplus.gen.util").trusted_exec(
            problem["prompt"] + problem["canonical_solution"],
            inputs,
            entry_point,
            record_time=True,
            output_not_none=entry_point in check.MBPP_OUTPUT_NOT_NONE_TASKS,
        )
        groups.append((inputs, entry_point, expected, problem["atol"], times, True))
    for code in solutions:
        passes = (check.untrusted_check(name, code, *group)[0] == "pass" for group in groups)
        base = next(passes)
        yield base, base and next(passes)


def count_differences(args: argparse.Namespace, path: Path, temporary_directory: Path) -> int:
    extra_samples = read_jsonl(args.samples) if args.samples else []
    samples, evalplus_results = [], list[tuple[bool, bool]]()
    for problem in read_jsonl(path):
        task, canonical = problem["task_id"], problem["prompt"] + problem["canonical_solution"]
        solutions = [*generate_variants(canonical, problem["entry_point"])]
        solutions += [sample["solution"] for sample in extra_samples if sample["task_id"] == task]
        samples += [json.dumps({"task_id": task, "solution": code}) for code in solutions]
        evalplus_results += run_evalplus(problem, solutions)
    (temporary_directory / "samples").write_text("\n".join(samples))
    results_path = temporary_directory / "results"
    command = [
        args.gradebox,
        "grade",
        path,
        temporary_directory / "samples",
        "--out",
        results_path,
        "--overwrite",
    ]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    difference_count = 0
    for result, verdicts in zip(read_jsonl(results_path), evalplus_results, strict=True):
        if (result["base_passed"], result["passed"]) != verdicts:
            difference_count += 1
            print(f"{result['task_id']}: {result['verdict']}, {result.get('message')}")
            print(f"  EvalPlus has (base, plus) = {verdicts} for\n{result['solution']}")
    print(
        f"{path.name}: {difference_count} of {len(evalplus_results)} differ. "
        f"(base, plus): {Counter(evalplus_results)}"
    )
    return difference_count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", type=Path, nargs="+", help="HumanEval+ or MBPP+ rows")
    parser.add_argument("--samples", type=Path)
    parser.add_argument("--gradebox", default="target/release/gradebox")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        sys.exit(
            any(
                [count_differences(args, path, Path(temporary_directory)) for path in args.problems]
            )
        )


if __name__ == "__main__":
    main()
