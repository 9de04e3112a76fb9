#!/usr/bin/env python3
"""Times C and C++ against GCC at -O2: compiling, CPU-heavy programs, and a small test.

It also prints the fuel that corresponds to one second of native code, which is `FUEL_RATE` in
src/language/cpp/fuel_prices.rs. Times are CPU seconds, and compilation also has its wall time.
"""

import argparse
import json
import random
import resource
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path(__file__).parent / "programs" / "cpp"
INPUT_PROGRAMS = {"streams.cpp", "scanf_and_printf.c"}
SMALL_PROGRAM = (
    "#include <bits/stdc++.h>\nint main() { int a, b; std::cin >> a >> b; std::cout << a + b; }"
)
SMALL_TEST_COUNT = 20_000
NATIVE_SMALL_TEST_COUNT = 500


@dataclass
class Timing:
    cpu: float
    wall: float
    stdout: str
    status: int


def time_command(*command: object, stdin: Path = Path("/dev/null"), check: bool = True) -> Timing:
    def get_child_cpu_seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    cpu, wall = get_child_cpu_seconds(), time.perf_counter()
    with stdin.open() as file:
        process = subprocess.run(
            list(map(str, command)),
            stdin=file,
            stdout=subprocess.PIPE,
            errors="replace",
            check=False,
        )
    if check and process.returncode > 1:
        raise SystemExit(f"{command} exited with status {process.returncode}")
    return Timing(
        get_child_cpu_seconds() - cpu,
        time.perf_counter() - wall,
        process.stdout,
        process.returncode,
    )


class Benchmark:
    def __init__(self, gradebox: str, temporary_directory: Path) -> None:
        self.gradebox = gradebox
        self.temporary_directory = temporary_directory
        self.native = temporary_directory / "native"

    def compile_with_gcc(self, source: Path) -> Timing:
        compiler = ["gcc"] if source.suffix == ".c" else ["g++", "-std=gnu++20"]
        return time_command(*compiler, "-O2", source, "-o", self.native)

    def run_tests(self, source: Path, stdin: str, stdout: str, count: int) -> tuple[Timing, int]:
        """Grades `source` on copies of one test. Returns the timing and one test's fuel."""
        problem = self.temporary_directory / "problem.jsonl"
        tests = [{"input": stdin, "output": stdout}] * count
        problem.write_text(json.dumps({"task_id": "bench", "tests": tests}))
        run = time_command(self.gradebox, "test", source, problem, "--json")
        result = json.loads(run.stdout)
        if not result["passed"]:
            raise SystemExit(f"{source.name}: {result['verdict']}: {result.get('message')}")
        return run, result["tests"][0]["fuel"]

    def measure_heavy(self, repeats: int) -> None:
        numbers = self.temporary_directory / "numbers"
        rng = random.Random(1)
        numbers.write_text("".join(f"{rng.randrange(10**9)}\n" for _ in range(1_000_000)))
        walls, cpus, slowdowns, speeds = [], [], [], []
        print(f"{'':20}{'compile':>8}{'GCC':>7}{'run':>8}{'native':>8}{'ratio':>7}{'G fuel/s':>10}")
        for source in sorted(PROGRAMS.iterdir()):
            stdin = numbers if source.name in INPUT_PROGRAMS else Path("/dev/null")
            gcc = self.compile_with_gcc(source)
            runs = [time_command(self.native, stdin=stdin) for _ in range(3)]
            native = min(run.cpu for run in runs)
            # With this time limit, the command only starts and compiles.
            compilation = time_command(
                self.gradebox, "run", source, "--json", "--time-limit", "1ns"
            )
            graded, fuel = self.run_tests(source, stdin.read_text(), runs[0].stdout, repeats)
            guest_seconds = (graded.cpu - compilation.cpu) / repeats
            if source.suffix == ".cpp":
                walls.append(compilation.wall / gcc.wall)
                cpus.append(compilation.cpu / gcc.cpu)
            if source.name not in INPUT_PROGRAMS:
                slowdowns.append(guest_seconds / native)
                speeds.append(fuel / native / 1e9)
            print(
                f"{source.name:20}{compilation.cpu:8.2f}{gcc.cpu:7.2f}"
                f"{guest_seconds:8.3f}{native:8.3f}"
                f"{guest_seconds / native:7.2f}{fuel / native / 1e9:10.1f}",
                flush=True,
            )
        median = statistics.median
        print(
            f"source to runnable    {median(walls):.2f}x g++ on the wall, "
            f"{median(cpus):.2f}x in CPU"
        )
        print(
            f"CPU-heavy programs    {median(slowdowns):.2f}x native, at worst {max(slowdowns):.2f}x"
        )
        print(f"native speed          {median(speeds):.1f} G fuel a second")

    def measure_small_test(self) -> None:
        source, stdin = self.temporary_directory / "small.cpp", self.temporary_directory / "stdin"
        source.write_text(SMALL_PROGRAM)
        stdin.write_text("1 2\n")
        self.compile_with_gcc(source)
        native = statistics.median(
            time_command(self.native, stdin=stdin).cpu for _ in range(NATIVE_SMALL_TEST_COUNT)
        )
        one, _ = self.run_tests(source, "1 2\n", "3", 1)
        many, _ = self.run_tests(source, "1 2\n", "3", 1 + SMALL_TEST_COUNT)
        guest_seconds = (many.cpu - one.cpu) / SMALL_TEST_COUNT
        print(
            f"a small test          {guest_seconds * 1e6:.0f} us, "
            f"{native / guest_seconds:.1f}x faster than a process"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gradebox", default="target/release/gradebox")
    parser.add_argument("--repeats", type=int, default=5, help="runs of each heavy program")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        bench = Benchmark(args.gradebox, Path(temporary_directory))
        time_command(args.gradebox, "languages", "install", "cpp")
        bench.measure_small_test()
        bench.measure_heavy(args.repeats)


if __name__ == "__main__":
    main()
