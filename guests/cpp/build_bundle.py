#!/usr/bin/env python3
"""Builds the bundle of the C and C++ toolchain. `gradebox languages install cpp` runs this."""

from __future__ import annotations

import argparse
import sys
import tarfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "python"))

from recipe.cache import BuildError, require_programs
from recipe.progress import PROGRESS
from stages.downloads import CLANG
from stages.sysroot import SYSROOT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path, help="the .tar.gz file to write")
    parser.add_argument("compiler_name", help="the member name of clang in the bundle")
    parser.add_argument("sysroot_name", help="the member name of the headers and libraries")
    args = parser.parse_args()
    PROGRESS.name = "C and C++"
    try:
        require_programs("sed", "tar")
        sysroot = SYSROOT.get_directory()
        with tarfile.open(args.bundle, "w:gz", compresslevel=1) as bundle:
            bundle.add(CLANG.get_directory() / "llvm.core.wasm", args.compiler_name)
            bundle.add(sysroot / "sysroot.tar", args.sysroot_name)
    except BuildError as error:
        sys.exit(f"error: {error}")
    PROGRESS.finish_build()


if __name__ == "__main__":
    main()
