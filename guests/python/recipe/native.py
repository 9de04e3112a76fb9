"""Builds the small native CPython that cross-compiling needs, and that compiles the bytecode."""

from __future__ import annotations

import shutil
from pathlib import Path

from . import sources
from .cache import JOB_COUNT, Stage, run_command

CONFIGURE_ARGUMENTS = [
    "--disable-test-modules",
    "--without-ensurepip",
    "--without-mimalloc",
    "OPT=-O0 -g0 -DNDEBUG",
]


def build_interpreter(output: Path) -> None:
    build_directory = output / "tree"
    build_directory.mkdir()
    source = Path("..", "..", sources.PYTHON.key)
    run_command([source / "configure", *CONFIGURE_ARGUMENTS], build_directory)
    run_command(["make", f"-j{JOB_COUNT}", "_bootstrap_python"], build_directory)
    (build_directory / "_bootstrap_python").rename(output / "python3.13")
    shutil.rmtree(build_directory)
    (output / "lib").mkdir()
    (output / "lib" / "python3.13").symlink_to(source / "Lib")


STAGE = Stage(
    "native", "building a native CPython", [sources.PYTHON, *CONFIGURE_ARGUMENTS], build_interpreter
)


def get_executable() -> Path:
    return STAGE.get_directory() / "python3.13"
