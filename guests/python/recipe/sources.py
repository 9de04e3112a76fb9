"""Fetches the pinned inputs: the sources of CPython and zlib, and the compiler."""

from __future__ import annotations

import hashlib
import os
import shutil
import tempfile
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from http.client import HTTPException
from pathlib import Path

from . import pypi
from .cache import GUEST_DIRECTORY, BuildError, Stage, run_command
from .progress import PROGRESS

DEBIAN_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
DEBIAN_SUITE = "trixie"
COMPILER_PIN = GUEST_DIRECTORY / "recipe" / "compiler.txt"


@dataclass(frozen=True)
class Archive:
    name: str
    debian_package: str
    urls: tuple[str, ...]
    sha256: tuple[str, ...]


PYTHON_ARCHIVE = Archive(
    "Python-3.13.5",
    "python3.13",
    ("https://www.python.org/ftp/python/3.13.5/Python-3.13.5.tar.xz",),
    ("93e583f243454e6e9e4588ca2c2662206ad961659863277afcdb96801647d640",),
)
ZLIB_ARCHIVE = Archive(
    "zlib-1.3.1",
    "zlib",
    (
        "https://zlib.net/fossils/zlib-1.3.1.tar.gz",
        "https://github.com/madler/zlib/releases/download/v1.3.1/zlib-1.3.1.tar.gz",
    ),
    (
        "9a93b2b7dfdac77ceba5a558a580e74667dd6fede4585b91eefb60f03b72df23",
        # Debian's archive omits some contributed files, none of which is compiled here.
        "60dd315c07f616887caa029408308a018ace66e3d142726a97db164b3b8f69fb",
    ),
)


def find_in_directory(directory: str, _temporary_directory: Path) -> list[Path]:
    return list(Path(directory).resolve().glob("*.tar.*"))


def fetch_from_debian(package: str, temporary_directory: Path) -> list[Path]:
    """Downloads from the system's apt mirror, with private lists that leave the system unchanged."""
    listing = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
    mirrors = [
        uri for uri in run_command(listing, temporary_directory).split() if uri.endswith("/debian/")
    ]
    if not mirrors:
        raise BuildError("apt has no Debian mirror")
    (temporary_directory / "lists" / "partial").mkdir(parents=True)
    (temporary_directory / "private.list").write_text(
        f"deb-src [signed-by={DEBIAN_KEYRING}] {mirrors[0]} {DEBIAN_SUITE} main\n"
    )
    apt = [
        "apt-get",
        *("-o", f"Dir::Etc::sourcelist={temporary_directory}/private.list"),
        *("-o", "Dir::Etc::sourceparts=/dev/null"),
        *("-o", f"Dir::State::lists={temporary_directory}/lists"),
        *("-o", f"Dir::Cache={temporary_directory}/cache"),
    ]
    run_command([*apt, "update"], temporary_directory)
    run_command([*apt, "source", "--download-only", package], temporary_directory)
    return list(temporary_directory.glob("*.orig.tar.*"))


def fetch_from_url(url: str, temporary_directory: Path) -> list[Path]:
    path = temporary_directory / url.rpartition("/")[2]
    with urllib.request.urlopen(url, timeout=60) as response, open(path, "wb") as file:
        shutil.copyfileobj(response, file)
    return [path]


def fetch_and_unpack(archive: Archive, output: Path) -> None:
    fetchers: list[tuple[str, Callable[[Path], list[Path]]]] = []
    if directory := os.environ.get("GRADEBOX_SOURCES"):
        fetchers.append((directory, partial(find_in_directory, directory)))
    if DEBIAN_KEYRING.exists() and shutil.which("apt-get"):
        fetchers.append(("Debian's archive", partial(fetch_from_debian, archive.debian_package)))
    fetchers += [(url, partial(fetch_from_url, url)) for url in archive.urls]
    for origin, fetch in fetchers:
        with tempfile.TemporaryDirectory() as temporary_directory:
            try:
                paths = fetch(Path(temporary_directory))
            except (BuildError, OSError, HTTPException) as error:
                PROGRESS.write_message(f"{origin}: {error}")
                continue
            for path in paths:
                if hashlib.sha256(path.read_bytes()).hexdigest() in archive.sha256:
                    run_command(
                        ["tar", "-xf", path, "--no-same-owner", "--strip-components=1"], output
                    )
                    return
            PROGRESS.write_message(f"{origin}: no file has the pinned checksum")
    raise BuildError(
        f"cannot fetch {archive.name}: download {archive.urls[0]} "
        "and set GRADEBOX_SOURCES to the directory that contains it"
    )


def create_source_stage(name: str, archive: Archive) -> Stage:
    return Stage(
        name, f"fetching {archive.name}", archive.sha256, partial(fetch_and_unpack, archive)
    )


PYTHON = create_source_stage("python-source", PYTHON_ARCHIVE)
ZLIB = create_source_stage("zlib-source", ZLIB_ARCHIVE)
COMPILER = pypi.create_install_stage("zig", "fetching the C compiler (Zig)", COMPILER_PIN)
