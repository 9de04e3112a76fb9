"""Writes branches.txt by counting how often each branch of the optimised module is taken."""

from __future__ import annotations

import tempfile
from array import array
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import workload
from recipe import hints, wasm

# A path is rare if it is taken less than once in this many times. Lower values were slower.
RARE_PATH_RATIO = 3000
# A function none of whose branches is reached this often gets no hints.
MIN_BRANCH_COUNT = 2000
# Counters are at the bottom of memory, in the part of the stack that no run reaches.
COUNTER_BYTES = 8


@dataclass
class Label:
    """A branch target, and the counter of all arrivals at it."""

    counter: int
    is_loop: bool


@dataclass
class Branch:
    """The counters of one `br_if`."""

    reached: int
    not_taken: int
    target: int


def encode_increment(counter: int) -> bytes:
    zero, memory_argument = b"\x41\0", b"\3" + wasm.encode_number(COUNTER_BYTES * counter)
    load, add_one, store = b"\x29" + memory_argument, b"\x42\1\x7c", b"\x37" + memory_argument
    return zero + zero + load + add_one + store


def add_counters(function: wasm.Function, counters: count[int]) -> list[Branch]:
    body, copied, branches = bytearray(), 0, []
    labels = [Label(next(counters), is_loop=False)]

    def insert_counter(offset: int, counter: int) -> None:
        nonlocal copied
        body.extend(function.body[copied:offset] + encode_increment(counter))
        copied = offset

    for opcode, depth, start, end in function.decode_instructions():
        if opcode in (wasm.BLOCK, wasm.LOOP, wasm.IF):
            labels.append(Label(next(counters), opcode == wasm.LOOP))
            if opcode == wasm.LOOP:
                insert_counter(end, labels[-1].counter)
        elif opcode == wasm.END:
            label = labels.pop()
            if labels and not label.is_loop:
                insert_counter(end, label.counter)
        elif opcode == wasm.BR_IF:
            branches.append(Branch(next(counters), next(counters), labels[-1 - depth].counter))
            insert_counter(start, branches[-1].reached)
            insert_counter(end, branches[-1].not_taken)
    function.body = bytes(body) + function.body[copied:]
    return branches


def choose_marks(branches: list[Branch], counts: list[int]) -> str:
    """Returns one mark for each branch.

    A hint makes one block cold: the fall-through block or the target. A target must therefore be
    rare from every predecessor, and in code that never ran each target is marked once.
    """
    marks, cold = "", set()
    for branch in branches:
        reached, arrivals = counts[branch.reached], counts[branch.target]
        if reached == 0:
            mark = hints.NOT_TAKEN if arrivals == 0 and branch.target not in cold else hints.TAKEN
        elif counts[branch.not_taken] * RARE_PATH_RATIO < reached:
            mark = hints.TAKEN
        else:
            mark = hints.NOT_TAKEN if arrivals * RARE_PATH_RATIO < reached else hints.UNBIASED
        if mark == hints.NOT_TAKEN:
            cold.add(branch.target)
        marks += mark
    return marks


def write_profile(path: Path) -> None:
    module, counters = wasm.Module(path.read_bytes()), count()
    functions = [(function.name, add_counters(function, counters)) for function in module.functions]
    counts = [0] * next(counters)
    with tempfile.TemporaryDirectory() as temporary_directory:
        instrumented = Path(temporary_directory, "python.wasm")
        instrumented.write_bytes(module.encode([], []))
        for run in workload.run_programs(instrumented, low_bytes=COUNTER_BYTES * len(counts)):
            run_counts = array("Q", run.low_memory)
            counts = [total + n * run.weight for total, n in zip(counts, run_counts, strict=True)]
    lines = [
        f"{name} {choose_marks(branches, counts)}\n"
        for name, branches in functions
        if any(counts[branch.reached] >= MIN_BRANCH_COUNT for branch in branches)
    ]
    hints.PROFILE_PATH.write_text("".join(sorted(lines)))
