"""Fetches pinned packages with pip, from the index that pip is configured to use."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from .cache import GUEST_DIRECTORY, BuildError, Stage, run_command

PIN_DIRECTORY = GUEST_DIRECTORY / "packages"


def run_pip(
    arguments: Sequence[str | Path], pin: Path, env: Mapping[str, str] | None = None
) -> None:
    with tempfile.TemporaryDirectory() as temporary_directory:
        python, cwd = Path(sys.executable), Path(temporary_directory)
        try:
            run_command([python, "-m", "pip", "--version"], cwd)
        except BuildError:
            run_command([python, "-m", "venv", temporary_directory], cwd)
            python = cwd / "bin" / "python"
        run_command(
            [python, "-m", "pip", *arguments, "--no-deps", "--require-hashes", "-r", pin], cwd, env
        )


def create_install_stage(name: str, description: str, pin: Path) -> Stage:
    """Returns a stage that installs the packages of the requirements file `pin`."""
    arguments = ["install", "--no-compile", "--no-user", "--target"]
    return Stage(name, description, [pin], lambda output: run_pip([*arguments, output], pin))


def unpack_numpy(output: Path) -> None:
    options = ["--no-binary=:all:", "--no-build-isolation", "--ignore-requires-python"]
    backend = {"PYTHONPATH": str(PIN_DIRECTORY / "numpy")}
    with tempfile.TemporaryDirectory() as temporary_directory:
        run_pip(
            ["download", *options, "--dest", temporary_directory],
            PIN_DIRECTORY / "numpy.txt",
            backend,
        )
        (archive,) = Path(temporary_directory).iterdir()
        run_command(["tar", "-xf", archive, "--no-same-owner", "--strip-components=1"], output)


NUMPY = Stage("numpy-source", "fetching numpy", [PIN_DIRECTORY / "numpy.txt"], unpack_numpy)
CYTHON = create_install_stage("cython", "fetching Cython", PIN_DIRECTORY / "cython.txt")
PURE = create_install_stage(
    "pure-packages", "fetching pytest and sortedcontainers", PIN_DIRECTORY / "pure.txt"
)
