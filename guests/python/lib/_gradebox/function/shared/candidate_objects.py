"""Finds the objects and methods through which the candidate's code could decide a comparison."""

import weakref
from gc import get_referents
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any
from unittest import mock

from _guard import is_library_class
from _pytest.approx import Approx

from ..descriptors import get_class_dict, get_mro
from ..values import are_all_atoms
from .origin import CANDIDATE, LIBRARY, TEST, get_function_origin

COMPARISON_METHODS = frozenset(
    f"__{name}__" for name in "eq ne lt le gt ge sub rsub array_function array_ufunc".split()
)
# `assertSetEqual` compares through `difference`.
SPECIAL_METHODS = COMPARISON_METHODS | {"difference"}
MATCHER_TYPES = (type(mock.ANY), Approx)
CONTAINER_TYPES = frozenset({list, tuple, dict, set, frozenset})
OPAQUE_TYPES = (
    type,
    ModuleType,
    FunctionType,
    MethodType,
    BuiltinFunctionType,
    mock.NonCallableMock,
)


def is_candidate_method(cls: type, owner: type, name: str) -> bool:
    """Whether the candidate supplied the method `name` of `owner`, a base class of `cls`."""
    is_trusted = is_library_class(owner) or issubclass(cls, mock.NonCallableMock)
    return not is_trusted and get_function_origin(get_class_dict(owner)[name]) == CANDIDATE


def has_candidate_method(cls: type, name: str) -> bool:
    """Whether looking up `name` on `cls` gives a method that the candidate supplied."""
    owner = next((base for base in get_mro(cls) if name in get_class_dict(base)), object)
    return is_candidate_method(cls, owner, name)


def has_untrusted_method(cls: type, method_names: frozenset[str]) -> bool:
    """Whether `cls` has a method in `method_names` that is neither a library's nor the test's."""
    if cls in weakref.ProxyTypes:
        return True
    is_mock = issubclass(cls, mock.NonCallableMock)
    for base in get_mro(cls):
        if not is_library_class(base):
            members = get_class_dict(base)
            for name in (COMPARISON_METHODS if is_mock else method_names) & members.keys():
                method = members[name]
                if get_function_origin(method) != TEST and not is_default_mock_method(name, method):
                    return True
    return False


def is_default_mock_method(name: str, method: Any) -> bool:
    """Whether this is a special method of a MagicMock that nobody has configured."""
    if type(method) is mock.MagicProxy:
        return True
    if not issubclass(type(method), mock.MagicMock) or method._mock_wraps is not None:
        return False
    result, effect = method._mock_return_value, method._mock_side_effect
    if name in ("__eq__", "__ne__"):
        is_identity = get_function_origin(effect) == LIBRARY and effect.__name__ == name
        return is_identity and result is mock.DEFAULT
    is_unset = result is mock.DEFAULT or result is NotImplemented
    return effect is None and (is_unset or isinstance(result, mock.NonCallableMock))


def find_untrusted_objects(
    value: object, own_matchers: dict[int, object], method_names: frozenset[str] = SPECIAL_METHODS
) -> list[Any]:
    """Searches all that a comparison of `value` can reach, except the test's `own_matchers`."""
    untrusted_objects: list[Any] = []
    is_untrusted_by_class: dict[int, bool] = {}
    # Holds a reference to each visited object, so that no id is reused.
    visited: dict[int, object] = {}
    level = [value]
    while not are_all_atoms(map(type, level)):
        parents = []
        for item in level:
            cls = type(item)
            if are_all_atoms((cls,)) or id(item) in visited or id(item) in own_matchers:
                continue
            visited[id(item)] = item
            if cls in CONTAINER_TYPES:
                parents.append(item)
                continue
            if id(cls) not in is_untrusted_by_class:
                is_untrusted_by_class[id(cls)] = issubclass(
                    cls, MATCHER_TYPES
                ) or has_untrusted_method(cls, method_names)
            if is_untrusted_by_class[id(cls)]:
                untrusted_objects.append(item)
            if is_object_array(item):
                parents.append(list(item.flat))  # type: ignore[attr-defined]
            elif not issubclass(cls, OPAQUE_TYPES) and compares_contents(cls):
                parents.append(item)
        level = get_referents(*parents)
    return untrusted_objects


def compares_contents(cls: type) -> bool:
    """Whether instances are not compared by identity. A view of a dictionary's values is iterated."""
    return cls is type({}.values()) or any(
        "__eq__" in get_class_dict(it) for it in get_mro(cls)[:-1]
    )


def is_object_array(value: Any) -> bool:
    for base in get_mro(type(value)):
        if base.__name__ == "ndarray" and is_library_class(base):
            return bool(get_class_dict(base)["dtype"].__get__(value).hasobject)
    return False
