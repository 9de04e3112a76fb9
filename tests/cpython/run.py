"""Runs CPython's own tests in the guest, from the pinned source that the recipe fetches.

    python3 tests/cpython/run.py [--gradebox BINARY] [MODULE...]

The exit status is 1 if a test fails that differences.txt does not list.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

DIRECTORY = Path(__file__).resolve().parent
REPOSITORY = DIRECTORY.parent.parent
DEFAULT_BINARY = os.environ.get("GRADEBOX_BIN", str(REPOSITORY / "target/release/gradebox"))


class Outcome(NamedTuple):
    #: `passed`, `skipped`, `failed` or `known difference`.
    status: str
    detail: str


def read_entries(file_name: str) -> list[str]:
    """Returns the words of a list in this directory, without its comments."""
    lines = (DIRECTORY / file_name).read_text().splitlines()
    return [word for line in lines for word in line.partition("#")[0].split()]


def fetch_test_directory() -> Path:
    """Returns CPython's `Lib/test`, after downloading the source if it is not cached."""
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(REPOSITORY / "guests" / "python"))
    return Path(import_module("recipe.sources").PYTHON.get_directory(), "Lib", "test")


def run_driver(binary: str, test_directory: Path, module: str, excluded: list[str]) -> dict:
    """Runs the tests of `module` that are not `excluded` in one guest, and returns the result."""
    with tempfile.NamedTemporaryFile("w") as file:
        print(json.dumps(excluded), file=file, flush=True)
        command = [binary, "run", DIRECTORY / "driver.py", "--json", "--time-limit", "20s"]
        command += ["--dir", test_directory, "--file", f"excluded.json={file.name}", "--", module]
        process = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    return json.loads(process.stdout)


def run_module(binary: str, test_directory: Path, module: str) -> dict[str, Outcome]:
    """Maps each test's id to its outcome.

    A test that terminates the guest has failed, and a new guest runs the remaining tests.
    """
    outcomes: dict[str, Outcome] = {}
    while True:
        result = run_driver(binary, test_directory, module, list(outcomes))
        running_test = None
        for line in result["stdout"].split("\n"):
            if line.startswith('@{"test"'):
                event = json.loads(line[1:])
                test = event["test"]
                running_test = test if event["status"] == "started" else None
                # A test can report several times, as its subtests do. Its first failure is kept.
                has_failed = test in outcomes and outcomes[test].status == "failed"
                if not (running_test or has_failed):
                    outcomes[test] = Outcome(event["status"], event["detail"])
        if result["exit_code"] != 0 or running_test:
            detail = f"{result['termination']} {result.get('message')}\n{result['stderr'][-1500:]}"
            outcomes[running_test or f"test.{module}"] = Outcome("failed", detail)
        if not running_test:
            return mark_known_differences(outcomes)


def mark_known_differences(outcomes: dict[str, Outcome]) -> dict[str, Outcome]:
    patterns = read_entries("differences.txt")
    return outcomes | {
        test: Outcome("known difference", detail)
        for test, (status, detail) in outcomes.items()
        if status == "failed" and any(fnmatchcase(test, f"*{pattern}") for pattern in patterns)
    }


def format_failures(outcomes: dict[str, Outcome]) -> str:
    return "".join(
        f"FAILED {test}\n{detail}\n"
        for test, (status, detail) in outcomes.items()
        if status == "failed"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gradebox", default=DEFAULT_BINARY)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("modules", nargs="*", default=read_entries("modules.txt"), metavar="MODULE")
    args = parser.parse_args()
    total_counts: Counter[str] = Counter()
    with ThreadPoolExecutor(args.jobs) as pool:
        results = pool.map(partial(run_module, args.gradebox, fetch_test_directory()), args.modules)
        for module, outcomes in zip(args.modules, results):
            counts = Counter(outcome.status for outcome in outcomes.values())
            print(f"{format_failures(outcomes)}== {module}: {dict(counts)}", flush=True)
            total_counts += counts
    print(f"{len(args.modules)} modules: {dict(total_counts)}")
    return int(total_counts["failed"] > 0)


if __name__ == "__main__":
    sys.exit(main())
