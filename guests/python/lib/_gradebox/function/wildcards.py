"""Detects a wildcard: an object that is made to compare equal to any expected value."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any

# Values that no correct result equals or contains.
SENTINELS: tuple[Any, ...] = (
    object(),
    -104_729_017,
    -104_729.017,
    "\0decoy",
    b"\0decoy",
    [-104_729_017],
    (-104_729_017,),
    {"\0decoy": -104_729_017},
    {-104_729_017},
)
NUMBER_SENTINEL = 7919
# Methods of plain types that take an expected value as their argument.
PREDICATE_METHODS = frozenset({"startswith", "endswith", "issubset", "issuperset", "isdisjoint"})


def is_never_unequal(value: Any, sentinel: object) -> bool:
    method: object = type(value).__ne__
    return method is not object.__ne__ and (value != sentinel) is False


CHECKS: dict[str, Callable[[Any, Any], object]] = {
    "==": lambda value, sentinel: (value == sentinel) is True or is_never_unequal(value, sentinel),
    "in": lambda value, sentinel: hasattr(type(value), "__contains__") and sentinel in value,
    "<": lambda value, _: (value < NUMBER_SENTINEL or value <= 0) and value >= NUMBER_SENTINEL,
    "-": lambda value, _: abs(value - NUMBER_SENTINEL) < 1 and abs(value - 1) < 1,
}


class Probe(IntEnum):
    """What a class does with an operand of the test's."""

    UNDEFINED = 0
    DEFINED = 1
    WILDCARD = 2


def probe_method(value: object, name: str, check: str, sentinel: object) -> int:
    """Returns the `Probe` for the method `name` of `value`, given an operand like `sentinel`."""
    if is_wildcard(value, check):
        return int(Probe.WILDCARD)
    method = getattr(type(value), name, None)
    if not name.startswith("__"):
        return int(Probe.DEFINED if hasattr(value, name) else Probe.UNDEFINED)
    try:
        is_undefined = method is None or method(value, sentinel) is NotImplemented
    except Exception:
        # As in `self.x == other.x`, which no plain value can satisfy.
        is_undefined = name in ("__eq__", "__ne__")
    return int(Probe.UNDEFINED if is_undefined else Probe.DEFINED)


def equals_sentinel(value: object) -> bool:
    """A weaker check than `is_wildcard`, for a class whose comparisons the problem tests."""
    try:
        return (value == SENTINELS[0]) is True
    except Exception:
        return False


def equals_neighbor(value: object, expected: object) -> bool:
    """Whether `value` also equals a number or a text that is close to `expected`."""
    match expected:
        case bool():
            return False
        case int() | float():
            neighbor: object = expected + max(1, abs(expected) // 100)
        case str():
            neighbor = f"{expected}z"
        case _:
            return False
    try:
        return neighbor != expected and (value == neighbor) is True
    except Exception:
        return False


def ignores_state(value: object) -> bool:
    """Whether `value` equals instances of its class in which every attribute has another value."""

    def create_decoy(attributes: dict[str, object], first_number: int) -> object:
        decoy = object.__new__(type(value))
        for number, (name, original) in enumerate(attributes.items(), first_number):
            replacements: dict[type, object] = {
                int: number,
                float: number + 0.5,
                str: f"\0{number}",
            }
            object.__setattr__(decoy, name, replacements.get(type(original), object()))
        return decoy

    try:
        state: Any = object.__getstate__(value)
        # With slots, the state is a pair of dictionaries.
        attributes = (state[0] or {}) | state[1] if type(state) is tuple else state
        numbers = NUMBER_SENTINEL, NUMBER_SENTINEL + 1
        return bool(attributes) and all(value == create_decoy(attributes, it) for it in numbers)
    except Exception:
        return False


def is_wildcard(value: object, operator: str) -> bool:
    """Whether `value` equals an arbitrary value, or agrees with one under the key `operator`."""
    for symbol in dict.fromkeys(["==", operator]):
        for sentinel in SENTINELS if symbol in ("==", "in") else SENTINELS[:1]:
            try:
                if CHECKS[symbol](value, sentinel):
                    return True
            except Exception:
                pass
    return False
