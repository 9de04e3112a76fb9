"""Encodes branch hints, which let Cranelift keep rare paths out of hot code and its registers.

Each line of the profile has a function's name, then one mark for each `br_if` in order. A function
whose branch count has changed since the profile was recorded gets no hints.
"""

from __future__ import annotations

from . import wasm
from .cache import GUEST_DIRECTORY

PROFILE_PATH = GUEST_DIRECTORY / "profile" / "branches.txt"
TAKEN, NOT_TAKEN, UNBIASED = "1", "0", "."
SECTION_NAME = wasm.encode_sized(b"metadata.code.branch_hint")


def encode_section(module: wasm.Module) -> bytes:
    lines = [line.split() for line in PROFILE_PATH.read_text().splitlines()]
    marks_by_function = {(name, len(marks)): marks for name, marks in lines}
    names = {name for name, _ in marks_by_function}
    hinted = []
    for function in (function for function in module.functions if function.name in names):
        branches = [
            instruction.start
            for instruction in function.decode_instructions()
            if instruction.opcode == wasm.BR_IF
        ]
        if marks := marks_by_function.get((function.name, len(branches))):
            hints = [
                wasm.encode_number(offset) + wasm.encode_sized(bytes([mark == TAKEN]))
                for offset, mark in zip(branches, marks)
                if mark != UNBIASED
            ]
            hinted.append(wasm.encode_number(function.index) + wasm.encode_vector(hints))
    return SECTION_NAME + wasm.encode_vector(hinted)
