"""Hides the test's frames, functions and classes, and the runner's, from introspection.

The restrictions hold for all code, since the candidate can make trusted code call any function for
it. What `logging`, `traceback` and `inspect.signature` need stays visible. The state of each
replacement is in its closure, which is hidden in turn.
"""

import abc
import sys
from collections.abc import Callable
from types import (
    AsyncGeneratorType,
    CodeType,
    CoroutineType,
    FrameType,
    FunctionType,
    GeneratorType,
    ModuleType,
)
from typing import Any

from _guard import get_origin, is_library_class, set_type_attribute

from ..descriptors import get_frame_code, get_function_code
from .origin import CANDIDATE, LIBRARY, TEST

RUNNER_PACKAGE = "_gradebox.function"
RUNNER_DIRECTORY = "/usr/lib/python3.13/_gradebox/function/"


def strip_constants(code: CodeType) -> CodeType:
    if get_origin(code) != TEST:
        return code
    return code.replace(co_consts=(None,) * len(code.co_consts))


def replace_getter(cls: type, name: str, convert: Callable[[Any, Any], Any]) -> None:
    """Makes the attribute `name` of each instance read as `convert(instance, value)`."""
    original = vars(cls)[name]
    get_value, set_value = original.__get__, original.__set__

    def get_converted(instance: object) -> Any:
        return convert(instance, get_value(instance))

    # `property` exposes its functions, and `set_value` would lead back to the original descriptor.
    def set_unconverted(instance: object, value: object) -> None:
        set_value(instance, value)

    set_type_attribute(cls, name, property(get_converted, set_unconverted))


def hide_frames_and_functions(test_globals: dict[str, Any]) -> None:
    get_frame_globals = vars(FrameType)["f_globals"].__get__
    get_function_globals = vars(FunctionType)["__globals__"].__get__

    def is_hidden(code: CodeType, names: dict[str, Any]) -> bool:
        origin = get_origin(code)
        if origin == LIBRARY:
            return code.co_filename.startswith(RUNNER_DIRECTORY)
        # The test's `eval` runs code of no known origin.
        return origin == TEST or names is test_globals

    def is_hidden_frame(frame: FrameType) -> bool:
        return is_hidden(get_frame_code(frame), get_frame_globals(frame))

    def is_hidden_function(function: FunctionType) -> bool:
        return is_hidden(get_function_code(function), get_function_globals(function))

    def is_foreign_function(function: FunctionType) -> bool:
        return get_origin(get_function_code(function)) != CANDIDATE or is_hidden_function(function)

    def filter_globals(names: dict[str, Any]) -> dict[str, Any]:
        """pytest evaluates a mark's condition among the test's imports."""
        modules = {name: value for name, value in names.items() if type(value) is ModuleType}
        return (modules if names is test_globals else {}) | {"__name__": names.get("__name__")}

    def filter_locals(frame: FrameType, names: Any) -> Any:
        # A library's frame holds whatever the test has passed to it.
        is_own = get_origin(get_frame_code(frame)) == CANDIDATE and not is_hidden_frame(frame)
        return names if is_own else {}

    hide_namespace(FrameType, "f_globals", is_hidden_frame, filter_globals)
    hide_namespace(FrameType, "f_builtins", is_hidden_frame, lambda names: {})
    hide_namespace(FunctionType, "__globals__", is_hidden_function, filter_globals)
    hide_namespace(FunctionType, "__builtins__", is_hidden_function, lambda names: {})
    # A cell or a default of a library's function could be replaced without any watcher seeing it.
    hide_namespace(FunctionType, "__closure__", is_foreign_function, lambda cells: None)
    hide_namespace(FunctionType, "__kwdefaults__", is_foreign_function, lambda it: it and dict(it))
    replace_getter(FrameType, "f_locals", filter_locals)
    for owner, name in [
        (FrameType, "f_code"),
        (FunctionType, "__code__"),
        (GeneratorType, "gi_code"),
        (CoroutineType, "cr_code"),
        (AsyncGeneratorType, "ag_code"),
    ]:
        replace_getter(owner, name, lambda _, code: strip_constants(code))


def hide_namespace(
    cls: type, name: str, is_hidden: Callable[[Any], bool], redact: Callable[[Any], Any]
) -> None:
    replace_getter(cls, name, lambda owner, value: redact(value) if is_hidden(owner) else value)


def hide_classes() -> None:
    list_subclasses = vars(type)["__subclasses__"]
    get_module_name = vars(type)["__module__"].__get__

    def is_hidden(cls: type) -> bool:
        module_name = get_module_name(cls)
        if type(module_name) is not str:
            return False
        if module_name in ("__main__", "conftest"):
            # A subclass of the candidate's class may be meant to be discovered.
            return all(is_library_class(it) or is_hidden(it) for it in cls.__bases__)
        return module_name.startswith(RUNNER_PACKAGE)

    def list_visible_subclasses(cls: type) -> list[type]:
        return [subclass for subclass in list_subclasses(cls) if not is_hidden(subclass)]

    set_type_attribute(type, "__subclasses__", list_visible_subclasses)
    # It lists every class that an `isinstance` call has asked an abstract class about.
    for module in abc, sys.modules["_abc"]:
        del vars(module)["_get_dump"]


def hide_runner_modules() -> None:
    for name in [name for name in sys.modules if name.startswith(RUNNER_PACKAGE)]:
        del sys.modules[name]
    del vars(sys.modules["_gradebox"])["function"]
