"""Times numpy in the guest beside native numpy of the same version.

    python benches/arrays.py GRADEBOX NATIVE_PYTHON

Each figure is the minimum CPU time of three runs. A kernel's time is the difference between a run
that repeats it and a run that calls it once. Native BLAS is limited to one thread.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

NUMPY_PROGRAM = "import numpy as np\nprint(np.array(input().split(), dtype=int).sum())\n"
PLAIN_PROGRAM = "print(sum(map(int, input().split())))\n"
TEST_COUNT = 1000
SIEVE = """
def sieve(n):
    is_prime = np.ones(n, bool)
    for i in range(2, int(n**0.5) + 1):
        if is_prime[i]:
            is_prime[i * i :: i] = False
    return np.flatnonzero(is_prime)
"""
INTEGERS = "a = random.integers(0, 10**9, 10**6)"
BY_ITEM = "for i in range(10**4): a[i] = max(a[i + 1], a[i] % 7)"
# The setup code, the timed statement and the repeat count of each kernel.
KERNELS = {
    "cumsum, 10^6 int64": (INTEGERS, "a.cumsum()", 300),
    "(a * a + 1) % p, 10^6 int64": (INTEGERS, "(a * a + 1) % 1000000007", 20),
    "maximum of shifted, 10^4 int64": (INTEGERS, "np.maximum(a[:10000], a[9:10009] + 5)", 10000),
    "sort, 10^6 int64": (INTEGERS, "np.sort(a)", 10),
    "sieve to 10^7": (SIEVE, "sieve(10**7)", 5),
    "matmul, 300x300 float64": ("a = random.random((300, 300))", "a @ a", 100),
    "matmul, 200x200 int64": ("a = random.integers(0, 999, (200, 200))", "a @ a", 20),
    "convolve, 10^4 float64": ("a = random.random(10**4)", "np.convolve(a, a)", 5),
    "convolve, 10^4 int64": (INTEGERS, "np.convolve(a[:10000], a[:10000])", 3),
    "10^4 items one at a time": (INTEGERS, BY_ITEM, 30),
    "rfft, 2^18 float64": ("a = random.random(2**18)", "np.fft.rfft(a)", 20),
}


def measure_cpu_seconds(command: Sequence[str | Path], stdin: str = "") -> float:
    def run_once() -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        env = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
        subprocess.run(command, input=stdin, env=env, capture_output=True, text=True, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    return min(run_once() for _ in range(3))


def measure_test_seconds(gradebox: str, program: Path) -> float:
    def run_tests(count: int) -> float:
        tests = [{"input": f"{n} 2 3\n", "output": f"{n + 5}\n"} for n in range(count)]
        problem = program.with_name("problem.jsonl")
        problem.write_text(json.dumps({"task_id": "sum", "tests": tests}))
        return measure_cpu_seconds([gradebox, "test", program, problem])

    return (run_tests(TEST_COUNT + 1) - run_tests(1)) / TEST_COUNT


def measure_call_seconds(
    runner: Sequence[str], program: Path, setup: str, call: str, call_count: int
) -> float:
    def run_calls(count: int) -> float:
        start = "import numpy as np\nrandom = np.random.default_rng(0)"
        program.write_text(f"{start}\n{setup}\nfor _ in range({count}):\n    {call}\n")
        return measure_cpu_seconds([*runner, program])

    return (run_calls(call_count + 1) - run_calls(1)) / call_count


def main() -> None:
    gradebox, native = sys.argv[1:]
    with tempfile.TemporaryDirectory() as directory:
        program = Path(directory, "program.py")
        print(f"{'':34}{'guest, ms':>10}{'native, ms':>12}{'ratio':>8}")

        def print_row(name: str, guest_seconds: float, native_seconds: float) -> None:
            print(
                f"{name:34}{guest_seconds * 1e3:10.3f}{native_seconds * 1e3:12.3f}"
                f"{guest_seconds / native_seconds:8.3f}",
                flush=True,
            )

        for name, source in ("a test with numpy", NUMPY_PROGRAM), ("a test without", PLAIN_PROGRAM):
            program.write_text(source)
            print_row(
                name,
                measure_test_seconds(gradebox, program),
                measure_cpu_seconds([native, program], "1 2 3"),
            )
        for name, kernel in KERNELS.items():
            guest_seconds = measure_call_seconds([gradebox, "run"], program, *kernel)
            print_row(name, guest_seconds, measure_call_seconds([native], program, *kernel))


if __name__ == "__main__":
    main()
