"""Shared isolation for a repository, whose candidate is the modules in the working directory."""

import builtins
import importlib
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType, SimpleNamespace
from typing import Any

import _guard

from ..descriptors import get_mro
from ..namespace import BUILTINS
from ..plan import SUPPORT_DIRECTORY, SUPPORT_PREFIX, Plan
from ..wildcards import ignores_state
from .candidate import SharedCandidate

# The `__name__` of every support module. `introspection` hides the classes of that module.
SUPPORT_MODULE_NAME = "conftest"


class RepositoryCandidate(SharedCandidate):
    def __init__(self, plan: Plan, test_globals: dict[str, Any]) -> None:
        super().__init__(plan, test_globals, "", False)
        # No file of the candidate's may be importable before the guard is armed.
        sys.path.pop()
        self.support_paths = dict(plan.support_paths)
        self.support_modules: dict[str, ModuleType] = {}
        self.hooks.ignores_state = self.ignores_state
        BUILTINS["__import__"] = self.import_module
        # dataclasses look a class's module up by name.
        sys.modules[SUPPORT_MODULE_NAME] = ModuleType(SUPPORT_MODULE_NAME)

    def prepare_candidate(self) -> None:
        super().prepare_candidate()
        # A test may read the candidate's files without importing one.
        self.mark_involvement()
        sys.path.extend(self.plan.search_path)

    def create_finder(self) -> Any:
        """Finds the problem's own modules before a library with the same name."""
        names, search_path = self.plan.candidate_modules, list(self.plan.search_path)

        def find_spec(name: str, *_: object) -> ModuleSpec | None:
            return PathFinder.find_spec(name, search_path) if name in names else None

        return SimpleNamespace(find_spec=find_spec)

    def import_module(self, name: str, *args: Any, **kwargs: Any) -> ModuleType:
        """The `__import__` of test code."""
        if name.startswith(SUPPORT_PREFIX):
            return self.load_support_module(name)
        # A file of the candidate's must not stand in for a library that the test needs.
        if (package := name.partition(".")[0]) in self.missing_modules:
            raise ModuleNotFoundError(f"No module named {package!r}", name=package)
        return builtins.__import__(name, *args, **kwargs)

    def load_support_module(self, name: str) -> ModuleType:
        """Executes test code in a module that is not in `sys.modules`."""
        parent_name, _, attribute = name.rpartition("/")
        has_parent = parent_name in self.support_paths
        parent = self.load_support_module(parent_name) if has_parent else None
        if name not in self.support_modules:
            module = self.support_modules[name] = ModuleType(SUPPORT_MODULE_NAME)
            if path := self.support_paths[name]:
                vars(module).update(__file__=f"/work/{path}", __builtins__=BUILTINS)
                exec(self.plan.bytecode[SUPPORT_DIRECTORY + path], vars(module))
            if parent:
                setattr(parent, attribute, module)
        return self.support_modules[name]

    def load_conftests(self) -> list[ModuleType]:
        return [self.load_support_module(name) for name in self.plan.conftest_names]

    def load_globals(self) -> dict[str, Any]:
        """Returns the names of the modules that the test imports with `*`."""
        modules = map(importlib.import_module, self.plan.star_imports)
        self.globals.names = {name: it for module in modules for name, it in vars(module).items()}
        return self.globals.names

    def is_named_class(self, cls: type) -> bool:
        bases = (base for base in get_mro(cls) if not _guard.is_library_class(base))
        names = self.plan.candidate_classes
        return any(base.__name__ in names for base in bases) or super().is_named_class(cls)

    def ignores_state(self, value: object) -> bool:
        names = (base.__name__ for base in get_mro(type(value)))
        return self.plan.stateless_classes.isdisjoint(names) and ignores_state(value)

    def has_raised(self, error: BaseException) -> bool:
        match error:
            case SyntaxError(filename=str(path)) if path.startswith("/work/"):
                return True
            case (
                ImportError(name=str(name)) | AttributeError(obj=ModuleType(__name__=str(name)))
            ) if name.partition(".")[0] in self.plan.candidate_modules:
                return True
        return super().has_raised(error)
