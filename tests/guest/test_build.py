"""The built guest depends on the repository alone."""

import os
import socket
import subprocess
import sys
import tempfile
from io import BytesIO
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(REPOSITORY / "guests" / "python"))
from recipe import hints, wasm  # noqa: E402


def build_guest(**settings):
    command = [sys.executable, REPOSITORY / "guests" / "python" / "build.py"]
    return Path(subprocess.check_output(command, env=os.environ | settings, text=True).strip())


def read_files(guest):
    return {path.name: path.read_bytes() for path in guest.iterdir()}


@pytest.fixture(scope="module")
def guest():
    return Path(os.environ.get("GRADEBOX_GUEST") or build_guest())


def test_the_guest_contains_no_path_or_name_of_the_build_machine(guest):
    directories = [
        REPOSITORY,
        guest.parent,
        Path.home() / ".cache",
        Path(tempfile.gettempdir(), "tmp"),
    ]
    names = [*map(str, directories), "zig-cache", f"@{socket.gethostname()}."]
    files = read_files(guest)
    # The documentation of `tempfile` has these two as examples.
    for example in b"/tmp/tmptpu9nin8", b"/tmp/tmppbi8f0hy":
        files["stdlib.tar"] = files["stdlib.tar"].replace(example, b"")
    assert b"/usr/lib/python3.13" in files["stdlib.tar"]
    assert [(file, name) for file in files for name in names if name.encode() in files[file]] == []


def test_every_line_of_the_branch_profile_matches_a_function(guest):
    """After a change to the guest, `profile/train.py --branches` makes this hold again."""
    sections = wasm.read_sections((guest / "python.wasm").read_bytes()[len(wasm.HEADER) :])
    [hint_section] = [content for _, content in sections if content.startswith(hints.SECTION_NAME)]
    hinted_count = wasm.read_number(BytesIO(hint_section[len(hints.SECTION_NAME) :]))
    assert hinted_count >= len(hints.PROFILE_PATH.read_text().splitlines()) > 500


@pytest.mark.skipif("GRADEBOX_REBUILD" not in os.environ, reason="slow: set GRADEBOX_REBUILD")
def test_a_build_in_an_empty_cache_is_byte_identical(guest, tmp_path):
    first, second = read_files(guest), read_files(build_guest(GRADEBOX_CACHE=str(tmp_path)))
    assert [name for name in first if first[name] != second[name]] == []
