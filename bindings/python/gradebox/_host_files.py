"""Reads the host files and directories that a caller copies into an interpreter."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from . import _native
from ._arguments import create_type_error

Contents = str | bytes | os.PathLike[str]


def raise_error(error: OSError) -> None:
    raise error


def list_host_files(name: str, source: Path) -> Iterator[tuple[str, Path]]:
    """Yields the guest's name and the host's path of `source`, or of each file below it.

    A symbolic link in a directory is skipped, because it may lead outside.
    """
    if not source.is_dir():
        yield name, source
        return
    for directory, directory_names, file_names in os.walk(source, onerror=raise_error):
        directory_names.sort()
        for path in (Path(directory, file_name) for file_name in sorted(file_names)):
            if path.is_file() and not path.is_symlink():
                yield f"{name or '.'}/{path.relative_to(source).as_posix()}", path


def load_files(files: Mapping[str, Contents]) -> dict[str, str | bytes]:
    """Returns `files` with each host path replaced by the contents of its file or files."""
    if not isinstance(files, Mapping):
        raise create_type_error("files", "a dict", files)
    loaded: dict[str, str | bytes] = {}
    remaining_bytes = _native.MAX_INTERPRETER_FILE_BYTES
    for name, contents in files.items():
        if not isinstance(contents, os.PathLike):
            loaded[name] = contents
            continue
        for guest_name, path in list_host_files(name, Path(contents)):
            remaining_bytes -= path.stat().st_size
            if remaining_bytes < 0:
                max_mib = _native.MAX_INTERPRETER_FILE_BYTES >> 20
                raise ValueError(f"{path} does not fit: an interpreter has {max_mib} MiB of files")
            if not path.is_file():
                raise ValueError(f"{path} is not a regular file")
            loaded[guest_name] = path.read_bytes()
    return loaded
