"""Resolves the names that test code uses without defining them."""

import builtins
import re
from types import ModuleType
from typing import Any

from . import libraries
from .access import CandidateAccess
from .plan import CANDIDATE_OR_BUILTIN_PREFIX, CANDIDATE_PREFIX, Plan

# The candidate cannot add to these by setting an attribute of `builtins`.
BUILTIN_NAMES = frozenset(vars(builtins))


class TestBuiltins(dict[str, Any]):
    """The `__builtins__` of test code: Python's builtins, then library names, then the candidate's."""

    plan: Plan
    candidate: CandidateAccess

    def attach_candidate(self, plan: Plan, candidate: CandidateAccess) -> None:
        self.plan, self.candidate = plan, candidate
        for name in plan.subjects | plan.patched_names:
            self.pop(name, None)

    def add_private_module(self, module: ModuleType) -> None:
        """Lets test code import `module`, which the candidate must not find in `sys.modules`."""

        def import_module(name: str, *args: Any, **kwargs: Any) -> ModuleType:
            return module if name == module.__name__ else __import__(name, *args, **kwargs)

        self["__import__"] = import_module

    def __missing__(self, name: str) -> Any:
        if name.startswith(CANDIDATE_OR_BUILTIN_PREFIX):
            name = name.removeprefix(CANDIDATE_OR_BUILTIN_PREFIX)
            if not self.candidate.has_global(name):
                return getattr(builtins, name)
        elif name.startswith(CANDIDATE_PREFIX):
            name = name.removeprefix(CANDIDATE_PREFIX)
        elif name not in self.plan.subjects:
            if name in BUILTIN_NAMES:
                return getattr(builtins, name)
            if name.startswith("__"):
                raise KeyError(name)
            if bindings := self.find_bindings(name):
                index = self.candidate.find_binding(name, bindings) if bindings[1:] else 0
                return self.setdefault(name, libraries.load_binding(bindings[index]))
        return self.candidate.get_global(name)

    def find_bindings(self, name: str) -> list[libraries.Binding]:
        attributes = set()
        if name in libraries.MODULE_NAMES:
            for source in self.plan.sources.values():
                attributes.update(re.findall(rf"\b{name}\.(\w+)", source))
        return libraries.find_bindings(name, attributes)


BUILTINS = TestBuiltins(vars(builtins))
