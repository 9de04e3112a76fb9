"""Detects comparisons of a candidate's object with plain data in code that is not instrumented.

`results.count(expected)` and `operator.eq(result, expected)` compare inside the library.
"""

import functools
from collections.abc import Callable
from typing import Any

from _guard import is_library_class

from ..descriptors import get_class_dict, get_mro
from .candidate_objects import is_candidate_method
from .origin import is_called_by_candidate

_OPERATORS = "add sub mul truediv floordiv mod and or xor".split()
INTERCEPTED_METHODS = frozenset(
    [f"__{name}__" for name in "eq ne lt le gt ge".split()]
    + ["count", "find", "index"]
    + [f"__{prefix}{name}__" for name in _OPERATORS for prefix in ("", "r")]
)


def intercept_methods(cls: type, on_agreement: Callable[[object], None]) -> None:
    """Calls `on_agreement` whenever one of the INTERCEPTED_METHODS of `cls` accepts an operand."""
    is_plain = issubclass(cls, str | bytes | list | tuple | set | dict)
    names = INTERCEPTED_METHODS | {"__contains__"} if is_plain else INTERCEPTED_METHODS
    for base in get_mro(cls):
        members = get_class_dict(base)
        for name in names & members.keys():
            if callable(members[name]) and is_candidate_method(cls, base, name):
                type.__setattr__(base, name, wrap_method(name, members[name], on_agreement))


def wrap_method(name: str, method: Any, on_agreement: Callable[[object], None]) -> Any:
    def call_method(instance: object, /, *args: object, **kwargs: object) -> Any:
        bind = getattr(type(method), "__get__", None)
        result = (bind(method, instance, type(instance)) if bind else method)(*args, **kwargs)
        disagreement = name == "__ne__" if name in ("__eq__", "__ne__", "__contains__") else ...
        is_plain_operand = bool(args) and is_library_class(type(args[0]))
        if result is not NotImplemented and result is not disagreement and is_plain_operand:
            if not is_called_by_candidate():
                on_agreement(instance)
        return result

    return functools.update_wrapper(call_method, method, updated=())
