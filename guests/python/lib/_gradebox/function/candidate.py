"""The mode `function.candidate NAME ENTRY MODULE [trace]`: imports the program and serves requests.

The requests come from a test runner or from the host. The program can change all of this module,
so no verdict relies on it.
"""

import builtins
import copy
import marshal
import operator
import os
import sys
import traceback
from collections import namedtuple
from collections.abc import Callable, Sequence
from enum import Enum
from types import ModuleType
from typing import Any, NoReturn

import _harness

from .. import trace, uncaught, unsupported
from . import libraries, pytest_snapshot, wildcards
from .endpoint import Endpoint
from .entry_point import CandidateGlobals, MissingEntryPoint
from .graph import Node
from .values import BASE_CONVERTERS, ENCODERS, find_base_type, get_label

OPERATIONS: dict[str, Callable[..., Any]] = {
    "get": lambda value: value,
    "isinstance": lambda cls, value: isinstance(value, cls),
    "enter": lambda manager: manager.__enter__(),
    "exit": lambda manager, cls, error: manager.__exit__(cls, error, None),
    "probe": wildcards.probe_method,
    "and": operator.and_,
    "or": operator.or_,
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    **{
        name: getattr(builtins, name)
        for name in """
            getattr setattr delattr iter next reversed len bool int float str repr hash abs round
        """.split()
    },
    **{
        name: getattr(operator, name)
        for name in """
            getitem setitem delitem contains index neg add sub mul truediv floordiv mod matmul pow
            xor eq ne lt le gt ge
        """.split()
    },
}


def set_search_path(directories: Sequence[str], module_names: Sequence[str]) -> None:
    """Makes `module_names` importable from a repository's `directories`, before any library."""
    sys.path[:1] = directories
    for name in module_names:
        sys.modules.pop(name, None)


class CandidateEndpoint(Endpoint):
    load_message = staticmethod(marshal.loads)

    def __init__(self, names: dict[str, Any], entry_point: str) -> None:
        super().__init__()
        self.names = names
        self.globals = CandidateGlobals(names, entry_point)
        # The local class for each of the test's class names. Their instances are copied.
        self.shared_classes: dict[str, Any] = {}

    def serve_requests(self) -> None:
        body = self.channel.receive()
        while body is not None:
            request = self.load_message(body)
            if request == "fail" and self.last_raised:
                raise self.last_raised
            body = self.channel.exchange(self.handle_request(*request))

    def perform_operation(
        self, operation: str, target: Any, details: Any, args: Sequence[Any]
    ) -> Any:
        if operation == "share":
            self.shared_classes = dict.fromkeys(args) | self.shared_classes
            return None
        if operation == "defines":
            return args[0] in self.names
        if operation == "find_binding":
            return libraries.find_imported_binding(self.names.get(args[0]), args[1])
        if operation == "set_search_path":
            return set_search_path(*args)
        if operation == "import":
            return getattr(__import__(args[0], fromlist=args[1:]), args[1])
        if operation == "format_exception":
            return self.format_exception(*args)
        value = self.resolve_target(target)
        if operation == "call" or operation == "evaluate":
            if not details:
                return value(*args)
            positional_count = len(args) - len(details)
            return value(
                *args[:positional_count], **dict(zip(details, args[positional_count:], strict=True))
            )
        return OPERATIONS[operation](value, *args)

    def resolve_target(self, target: Any) -> Any:
        return self.exported[target] if type(target) is int else self.globals.get_value(target)

    def format_exception(self, is_needed: bool) -> str | None:
        """Returns the last exception's traceback, or None if the exception must end the guest."""
        error = self.last_raised
        if (
            error is None
            or isinstance(error, MemoryError)
            or unsupported.find_missing_feature(error)
        ):
            return None
        uncaught.hide_harness_frames(error)
        return "".join(traceback.format_exception(error)) if is_needed else ""

    def find_local_class(self, name: str) -> type | None:
        value = self.names.get(name)
        return value if isinstance(value, type) else None

    def encode_object(self, value: Any) -> Node:
        cls = type(value)
        name = cls.__name__
        if name in self.shared_classes and isinstance(value, Enum):
            return "member", [name, value.name]
        base = find_base_type(cls)
        if base in BASE_CONVERTERS:
            return "derived", [self.export_object(value), name, BASE_CONVERTERS[base](value)]
        if base:
            return base.__name__, ENCODERS[base](value)
        if name in self.shared_classes and ENCODERS.keys().isdisjoint(cls.__mro__):
            return "record", [name]
        return "handle", [self.export_object(value), get_label(value)]

    def decode_object(self, kind: str, parts: list[Any]) -> Any:
        match kind, parts:
            case "builtin", [name]:
                return getattr(builtins, name)
            case "function", [object_id]:
                return self.get_proxy(object_id, lambda: self.create_callback(object_id))
            case "iterator", [object_id]:
                return self.get_proxy(
                    object_id, lambda: iter(self.create_callback(object_id, "next"), object())
                )
            case "record", [name, methods]:
                cls = self.get_shared_class(name, lambda: type(name, (), dict(methods)))
                return object.__new__(cls)
            case "member", [name, member, members]:
                return self.get_shared_class(name, lambda: Enum(name, members))[member]
            case "named tuple", [name, fields, items]:
                cls = self.get_shared_class(name, lambda: namedtuple(name, fields))
                return tuple.__new__(cls, items) if issubclass(cls, tuple) else cls(*items)
        raise TypeError(f"cannot decode a node of kind {kind}")

    def get_shared_class(self, name: str, create_class: Callable[[], Any]) -> Any:
        """Returns the program's class `name`, or else the result of `create_class`."""
        if self.shared_classes.get(name) is None:
            self.shared_classes[name] = self.find_local_class(name) or self.names.setdefault(
                name, create_class()
            )
        return self.shared_classes[name]

    def create_callback(self, object_id: int, operation: str = "call") -> Callable[..., Any]:
        def call_runner(*args: Any, **kwargs: Any) -> Any:
            raised, value = self.send_request(
                operation, object_id, tuple(kwargs), (*args, *kwargs.values())
            )
            if raised:
                raise value
            return value

        return call_runner

    def on_disconnect(self) -> NoReturn:
        os._exit(0)

    def on_malformed_message(self, error: Exception) -> NoReturn:
        raise error


def main() -> None:
    name, entry_point, module_name, *is_traced = sys.argv
    del sys.argv[1:]
    module = sys.modules["solution"] = sys.modules[module_name] = ModuleType(module_name)
    module.__file__ = f"/work/{name}"
    candidate = CandidateEndpoint(vars(module), entry_point)
    code = _harness.load_program()
    if "pytest" in code.co_names or "unittest" in code.co_names:
        pytest_snapshot.restore_modules()
    if is_traced:
        trace.start_tracing(code)
    exec(code, vars(module))
    try:
        candidate.serve_requests()
    except MissingEntryPoint as error:
        raise NameError(*error.args) from None
