"""Seeded values for tests/all/function/ipc.rs. Both guests run this, and create equal values."""

import collections
import datetime
import decimal
import fractions
import random
import struct

ATOMS = [
    lambda rng: rng.choice([None, True, False, ..., (), "", b"", -0.0, float("inf")]),
    lambda rng: rng.choice([-1, 1]) * (1 << rng.randrange(200)) + rng.randrange(-1, 2),
    lambda rng: struct.unpack("d", rng.randbytes(7) + b"\x40")[0],
    lambda rng: complex(rng.random(), -rng.random()),
    lambda rng: "".join(
        chr(rng.randrange(rng.choice([128, 0x110000]))) for _ in range(rng.randrange(50))
    ),
    lambda rng: rng.randbytes(rng.choice([1, 39, 40, 41, 440, 5000])),
    lambda rng: decimal.Decimal(rng.randrange(999)).scaleb(rng.randrange(-9, 9)),
    lambda rng: fractions.Fraction(rng.randrange(99), rng.randrange(1, 99)),
    lambda rng: datetime.datetime(2000, 1, 1) + datetime.timedelta(rng.random() * 9999),
    lambda rng: range(rng.randrange(9), rng.randrange(99), rng.randrange(1, 5)),
]
MAPPINGS = [dict, dict, collections.OrderedDict, lambda items: collections.defaultdict(list, items)]


def create_value(seed):
    """A list of values with shared parts and cycles, or for an even seed a plain tree."""
    rng = random.Random(seed)
    is_tree = seed % 2 == 0
    mutable = []

    def create_atom():
        return rng.choice(ATOMS[1:6] if is_tree else ATOMS)(rng)

    def create_nested(depth):
        kind, count = rng.randrange(5 if is_tree else 9), rng.randrange(5)
        if depth == 0 or kind < 2:
            return create_atom()
        if kind == 2:
            return tuple(create_nested(depth - 1) for _ in range(count))
        if kind == 5:
            return rng.choice([set, frozenset, collections.Counter])(
                create_atom() for _ in range(count)
            )
        if kind == 6 and mutable:
            return rng.choice(mutable)
        if kind == 3:
            container = (dict if is_tree else rng.choice(MAPPINGS))(())
            mutable.append(container)
            container.update({create_atom(): create_nested(depth - 1) for _ in range(count)})
        else:
            container = collections.deque() if kind == 7 else []
            mutable.append(container)
            container.extend([create_nested(depth - 1) for _ in range(count)])
        return container

    return [create_nested(4) for _ in range(3)]


def describe_value(value, containers_by_id):
    """Types, contents, order and sharing. `containers_by_id` collects the mutable containers."""
    if isinstance(value, set | frozenset):
        return type(value), sorted(map(repr, value))
    if isinstance(value, list | dict | collections.deque):
        if id(value) in containers_by_id:
            return list(containers_by_id).index(id(value))
        containers_by_id[id(value)] = value
    elif not isinstance(value, tuple):
        return type(value), repr(value)
    items = value.items() if isinstance(value, dict) else value
    return type(value), [describe_value(item, containers_by_id) for item in items]


def mutate_value(value, seed):
    """Changes some containers in place, and returns one of them in a new list."""
    rng = random.Random(seed)
    describe_value(value, containers_by_id := {})
    containers = list(containers_by_id.values())
    for container in rng.choices(containers, k=rng.randrange(4)):
        item = rng.choice([rng.choice(containers), rng.random(), [seed]])
        if rng.random() < 0.2:
            container.clear()
        elif isinstance(container, dict):
            container[rng.random()] = item
        else:
            container.append(item)
    return [rng.choice(containers), create_value(seed + 2)]
