"""Times writing, opening and filtering an HTML report of 100,000 samples.

    python benches/report.py GRADEBOX RESULTS

RESULTS is repeated under new task ids until it is that long. Needs what tests/browser needs.
"""

import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from playwright.sync_api import sync_playwright

SAMPLE_COUNT = 100_000


def print_duration(name: str, action: Callable[[], object]) -> None:
    start_time = time.perf_counter()
    action()
    print(f"{name:<16}{time.perf_counter() - start_time:5.2f} s", flush=True)


def measure_browser(report: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), chromium_sandbox=os.geteuid() != 0
        )
        page = browser.new_page()

        def wait_for_match_change(action: Callable[[], object]) -> None:
            before = page.evaluate("document.getElementById('matches')?.textContent")
            action()
            page.wait_for_function(
                """before => {
                    const now = document.getElementById('matches').textContent;
                    return now !== before && now.includes(' of ');
                }""",
                arg=before,
            )

        def open_sample() -> None:
            page.locator("#grid .cell").first.click()
            page.wait_for_selector("dialog .source")

        steps: dict[str, Callable[[], object]] = {
            "open": lambda: page.goto(report.as_uri()),
            "filter": lambda: page.select_option("#verdict", "wrong_answer"),
            "search": lambda: page.fill("#search", "7"),
            "search sources": lambda: page.check("#deep"),
        }
        for name, step in steps.items():
            print_duration(name, partial(wait_for_match_change, step))
        print_duration("show a sample", open_sample)


def main() -> None:
    binary, results = sys.argv[1:]
    rows = [json.loads(line) for line in Path(results).read_bytes().splitlines()]
    with tempfile.TemporaryDirectory() as name:
        results_path, report = Path(name, "results.jsonl"), Path(name, "report.html")
        with results_path.open("w") as file:
            for index, row in zip(range(SAMPLE_COUNT), itertools.cycle(rows)):
                renamed = {"task_id": f"{row['task_id']}/{index // len(rows)}", "sample": index}
                print(json.dumps(row | renamed, separators=(",", ":")), file=file)
        command = [binary, "report", str(results_path), "--html", str(report)]
        print_duration("write", lambda: subprocess.run(command, check=True, capture_output=True))
        print(
            f"results {results_path.stat().st_size / 1e6:.0f} MB, "
            f"page {report.stat().st_size / 1e6:.0f} MB"
        )
        measure_browser(report)


if __name__ == "__main__":
    main()
