"""Compiles a directory of Python files to sourceless bytecode. The native CPython runs this."""

import importlib._bootstrap_external as loader
import marshal
import os
import sys
import warnings

# A header with no source to check: flags, time and size are all zero.
HEADER = loader.MAGIC_NUMBER + bytes(12)


def main(source: str, output: str, install_path: str) -> None:
    warnings.simplefilter("ignore")
    for directory, subdirectories, names in os.walk(source):
        subdirectories.sort()
        for name in sorted(names):
            if name.endswith(".py"):
                relative = os.path.relpath(os.path.join(directory, name), source)
                with open(os.path.join(source, relative), "rb") as file:
                    code = compile(file.read(), f"{install_path}/{relative}", "exec")
                target = os.path.join(output, relative + "c")
                os.makedirs(os.path.dirname(target), exist_ok=True)
                with open(target, "wb") as file:
                    file.write(HEADER + marshal.dumps(code))


if __name__ == "__main__":
    main(*sys.argv[1:])
