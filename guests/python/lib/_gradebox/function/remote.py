"""The test runner's endpoint under separate isolation. It trusts nothing from the candidate."""

import builtins
import contextlib
import sys
from collections.abc import Iterator, Sequence
from enum import Enum
from types import FunctionType
from typing import Any, NoReturn

from _ipc import load_plain

from . import explain, report
from .endpoint import Endpoint
from .graph import Node
from .handle import DERIVED_CLASSES, Handle
from .report import Outcome
from .values import BASE_CONVERTERS, ENCODERS

# Each call that calls back takes several frames, on top of the test's own.
RECURSION_LIMIT = 20_000
# The special methods that the candidate's copy of a test's object can call back.
SPECIAL_METHODS = frozenset(
    f"__{name}__" for name in "call contains ge getitem gt iter le len lt next repr str".split()
)


def is_test_class(cls: object) -> bool:
    """Whether `cls` is a class that the problem's code defines."""
    return isinstance(cls, type) and cls.__module__ == "__main__"


def get_callback_methods(cls: type) -> tuple[tuple[str, Any], ...]:
    members = {name: value for base in cls.__mro__[::-1] for name, value in vars(base).items()}
    return tuple(
        (name, value)
        for name, value in members.items()
        if type(value) is FunctionType and (name[0] != "_" or name in SPECIAL_METHODS)
    )


class RemoteCandidate(Endpoint):
    load_message = staticmethod(load_plain)

    def __init__(self, names: dict[str, Any]) -> None:
        super().__init__()
        sys.setrecursionlimit(RECURSION_LIMIT)
        self.names = names
        # The test's classes that the candidate may instantiate: the prompt's, and those of the
        # objects that it received. A test's matcher is not among them.
        self.shared_classes: dict[str, Any] = {}
        self.methods: dict[type, object] = {}
        self.is_started = False
        # While this is set, nothing reaches the candidate.
        self.is_suspended = False
        self.last_call: explain.Call | None = None
        self.last_error: Exception | None = None

    def create_named_handle(self, name: str) -> Handle:
        """Returns a handle for the candidate's global `name`, without sending a request."""
        handle = self.proxies[-1 - len(self.proxies)] = Handle(self, name, name)
        self.remote_targets[id(handle)] = name
        return handle

    def start_candidate(self) -> None:
        if self.is_suspended:
            raise explain.CandidateAccessError
        report.write_involvement()
        self.is_started = True
        if self.shared_classes:
            self.send_request("share", "", (), tuple(self.shared_classes))

    def request_operation(self, operation: str, target: int | str, args: Sequence[Any]) -> Any:
        if self.is_suspended or not self.is_started:
            self.start_candidate()
        raised, value = self.send_request(operation, target, (), args)
        if raised:
            self.reraise_error(value, operation)
        return value

    def call_function(
        self,
        target: int | str,
        label: str,
        args: Sequence[Any],
        keywords: tuple[str, ...],
        operation: str = "call",
    ) -> Any:
        if self.is_suspended or not self.is_started:
            self.start_candidate()
        self.last_call = call = [label, keywords, args]
        raised, value = self.send_request(operation, target, keywords, args)
        self.last_call = call
        if raised:
            self.reraise_error(value, operation)
        call.append(value)
        return value

    def before_copy_back(self) -> None:
        """Formats the arguments before they change, so that evidence shows the original call."""
        call = self.last_call
        if call and len(call) == explain.RESULT_INDEX and type(call[2]) is tuple:
            call[2] = explain.format_call_arguments(call[2], call[1])

    def reraise_error(self, error: Exception, operation: str) -> NoReturn:
        # StopIteration would silently end a `map` over the test's cases.
        is_stop = isinstance(error, StopIteration) and operation != "next"
        if is_stop and "StopIteration" not in explain.get_test_source():
            error = RuntimeError("the candidate raised StopIteration")
        self.last_error = error
        raise error

    @contextlib.contextmanager
    def suspend_requests(self) -> Iterator[None]:
        """Blocks requests while parts of the test are evaluated again for evidence."""
        self.is_suspended = True
        try:
            yield
        finally:
            self.is_suspended = False

    def exit_with_error(self, error: BaseException) -> NoReturn:
        """Makes `error`, which the candidate raised, end the candidate, and exits the runner.

        The candidate then prints its traceback and reports any missing feature to the host.
        """
        self.is_suspended = True
        report.write_outcome(Outcome.RAISED)
        self.channel.exchange("fail")
        location = explain.find_location(error)
        report.write_evidence(
            explain.explain_interruption(
                explain.describe_exception(error), self.last_call, location
            )
        )
        report.exit_runner()

    def perform_operation(
        self, operation: str, target: Any, details: Any, args: Sequence[Any]
    ) -> Any:
        value = self.exported[target]
        try:
            if operation == "next":
                return next(value)
            positional_count = len(args) - len(details)
            return value(
                *args[:positional_count], **dict(zip(details, args[positional_count:], strict=True))
            )
        except SystemExit:
            self.abort_test(Outcome.FAILED, "made the test exit")

    def find_local_class(self, name: str) -> type | None:
        value = self.names.get(name)
        return value if is_test_class(value) else None

    def encode_object(self, value: Any) -> Node:
        cls = type(value)
        name = cls.__name__
        if isinstance(value, Enum):
            self.shared_classes.setdefault(name, cls)
            members = tuple((key, member.value) for key, member in cls.__members__.items())
            return "member", [name, value.name, members]
        if isinstance(value, tuple) and hasattr(cls, "_fields"):
            self.shared_classes.setdefault(name, cls)
            return "named tuple", [name, cls._fields, tuple(value)]
        for base in cls.__mro__[1:]:
            if base in ENCODERS:
                return base.__name__, ENCODERS[base](value)
            if base in BASE_CONVERTERS:
                return "atom", [BASE_CONVERTERS[base](value)]
        if is_test_class(cls):
            if cls not in self.methods:
                self.shared_classes[name] = cls
                self.methods[cls] = get_callback_methods(cls)
            return "record", [name, self.methods[cls]]
        if (
            callable(value)
            and vars(builtins).get(builtin_name := getattr(value, "__name__", "")) is value
        ):
            return "builtin", [builtin_name]
        return "iterator" if isinstance(value, Iterator) else "function", [
            self.export_object(value)
        ]

    def decode_object(self, kind: str, parts: list[Any]) -> Any:
        match kind, parts:
            case "handle", [int(object_id), str(label)] if object_id >= 0:
                return self.get_proxy(object_id, lambda: Handle(self, object_id, label))
            case "derived", [int(object_id), str(name), value] if object_id >= 0:
                if type(value) is tuple and hasattr(self.shared_classes.get(name), "_fields"):
                    return self.shared_classes[name]._make(value)
                return self.get_proxy(
                    object_id, lambda: self.create_derived(object_id, name, value)
                )
            case "record", [name] if not issubclass(self.shared_classes[name], Enum):
                return object.__new__(self.shared_classes[name])
            case "member", [name, member]:
                return self.shared_classes[name].__members__[member]
        raise TypeError("it holds an unknown kind of value")

    def create_derived(self, object_id: int, name: str, value: Any) -> Any:
        instance = DERIVED_CLASSES[type(value)](value)
        instance._gradebox = self, object_id, name
        return instance

    def on_disconnect(self) -> NoReturn:
        self.abort_test(Outcome.EXITED, "ended before it answered")

    def on_malformed_message(self, error: Exception) -> NoReturn:
        message = f"sent a reply that cannot be read: {explain.describe_exception(error)}"
        self.abort_test(Outcome.MALFORMED_REPLY, message)

    def abort_test(self, outcome: Outcome, message: str) -> NoReturn:
        """Exits the runner from within a call, so that the test cannot catch the failure."""
        self.is_suspended = True
        report.write_outcome(outcome)
        report.write_evidence(explain.explain_interruption(message, self.last_call))
        report.exit_runner()
