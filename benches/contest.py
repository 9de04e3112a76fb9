#!/usr/bin/env python3
"""Times `gradebox grade` and native CPython on real contest samples, and compares the verdicts.

SHARED holds tools/native_baseline.py and data/contest/{problems,samples,reference}.jsonl.gz.
A sample is light where none of its tests takes native CPython more than 30 ms.
"""

import argparse
import gzip
import json
import os
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

MAX_LIGHT_MS = 30
TIME_LIMIT_SECONDS = 4


def read_jsonl(path: Path) -> list[dict[str, Any]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as lines:
        return [json.loads(line) for line in lines]


def measure_wall_seconds(command: list[Any], repeats: int = 1) -> float:
    """Returns the median wall time of `command` in seconds."""
    times = []
    for _ in range(repeats):
        start_time = time.perf_counter()
        subprocess.run(
            list(map(str, command)), check=True, stdin=subprocess.DEVNULL, capture_output=True
        )
        times.append(time.perf_counter() - start_time)
    return statistics.median(times)


def get_children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Benchmark:
    def __init__(self, args: argparse.Namespace, temporary_directory: Path) -> None:
        self.args = args
        self.temporary_directory = temporary_directory
        self.data = args.shared / "data" / "contest"
        self.problems = self.data / "problems.jsonl.gz"
        self.samples = self.data / "samples.jsonl.gz"
        self.reference = read_jsonl(self.data / "reference.jsonl.gz")
        self.results_path = temporary_directory / "results.jsonl"

    def run_native(self, mode: str, samples: Path) -> float:
        tool = self.args.shared / "tools" / "native_baseline.py"
        limits = ["--seconds", TIME_LIMIT_SECONDS, "--jobs", self.args.jobs]
        return measure_wall_seconds([self.args.python, tool, mode, self.problems, samples, *limits])

    def run_gradebox(self, samples: Path, *flags: str, jobs: int = 0, repeats: int = 1) -> float:
        command = [
            self.args.gradebox,
            "grade",
            self.problems,
            samples,
            "--time-limit",
            TIME_LIMIT_SECONDS,
        ]
        # The comparison under which the native verdicts were made.
        command += ["--ignore-case", "--tolerance", "1e-5"]
        output = ["--out", self.results_path, "--overwrite", "--jobs", jobs or self.args.jobs]
        return measure_wall_seconds([*command, *output, *flags], repeats)

    def measure_start(self) -> None:
        hello = self.temporary_directory / "hello.py"
        hello.write_text("print('hello')")
        run = [self.args.gradebox, "run", hello]
        measure_wall_seconds(run)
        print(f"hello, warm cache     {measure_wall_seconds(run, 21) * 1000:8.1f} ms")
        native = measure_wall_seconds([self.args.python, "-I", hello], 21)
        print(f"hello, native         {native * 1000:8.1f} ms")
        cold = measure_wall_seconds(["env", f"GRADEBOX_CACHE={self.temporary_directory}", *run])
        print(f"hello, empty cache    {cold:8.1f} s")

    def measure_light(self) -> None:
        light = self.temporary_directory / "light.jsonl"
        light_lines = [
            json.dumps(sample) + "\n"
            for sample, native in zip(read_jsonl(self.samples), self.reference)
            if max(filter(None, native["cpu_ms"]), default=0) <= MAX_LIGHT_MS
        ]
        light.write_text("".join(light_lines))
        gradebox_seconds = self.run_gradebox(light, "--run-duplicates", repeats=3)
        print(f"{len(light_lines)} light samples    {gradebox_seconds:8.2f} s")
        self.compare_with_native(gradebox_seconds, light, ["fork", "spawn"])
        deduplicated = self.run_gradebox(light, repeats=3)
        print(
            f"  duplicates run once {deduplicated:8.2f} s, "
            f"a further {gradebox_seconds / deduplicated:.2f}x"
        )
        one_core = self.run_gradebox(light, "--run-duplicates", jobs=1, repeats=3)
        print(
            f"  on one core         {one_core:8.2f} s, {one_core / gradebox_seconds:.2f}x as long"
        )

    def measure_whole(self) -> None:
        gradebox_seconds = self.run_gradebox(self.samples, "--run-duplicates")
        print(f"all {len(self.reference)} samples      {gradebox_seconds:8.2f} s")
        results = read_jsonl(self.results_path)
        self.compare_with_native(gradebox_seconds, self.samples, ["fork", "spawn"])
        differing = [
            (result, native["verdict"])
            for result, native in zip(results, self.reference, strict=True)
            if result["verdict"] != native["verdict"]
        ]
        print(f"  same verdict        {1 - len(differing) / len(results):8.2%}")
        for result, native in differing:
            reason = result.get("message", "")
            print(
                f"    sample {result['sample']}: {result['verdict']}, natively {native}. {reason}"
            )

    def measure_timeouts(self) -> None:
        """Prints the CPU time for each second of limit of the tests that natively time out."""
        tests = {problem["task_id"]: problem["tests"] for problem in read_jsonl(self.problems)}
        program, ratios = self.temporary_directory / "solution.py", []
        seconds = self.args.timeout_seconds
        command = [self.args.gradebox, "run", program, "--json", "--time-limit", f"{seconds}s"]
        for index, (sample, native) in enumerate(zip(read_jsonl(self.samples), self.reference)):
            if native["verdict"] != "time_limit":
                continue
            program.write_text(sample["solution"])
            stdin = tests[sample["task_id"]][native["tests"].index("time_limit")]["input"]
            start_seconds = get_children_cpu_seconds()
            process = subprocess.run(command, input=stdin.encode(), capture_output=True)
            ratios.append((get_children_cpu_seconds() - start_seconds) / seconds)
            print(
                f"  sample {index:4} {ratios[-1]:5.2f} {json.loads(process.stdout)['termination']}"
            )
        print(
            f"{len(ratios)} timeouts, CPU seconds per second of limit: "
            f"median {statistics.median(ratios):.2f}, mean {statistics.mean(ratios):.2f}, "
            f"worst {max(ratios):.2f}"
        )

    def compare_with_native(self, gradebox_seconds: float, samples: Path, modes: list[str]) -> None:
        for mode in [] if self.args.alone else modes:
            native = self.run_native(mode, samples)
            print(f"  native {mode:12} {native:8.2f} s, {native / gradebox_seconds:.2f}x as long")


def main() -> None:
    parts = ["start", "light", "whole", "timeouts"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--python", default="python3.13", help="native CPython 3.13")
    parser.add_argument("--gradebox", default="target/release/gradebox")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    parser.add_argument("--alone", action="store_true", help="skip the native graders")
    parser.add_argument(
        "--timeout-seconds", type=float, default=TIME_LIMIT_SECONDS, help="the limit for `timeouts`"
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        bench = Benchmark(args, Path(temporary_directory))
        for part in args.only:
            getattr(bench, f"measure_{part}")()


if __name__ == "__main__":
    main()
