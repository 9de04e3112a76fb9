"""Builds the Python guest in the user's cache and prints the output directory.

Needs Python 3.9 or later, make, patch and a C compiler. README.md describes the stages.
"""

import argparse
import sys

sys.dont_write_bytecode = True

from recipe import bundle, cache  # noqa: E402
from recipe.progress import PROGRESS  # noqa: E402


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--terminal",
        action="store_true",
        help="also write progress to /dev/tty, for a caller that captures stderr",
    )
    PROGRESS.uses_terminal = parser.parse_args().terminal
    try:
        directory = bundle.build_guest()
    except (cache.BuildError, OSError) as error:
        print(f"error: cannot build the Python guest: {error}", file=sys.stderr)
        return 1
    PROGRESS.finish_build()
    print(directory)
    return 0


if __name__ == "__main__":
    sys.exit(main())
