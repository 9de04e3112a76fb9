"""Makes the host's functions callable as global functions of `__main__`."""

import builtins
import sys
from collections.abc import Callable
from typing import Any

import _harness

from . import plain_data

CALL_MESSAGE = 0

bound_functions: dict[str, Callable[..., Any]] = {}
exception_types: dict[tuple[str, str], type[Exception]] = {}


def get_exception_type(name: str, base_name: str) -> type[Exception]:
    """Returns the built-in exception `name`, or a subclass of `base_name` with that name."""
    candidates = [getattr(builtins, it, None) for it in (name, base_name)] + [Exception]
    base = next(it for it in candidates if isinstance(it, type) and issubclass(it, Exception))
    if base.__name__ == name:
        return base
    if (name, base_name) not in exception_types:
        exception_types[name, base_name] = type(name, (base,), {"__module__": "builtins"})
    return exception_types[name, base_name]


def create_exception(fields: dict[str, str]) -> Exception:
    exception_type = get_exception_type(fields["type"], fields["base"])
    try:
        return exception_type(fields["message"])
    except TypeError:
        # A type such as UnicodeDecodeError needs more arguments than a message.
        base_name = exception_type.__mro__[1].__name__
        return create_exception({**fields, "type": base_name, "base": base_name})


def create_function(name: str) -> Callable[..., Any]:
    def call_host(*args: object, **kwargs: object) -> Any:
        try:
            arguments = plain_data.encode_value(list(args)), plain_data.encode_value(kwargs)
        except (TypeError, ValueError) as error:
            error_type = TypeError if isinstance(error, TypeError) else ValueError
            raise error_type(f"an argument of {name}(): {error}") from None
        request = b'{"function":"%b","args":%b,"kwargs":%b}' % (name.encode(), *arguments)
        reply = plain_data.decode_value(_harness.exchange_message(CALL_MESSAGE, request))
        if "exception" in reply:
            raise create_exception(reply["exception"])
        return reply["result"]

    call_host.__name__ = call_host.__qualname__ = name
    return call_host


def bind_functions(names: list[str]) -> None:
    """Makes `names` the only host functions."""
    namespace = vars(sys.modules["__main__"])
    for name in [name for name in bound_functions if name not in names]:
        if namespace.get(name) is bound_functions.pop(name):
            del namespace[name]
    for name in names:
        if name not in bound_functions:
            namespace[name] = bound_functions[name] = create_function(name)
