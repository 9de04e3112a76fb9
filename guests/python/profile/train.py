"""Regenerates functions.txt and branches.txt from training runs on instrumented guests.

Needs Python 3.12 or later with the packages in requirements.txt.
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import branches  # noqa: E402
import functions  # noqa: E402
from recipe import cpython, link  # noqa: E402
from recipe.cache import Stage  # noqa: E402

INSTRUMENTED = Stage(
    "instrumented",
    "compiling CPython with counters (a few minutes)",
    cpython.INPUTS,
    partial(cpython.build_libraries, instrumented=True),
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--branches", action="store_true", help="regenerate only branches.txt")
    if not parser.parse_args().branches:
        with tempfile.TemporaryDirectory() as temporary_directory:
            module = Path(temporary_directory, "python.wasm")
            link.link_modules(INSTRUMENTED.get_directory(), module, instrumented=True)
            functions.write_profile(module)
    branches.write_profile(link.STAGE.get_directory() / "python.wasm")
