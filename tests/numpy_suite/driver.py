"""Runs in the guest: one of numpy's test files under pytest, from its Nth test on.

Each test's name is written before it starts, so that the host can attribute a crash to it.
"""

import json
import os
import sys
import types

import numpy
import pytest

SOURCE = "/work/source/numpy"
path, first = sys.argv[-2], int(sys.argv[-1])
stdout = sys.stdout


def write_event(**line):
    print(f"\n@@{json.dumps(line)}", file=stdout, flush=True)


class CtypesStub(types.ModuleType):
    """Lets a file that imports ctypes be collected. Each test that uses it still fails."""

    is_collecting = True

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        if self.is_collecting:
            return type(name, (), {})
        raise ModuleNotFoundError("No module named 'ctypes'")


class ReportPlugin:
    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        del items[:first]
        CtypesStub.is_collecting = False

    def pytest_collectreport(self, report):
        if report.failed:
            write_event(start=path)
            write_event(outcome="failed", reason=str(report.longrepr).splitlines()[-1][:200])

    def pytest_runtest_logstart(self, nodeid):
        write_event(start=nodeid)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, call):
        report = yield
        if report.when == "call" or not report.passed:
            error = call.excinfo and call.excinfo.value
            reason = f"{type(error).__name__}: {str(error).strip()[:150]}" if report.failed else ""
            write_event(outcome=report.outcome, reason=reason)
        return report


# The tests import their helpers and data as parts of the installed package.
for package in numpy, numpy._core, numpy.linalg, numpy.random:
    package.__path__.append(os.path.join(SOURCE, *package.__name__.split(".")[1:]))
sys.modules["numpy._core.tests"].__path__ = [f"{SOURCE}/_core/tests"]
sys.modules["ctypes"] = CtypesStub("ctypes")
options = ["-s", "-o", "addopts=", "--assert=plain", "--noconftest", "--import-mode=importlib"]
for plugin in "cacheprovider", "faulthandler", "logging", "terminal":
    options += ["-p", f"no:{plugin}"]
options += ["-p", "numpy.conftest", "-c", "/work/source/pytest.ini", "-m", "not slow"]
pytest.main([*options, f"{SOURCE}/{path}"], plugins=[ReportPlugin()])
