"""The test runner's proxy for an object of the candidate's.

An operation between two handles is forwarded. One between a handle and other data is not, since it
would reveal an expected value to the candidate. The candidate is only asked whether its class
defines the operation: if so, separate isolation cannot decide it, and the test does not pass.
"""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn, Protocol

from .report import Outcome
from .values import ATOMS, BASE_CONVERTERS
from .wildcards import PREDICATE_METHODS, SENTINELS, Probe

SENTINELS_BY_TYPE = {type(sentinel): sentinel for sentinel in SENTINELS[1:]}


class Connection(Protocol):
    """What a handle needs of the runner's endpoint."""

    is_suspended: bool

    def request_operation(self, operation: str, target: int | str, args: Sequence[Any]) -> Any: ...

    def call_function(
        self, target: int | str, label: str, args: Sequence[Any], keywords: tuple[str, ...]
    ) -> Any: ...

    def abort_test(self, outcome: Outcome, message: str) -> NoReturn: ...


def forward_operation(operation: str) -> Callable[..., Any]:
    def method(self: "Handle", *args: Any) -> Any:
        remote, target, _ = self._gradebox
        return remote.request_operation(operation, target, args)

    return method


def get_attribute(self: "Handle", name: str) -> Any:
    # numpy would treat these attributes as addresses in the runner's memory.
    if name.startswith("__array"):
        raise AttributeError(name)
    remote, target, _ = self._gradebox
    if name in PREDICATE_METHODS and type(self) is Handle:
        require_undefined(self, name, "==", "")
    return remote.request_operation("getattr", target, (name,))


def require_undefined(handle: "Handle", method: str, check: str, operand: object) -> None:
    """Aborts the test, unless the class of `handle` declines `method` for the type of `operand`."""
    remote, target, label = handle._gradebox
    probe = remote.request_operation(
        "probe", target, (method, check, SENTINELS_BY_TYPE.get(type(operand)))
    )
    if type(probe) not in ATOMS or probe == Probe.WILDCARD:
        remote.abort_test(Outcome.FAILED, f"{label} agrees with any value")
    if probe != Probe.UNDEFINED:
        message = f"needs shared isolation, to give a value of the test's to {method} of {label}"
        remote.abort_test(Outcome.UNSUPPORTED, message)


def forward_binary(
    operation: str, check: str = "==", is_reflected: bool = False
) -> Callable[..., Any]:
    def method(self: "Handle", other: object) -> Any:
        remote, target, _ = self._gradebox
        if remote.is_suspended:
            return NotImplemented
        # The candidate could as well have returned None.
        if not is_reflected and (type(other) is Handle or other is None):
            return remote.request_operation(operation, target, (other,))
        require_undefined(self, f"__{'r' * is_reflected}{operation}__", check, other)
        return NotImplemented

    return method


class Handle:
    # One slot, since each name here hides an attribute of the candidate's.
    __slots__ = ("_gradebox",)
    _gradebox: tuple[Connection, int | str, str]

    def __init__(self, remote: Connection, target: int | str, label: str) -> None:
        object.__setattr__(self, "_gradebox", (remote, target, label))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        remote, target, label = self._gradebox
        if kwargs:
            return remote.call_function(target, label, (*args, *kwargs.values()), tuple(kwargs))
        return remote.call_function(target, label, args, ())

    def __deepcopy__(self, memo: object) -> Any:
        return forward_operation("deepcopy")(self)

    def __exit__(self, cls: object, error: object, traceback: object) -> bool:
        # The candidate cannot suppress the failure of the test's own assert.
        is_suppressed = forward_operation("exit")(self, cls, error)
        return bool(is_suppressed) and not isinstance(error, AssertionError | SystemExit)

    def __contains__(self, item: object) -> bool:
        if type(item) is Handle:
            return bool(forward_operation("contains")(self, item))
        require_undefined(self, "__contains__", "in", item)
        return item in iter(self)

    def __reduce__(self) -> Any:
        raise TypeError(f"{self._gradebox[2]} is not plain data")

    __getattr__ = get_attribute
    __setattr__ = forward_operation("setattr")
    __delattr__ = forward_operation("delattr")
    __getitem__ = forward_operation("getitem")
    __setitem__ = forward_operation("setitem")
    __delitem__ = forward_operation("delitem")
    __iter__ = forward_operation("iter")
    __next__ = forward_operation("next")
    __reversed__ = forward_operation("reversed")
    __len__ = forward_operation("len")
    __bool__ = forward_operation("bool")
    __int__ = forward_operation("int")
    __float__ = forward_operation("float")
    __str__ = forward_operation("str")
    __repr__ = forward_operation("repr")
    __enter__ = forward_operation("enter")
    __copy__ = forward_operation("copy")
    __instancecheck__ = forward_operation("isinstance")
    __hash__ = forward_operation("hash")
    __abs__ = forward_operation("abs")
    __neg__ = forward_operation("neg")
    __round__ = forward_operation("round")
    __index__ = forward_operation("index")
    __eq__ = forward_binary("eq")
    __ne__ = forward_binary("ne")
    __lt__ = forward_binary("lt", "<")
    __le__ = forward_binary("le", "<")
    __gt__ = forward_binary("gt", "<")
    __ge__ = forward_binary("ge", "<")
    __sub__ = forward_binary("sub", "-")
    __rsub__ = forward_binary("sub", "-", is_reflected=True)


for _operation in "add mul truediv floordiv mod matmul pow and or xor".split():
    setattr(Handle, f"__{_operation}__", forward_binary(_operation))
    setattr(Handle, f"__r{_operation}__", forward_binary(_operation, is_reflected=True))


def create_derived_class(base: type) -> type:
    """Returns the proxy class for a subclass of the immutable type `base`, such as a named tuple.

    An instance is its plain value. Only attributes that `base` does not have are forwarded.
    """
    members = {
        "__getattr__": get_attribute,
        "__reduce__": lambda self: (base, (BASE_CONVERTERS[base](self),)),
        "__reduce_ex__": lambda self, protocol: self.__reduce__(),
        "__deepcopy__": lambda self, memo: self,
    }
    return type(base.__name__, (base,), members)


DERIVED_CLASSES = {base: create_derived_class(base) for base in BASE_CONVERTERS}
