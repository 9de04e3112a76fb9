"""Fixtures for the tests of the installed Python package."""

import importlib
import importlib.util
import json
import os
import subprocess
import sys
import textwrap
import types
from contextlib import contextmanager
from pathlib import Path

import pytest

import gradebox

COMMAND = [sys.executable, "-m", "gradebox"]


def skip_outside_ci(reason):
    """Skips a test that lacks a prerequisite, or fails it if the variable CI is set."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session", autouse=True)
def compiled_interpreter():
    """Fills the cache, so that no child process has to compile the interpreter."""
    assert gradebox.run("").ok


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="session")
def shared_data():
    if not os.environ.get("GRADEBOX_SHARED"):
        skip_outside_ci("needs the data sets in GRADEBOX_SHARED")
    return Path(os.environ["GRADEBOX_SHARED"], "data")


@pytest.fixture(scope="session")
def verl():
    """verl's modules, without the two `__init__` files that would import PyTorch."""
    root = Path(importlib.util.find_spec("verl").origin).parent
    for name, directory in [("verl", root), ("verl.utils", root / "utils")]:
        sys.modules[name] = types.ModuleType(name)
        sys.modules[name].__path__ = [str(directory)]
    return lambda name: importlib.import_module(f"verl.utils.{name}")


@pytest.fixture
def add():
    """An addition problem, of whose four tests `print(3)` passes two."""
    cases = [("1 2", "3"), ("20 22", "42"), ("0 3", "3"), ("-1 1", "0")]
    tests = [{"input": stdin, "output": expected} for stdin, expected in cases]
    tests[0]["public"] = True
    return {"task_id": "add", "prompt": "Add two integers.", "tests": tests}


@pytest.fixture(scope="session")
def add_solution():
    """A correct solution of `add`."""
    return "print(sum(map(int, input().split())))"


@pytest.fixture(scope="session")
def add_solution_in_c():
    """A correct solution of `add` in C. Without the toolchain it skips, and in CI it fails."""
    try:
        gradebox.run("int main(void) {}", language="c")
    except gradebox.GradeboxError as error:
        if "languages install cpp" in str(error):
            skip_outside_ci(str(error))
        raise
    return (
        '#include <stdio.h>\nint main() { int a, b; scanf("%d%d", &a, &b); printf("%d", a + b); }'
    )


@pytest.fixture
def add_problem_file(add, tmp_path):
    path = tmp_path / "problems.jsonl"
    path.write_text(json.dumps(add) + "\n")
    return path


@pytest.fixture
def packages(tmp_path):
    """A directory of packages, in which `adder.add()` solves `add`."""
    (tmp_path / "site" / "adder").mkdir(parents=True)
    source = "def add(): print(sum(map(int, input().split())))"
    (tmp_path / "site" / "adder" / "__init__.py").write_text(source)
    return tmp_path / "site"


@pytest.fixture(scope="session")
def run_python():
    """Runs a script in a subprocess, for tests that could crash or alter this one."""

    def run(script, *flags, check=True):
        command = [sys.executable, *flags, "-c", textwrap.dedent(script)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0 or not check, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def start_server(tmp_path_factory):
    """Starts the package's `gradebox serve` on loopback, and returns its URL."""

    @contextmanager
    def start(*flags, token=None):
        env = {name: value for name, value in os.environ.items() if "GRADEBOX_TOKEN" not in name}
        env.update({"GRADEBOX_TOKEN": token} if token else {})
        command = [*COMMAND, "serve", "--port", "0", "--store", tmp_path_factory.mktemp("store")]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([*command, *flags], env=env, text=True, **pipes) as server:
            try:
                url = server.stdout.readline().removeprefix("listening on ").strip()
                assert url.startswith("http://127.0.0.1:")
                yield url
            finally:
                server.terminate()

    return start


@pytest.fixture(scope="session")
def url(start_server, examples):
    with start_server("--problems", examples / "problems.jsonl") as url:
        yield url
