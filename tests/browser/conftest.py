"""Headless Chromium, and the gradebox binary that GRADEBOX_BIN names."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="session")
def binary():
    return Path(os.environ["GRADEBOX_BIN"]).resolve()


@pytest.fixture(scope="session")
def gradebox(binary):
    def run_command(directory, command_line):
        subprocess.run(
            [binary, *command_line.split()], cwd=directory, check=True, capture_output=True
        )

    return run_command


@pytest.fixture(scope="session")
def write_rows():
    return lambda path, rows: path.write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "these tests need chromium on PATH"
    with sync_playwright() as playwright:
        # Chromium's own sandbox refuses to start as root.
        yield playwright.chromium.launch(
            executable_path=chromium,
            chromium_sandbox=os.geteuid() != 0,
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )


@pytest.fixture
def page(browser):
    """A page whose test fails on an uncaught exception or a Content Security Policy violation."""
    page = browser.new_page()
    errors = []
    page.on("pageerror", errors.append)
    page.on("console", lambda line: "Security Policy" in line.text and errors.append(line.text))
    yield page
    page.close()
    assert not errors
