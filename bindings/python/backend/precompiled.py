"""Adds the compiled interpreters to a wheel, so that its first run on a machine compiles nothing.

Run as a script, it rewrites the wheels that its arguments name. They must be for this platform.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path


def add_precompiled_modules(wheel: Path) -> None:
    """Rewrites `wheel` with the output of its own `gradebox cache export`."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        run_module("wheel", "unpack", wheel, "--dest", temporary_directory)
        [root] = Path(temporary_directory).iterdir()
        run_module("gradebox", "cache", "export", "gradebox/gradebox-precompiled", cwd=root)
        run_module("wheel", "pack", root, "--dest-dir", wheel.parent)


def run_module(*arguments: str | Path, cwd: Path | None = None) -> None:
    # -B keeps bytecode files out of the unpacked wheel.
    subprocess.run([sys.executable, "-B", "-m", *arguments], cwd=cwd, check=True)


if __name__ == "__main__":
    for path in sys.argv[1:]:
        add_precompiled_modules(Path(path))
