"""The RPC protocol that the test runner and the candidate share: sends and handles requests.

A request is `(operation, target, details, is_graph, arguments)`, and a reply is
`(raised, is_graph, values)`, with one value. Requests nest, since a call may call back. For an
args/expected test the host sends the one request, whose operation is `evaluate`.
"""

from collections.abc import Callable, Sequence
from types import BuiltinMethodType, MethodType
from typing import Any, NoReturn

from _ipc import collect_containers, has_same_items

from . import arrays, errors, graph, results
from .channel import Channel
from .graph import Node
from .values import ATOMS, CLASSES, DECODERS, ENCODERS, MUTABLE, Table

REPLY_LENGTH = 3


class Endpoint:
    """One guest's endpoint. A subclass defines its operations and how its objects are encoded."""

    load_message: Callable[[bytes], Any]

    def __init__(self) -> None:
        self.channel = Channel()
        # The local objects that the other guest refers to by id, which is the index here.
        self.exported: list[Any] = []
        self.export_ids: dict[object, int] = {}
        # The proxy for each remote object by its id, and each proxy's target by `id(proxy)`.
        self.proxies: dict[int, Any] = {}
        self.remote_targets: dict[int, int | str] = {}
        self.last_raised: Exception | None = None

    def perform_operation(
        self, operation: str, target: Any, details: Any, args: Sequence[Any]
    ) -> Any:
        """Performs a request of the other guest, and returns its result."""
        raise NotImplementedError

    def encode_object(self, value: Any) -> Node:
        """Encodes a `value` whose type is not in ENCODERS."""
        raise NotImplementedError

    def decode_object(self, kind: str, parts: list[Any]) -> Any:
        """Decodes a node from the other guest's `encode_object`."""
        raise NotImplementedError

    def find_local_class(self, name: str) -> type | None:
        """Returns the class that this guest's code defines as `name`."""
        raise NotImplementedError

    def on_disconnect(self) -> NoReturn:
        """Called if the other guest exits while this one waits for a reply."""
        raise NotImplementedError

    def on_malformed_message(self, error: Exception) -> NoReturn:
        """Called if decoding a message from the other guest raises `error`."""
        raise NotImplementedError

    def before_copy_back(self) -> None:
        """Called before a reply changes the arguments of its request."""

    def send_request(
        self, operation: str, target: int | str, details: Any, args: Sequence[Any]
    ) -> tuple[bool, Any]:
        """Returns whether the operation raised, and its exception or result."""
        table = collect_containers(args, [])
        message: Any
        if table is None:
            table = []
            message = (
                operation,
                target,
                details,
                True,
                graph.pack_graph(args, table, (), self.encode_node),
            )
        else:
            message = operation, target, details, False, args
        while (body := self.channel.exchange(message)) is not None:
            try:
                message = self.load_message(body)
                if len(message) == REPLY_LENGTH:
                    raised, is_graph, values = message
                    if is_graph:
                        if any(index < len(table) for index, _ in values[1]):
                            self.before_copy_back()
                        values = graph.unpack_graph(values, table, self.decode_node)
                    if raised and not isinstance(values[0], Exception):
                        raise TypeError("only subclasses of Exception can be transferred")
                    return raised, values[0]
                message = self.handle_request(*message)
            except Exception as error:
                self.on_malformed_message(error)
        self.on_disconnect()

    def handle_request(
        self, operation: str, target: Any, details: Any, is_graph: bool, args: Any
    ) -> Any:
        """Performs a request, and returns its reply."""
        table: Table = []
        if is_graph:
            args = graph.unpack_graph(args, table, self.decode_node)
        elif operation != "evaluate":
            table = collect_containers(args, table) or table
        snapshots: list[tuple[int, Any, Any, list[Any]]] = []
        if table:
            for index, (kind, value) in enumerate(table):
                if kind in MUTABLE:
                    get_contents = MUTABLE[kind][0]
                    snapshots.append((index, get_contents, value, get_contents(value)))
        try:
            raised, result = False, self.perform_operation(operation, target, details, args)
        except Exception as error:
            raised = True
            result = self.last_raised = error
        changed = []
        for index, get_contents, value, old_items in snapshots:
            if not has_same_items(value if type(value) is list else get_contents(value), old_items):
                changed.append(index)
        if not changed and (
            type(result) in ATOMS or collect_containers((result,), table) is not None
        ):
            return raised, False, (result,)
        if operation == "evaluate":
            # The host classifies an exception by how it ends the guest.
            if raised:
                raise result
            return False, False, (results.encode_result(result),)
        return raised, True, graph.pack_graph((result,), table, changed, self.encode_node)

    def export_object(self, value: object) -> int:
        # Each attribute access creates a new bound method, so methods are keyed by equality.
        key = value if type(value) in (MethodType, BuiltinMethodType) else id(value)
        object_id = self.export_ids.setdefault(key, len(self.exported))
        if object_id == len(self.exported):
            self.exported.append(value)
        return object_id

    def get_proxy(self, object_id: int, create_proxy: Callable[[], Any]) -> Any:
        if object_id not in self.proxies:
            self.proxies[object_id] = create_proxy()
            self.remote_targets[id(self.proxies[object_id])] = object_id
        return self.proxies[object_id]

    def resolve_target(self, target: Any) -> Any:
        return self.exported[target]

    def encode_node(self, value: Any) -> Node:
        cls = type(value)
        if cls in ENCODERS:
            return cls.__name__, ENCODERS[cls](value)
        if id(value) in self.remote_targets:
            return "returned", [self.remote_targets[id(value)]]
        if cls.__module__ == "numpy" and (node := arrays.encode_node(value)):
            return node
        if issubclass(cls, Exception):
            return "error", errors.encode_exception(value)
        if issubclass(cls, type):
            if CLASSES.get(name := value.__name__) is value:
                return "class", [name]
            if issubclass(value, Exception):
                names = [value.__module__, name]
                if errors.find_standard_class(*names) is value:
                    return "standard error", names
                bases = tuple(filter(errors.is_exception_class, value.__bases__))
                return "error class", [self.export_object(value), name, bases]
        return self.encode_object(value)

    def decode_node(self, kind: str, parts: list[Any]) -> Any:
        if kind in DECODERS:
            return DECODERS[kind](*parts)
        match kind, parts:
            case "returned", [target]:
                return self.resolve_target(target)
            case "class", [name]:
                return CLASSES[name]
            case "error", _:
                return errors.decode_exception(*parts)
            case "standard error", _:
                return errors.find_standard_class(*parts)
            case "error class", [object_id, name, bases]:
                if errors.is_exception_class(local_class := self.find_local_class(name)):
                    return local_class
                return self.get_proxy(object_id, lambda: errors.create_mirror_class(name, bases))
        return self.decode_object(kind, parts)
