"""Copies exceptions between guests. Each is rebuilt from its class, arguments and attributes."""

import builtins
import importlib
from typing import Any

from .values import drop_special_names

# Modules whose exception classes exist in both guests. Test frameworks are excluded, because
# raising one of their exceptions can skip a test.
SHARED_MODULES = frozenset(
    """
    builtins _csv _queue binascii calendar copy dataclasses decimal graphlib io ipaddress
    json.decoder queue re statistics struct zlib
    """.split()
)
MESSAGE_ATTRIBUTE = "_gradebox_text"


def is_exception_class(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Exception)


def find_standard_class(module: str, name: str) -> Any:
    """Returns the exception class `module.name`, or None unless it is in SHARED_MODULES."""
    if module not in SHARED_MODULES:
        return None
    cls = vars(builtins if module == "builtins" else importlib.import_module(module)).get(name)
    return cls if is_exception_class(cls) else None


def create_mirror_class(name: str, bases: tuple[type, ...]) -> type:
    """Returns a substitute for an exception class that only the other guest defines."""

    def get_message(error: Exception) -> str:
        return str(vars(error).get(MESSAGE_ATTRIBUTE, Exception.__str__(error)))

    return type(
        name, tuple(filter(is_exception_class, bases)) or (Exception,), {"__str__": get_message}
    )


def encode_exception(error: Exception) -> list[Any]:
    attributes = drop_special_names(vars(error).items())
    if type(error).__module__ != "builtins":
        attributes[MESSAGE_ATTRIBUTE] = str(error)
    args = error.args
    if isinstance(error, OSError) and error.filename is not None:
        args = (error.errno, error.strerror, error.filename)
    return [type(error), args, tuple(attributes.items())]


def decode_exception(cls: Any, args: tuple[Any, ...], attributes: Any) -> Exception:
    if not is_exception_class(cls):
        raise TypeError("only subclasses of Exception can be transferred")
    error: Exception = cls.__new__(cls, *args)
    error.args = args
    if cls.__module__ == "builtins":
        # This sets attributes such as `errno`, and fails only where `args` was reassigned.
        try:
            cls.__init__(error, *args)
        except TypeError:
            pass
    vars(error).update(drop_special_names(attributes))
    return error
