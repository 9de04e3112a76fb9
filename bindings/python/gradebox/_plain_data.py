"""Converts the arguments and results of host functions to and from JSON.

A value that JSON cannot hold becomes `{"$type": name, "value": contents}`. The Python guest's
library links to this file, so both ends use the same code.
"""

import binascii
import json
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

MAX_DEPTH = 40
# Keys with equal hashes take quadratic time to insert, and the other end may be hostile.
MAX_HASH_COLLISIONS = 1000
TYPE_KEY = "$type"


def create_tag(name: str, contents: object) -> dict[str, object]:
    return {TYPE_KEY: name, "value": contents}


def convert_value(value: Any, depth: int) -> object:
    """Returns `value` as JSON data. An instance of a subclass becomes one of its base type."""
    if value is None or isinstance(value, (str, bool)):
        return value
    if isinstance(value, int):
        return value if -(2**63) <= value < 2**63 else create_tag("int", hex(value))
    if isinstance(value, float):
        return value if math.isfinite(value) else create_tag("float", float.__repr__(value))
    if isinstance(value, (bytes, bytearray)):
        return create_tag("bytes", binascii.b2a_base64(value, newline=False).decode())
    if depth == MAX_DEPTH:
        raise ValueError(f"the value is nested more than {MAX_DEPTH} levels deep")
    if isinstance(value, dict):
        if TYPE_KEY not in value and all(isinstance(key, str) for key in value):
            return {key: convert_value(item, depth + 1) for key, item in value.items()}
        pairs = [[convert_value(part, depth + 1) for part in pair] for pair in value.items()]
        return create_tag("dict", pairs)
    for container in (list, tuple, set, frozenset):
        if isinstance(value, container):
            items = [convert_value(item, depth + 1) for item in value]
            return items if container is list else create_tag(container.__name__, items)
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, (numpy.ndarray, numpy.generic)):
        return convert_value(value.tolist(), depth + 1)
    raise TypeError(
        f"a value of type {type(value).__name__} is not plain data: use None, bool, int, float, "
        "str, bytes, list, tuple, set or dict"
    )


def check_keys(keys: Sequence[Any]) -> Sequence[Any]:
    if len(keys) - len(set(map(hash, keys))) > MAX_HASH_COLLISIONS:
        raise ValueError(f"more than {MAX_HASH_COLLISIONS} keys have the hash of another key")
    return keys


def restore_dict(pairs: list[list[Any]]) -> dict[Any, Any]:
    check_keys([key for key, _ in pairs])
    return dict(pairs)


RESTORERS: dict[str, Callable[[Any], object]] = {
    "int": lambda digits: int(digits, 16),
    "float": float,
    "bytes": binascii.a2b_base64,
    "dict": restore_dict,
    "tuple": tuple,
    "set": lambda items: set(check_keys(items)),
    "frozenset": lambda items: frozenset(check_keys(items)),
}


def restore_object(fields: dict[str, Any]) -> object:
    return RESTORERS[fields[TYPE_KEY]](fields["value"]) if TYPE_KEY in fields else fields


def encode_value(value: object) -> bytes:
    """Returns `value` as JSON. Raises `TypeError` or `ValueError` unless it is plain data."""
    return json.dumps(convert_value(value, 0), ensure_ascii=False, separators=(",", ":")).encode()


def decode_value(text: str | bytes) -> Any:
    return json.loads(text, object_hook=restore_object)
