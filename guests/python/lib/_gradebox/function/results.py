"""Encodes the result of an args/expected test for the host, which compares it.

Atoms, lists, tuples and dictionaries are sent unchanged. Any other value becomes the tuple
`(..., kind, name, contents)`. src/language/python/marshal.rs decodes it, and src/model/value.rs
defines each kind.
"""

import sys
from array import array
from collections import ChainMap, Counter, OrderedDict, defaultdict, deque
from collections.abc import Collection
from decimal import Decimal
from fractions import Fraction
from types import SimpleNamespace
from typing import Any

from .graph import UNLIMITED_RECURSION
from .values import (
    ATOMS,
    BASE_CONVERTERS,
    CLASSES,
    ENCODERS,
    are_all_atoms,
    find_base_type,
    get_label,
)

SET, DERIVED, SUBCLASS, COUNTER, ORDERED, EQUIVALENT, DISTINCT, ARRAY, RATIONAL, OPAQUE = range(10)
# The limits of src/model/value.rs. Items that are shared count once for each reference.
MAX_DEPTH = 1000
MAX_ITEM_COUNT = 1 << 24
# A longer range is not expanded, and a Decimal with a larger exponent is not converted to a ratio.
MAX_RANGE_LENGTH = 100_000
MAX_EXPONENT = 5000
MAPPING_KINDS = {
    Counter: COUNTER,
    OrderedDict: ORDERED,
    defaultdict: SUBCLASS,
    ChainMap: EQUIVALENT,
}
SET_LIKE_TYPES: tuple[type, ...] = (frozenset, type({}.keys()), type({}.items()))


def create_tag(kind: int, name: str, contents: object = None) -> tuple[object, ...]:
    return ..., kind, name, contents


def encode_rational(number: Decimal | Fraction) -> tuple[object, object]:
    """Returns a canonical form of the exact value of `number`, and the nearest float."""
    try:
        nearest = float(number)
    except (OverflowError, ValueError):
        return str(number), None
    if isinstance(number, Decimal) and not number.is_finite():
        return nearest, nearest
    if isinstance(number, Decimal) and abs(number.adjusted()) > MAX_EXPONENT:
        return str(number), nearest
    ratio = number.as_integer_ratio()
    return ratio[0] if ratio[1] == 1 else nearest if nearest == number else ratio, nearest


class Encoder:
    def __init__(self) -> None:
        self.item_count = 0
        # By id: the object, which keeps the id in use, its encoding, and its number of items.
        self.visited: dict[int, tuple[object, object, int]] = {}

    def encode_value(self, value: object, depth: int) -> object:
        if type(value) in ATOMS:
            return value
        if entry := self.visited.get(id(value)):
            self.item_count += entry[2]
            return entry[1]
        if depth > MAX_DEPTH:
            return create_tag(OPAQUE, "...")
        self.visited[id(value)] = value, create_tag(OPAQUE, "..."), 0
        start_count = self.item_count
        encoded = self.encode_object(value, type(value), depth + 1)
        self.visited[id(value)] = value, encoded, self.item_count - start_count
        return encoded

    def encode_items(self, items: Collection[object], depth: int) -> list[object]:
        self.item_count += len(items)
        if are_all_atoms(map(type, items)):
            return list(items)
        return [self.encode_value(item, depth) for item in items]

    def encode_object(self, value: Any, cls: type, depth: int) -> object:
        """Encodes `value` as an instance of `cls`, which is its class or a base class."""
        if cls is list:
            return self.encode_items(value, depth)
        if cls is tuple:
            return tuple(self.encode_items(value, depth))
        if cls is dict:
            keys = self.encode_items(value.keys(), depth)
            return dict(zip(keys, self.encode_items(value.values(), depth), strict=True))
        if cls in ENCODERS:
            return self.encode_library_object(value, cls, depth + 1)
        if cls.__module__ == "numpy" and hasattr(value, "tolist"):
            contents = value.tolist()
            if cls.__name__ == "ndarray":
                return create_tag(ARRAY, "array", self.encode_value(contents, depth))
            if type(contents) in ATOMS:
                kind = SUBCLASS if isinstance(value, type(contents)) else EQUIVALENT
                return create_tag(kind, f"np.{cls.__name__}", contents)
        if cls is type and value in CLASSES.values():
            return create_tag(DISTINCT, "type", value.__name__)
        base = find_base_type(cls)
        if base in BASE_CONVERTERS:
            return create_tag(DERIVED, "", self.encode_value(BASE_CONVERTERS[base](value), depth))
        if base:
            return self.encode_object(value, base, depth)
        return create_tag(OPAQUE, get_label(value))

    def encode_library_object(self, value: Any, cls: type, depth: int) -> object:
        name = cls.__name__
        if cls is set:
            # A tuple keeps the encoding of a frozenset hashable.
            return create_tag(SET, name, tuple(self.encode_items(value, depth)))
        if cls in SET_LIKE_TYPES:
            return create_tag(EQUIVALENT, name, self.encode_library_object(value, set, depth + 1))
        if cls in MAPPING_KINDS:
            return create_tag(MAPPING_KINDS[cls], name, self.encode_object(value, dict, depth))
        if cls is bytearray:
            return create_tag(EQUIVALENT, name, bytes(value))
        if cls is Decimal or cls is Fraction:
            return create_tag(RATIONAL, cls.__repr__(value), encode_rational(value))
        if cls is type({}.values()):
            return create_tag(OPAQUE, get_label(value), self.encode_items(value, depth))
        if cls is SimpleNamespace:
            return create_tag(DISTINCT, name, self.encode_value(vars(value), depth))
        if cls is deque or cls is array or (cls is range and not value[MAX_RANGE_LENGTH:]):
            items = tuple(self.encode_items(value, depth))
        else:
            items = tuple(self.encode_items(ENCODERS[cls](value), depth))
        return create_tag(DISTINCT, name, items)


def encode_result(result: object) -> object:
    """Returns `result` as data that marshal can write and that the host can decode."""
    encoder = Encoder()
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(UNLIMITED_RECURSION)
    try:
        encoded = encoder.encode_value(result, 0)
    finally:
        sys.setrecursionlimit(limit)
    is_too_large = encoder.item_count > MAX_ITEM_COUNT
    return create_tag(OPAQUE, get_label(result)) if is_too_large else encoded
