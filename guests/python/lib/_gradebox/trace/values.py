"""Formats any value briefly, without running any of the program's code.

A value is read only through the methods of built-in types, and its class only through `type`'s own
descriptors, so no `__repr__`, `__getattr__`, property or metaclass is invoked.
"""

import builtins
from array import array
from collections import deque
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from types import (
    BuiltinFunctionType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    NoneType,
)
from typing import Any

# The program may replace built-in functions.
globals()["__builtins__"] = dict(vars(builtins))

# The approximate width of a value in characters, and the minimum at which a container shows items.
DEFAULT_WIDTH = 72
MIN_WIDTH = 12
MAX_INT_BITS = 200

SAFE_REPR_TYPES = {id(cls) for cls in (NoneType, bool, range, Decimal, date, timedelta)}
BRACKETS: dict[Any, str] = {list: "[]", tuple: "()", deque: "[]", array: "[]"}
CODE_TYPES = (type, ModuleType, FunctionType, BuiltinFunctionType, MethodType)

get_type_name = vars(type)["__name__"].__get__
get_mro = vars(type)["__mro__"].__get__
get_type_dict = vars(type)["__dict__"].__get__
get_exception_args = vars(BaseException)["args"].__get__


def is_data(value: object) -> bool:
    return not issubclass(type(value), CODE_TYPES)


def get_attributes(value: object) -> dict[str, object]:
    """Returns the attributes that `value` stores in its dictionary and its slots."""
    attributes: dict[str, object] = {}
    for cls in get_mro(type(value)):
        members = get_type_dict(cls)
        descriptor = members.get("__dict__")
        if type(descriptor) is GetSetDescriptorType:
            stored = islice(dict.items(descriptor.__get__(value)), DEFAULT_WIDTH)
            attributes.update((name, item) for name, item in stored if type(name) is str)
        if "__slots__" in members:
            for member in members.values():
                if type(member) is MemberDescriptorType:
                    try:
                        attributes[member.__name__] = member.__get__(value)
                    except (AttributeError, TypeError):
                        pass
    return attributes


def format_items(items: Iterable[Any], width: int, separator: str = "") -> list[str]:
    """Formats the leading items that fit in `width`. With a `separator`, the items are pairs."""
    parts: list[str] = []
    for item in items:
        if width < (MIN_WIDTH if not parts else 1):
            break
        if separator:
            key = item[0] if separator == "=" else format_value(item[0], width // 3)
            parts.append(f"{key}{separator}{format_value(item[1], width * 2 // 3)}")
        else:
            parts.append(format_value(item, width * 2 // 3))
        width -= len(parts[-1]) + 2
    return parts


def enclose_items(brackets: str, first: list[str], last: list[str], length: int) -> str:
    if len(first) + len(last) >= length:
        return f"{brackets[0]}{', '.join(first + last)}{brackets[1]}"
    return f"{brackets[0]}{', '.join([*first, f'…{length} in all', *last])}{brackets[1]}"


def format_sequence(value: Any, base: Any, width: int) -> str:
    length = base.__len__(value)
    first = format_items(base.__iter__(value), width)
    if length == len(first) == 1 and base is tuple:
        return f"({first[0]},)"
    last = []
    # Stacks and queues change at their end.
    if 2 < len(first) < length:
        first = first[: len(first) * 2 // 3]
        indices = range(length - 1, len(first) - 1, -1)
        last = format_items((base.__getitem__(value, index) for index in indices), width // 3)[::-1]
    return enclose_items(BRACKETS[base], first, last, length)


def format_text(value: Any, base: Any, width: int) -> str:
    length, width = base.__len__(value), max(width, MIN_WIDTH)
    start = repr(base.__getitem__(value, slice(width)))
    return start if length <= width else f"{start}…{length} in all"


def format_value(value: Any, width: int = DEFAULT_WIDTH) -> str:
    cls: Any = type(value)
    if id(cls) in SAFE_REPR_TYPES or cls is datetime and value.tzinfo is None:
        text = repr(value)
        return text if len(text) <= DEFAULT_WIDTH else f"{text[:DEFAULT_WIDTH]}…"
    if issubclass(cls, int):
        bits = int.bit_length(value)
        return int.__repr__(value) if bits <= MAX_INT_BITS else f"<int of {bits} bits>"
    name = get_type_name(cls)
    base: Any
    for base in (float, complex):
        if issubclass(cls, base):
            return str(base.__repr__(value))
    for base in (str, bytes, bytearray):
        if issubclass(cls, base):
            return format_text(value, base, width)
    for base in BRACKETS:
        if issubclass(cls, base):
            text = format_sequence(value, base, width)
            return text if cls is list or cls is tuple else name + text
    for base in (set, frozenset):
        if issubclass(cls, base):
            length = base.__len__(value)
            text = enclose_items("{}", format_items(base.__iter__(value), width), [], length)
            return text if cls is set and length else name + text
    if issubclass(cls, dict):
        text = enclose_items(
            "{}", format_items(dict.items(value), width, ": "), [], dict.__len__(value)
        )
        return text if cls is dict else name + text
    if cls is Fraction:
        return (
            f"Fraction({', '.join(format_value(part) for part in get_attributes(value).values())})"
        )
    if issubclass(cls, BaseException):
        return f"{name}({', '.join(format_items(get_exception_args(value), 3 * width))})"
    if issubclass(cls, type):
        return f"<class {get_type_name(value)}>"
    if cls is FunctionType:
        return f"<function {value.__name__}>"
    stored = get_attributes(value) if is_data(value) else {}
    if not stored:
        return f"<{name}>"
    parts = format_items(stored.items(), width, "=")
    return f"{name}({', '.join(parts + ['…'] * (len(parts) < len(stored)))})"
