"""The CPython test modules in modules.txt pass in the guest, apart from differences.txt."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parent))
import run  # noqa: E402

BINARY = os.environ["GRADEBOX_BIN"]
# `GRADEBOX_JIT=eager python3 run.py` runs all modules in that mode.
EAGER_MODULES = ["test_scope", "test_genexps"]
SAMPLE_MODULE = """
import os, unittest

class Sample(unittest.TestCase):
    def test_1_exits(self): os._exit(0)
    def test_2_fails(self): self.fail("first failure")
    def test_3_passes(self): pass
    def test_iter_overflow(self): self.fail()
    def tearDown(self): self.assertNotIn("fails", self.id())
"""


@pytest.fixture(scope="module")
def futures(request):
    """Starts the selected modules in parallel, and maps each name to its future outcomes."""
    items = [item for item in request.session.items if item.function is test_module_passes]
    modules = [item.callspec.params["module"] for item in items]
    test_directory = run.fetch_test_directory()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        yield {name: pool.submit(run.run_module, BINARY, test_directory, name) for name in modules}
        pool.shutdown(cancel_futures=True)


@pytest.mark.parametrize("module", run.read_entries("modules.txt"))
def test_module_passes(futures, module):
    outcomes = futures[module].result()
    failures = run.format_failures(outcomes)
    assert not failures, failures
    assert any(outcome.status == "passed" for outcome in outcomes.values())


@pytest.mark.parametrize("module", EAGER_MODULES)
def test_module_passes_with_eager_compilation(monkeypatch, module):
    monkeypatch.setenv("GRADEBOX_JIT", "eager")
    outcomes = run.run_module(BINARY, run.fetch_test_directory(), module)
    failures = run.format_failures(outcomes)
    assert not failures, failures
    assert any(outcome.status == "passed" for outcome in outcomes.values())


def test_only_a_listed_failure_is_a_known_difference(tmp_path):
    test_directory = tmp_path / "test"
    (test_directory / "support").mkdir(parents=True)
    for name in "__init__.py", "support/__init__.py", "support/threading_helper.py":
        (test_directory / name).touch()
    (test_directory / "test_sample.py").write_text(SAMPLE_MODULE)
    outcomes = run.run_module(BINARY, test_directory, "test_sample")
    assert {test.rpartition(".")[2]: outcome.status for test, outcome in outcomes.items()} == {
        "test_1_exits": "failed",
        "test_2_fails": "failed",
        "test_3_passes": "passed",
        "test_iter_overflow": "known difference",
    }
    assert "first failure" in run.format_failures(outcomes)
    assert (
        run.run_module(BINARY, test_directory, "test_absent")["test.test_absent"].status == "failed"
    )
