#!/usr/bin/env python3
"""Compares the verdicts and times of real C and C++ programs with those of GCC at -O2.

The directory has `problems.jsonl.gz` and `samples-cpp.jsonl.gz`. GCC's builds run unsandboxed, with
4 s of CPU time. `charged` is a test's reported time over its native CPU time.
"""

import argparse
import json
import random
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from contest import read_jsonl
from cpp import time_command

TIME_LIMIT_SECONDS = 4
MIN_HEAVY_SECONDS = 0.1
SETTINGS = [
    "--time-limit",
    f"{TIME_LIMIT_SECONDS}s",
    "--memory-limit",
    "2GiB",
    "--output-limit",
    "64MiB",
]
COMPARISON = ["--ignore-case", "--tolerance", "1e-5"]
NATIVE_LIMITS = f"ulimit -t {TIME_LIMIT_SECONDS}; ulimit -v 2097152; ulimit -s 262144"


def is_same_token(actual: str, expected: str) -> bool:
    if actual.lower() == expected.lower():
        return True
    try:
        is_close = abs(float(actual) - float(expected)) <= 1e-5 * max(1, abs(float(expected)))
    except ValueError:
        return False
    return is_close and any(mark in actual + expected for mark in ".eE")


def grade_natively(
    sample: dict[str, Any], tests: list[dict[str, str]], directory: Path
) -> dict[str, Any]:
    """Returns the verdict, and the CPU seconds of each test up to the first failure."""
    source, program, stdin = (
        directory / f"main.{sample['language']}",
        directory / "main",
        directory / "stdin",
    )
    source.write_text(sample["solution"])
    compilers = (
        [["gcc"]]
        if sample["language"] == "c"
        else [["g++", "-std=gnu++20"], ["g++", "-std=gnu++17"]]
    )
    flags = ["-O2", "-w", "-DONLINE_JUDGE", str(source), "-o", str(program), "-lm"]
    if all(
        subprocess.run(command + flags, capture_output=True, check=False).returncode
        for command in compilers
    ):
        return {"verdict": "compile_error", "cpu": []}
    verdict, seconds = "accepted", []
    for test in tests:
        stdin.write_text(test["input"])
        run = time_command(
            "sh", "-c", f'{NATIVE_LIMITS}; exec "$0" 2>/dev/null', program, stdin=stdin, check=False
        )
        seconds.append(run.cpu)
        actual, expected = run.stdout.split(), test["output"].split()
        if run.status:
            verdict = "time_limit" if run.cpu > 0.99 * TIME_LIMIT_SECONDS else "runtime_error"
        elif len(actual) != len(expected) or not all(map(is_same_token, actual, expected)):
            verdict = "wrong_answer"
        if verdict != "accepted":
            break
    return {"verdict": verdict, "cpu": seconds}


def print_comparison(indices: list[int], results: list[Any], references: list[Any]) -> None:
    ratios, difference_count = [], 0
    for index, result, native in zip(indices, results, references, strict=True):
        if result["verdict"] != native["verdict"]:
            difference_count += 1
            print(
                f"sample {index}, {result['task_id']}: {result['verdict']} ({result.get('message')}), natively {native}"
            )
        pairs = zip(native["cpu"], result["tests"], strict=False)
        times = [
            (seconds, test["time"]) for seconds, test in pairs if test["verdict"] == "accepted"
        ]
        native_seconds, charged_seconds = max(times, default=(0, 0))
        if MIN_HEAVY_SECONDS <= native_seconds < 0.99 * TIME_LIMIT_SECONDS:
            ratios.append(charged_seconds / native_seconds)
    print(f"{len(results) - difference_count} of {len(results)} have GCC's verdict")
    if ratios:
        print(
            f"charged, {len(ratios)} heavy programs: median {statistics.median(ratios):.2f}, from {min(ratios):.2f} to {max(ratios):.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--gradebox", default="target/release/gradebox")
    parser.add_argument("--count", type=int, help="grade a seeded random subset of this size")
    parser.add_argument("--cache", type=Path, help="a directory that keeps GCC's results")
    args = parser.parse_args()
    problems_path = args.directory / "problems.jsonl.gz"
    tests = {problem["task_id"]: problem["tests"] for problem in read_jsonl(problems_path)}
    samples = read_jsonl(args.directory / "samples-cpp.jsonl.gz")
    indices = list(range(len(samples)))
    random.Random(1).shuffle(indices)
    indices = indices[: args.count]
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory, references = Path(temporary_directory), []
        for index in indices:
            sample, cached = samples[index], (args.cache or directory) / f"{index}.json"
            if not cached.exists():
                cached.write_text(
                    json.dumps(grade_natively(sample, tests[sample["task_id"]], directory))
                )
            references.append(json.loads(cached.read_text()))
        samples_path, results_path = directory / "samples", directory / "results"
        samples_path.write_text("".join(json.dumps(samples[index]) + "\n" for index in indices))
        command = [args.gradebox, "grade", problems_path, samples_path, "--out", results_path]
        subprocess.run([*command, *SETTINGS, *COMPARISON], check=True, stdout=subprocess.DEVNULL)
        print_comparison(indices, read_jsonl(results_path), references)


if __name__ == "__main__":
    main()
