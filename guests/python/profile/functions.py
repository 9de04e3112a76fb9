"""Writes functions.txt from the counters that counters.c writes."""

from __future__ import annotations

import zlib
from collections import Counter
from io import BytesIO
from pathlib import Path

import workload
from recipe import pgo, wasm

# A callee with less than this share of a call site is not worth promoting to a direct call.
MIN_CALLEE_SHARE = 0.1


def decode_names(section: bytes) -> dict[int, str]:
    names: list[str] = []
    stream = BytesIO(section)
    while size := wasm.read_number(stream):
        compressed_size = wasm.read_number(stream)
        data = stream.read(compressed_size or size)
        names += (zlib.decompress(data) if compressed_size else data).decode().split("\x01")
    return {pgo.hash_name(name): name for name in names}


def write_profile(module: Path) -> None:
    functions: dict[str, pgo.Function] = {}
    for run in workload.run_programs(module):
        names_by_hash = decode_names((run.root / "names").read_bytes())
        lines = [
            [[int(n) for n in part.split()] for part in line.split(";")]
            for line in (run.root / "counters").read_text().splitlines()
        ]
        callees = {head[2]: names_by_hash[head[0]] for head, *_ in lines}
        for (name_hash, cfg_hash, _, memory_site_count), counters, *sites in lines:
            if not any(counters):
                continue
            name = names_by_hash[name_hash]
            empty = pgo.Function(name, cfg_hash, memory_site_count, [0] * len(counters), [])
            total = functions.setdefault(name, empty)
            if total.cfg_hash != cfg_hash:
                continue
            total.calls = total.calls or [{} for _ in sites]
            for i, count in enumerate(counters):
                total.counters[i] += count * run.weight
            for calls, site in zip(total.calls, sites, strict=True):
                for target, count in zip(site[::2], site[1::2], strict=True):
                    callee = callees.get(target, "?")
                    calls[callee] = calls.get(callee, 0) + count * run.weight
    for function in functions.values():
        function.calls = [merge_rare_callees(site) for site in function.calls]
    pgo.PROFILE_PATH.write_text("".join(f"{functions[name]}\n" for name in sorted(functions)))


def merge_rare_callees(site: dict[str, int]) -> dict[str, int]:
    """Sums rare callees under a name that no function has, which preserves the site's total."""
    merged: Counter[str] = Counter()
    for name, count in site.items():
        merged[name if count >= MIN_CALLEE_SHARE * sum(site.values()) else "?"] += count
    return dict(merged.most_common())
