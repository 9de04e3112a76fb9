"""Converts functions.txt to LLVM's indexed format, for profile-guided optimisation.

Each line describes a function: `name cfg-hash memory-site-count | counters`, then
`| callee count ...` for each indirect call. The compiler ignores a function whose control-flow hash
has changed since the profile was recorded.
"""

from __future__ import annotations

import hashlib
import struct
from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from .cache import GUEST_DIRECTORY

PROFILE_PATH = GUEST_DIRECTORY / "profile" / "functions.txt"
INPUT_FILES = [PROFILE_PATH, Path(__file__)]
MAGIC = 0x8169666F72706CFF
VERSION_7_OF_IR = 7 | 1 << 56
# A call costs several times more in metered WebAssembly than natively, so more calls are worth
# inlining than by LLVM's default: every call that training executes at least this often.
HOT_COUNT_FLAGS = ["-mllvm", "-profile-summary-hot-count=60000"]
CUTOFFS_PER_MILLION = [
    *(10_000, *range(100_000, 1_000_000, 100_000)),
    *(950_000, 990_000, 999_000, 999_900, 999_990, 999_999),
]


@dataclass
class Function:
    name: str
    cfg_hash: int
    memory_site_count: int
    counters: list[int]
    calls: list[dict[str, int]]

    def __str__(self) -> str:
        parts = [
            f"{self.name} {self.cfg_hash} {self.memory_site_count}",
            " ".join(map(str, self.counters)),
            *(" ".join(f"{name} {count}" for name, count in site.items()) for site in self.calls),
        ]
        return " | ".join(parts).rstrip()


def parse_function(line: str) -> Function:
    (name, cfg_hash, memory_site_count), counters, *calls = (
        part.split() for part in line.split("|")
    )
    sites = [{site[i]: int(site[i + 1]) for i in range(0, len(site), 2)} for site in calls]
    return Function(name, int(cfg_hash), int(memory_site_count), [int(n) for n in counters], sites)


def hash_name(name: str) -> int:
    digest = hashlib.md5(name.encode(), usedforsecurity=False).digest()
    return int.from_bytes(digest[:8], "little")


def pack_words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)


def pad_to_word(data: bytes) -> bytes:
    return data + bytes(-len(data) % 8)


def encode_record(function: Function) -> bytes:
    kinds = []
    memory_sites: list[dict[str, int]] = [{}] * function.memory_site_count
    for kind, sites in enumerate([function.calls, memory_sites]):
        if sites:
            head = pad_to_word(struct.pack("<II", kind, len(sites)) + bytes(map(len, sites)))
            values = (pack_words(hash_name(name), n) for site in sites for name, n in site.items())
            kinds.append(head + b"".join(values))
    body = b"".join(kinds)
    counters = pack_words(function.cfg_hash, len(function.counters), *function.counters)
    return counters + struct.pack("<II", 8 + len(body), len(kinds)) + body


def encode_summary(functions: list[Function]) -> bytes:
    counts = sorted((n for function in functions for n in function.counters), reverse=True)
    sums = list(accumulate(counts))
    max_entry_count = max(function.counters[0] for function in functions)
    fields = [len(functions), len(counts), max_entry_count, counts[0], counts[0], sums[-1]]
    encoded = pack_words(len(fields), len(CUTOFFS_PER_MILLION), *fields)
    for cutoff in CUTOFFS_PER_MILLION:
        last = next(i for i, total in enumerate(sums) if total * 10**6 >= sums[-1] * cutoff)
        encoded += pack_words(cutoff, counts[last], last + 1)
    return encoded


def write_indexed_profile(path: Path) -> None:
    """Writes what llvm-profdata would: a summary, then a chained hash table of the functions."""
    functions = [parse_function(line) for line in PROFILE_PATH.read_text().splitlines()]
    size = 1 << len(functions).bit_length()
    buckets = defaultdict(list)
    for function in functions:
        buckets[hash_name(function.name) % size].append(function)
    header_bytes = 40
    body, offsets = bytearray(encode_summary(functions)), [0] * size
    for index, chain in sorted(buckets.items()):
        offsets[index] = header_bytes + len(body)
        body += struct.pack("<H", len(chain))
        for function in chain:
            key, data = function.name.encode(), encode_record(function)
            body += pack_words(hash_name(function.name), len(key), len(data)) + key + data
    items = pad_to_word(bytes(body))
    header = pack_words(MAGIC, VERSION_7_OF_IR, 0, 0, header_bytes + len(items))
    path.write_bytes(header + items + pack_words(size, len(functions), *offsets))


def prepare_flags(tree: Path, instrumented: bool) -> list[str]:
    """Writes the profile to `tree` and returns its flags. Zig's driver needs -Xclang for them."""
    if instrumented:
        return ["-Xclang", "-fprofile-instrument=llvm"]
    # Zig's cache of objects is keyed on the profile's name and not its content.
    name = f"{hashlib.sha256(PROFILE_PATH.read_bytes()).hexdigest()[:16]}.profdata"
    write_indexed_profile(tree / name)
    use_flag = f"-fprofile-instrument-use-path={name}"
    return ["-flto=thin", "-Wno-backend-plugin", "-Xclang", use_flag, *HOT_COUNT_FLAGS]
