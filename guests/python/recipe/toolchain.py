"""The command line and the environment of the pinned WebAssembly compiler."""

from __future__ import annotations

import os

from . import sources
from .cache import get_cache_directory

# Bulk memory instructions are calls to the host, so only harness/libc.c uses them, for long ranges.
FEATURES = "simd128+tail_call-bulk_memory-bulk_memory_opt"
WITH_BULK_MEMORY = "-mcpu=generic+simd128"
CC = ["zig", "cc", "--target=wasm32-wasi", f"-mcpu=generic+{FEATURES}", "-fno-sanitize=undefined"]


def get_environment() -> dict[str, str]:
    cache = str(get_cache_directory() / "zig-cache")
    return {
        "PATH": f"{sources.COMPILER.get_directory() / 'ziglang'}{os.pathsep}{os.environ['PATH']}",
        "ZIG_GLOBAL_CACHE_DIR": cache,
        "ZIG_LOCAL_CACHE_DIR": cache,
        # The release date of CPython 3.13.5, which reaches sys.version through __DATE__.
        "SOURCE_DATE_EPOCH": "1749600000",
    }
