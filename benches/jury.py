#!/usr/bin/env python3
"""Times real heavy programs in `gradebox run`, native CPython and PyPy, and checks their fuel.

SHARED holds data/jury/{problems,samples,reference}.jsonl.gz. Each accepted program runs its slowest
test. Times are CPU seconds, start-up included. `charged` is the ratio of a program's fuel, as time,
to the native time in the reference. Prices may be calibrated on the first half of the problems, so
the two halves are reported separately. The native runs are not sandboxed.
"""

import argparse
import json
import resource
import statistics
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from contest import TIME_LIMIT_SECONDS, read_jsonl
from heavy import time_command

MIN_HEAVY_MS = 200
# The stack limit of the reference runs. PyPy needs it for a deep recursion.
NATIVE_STACK_BYTES = 256 << 20
HALVES = ["calibration", "held out"]


@dataclass
class Case:
    sample: int
    half: str
    source: str
    stdin: bytes
    native_seconds: float


def list_cases(shared: Path, verdict: str) -> Iterator[Case]:
    """Yields the slowest test of each heavy program whose native verdict is `verdict`."""
    problems, samples, reference = (
        read_jsonl(shared / "data" / "jury" / f"{name}.jsonl.gz")
        for name in ("problems", "samples", "reference")
    )
    indices = {problem["task_id"]: index for index, problem in enumerate(problems)}
    for number, (sample, native) in enumerate(zip(samples, reference, strict=True)):
        times = [time or 0 for time in native["cpu_ms"]]
        if native["verdict"] == verdict and max(times) > MIN_HEAVY_MS:
            index = indices[sample["task_id"]]
            stdin = problems[index]["tests"][times.index(max(times))]["input"].encode()
            yield Case(number, HALVES[index % 2], sample["solution"], stdin, max(times) / 1000)


def build_command(gradebox: str, program: Path) -> list[str]:
    limits = ["--time-limit", f"{TIME_LIMIT_SECONDS}s", "--memory-limit", "2GiB"]
    return [gradebox, "run", str(program), "--json", *limits]


def measure_heavy(args: argparse.Namespace, program: Path) -> None:
    natives = {} if args.alone else {"CPython": args.python, "PyPy": args.pypy}
    ratios = defaultdict(list)
    print(f"sample charged{''.join(f'{name:>9}' for name in ['gradebox', *natives])}")
    for case in list_cases(args.shared, "accepted"):
        program.write_text(case.source)
        guest_seconds, output = time_command(build_command(args.gradebox, program), case.stdin)
        charged = json.loads(output)["time"] / case.native_seconds
        ratios[f"charged, {case.half}"].append(charged)
        seconds = {"gradebox": guest_seconds}
        for name, python in natives.items():
            seconds[name] = time_command([python, "-I", str(program)], case.stdin)[0]
        for name in ["gradebox", "PyPy"] if natives else []:
            ratios[f"CPython's time / {name}'s"].append(seconds["CPython"] / seconds[name])
        columns = "".join(f"{time:9.2f}" for time in seconds.values())
        print(f"{case.sample:6}{charged:8.2f}{columns}", flush=True)
    for name, values in sorted(ratios.items()):
        print(
            f"{name}: median {statistics.median(values):.2f}, "
            f"from {min(values):.2f} to {max(values):.2f}"
        )


def measure_timeouts(args: argparse.Namespace, program: Path) -> None:
    """Lists the programs that natively time out but finish here."""
    for case in list_cases(args.shared, "time_limit"):
        program.write_text(case.source)
        command = build_command(args.gradebox, program)
        process = subprocess.run(command, input=case.stdin, capture_output=True, check=False)
        result = json.loads(process.stdout)
        if result["termination"] != "time_limit":
            print(
                f"sample {case.sample} ({case.half}) is charged {result['time']:.2f} s", flush=True
            )


def main() -> None:
    parts = {"heavy": measure_heavy, "timeouts": measure_timeouts}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--python", default="python3.13", help="native CPython 3.13")
    parser.add_argument("--pypy", default="pypy3")
    parser.add_argument("--gradebox", default="target/release/gradebox")
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    parser.add_argument("--alone", action="store_true", help="skip CPython and PyPy")
    args = parser.parse_args()
    hard_limit = resource.getrlimit(resource.RLIMIT_STACK)[1]
    resource.setrlimit(resource.RLIMIT_STACK, (NATIVE_STACK_BYTES, hard_limit))
    with tempfile.TemporaryDirectory() as temporary_directory:
        for part in args.only:
            parts[part](args, Path(temporary_directory, "solution.py"))


if __name__ == "__main__":
    main()
