"""Compiles the standard library and the harness's Python code, and packs them into one archive."""

from __future__ import annotations

import re
import shutil
import tarfile
import tempfile
import unicodedata
from pathlib import Path

from . import native, pypi, sources
from .cache import GUEST_DIRECTORY, Stage, list_files, run_command

INSTALL_DIRECTORY = "/usr/lib/python3.13"
SITE_PACKAGES = "site-packages"
COMPILER_SCRIPT = GUEST_DIRECTORY / "recipe" / "bytecode.py"
# CPython's test suite, and the modules that need a display or install packages.
EXCLUDED = ["test", "idlelib", "tkinter", "turtledemo", "turtle.py", "ensurepip", "venv"]


def compile_directory(source: Path, output: Path, subdirectory: str = "") -> None:
    install_path = f"{INSTALL_DIRECTORY}/{subdirectory}".rstrip("/")
    run_command(
        [
            native.get_executable(),
            "-B",
            "-P",
            COMPILER_SCRIPT,
            source,
            output / subdirectory,
            install_path,
        ],
        output,
    )


def build_standard_library(output: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary_directory:
        source = Path(temporary_directory, "Lib")
        ignore = shutil.ignore_patterns(*EXCLUDED)
        shutil.copytree(sources.PYTHON.get_directory() / "Lib", source, ignore=ignore)
        compile_directory(source, output)


STANDARD = Stage(
    "stdlib",
    "compiling the standard library",
    [native.STAGE, COMPILER_SCRIPT, *EXCLUDED],
    build_standard_library,
)


def expand_named_escapes(path: Path) -> None:
    """Rewrites each `\\N{NAME}` as its code point, since the native CPython has no unicodedata."""

    def get_escape(match: re.Match[bytes]) -> bytes:
        return b"\\U%08x" % ord(unicodedata.lookup(match[1].decode()))

    path.write_bytes(re.sub(rb"(?<!\\)\\N\{([A-Z][A-Z -]+)\}", get_escape, path.read_bytes()))


def build_packages(output: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary_directory:
        source = Path(temporary_directory, SITE_PACKAGES)
        shutil.copytree(pypi.PURE.get_directory(), source)
        for path in list_files(source, "**/*.py"):
            expand_named_escapes(path)
        compile_directory(source, output, SITE_PACKAGES)
        # `importlib.metadata` reads a package's version from this file.
        for metadata in list_files(source, "*.dist-info/METADATA"):
            (output / SITE_PACKAGES / metadata.parent.name).mkdir()
            shutil.copy(metadata, output / SITE_PACKAGES / metadata.parent.name)


PACKAGES = Stage(
    "pure-bytecode",
    "compiling pytest and sortedcontainers",
    [native.STAGE, pypi.PURE, COMPILER_SCRIPT, Path(__file__)],
    build_packages,
)
SOURCE_FILES = list_files(GUEST_DIRECTORY / "lib", "**/*.py")


def write_tar(archive: Path, *directories: Path) -> None:
    """Archives `directories`. A file overrides one with the same path in an earlier directory."""
    members = {
        path.relative_to(directory).as_posix(): path
        for directory in directories
        for path in [*list_files(directory, "**/*.pyc"), *list_files(directory, "**/METADATA")]
    }
    with tarfile.open(archive, "w", format=tarfile.USTAR_FORMAT) as tar:
        for name, path in sorted(members.items()):
            entry = tarfile.TarInfo(f"{INSTALL_DIRECTORY[1:]}/{name}")
            entry.size = path.stat().st_size
            with open(path, "rb") as file:
                tar.addfile(entry, file)


def pack_library(archive: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary_directory:
        compile_directory(GUEST_DIRECTORY / "lib", Path(temporary_directory))
        write_tar(
            archive, STANDARD.get_directory(), PACKAGES.get_directory(), Path(temporary_directory)
        )
