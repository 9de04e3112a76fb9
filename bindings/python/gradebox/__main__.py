"""The `gradebox` command, which is the Rust program itself."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's SIGINT handler only sets a flag, which is not read while Rust code runs.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["gradebox", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
