"""The user's packages. As a mode, this module writes their bytecode to stdout as a tar file."""

import os
import sys

# The directory at which the host mounts the packages.
DIRECTORY = "/usr/local/lib/python3.13/site-packages"
# The header of an unchecked hash-based .pyc file: the sources never change.
UNCHECKED_HEADER = (1).to_bytes(4, "little") + bytes(8)


def add_to_search_path() -> None:
    """Must be the last step before the snapshot, so that the directory is not cached as missing."""
    sys.path.append(DIRECTORY)


def is_native_extension(module: str) -> bool:
    """Whether a package provides `module` only as a native extension."""
    directory, _, name = f"{DIRECTORY}/{module.replace('.', '/')}".rpartition("/")
    names = os.listdir(directory) if os.path.isdir(directory) else []
    return any(entry.startswith(f"{name}.") and entry.endswith((".so", ".pyd")) for entry in names)


def main() -> None:
    import importlib.util
    import io
    import marshal
    import tarfile
    import warnings

    warnings.simplefilter("ignore")
    with tarfile.open(fileobj=sys.stdout.buffer, mode="w|", format=tarfile.GNU_FORMAT) as tar:
        for directory, _, names in os.walk(DIRECTORY):
            for path in (f"{directory}/{name}" for name in names if name.endswith(".py")):
                try:
                    with open(path, "rb") as file:
                        code = compile(file.read(), path, "exec", dont_inherit=True)
                except (SyntaxError, ValueError, RecursionError):
                    # A program that imports this file gets the same error then.
                    continue
                data = importlib.util.MAGIC_NUMBER + UNCHECKED_HEADER + marshal.dumps(code)
                entry = tarfile.TarInfo(importlib.util.cache_from_source(path)[1:])
                entry.size = len(data)
                tar.addfile(entry, io.BytesIO(data))
