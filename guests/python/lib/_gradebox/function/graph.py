"""Encodes shared references, cycles and types that marshal lacks as plain data.

A graph is `(nodes, fills, roots)`. Each node `(kind, parts)` adds an object to the call's table. A
mutable object starts empty, and a fill `(index, items)` sets its contents; a fill for an object
that was already in the table copies a change back. Parts, items and roots are a list if all are
atoms, and otherwise a tuple in which `(index,)` refers to an object in the table.
"""

import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from .values import ATOMS, MUTABLE, Table, are_all_atoms

type Node = tuple[str, Sequence[Any]]

# Only immutable values nest on the stack, and the memory limit bounds them.
UNLIMITED_RECURSION = 1 << 30


def pack_graph(
    roots: Sequence[Any], table: Table, changed: Iterable[int], encode: Callable[[Any], Node]
) -> object:
    """Returns the graph of `roots` and of the objects at the indices `changed`. Extends `table`."""
    indices = {id(value): index for index, (_, value) in enumerate(table)}
    unfilled = list(changed)
    nodes = []

    def pack_values(values: Sequence[Any]) -> Sequence[Any]:
        if are_all_atoms(map(type, values)):
            return list(values)
        items = [value if type(value) in ATOMS else (get_index(value),) for value in values]
        return tuple(items)

    def get_index(value: object) -> int:
        if id(value) not in indices:
            kind, parts = encode(value)
            nodes.append((kind, pack_values(parts)))
            if kind in MUTABLE:
                unfilled.append(len(table))
            indices[id(value)] = len(table)
            table.append((kind, value))
        return indices[id(value)]

    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(UNLIMITED_RECURSION)
    try:
        roots = pack_values(roots)
        fills = []
        for index in unfilled:
            kind, value = table[index]
            fills.append((index, pack_values(MUTABLE[kind][0](value))))
    finally:
        sys.setrecursionlimit(limit)
    # An object's hash may depend on its attributes, so records are filled before sets.
    fills.sort(key=lambda fill: table[fill[0]][0] != "record")
    return nodes, fills, roots


def unpack_graph(graph: Any, table: Table, decode: Callable[[str, list[Any]], Any]) -> list[Any]:
    """Applies the fills of `graph` and returns its roots. Extends `table`."""

    def unpack_values(items: Any) -> list[Any]:
        if type(items) is list:
            return items
        return [table[item[0]][1] if type(item) is tuple else item for item in items]

    nodes, fills, roots = graph
    for kind, parts in nodes:
        table.append((kind, decode(kind, unpack_values(parts))))
    for index, items in fills:
        kind, value = table[index]
        MUTABLE[kind][1](value, unpack_values(items))
    return unpack_values(roots)
