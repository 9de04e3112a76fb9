"""The subset of WebAssembly's binary format that is needed to locate a module's branches."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from typing import NamedTuple

HEADER = b"\0asm\1\0\0\0"
CUSTOM, IMPORTS, CODE = 0, 2, 10
FUNCTION_NAMES = 1
BLOCK, LOOP, IF, END, BR_IF, BR_TABLE = 0x02, 0x03, 0x04, 0x0B, 0x0D, 0x0E
F32_CONST, F64_CONST, MISCELLANEOUS, VECTOR = 0x43, 0x44, 0xFC, 0xFD
WITH_ONE_NUMBER = {BLOCK, LOOP, IF, 0x0C, BR_IF, 0x10, 0x12, 0xD0}
WITH_ONE_NUMBER |= {*range(0x20, 0x27), *range(0x3F, 0x43)}
WITH_TWO_NUMBERS = {0x11, 0x13, *range(0x28, 0x3F)}


def read_number(stream: BytesIO) -> int:
    byte = int.from_bytes(stream.read(1), "little")
    return byte if byte < 0x80 else byte - 0x80 + (read_number(stream) << 7)


def read_sized(stream: BytesIO) -> bytes:
    return stream.read(read_number(stream))


def read_sections(data: bytes) -> list[tuple[int, bytes]]:
    stream = BytesIO(data)
    return [(kind[0], read_sized(stream)) for kind in iter(lambda: stream.read(1), b"")]


def encode_number(value: int) -> bytes:
    return (
        bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + encode_number(value >> 7)
    )


def encode_sized(data: bytes) -> bytes:
    return encode_number(len(data)) + data


def encode_vector(items: list[bytes]) -> bytes:
    return encode_number(len(items)) + b"".join(items)


class Instruction(NamedTuple):
    opcode: int
    #: The operand if it is a single number, and otherwise 0.
    operand: int
    start: int
    end: int


@dataclass
class Function:
    index: int
    name: str
    body: bytes

    def decode_instructions(self) -> Iterator[Instruction]:
        stream = BytesIO(self.body)
        for _ in range(2 * read_number(stream)):
            read_number(stream)
        while (start := stream.tell()) < len(self.body):
            opcode = stream.read(1)[0]
            operand = read_number(stream) if opcode in WITH_ONE_NUMBER else 0
            skip_other_operands(opcode, stream)
            yield Instruction(opcode, operand, start, stream.tell())


def skip_other_operands(opcode: int, stream: BytesIO) -> None:
    number_count, size = (
        2 * (opcode in WITH_TWO_NUMBERS),
        {F32_CONST: 4, F64_CONST: 8}.get(opcode, 0),
    )
    if opcode == BR_TABLE:
        number_count = read_number(stream) + 1
    elif opcode == MISCELLANEOUS:
        # memory.init, data.drop, memory.copy and memory.fill.
        number_count = {8: 2, 9: 1, 10: 2, 11: 1}.get(read_number(stream), 0)
    elif opcode == VECTOR:
        kind = read_number(stream)
        touches_memory, has_lane_index = kind <= 11 or 84 <= kind <= 93, 21 <= kind <= 34
        number_count = 2 * touches_memory
        size = 16 if kind in (12, 13) else int(has_lane_index or 84 <= kind <= 91)
    for _ in range(number_count):
        read_number(stream)
    stream.read(size)


class Module:
    """A linked module that imports only functions, and has their names."""

    def __init__(self, data: bytes) -> None:
        sections = read_sections(data[len(HEADER) :])
        #: The sections other than custom sections, by id.
        self.sections = {kind: content for kind, content in sections if kind != CUSTOM}
        label = encode_sized(b"name")
        [self.names] = [
            content for kind, content in sections if kind == CUSTOM and content.startswith(label)
        ]
        stream = BytesIO(dict(read_sections(self.names[len(label) :]))[FUNCTION_NAMES])
        names = {read_number(stream): read_sized(stream) for _ in range(read_number(stream))}
        first, code = read_number(BytesIO(self.sections[IMPORTS])), BytesIO(self.sections[CODE])
        self.functions = [
            # Link-time optimisation adds a hash to some names.
            Function(index, names[index].decode().partition(".llvm.")[0], read_sized(code))
            for index in range(first, first + read_number(code))
        ]

    def encode(self, before_code: list[bytes], at_end: list[bytes]) -> bytes:
        """Encodes the current function bodies, with only the custom sections that are passed."""
        sections = []
        for kind, content in self.sections.items():
            if kind == CODE:
                sections += [(CUSTOM, custom) for custom in before_code]
                content = encode_vector(
                    [encode_sized(function.body) for function in self.functions]
                )
            sections.append((kind, content))
        sections += [(CUSTOM, custom) for custom in at_end]
        return HEADER + b"".join(
            bytes([kind]) + encode_sized(content) for kind, content in sections
        )
