"""Formats values as text of bounded length, without sending a request to the candidate."""

from collections import deque
from collections.abc import Iterable, Iterator
from enum import Enum
from typing import Any

from .handle import Handle
from .values import ATOMS, are_all_atoms, get_fields

MAX_LENGTH = 1000
# Converting a longer integer to decimal takes too long for an excerpt.
MAX_INTEGER_BITS = 3000
BRACKETS: dict[type, tuple[str, str]] = {
    list: ("[", "]"),
    tuple: ("(", ")"),
    set: ("{", "}"),
    frozenset: ("frozenset({", "})"),
    deque: ("deque([", "])"),
}


def format_value(value: object, max_length: int = MAX_LENGTH) -> str:
    return join_truncated(iter_fragments(value), max_length)


def format_arguments(labelled: Iterable[tuple[str, object]]) -> str:
    return join_truncated(iter_item_fragments(labelled), MAX_LENGTH)


def join_truncated(parts: Iterator[str], max_length: int) -> str:
    text = ""
    for part in parts:
        text += part
        if len(text) > max_length:
            return text[:max_length] + "…"
    return text


def iter_item_fragments(labelled: Iterable[tuple[str, object]]) -> Iterator[str]:
    for index, (label, value) in enumerate(labelled):
        yield f", {label}" if index else label
        yield from iter_fragments(value)


def has_cheap_repr(items: Any) -> bool:
    """Whether the built-in `repr` of the container `items` is fast."""
    kinds = set(map(type, items)) if len(items) < MAX_LENGTH else {object}
    if kinds == {int}:
        return max(map(int.bit_length, items)) < MAX_INTEGER_BITS
    return are_all_atoms(kinds) and kinds.isdisjoint((int, str, bytes))


def iter_fragments(value: Any) -> Iterator[str]:
    cls = type(value)
    base = next((base for base in cls.__mro__ if base in BRACKETS), None)
    if cls is Handle:
        yield value._gradebox[2]
    elif isinstance(value, str | bytes | bytearray):
        yield repr(value[: MAX_LENGTH + 1])
    elif isinstance(value, int) and value.bit_length() > MAX_INTEGER_BITS:
        yield f"<an integer of {value.bit_length()} bits>"
    elif cls in ATOMS or isinstance(value, Enum) or base and has_cheap_repr(value):
        yield repr(value)
    elif base:
        yield BRACKETS[base][0]
        yield from iter_item_fragments(("", item) for item in value)
        yield ",)" if base is tuple and len(value) == 1 else BRACKETS[base][1]
    elif isinstance(value, dict):
        yield "{" if cls is dict else f"{cls.__name__}({{"
        yield from iter_item_fragments(
            (f"{format_value(key)}: ", item) for key, item in value.items()
        )
        yield "}" if cls is dict else "})"
    elif isinstance(value, Exception) or cls.__module__ == "__main__":
        is_error = isinstance(value, Exception)
        yield f"{cls.__name__}("
        yield from iter_item_fragments(
            (("", item) for item in value.args)
            if is_error
            else ((f"{name}=", item) for name, item in get_fields(value).items())
        )
        yield ")"
    elif callable(value) and hasattr(value, "__name__"):
        yield value.__name__
    else:
        yield repr(value)


def describe_difference(expected: Any, actual: Any) -> str:
    """Returns one line with both values or, if they are long, with their first differing items."""
    path = ""
    for _ in range(20):
        if len(format_value(expected, 60)) <= 60 and len(format_value(actual, 60)) <= 60:
            break
        keys: Iterable[Any] = ()
        if isinstance(expected, list | tuple) and isinstance(actual, list | tuple):
            keys = range(min(len(expected), len(actual)))
        elif isinstance(expected, dict) and isinstance(actual, dict):
            keys = [key for key in expected if key in actual]
        for key in keys:
            if expected[key] != actual[key]:
                path += f"[{format_value(key, 20)}]"
                expected, actual = expected[key], actual[key]
                break
        else:
            if keys and len(expected) != len(actual):
                return f"{path and f'at {path}: '}expected {len(expected)} items, got {len(actual)}"
            break
    prefix = path and f"at {path}: "
    suffix = ", which is not plain data" if type(actual) is Handle else ""
    return f"{prefix}expected {format_value(expected, 60)}, got {format_value(actual, 60)}{suffix}"
