"""Runs one of CPython's test modules in the guest, and prints a JSON line for each test."""

import json
import os
import re
import sys
import unittest
from importlib import import_module
from types import ModuleType
from typing import Any

# Tests replace and close the standard streams.
STDOUT_FD = os.open("/dev/stdout", os.O_WRONLY)
# Tests of the C interface, and those from differences.txt that would run until the time limit.
ALWAYS_EXCLUDED = re.compile(
    "CApi|test_trashcan_threads|CSimpleQueueTest.test_order|all_methods_in_many_threads"
)
EVENT_LOOP_MODULES = {"test_asyncgen", "test_sys_settrace", "test_contextlib_async"}
# These import a C module that only CPython's tests have, and few of their tests use it.
STUBBED_IMPORTS = {
    "test_bytes": "_testlimitedcapi",
    "test_class": "_testinternalcapi",
    "test_monitoring": "_testcapi",
    "test_opcache": "_testinternalcapi",
    "test_types": "_testsinglephase",
}


def skip_test(*args: object) -> None:
    raise unittest.SkipTest("needs CPython's C test modules")


class EventWriter(unittest.TestResult):
    def write_event(self, test: unittest.TestCase, status: str, detail: str = "") -> None:
        line = json.dumps({"test": test.id(), "status": status, "detail": detail[-1500:]})
        os.write(STDOUT_FD, f"\n@{line}\n".encode())

    def startTest(self, test: unittest.TestCase) -> None:
        self.write_event(test, "started")

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.write_event(test, "passed")

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        self.write_event(test, "passed")

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self.write_event(getattr(test, "test_case", test), "skipped", reason)

    def addFailure(self, test: unittest.TestCase, err: Any) -> None:
        super().addFailure(test, err)
        self.write_event(test, "failed", self.failures.pop()[1])

    addError = addFailure

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        if err is not None:
            self.addFailure(test, err)


def exclude_tests(suite: unittest.TestSuite, excluded: set[str]) -> unittest.TestSuite:
    return unittest.TestSuite(
        exclude_tests(test, excluded) if isinstance(test, unittest.TestSuite) else test
        for test in suite
        if isinstance(test, unittest.TestSuite)
        or not (test.id() in excluded or ALWAYS_EXCLUDED.search(test.id()))
    )


def main() -> None:
    with open("excluded.json") as file:
        excluded = set(json.load(file))
    # There is no such file, and test_time would read it.
    sys.executable = ""
    # The tests skip the features that WASI does not have. sysconfig must load its data first.
    import_module("sysconfig").get_config_vars()
    sys.platform = "wasi"
    # The tests assume CPython's defaults, and that WASI has no threads.
    sys.set_int_max_str_digits(sys.int_info.default_max_str_digits)
    vars(import_module("test.support")).update(verbose=0, use_resources=[])
    if sys.argv[1] == "test_monitoring":
        # Its example of a C function is sys.getsizeof, which the guest wraps in Python code.
        sys.getsizeof = import_module("_gradebox.linux.approximations").wasi_getsizeof
    if sys.argv[1] in EVENT_LOOP_MODULES:
        vars(import_module("test.support")).update(has_socket_support=True)
    if name := STUBBED_IMPORTS.get(sys.argv[1]):
        sys.modules[name] = ModuleType(name)
        vars(sys.modules[name]).update(
            has_inline_values=skip_test, get_object_dict_values=skip_test
        )
    vars(import_module("test.support.threading_helper")).update(can_start_thread=True)
    module = import_module(f"test.{sys.argv[1]}")
    exclude_tests(unittest.defaultTestLoader.loadTestsFromModule(module), excluded).run(
        EventWriter()
    )
    os._exit(0)


main()
