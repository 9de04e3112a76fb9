"""Loads the candidate into the test runner's guest, after the restrictions are in place."""

import importlib
import sys
import traceback
import unittest.case
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import _guard
import _harness

from ... import trace, uncaught
from .. import explain, libraries, report
from ..access import CandidateAccess, Failure
from ..descriptors import get_function_code, get_mro
from ..entry_point import CandidateGlobals, MissingEntryPoint
from ..libraries import FRAMEWORK_PACKAGES
from ..namespace import BUILTINS
from ..outcomes import check_missing_feature
from ..plan import HOOK_PREFIX, Plan
from ..report import MAX_TRACEBACK_LENGTH, Evidence, Outcome
from . import introspection
from .main_module import create_main_module, is_data_class
from .operands import OperandHooks
from .origin import find_candidate_traceback

# Correct programs rebind these, and no check depends on them.
EXEMPT_NAMES = frozenset(
    """
    __annotations__ __slotnames__ __warningregistry__ argv breakpointhook displayhook excepthook
    formatwarning input print showwarning stderr stdin stdout unraisablehook
    """.split()
)
PROTECTED_MODULES = frozenset({*sys.stdlib_module_names, *FRAMEWORK_PACKAGES, "numpy", "__main__"})


class SharedCandidate(CandidateAccess):
    def __init__(
        self,
        plan: Plan,
        test_globals: dict[str, Any],
        entry_point: str,
        is_traced: bool,
    ) -> None:
        self.plan = plan
        self.test_globals = test_globals
        self.code = _harness.load_program()
        self.is_traced = is_traced
        self.module: ModuleType | None = None
        self.globals = CandidateGlobals({}, entry_point)
        self.has_started = False
        self.is_used = plan.imports_candidate
        self.lookup_error: BaseException | None = None
        self.prompt_classes: dict[str, type] = {}
        self.missing_modules: set[str | None] = set()
        self.failed_operands: tuple[Any, Any] | None = None
        self.hooks = OperandHooks(self.is_named_class)
        BUILTINS.update({HOOK_PREFIX + name: it for name, it in self.hooks.get_hooks().items()})
        BUILTINS[f"{HOOK_PREFIX}share_class"] = self.share_class
        # A file of the candidate's must not hide a library module, nor run as a library's optional
        # import before the guard is armed.
        working_directory = sys.path.pop(0)
        self.import_test_modules()
        sys.path.append(working_directory)

    def import_test_modules(self) -> None:
        """Imports the libraries that the test will import, before the candidate can interfere."""
        if "numpy" in sys.modules:
            # The snapshot holds it outside sys.modules, to which only importlib may add later.
            _guard.watch(importlib.import_module("numpy.random"), False)
        for name in self.plan.imports:
            package = name.partition(".")[0]
            if name in sys.modules or package in self.plan.candidate_modules:
                continue
            try:
                importlib.import_module(name)
            except ModuleNotFoundError as error:
                self.missing_modules.add(error.name)
            except Exception:
                # The test's own import raises it again, and may catch it.
                pass

    def prepare_candidate(self) -> None:
        plan, test_globals = self.plan, self.test_globals
        self.prompt_classes = {
            name: value
            for name, value in test_globals.items()
            if isinstance(value, type) and value.__module__ == "__main__"
        }
        sys.modules["__main__"] = create_main_module(plan, test_globals, self.load_globals)
        sys.meta_path.insert(0, self.create_finder())
        # unittest treats this exception as the end of a test that has not failed.
        vars(unittest.case)["_ShouldStop"] = ()
        if self.is_traced:
            trace.start_tracing(self.code)
        introspection.hide_frames_and_functions(test_globals)
        introspection.hide_classes()
        introspection.hide_runner_modules()
        allow_clearing_trace()
        protected_modules = PROTECTED_MODULES - plan.candidate_modules
        _guard.arm(EXEMPT_NAMES, plan.read_names, plan.patched_names, protected_modules)
        for name in plan.candidate_modules:
            sys.modules.pop(name, None)
        if plan.loads_candidate_by_name:
            self.mark_involvement()
        if plan.uses_free_names:
            self.load_globals()

    def create_finder(self) -> Any:
        return create_finder(self.plan, self.code, self.create_module, self.execute_module)

    def mark_involvement(self) -> None:
        self.has_started = True
        report.write_involvement()

    def share_class(self, cls: Any) -> Any:
        """In one file with the test, the candidate would see the test's classes."""
        if not self.plan.imports_candidate and self.has_started and is_data_class(cls):
            self.globals.names.setdefault(cls.__name__, cls)
        return cls

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        """All of the candidate's module names give one module, until the test imports it afresh."""
        is_imported = any(sys.modules.get(it) is self.module for it in self.plan.candidate_modules)
        return self.module if is_imported else None

    def execute_module(self, module: ModuleType) -> None:
        is_alias = (
            module is self.module and module.__spec__ and module.__spec__.name != module.__name__
        )
        if is_alias:
            return
        self.module, self.globals.names = module, vars(module)
        self.mark_involvement()
        # Unlike `exec`, this leaves no call from C on the stack, under which threads would wait.
        vars(module)["__builtins__"] = vars(sys.modules["builtins"])
        FunctionType(self.code, vars(module))()
        # In one file with the test, the candidate would see the test's imports.
        for name, path in self.plan.shared_imports:
            if name not in vars(module) and path in sys.modules:
                vars(module)[name] = sys.modules[path]
        for name, cls in self.prompt_classes.items():
            if is_unchanged_copy(copy := vars(module).get(name), cls):
                self.test_globals[name] = copy

    def load_globals(self) -> dict[str, Any]:
        if self.module is None:
            importlib.import_module(min(self.plan.candidate_modules, key="solution".__eq__))
        return self.globals.names

    def get_global(self, name: str) -> Any:
        self.is_used = True
        self.load_globals()
        try:
            return self.globals.get_value(name)
        except (MissingEntryPoint, NameError) as error:
            self.lookup_error = error
            if isinstance(error, MissingEntryPoint):
                self.hooks.override = Outcome.RAISED, Evidence(f"NameError: {error}")
            raise

    def has_global(self, name: str) -> bool:
        return name in self.load_globals()

    def find_binding(self, name: str, bindings: list[libraries.Binding]) -> int:
        return libraries.find_imported_binding(self.globals.names.get(name), bindings)

    def is_named_class(self, cls: type) -> bool:
        """Whether the problem expects instances of `cls`, or of a base class of it."""
        names = self.plan.candidate_classes
        for base in get_mro(cls):
            name = base.__name__
            is_tests_class = name[:1].isupper() and self.test_globals.get(name) is base
            if is_tests_class or (name in names and self.globals.names.get(name) is base):
                return not _guard.is_library_class(base)
        return False

    def is_involved(self) -> bool:
        return self.has_started

    def has_raised(self, error: BaseException) -> bool:
        if error is self.lookup_error or find_candidate_traceback(error):
            return True
        # The test has imported a name that the candidate does not define.
        match error:
            case AttributeError(obj=ModuleType() as module):
                return module is self.module
            case ImportError(name=str(name)):
                return self.has_started and name in self.plan.candidate_modules
        return False

    def is_missing_module(self, error: ModuleNotFoundError) -> bool:
        return error.name in self.missing_modules

    def report_exception(self, error: BaseException, needs_evidence: bool, is_last: bool) -> None:
        feature = check_missing_feature(error)
        if isinstance(error, NameError) and error.name in self.test_globals:
            if not self.plan.imports_candidate and not feature:
                feature = f"the test's own `{error.name}`, which is hidden from the candidate"
        if feature:
            report.write_outcome(Outcome.UNSUPPORTED)
            if needs_evidence:
                report.write_evidence(Evidence(f"needs {feature}"))
            return
        if isinstance(error, MemoryError):
            # The host classifies it from the end of the guest.
            raise error
        report.write_outcome(Outcome.RAISED)
        if needs_evidence:
            location = explain.find_location(error)
            if isinstance(error, MissingEntryPoint):
                error = NameError(*error.args)
            frames = uncaught.strip_harness_frames(find_candidate_traceback(error))
            lines = traceback.format_exception(type(error), error, frames, chain=False)
            report.write_evidence(
                Evidence(
                    explain.describe_exception(error),
                    input=location.line if location else "",
                    traceback="".join(lines)[-MAX_TRACEBACK_LENGTH:],
                )
            )

    def explain_failure(self, error: BaseException) -> Evidence:
        return explain.explain_shared_failure(error, self.failed_operands)

    def finish_test(self) -> Failure | None:
        hooks = self.hooks
        override, self.failed_operands = hooks.override, hooks.failed_operands
        hooks.override = hooks.failed_operands = None
        return override


def create_finder(
    plan: Plan,
    code: CodeType,
    create_module: Callable[[ModuleSpec], ModuleType | None],
    execute_module: Callable[[ModuleType], None],
) -> Any:
    """The candidate can reach a finder, so this one holds closures and no bound methods."""

    def find_spec(name: str, *_: object) -> ModuleSpec | None:
        if name not in plan.candidate_modules:
            return None
        loader: Any = SimpleNamespace(
            create_module=lambda spec: create_module(spec),
            exec_module=lambda module: execute_module(module),
            get_code=lambda name: code,
        )
        spec = ModuleSpec(name, loader, origin=code.co_filename)
        spec.has_location = True
        return spec

    return SimpleNamespace(find_spec=find_spec)


def allow_clearing_trace() -> None:
    """doctest ends with `sys.settrace(None)`, which the guard would refuse."""
    set_trace = sys.settrace
    sys.settrace = lambda function: None if function is None else set_trace(function)


def is_unchanged_copy(copy: object, original: type) -> bool:
    """Whether the candidate's class is the prompt's, so that both sides can use one class."""

    def get_structure(value: object) -> object:
        if type(value) is FunctionType:
            return get_structure(get_function_code(value))
        if type(value) is CodeType:
            return value.co_code, value.co_names, tuple(map(get_structure, value.co_consts))
        return value

    if not isinstance(copy, type) or type(copy) is not type(original):
        return False
    if [base.__name__ for base in copy.__mro__] != [base.__name__ for base in original.__mro__]:
        return False
    methods = {name for name, value in vars(original).items() if type(value) is FunctionType}
    return all(
        get_structure(vars(copy).get(name)) == get_structure(vars(original).get(name))
        for name in methods | {"__eq__", "__ne__", "__getattr__", "__getattribute__"}
    )
