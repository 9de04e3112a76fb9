"""Runs numpy's own tests in the guest, and prints the pass rates and the kinds of failure.

    python3 tests/numpy_suite/run.py [--log FILE] [PATTERN ...]

It takes several minutes, and fetches numpy's source and pytest as the guest's recipe does.
GRADEBOX_BIN names the binary. Tests that numpy marks as slow are excluded, as in numpy.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

DIRECTORY = Path(__file__).resolve().parent
REPOSITORY = DIRECTORY.parent.parent
sys.dont_write_bytecode = True
sys.path.insert(0, str(REPOSITORY / "guests" / "python"))

from recipe import cache, pypi  # noqa: E402

BINARY = os.environ.get("GRADEBOX_BIN", str(REPOSITORY / "target" / "release" / "gradebox"))
TOOLS = pypi.create_install_stage("numpy-test-tools", "fetching pytest", DIRECTORY / "tools.txt")
PARTS = ["_core", "linalg", "random", "fft"]
# These test the instruction sets of real processors, or run a compiler.
EXCLUDED = re.compile(r"test_(simd|cpu_|cython|limited_api|extending|mem_policy)")


def run_guest(path: str, first: int) -> tuple[str, str]:
    """Runs `path` from test index `first`. Returns stdout and the last line of stderr."""
    command = [BINARY, "run", DIRECTORY / "driver.py", "--packages", TOOLS.get_directory()]
    command += ["--dir", f"source={pypi.NUMPY.get_directory()}", "--time-limit", "600s"]
    command += ["--memory-limit", "3GiB", "--", path, str(first)]
    process = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    return process.stdout, process.stderr.strip().rpartition("\n")[2]


def run_file(path: str) -> list[dict[str, str]]:
    """A test that ends its guest fails, and a new guest continues with the next test."""
    tests: list[dict[str, str]] = []
    while True:
        stdout, error_line = run_guest(path, len(tests))
        previous_count = len(tests)
        for line in re.findall(r"^@@(.*)$", stdout, re.MULTILINE):
            event = json.loads(line)
            if "start" in event:
                tests.append({"file": path, "name": event["start"]})
            else:
                tests[-1].update(event)
        if len(tests) == previous_count or "outcome" in tests[-1]:
            return tests or [
                {"file": path, "name": path, "outcome": "skipped", "reason": error_line}
            ]
        tests[-1].update(outcome="failed", reason=f"ended the run: {error_line}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("patterns", nargs="*", help="run only files whose path has one of these")
    parser.add_argument("--log", type=Path, help="write each test's outcome here, as JSON lines")
    args = parser.parse_args()
    source = pypi.NUMPY.get_directory() / "numpy"
    test_files = [
        path for part in PARTS for path in cache.list_files(source / part, "tests/test_*.py")
    ]
    test_files.sort(key=lambda path: -path.stat().st_size)
    paths = [str(path.relative_to(source)) for path in test_files if not EXCLUDED.search(path.name)]
    paths = [path for path in paths if any(part in path for part in args.patterns or [""])]
    with ThreadPoolExecutor(cache.JOB_COUNT) as pool:
        tests = [test for file_tests in pool.map(run_file, paths) for test in file_tests]
    if args.log:
        args.log.write_text("".join(json.dumps(test) + "\n" for test in tests))
    for part in PARTS:
        count = Counter(test["outcome"] for test in tests if test["file"].startswith(part))
        if run_count := count["passed"] + count["failed"]:
            pass_rate = count["passed"] / run_count
            print(
                f"{part}: {count['passed']} of {run_count} ({pass_rate:.2%}), "
                f"{count['skipped']} skipped"
            )
    reasons = (test["reason"] for test in tests if test["outcome"] == "failed")
    kinds = Counter(re.sub(r"\d+", "N", reason.partition("\n")[0])[:90] for reason in reasons)
    for kind, failure_count in kinds.most_common(40):
        print(f"{failure_count:6}  {kind}")


if __name__ == "__main__":
    main()
