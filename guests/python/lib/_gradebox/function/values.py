"""The types that are copied between guests, and how each is encoded and decoded."""

import re
from array import array
from collections import ChainMap, Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from types import FunctionType, MemberDescriptorType, MethodType, SimpleNamespace
from typing import Any

from . import arrays

# The objects of one call, each with its kind. Both guests give an object the same index.
type Table = list[tuple[str, Any]]

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})
are_all_atoms = ATOMS.issuperset


def _get_time_fields(value: time | datetime) -> tuple[object, ...]:
    offset = value.utcoffset()
    zone = None if offset is None else timezone(offset)
    return value.hour, value.minute, value.second, value.microsecond, zone


def _get_no_parts(value: object) -> tuple[()]:
    return ()


def _to_pairs(items: list[Any]) -> Iterable[tuple[Any, Any]]:
    half = len(items) // 2
    return zip(items[:half], items[half:], strict=True)


def _flatten_mapping(mapping: Any) -> list[Any]:
    return [*mapping.keys(), *mapping.values()]


# For each type: the function that returns its parts, and the one that builds it from them. A
# mutable object is built empty.
_TYPES: dict[type, tuple[Callable[[Any], Sequence[Any]], Callable[..., Any]]] = {
    tuple: (tuple, lambda *items: items),
    frozenset: (list, lambda *items: frozenset(items)),
    list: (_get_no_parts, list),
    set: (_get_no_parts, set),
    dict: (_get_no_parts, dict),
    Counter: (_get_no_parts, Counter),
    OrderedDict: (_get_no_parts, OrderedDict),
    defaultdict: (lambda value: [value.default_factory], defaultdict),
    deque: (lambda value: [value.maxlen], lambda maxlen: deque((), maxlen)),
    bytearray: (_get_no_parts, lambda: bytearray()),
    array: (lambda value: [value.typecode], array),
    SimpleNamespace: (_get_no_parts, SimpleNamespace),
    ChainMap: (lambda value: value.maps, ChainMap),
    range: (lambda value: [value.start, value.stop, value.step], range),
    slice: (lambda value: [value.start, value.stop, value.step], slice),
    type(...): (_get_no_parts, lambda: ...),
    type(NotImplemented): (_get_no_parts, lambda: NotImplemented),
    type({}.keys()): (list, lambda *keys: dict.fromkeys(keys).keys()),
    type({}.values()): (list, lambda *values: dict(enumerate(values)).values()),
    type({}.items()): (list, lambda *items: dict(items).items()),
    Decimal: (lambda value: [str(value)], Decimal),
    Fraction: (Fraction.as_integer_ratio, Fraction),
    date: (lambda value: value.timetuple()[:3], date),
    time: (_get_time_fields, time),
    datetime: (
        lambda value: (value.year, value.month, value.day, *_get_time_fields(value)),
        datetime,
    ),
    timedelta: (lambda value: [value.days, value.seconds, value.microseconds], timedelta),
    timezone: (lambda value: [value.utcoffset(None)], timezone),
    re.Pattern: (lambda value: [value.pattern, value.flags], re.compile),
}
ENCODERS = {cls: encode for cls, (encode, _) in _TYPES.items()}
DECODERS: dict[str, Callable[..., Any]] = {
    **{cls.__name__: decode for cls, (_, decode) in _TYPES.items()},
    "atom": lambda value: value,
    "ndarray": arrays.create_array,
    "numpy scalar": arrays.decode_scalar,
}
# The classes that are transferred by name.
CLASSES = {cls.__name__: cls for cls in (*ATOMS, *_TYPES)}

# For each immutable type: converts an instance of a subclass to that type, ignoring overrides.
BASE_CONVERTERS: dict[type, Callable[[Any], Any]] = {
    int: int.__int__,
    float: float.__float__,
    complex: complex.__complex__,
    str: str.__str__,
    bytes: bytes.__bytes__,
    tuple: lambda value: tuple(tuple.__iter__(value)),
    frozenset: lambda value: frozenset(frozenset.__iter__(value)),
}


def _get_slots(cls: type) -> dict[str, MemberDescriptorType]:
    return {
        name: slot
        for base in cls.__mro__
        if "__slots__" in vars(base)
        for name, slot in vars(base).items()
        if type(slot) is MemberDescriptorType
    }


def get_fields(record: object) -> dict[str, Any]:
    """Returns the instance attributes of `record`, including its slots."""
    attributes = getattr(record, "__dict__", {})
    if hasattr(type(record), "__slots__"):
        slots = [name for name in _get_slots(type(record)) if hasattr(record, name)]
        return attributes | {name: getattr(record, name) for name in slots}
    return attributes


def drop_special_names(attributes: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
    """Drops dunder names, some of which libraries look up on an instance and then trust."""
    return {name: value for name, value in attributes if type(name) is str and name[:2] != "__"}


def _refill_record(record: object, items: list[Any]) -> None:
    """Bypasses `__setattr__`, so that no name can reach `__class__` or a property."""
    attributes = drop_special_names(_to_pairs(items))
    if hasattr(type(record), "__slots__"):
        for name, slot in _get_slots(type(record)).items():
            if name in attributes:
                slot.__set__(record, attributes.pop(name))
    if hasattr(record, "__dict__"):
        vars(record).clear()
        vars(record).update(attributes)


def _refill_sequence(sequence: Any, items: list[Any]) -> None:
    sequence.clear()
    sequence.extend(items)


def _refill_set(members: set[Any], items: list[Any]) -> None:
    members.clear()
    members.update(items)


def _refill_mapping(mapping: dict[Any, Any], items: list[Any]) -> None:
    mapping.clear()
    # A Counter's own `update` would count the pairs.
    update: Any = OrderedDict.update if isinstance(mapping, OrderedDict) else dict.update
    update(mapping, _to_pairs(items))


# For each mutable kind: the functions that get and replace its contents.
MUTABLE: dict[str, tuple[Callable[[Any], list[Any]], Callable[[Any, list[Any]], None]]] = {
    **dict.fromkeys(["list", "deque", "bytearray", "array"], (list, _refill_sequence)),
    **dict.fromkeys(
        ["dict", "Counter", "OrderedDict", "defaultdict"], (_flatten_mapping, _refill_mapping)
    ),
    **dict.fromkeys(
        ["record", "SimpleNamespace"],
        (lambda record: _flatten_mapping(get_fields(record)), _refill_record),
    ),
    "set": (list, _refill_set),
    "ndarray": (arrays.get_contents, arrays.set_contents),
}


def find_base_type(cls: type) -> type | None:
    """Returns the base class as which an instance of `cls` is copied, if there is one."""
    for base in cls.__mro__[1:]:
        if base in BASE_CONVERTERS:
            return base
        if base in ENCODERS:
            # A copy would not have the public methods that a container's subclass adds.
            adds_methods = base.__name__ in MUTABLE and any(
                name[0] != "_" and not hasattr(base, name) for name in dir(cls)
            )
            return None if adds_methods else base
    return None


def get_label(value: object) -> str:
    """Returns the text that evidence shows for a `value` that is not copied."""
    cls = type(value)
    is_named = issubclass(cls, (type, FunctionType, MethodType))
    return getattr(value, "__qualname__", cls.__name__) if is_named else f"<{cls.__name__} object>"
