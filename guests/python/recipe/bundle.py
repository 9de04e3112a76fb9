"""Assembles the final guest: the modules, the libraries, the licences and the id."""

from __future__ import annotations

import hashlib
import os
import time
from pathlib import Path

from . import hints, library, link, numpy_parts, pypi, sources, wasm
from .cache import GUEST_DIRECTORY, Stage, list_files, require_programs

# Profilers need the names of functions.
KEEPS_FUNCTION_NAMES = bool(os.environ.get("GRADEBOX_GUEST_NAMES"))
# Cargo rebuilds the crate if the guest's files are newer than the start of its build script.
OUTPUT_MTIME = time.time() - 60


def collect_licences() -> str:
    python, zig = sources.PYTHON.get_directory(), sources.COMPILER.get_directory() / "ziglang"
    libc, pure = zig / "lib" / "libc", pypi.PURE.get_directory()
    texts = {
        "CPython, and the code that it incorporates": python / "Doc" / "license.rst",
        "HACL*": python / "Modules" / "_hacl" / "Hacl_Hash_SHA2.h",
        "zlib": sources.ZLIB.get_directory() / "LICENSE",
        "Zig's runtime library": zig / "LICENSE",
        "wasi-libc": libc / "wasi" / "LICENSE",
        "wasi-libc (MIT)": libc / "wasi" / "LICENSE-MIT",
        "wasi-libc: cloudlibc": libc / "wasi" / "libc-bottom-half" / "cloudlibc" / "LICENSE",
        "musl": libc / "musl" / "COPYRIGHT",
        **{
            f"{path.relative_to(pure).parts[0].partition('-')[0]}: {path.name}": path
            for path in list_files(pure, "*.dist-info/**/LICENSE*")
        },
        **numpy_parts.get_licence_paths(),
    }
    sections = []
    for name, path in texts.items():
        text = path.read_text(encoding="utf-8")
        if path.suffix == ".h":
            text = text.partition("*/")[0] + "*/\n"
        sections.append(f"{'=' * 80}\n{name}\n{'=' * 80}\n\n{text}")
    return "\n".join(sections)


def assemble_guest(output: Path) -> None:
    for path in list_files(link.STAGE.get_directory(), "*.wasm"):
        module = wasm.Module(path.read_bytes())
        names = [module.names] if KEEPS_FUNCTION_NAMES else []
        (output / path.name).write_bytes(module.encode([hints.encode_section(module)], names))
    library.pack_library(output / "stdlib.tar")
    library.write_tar(output / "numpy.tar", numpy_parts.BYTECODE.get_directory())
    contents = b"".join(path.read_bytes() for path in list_files(output, "*"))
    (output / "LICENSES.txt").write_text(collect_licences(), encoding="utf-8")
    (output / "id").write_text(hashlib.sha256(contents).hexdigest())
    for path in list_files(output, "*"):
        os.utime(path, (OUTPUT_MTIME, OUTPUT_MTIME))


def build_guest() -> Path:
    """Builds every stage that is not cached, and returns the guest's directory."""
    inputs: list[str | Path | Stage] = [
        link.STAGE,
        hints.PROFILE_PATH,
        str(KEEPS_FUNCTION_NAMES),
        library.STANDARD,
        library.PACKAGES,
        numpy_parts.BYTECODE,
        *library.SOURCE_FILES,
        *list_files(GUEST_DIRECTORY / "recipe", "*.py"),
    ]
    stage = Stage("guest", "packing the guest", inputs, assemble_guest)
    if not stage.is_built:
        require_programs("make", "cc", "patch", "tar")
    return stage.get_directory()
