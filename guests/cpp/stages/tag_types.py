"""Gives the exception tags of an object file a type of their own.

Zig's clang lets a tag share its type with a function, which fails an assertion in the guest linker.
"""

from __future__ import annotations

from io import BytesIO

from recipe.wasm import encode_number, encode_sized, encode_vector, read_number, read_sections

HEADER_BYTES = 8
TYPE_SECTION, TAG_SECTION = 1, 13
# Each tag carries one 64-bit pointer.
TAG_TYPE = b"\x60\x01\x7e\x00"


def separate_tag_types(module: bytes) -> bytes:
    output, type_count = [module[:HEADER_BYTES]], 0
    for section_id, contents in read_sections(module[HEADER_BYTES:]):
        stream = BytesIO(contents)
        if section_id == TYPE_SECTION:
            type_count = read_number(stream)
            contents = encode_number(type_count + 1) + stream.read() + TAG_TYPE
        elif section_id == TAG_SECTION:
            contents = encode_vector([b"\0" + encode_number(type_count)] * read_number(stream))
        output += [bytes([section_id]), encode_sized(contents)]
    return b"".join(output)
