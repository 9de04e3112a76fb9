#!/usr/bin/env python3
"""Times CPU-heavy programs in `gradebox run` and in native CPython, and checks their fuel.

Times are CPU seconds, the minimum of several runs, minus those of an empty program. `charged` is
the ratio of a program's fuel, as time, to its native time. It must be at most 1/0.7, so that a
program that natively needs 70% of its limit passes.
"""

import argparse
import ast
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from inputs import PROGRAMS, generate_input

MEASURED_GROUPS = ["measure", "io", "kernels"]
NATIVE_SECONDS = PROGRAMS / "native_seconds.json"
MIN_PASSING_FRACTION = 0.7
LIMIT_FLAGS = ["--memory-limit", "1GiB", "--output-limit", "64MiB"]


@dataclass
class Case:
    name: str
    program: Path
    stdin: bytes


def list_cases(group: str) -> Iterator[Case]:
    if group == "kernels":
        program = PROGRAMS / "kernels.py"
        for node in ast.parse(program.read_text()).body:
            if isinstance(node, ast.FunctionDef):
                yield Case(f"{group}/{node.name}", program, node.name.encode())
    else:
        for program in sorted((PROGRAMS / group).glob("*.py")):
            yield Case(f"{group}/{program.stem}", program, generate_input(program))


def time_command(command: list[str], stdin: bytes) -> tuple[float, bytes]:
    """Returns the CPU time and the output of a process whose streams are files."""
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as sink:
        source.write(stdin)
        source.seek(0)
        process = subprocess.Popen(command, stdin=source, stdout=sink)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        sink.seek(0)
        return usage.ru_utime + usage.ru_stime, sink.read()


class Benchmark:
    def __init__(self, python: str, gradebox: str, repeats: int) -> None:
        self.native_command = [python, "-I", "-X", "int_max_str_digits=0"]
        self.guest_command = [gradebox, "run", "--time-limit", "60s", *LIMIT_FLAGS]
        self.repeats = repeats
        with tempfile.NamedTemporaryFile(suffix=".py") as empty:
            self.startup_seconds = self.time_case(Case("empty", Path(empty.name), b""), 9)

    def time_case(self, case: Case, repeats: int) -> tuple[float, float]:
        native, guest = [], []
        for _ in range(repeats):
            native.append(time_command([*self.native_command, str(case.program)], case.stdin))
            guest.append(time_command([*self.guest_command, str(case.program)], case.stdin))
            if native[-1][1] != guest[-1][1]:
                sys.exit(f"{case.name}: the output differs from native CPython's")
        return min(native)[0], min(guest)[0]

    def measure_case(self, case: Case) -> tuple[float, float, float]:
        """Returns the native, guest and charged times in seconds."""
        native, guest = self.time_case(case, self.repeats)
        result = json.loads(
            time_command([*self.guest_command, "--json", str(case.program)], case.stdin)[1]
        )
        return native - self.startup_seconds[0], guest - self.startup_seconds[1], result["time"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default="python3.13", help="native CPython 3.13")
    parser.add_argument("--gradebox", default="target/release/gradebox")
    parser.add_argument(
        "--only", choices=[*MEASURED_GROUPS, "train"], nargs="+", default=MEASURED_GROUPS
    )
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--record", action="store_true", help=f"update {NATIVE_SECONDS.name}")
    args = parser.parse_args()
    bench = Benchmark(args.python, args.gradebox, args.repeats)
    seconds, overcharged = {}, []
    for group in args.only:
        print(f"{'':28}{'native':>8}{'guest':>8}{'ratio':>8}{'charged':>8}")
        ratios, charges = [], []
        for case in list_cases(group):
            native, guest, charged = bench.measure_case(case)
            seconds[case.name] = round(native, 4)
            ratios.append(guest / native)
            charges.append(charged / native)
            print(f"{case.name:28}{native:8.3f}{guest:8.3f}{ratios[-1]:8.2f}{charges[-1]:8.2f}")
            if charges[-1] * MIN_PASSING_FRACTION > 1:
                overcharged.append(case.name)
        median = statistics.median
        print(f"{f'{group}, median':44}{median(ratios):8.2f}{median(charges):8.2f}")
        print(f"{f'{group}, worst':44}{max(ratios):8.2f}{max(charges):8.2f}", flush=True)
    if args.record:
        recorded = json.loads(NATIVE_SECONDS.read_text()) if NATIVE_SECONDS.exists() else {}
        NATIVE_SECONDS.write_text(json.dumps(recorded | seconds, indent=2, sort_keys=True) + "\n")
    if overcharged:
        sys.exit(f"would time out at 70% of the limit: {', '.join(overcharged)}")


if __name__ == "__main__":
    main()
