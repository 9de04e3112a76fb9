"""Compiles and archives for wasm64 with the native clang in Zig's wheel, and edits source copies."""

from __future__ import annotations

import re
import shutil
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from recipe.cache import JOB_COUNT, BuildError, Stage, run_command
from recipe.sources import COMPILER

from .tag_types import separate_tag_types

CPP_DIRECTORY = Path(__file__).resolve().parent.parent
TARGET_FLAGS_PATH = CPP_DIRECTORY / "flags" / "target.txt"
EXCEPTION_FLAGS_PATH = CPP_DIRECTORY / "flags" / "exceptions.txt"
# The inputs of every stage that compiles.
TOOL_INPUTS: list[Path | Stage] = [
    Path(__file__),
    Path(__file__).with_name("tag_types.py"),
    TARGET_FLAGS_PATH,
    EXCEPTION_FLAGS_PATH,
    COMPILER,
]

# An object's name, with its source file and its own flags.
Units = Mapping[str, tuple[Path, Sequence[str]]]


def get_zig_directory() -> Path:
    return COMPILER.get_directory() / "ziglang"


def list_include_flags(*directories: Path) -> list[str]:
    """Returns the flags that search `directories`, and then the compiler's own headers."""
    return [f"-isystem{path}" for path in (*directories, get_zig_directory() / "lib" / "include")]


def compile_object(source: Path, flags: Sequence[str], output: Path) -> None:
    # `__FILE__` must not depend on the cache directory.
    frontend = ["clang", "-cc1", f"@{TARGET_FLAGS_PATH}", "-emit-obj", "-ffile-reproducible"]
    command: list[str | Path] = [get_zig_directory() / "zig", *frontend, *flags]
    run_command([*command, source.name, "-o", output], source.parent)


def compile_units(units: Units, directory: Path) -> list[Path]:
    """Compiles `units` in parallel, and returns their objects in `directory`."""
    directory.mkdir(exist_ok=True)
    objects = [directory / f"{name}.o" for name in units]
    with ThreadPoolExecutor(JOB_COUNT) as executor:
        list(executor.map(compile_object, *zip(*units.values()), objects))
    for path in objects:
        path.write_bytes(separate_tag_types(path.read_bytes()))
    return objects


def create_archive(objects: Sequence[Path], archive: Path) -> None:
    zig = get_zig_directory() / "zig"
    names = [path.name for path in objects]
    run_command([zig, "ar", "--format=gnu", "rcsD", archive, *names], objects[0].parent)


def build_archive(units: Units, archive: Path) -> None:
    directory = archive.with_suffix(".objects")
    create_archive(compile_units(units, directory), archive)
    shutil.rmtree(directory)


def edit_file(path: Path, pattern: str, replacement: str) -> None:
    """Replaces each match of the regular expression `pattern`, of which there must be one or more."""
    text, count = re.subn(pattern, replacement, path.read_text("utf-8"), flags=re.MULTILINE)
    if not count:
        raise BuildError(f"{path.name} has no match for {pattern!r}")
    path.write_text(text, "utf-8")
