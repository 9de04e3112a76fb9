"""The module that `sys.modules["__main__"]` shows in place of the test's own.

Many tests are written for one file that also holds the solution, so they patch `__main__.name` or
`f"{__name__}.name"`. Such a patch applies to the test's globals and to the candidate's.
"""

from collections.abc import Callable
from types import ModuleType
from typing import Any

from ..descriptors import get_function_code
from ..plan import VISIBLE_TESTS_FILE, Plan
from .origin import TEST, get_function_origin, is_called_by_candidate

ABSENT = object()
type Namespace = dict[str, Any]


def is_data_class(value: object) -> bool:
    """Whether `value` is a class that the candidate may see: not a test class or a matcher."""
    if not isinstance(value, type) or any(name.startswith("test") for name in dir(value)):
        return False
    # An `__eq__` that reads no name accepts any value.
    equal = value.__eq__
    return get_function_origin(equal) != TEST or bool(get_function_code(equal).co_names)


def create_main_module(
    plan: Plan, test_globals: Namespace, get_candidate_globals: Callable[[], Namespace]
) -> ModuleType:
    # For each patched name, the values that each patch has replaced in the two namespaces.
    replaced: dict[str, list[list[object]]] = {}

    def get_namespaces(name: str) -> list[Namespace]:
        if name not in plan.patched_names or is_called_by_candidate():
            raise AttributeError(f"module '__main__' has no attribute {name!r}")
        return [get_candidate_globals(), test_globals]

    class MainModule(ModuleType):
        def __getattr__(self, name: str) -> Any:
            # pickle and `typing.get_type_hints` look a class up in its module.
            if is_data_class(test_globals.get(name)) and name not in plan.patched_names:
                return test_globals[name]
            for namespace in get_namespaces(name):
                if name in namespace:
                    return namespace[name]
            raise AttributeError(f"module '__main__' has no attribute {name!r}")

        def __setattr__(self, name: str, value: object) -> None:
            namespaces = get_namespaces(name)
            replaced.setdefault(name, []).append([it.get(name, ABSENT) for it in namespaces])
            for namespace in namespaces:
                namespace[name] = value

        def __delattr__(self, name: str) -> None:
            namespaces = get_namespaces(name)
            values = replaced[name].pop() if replaced.get(name) else [ABSENT, ABSENT]
            for namespace, value in zip(namespaces, values, strict=True):
                namespace[name] = value
                if value is ABSENT:
                    del namespace[name]

    module = MainModule("__main__")
    vars(module)["__file__"] = VISIBLE_TESTS_FILE
    return module
