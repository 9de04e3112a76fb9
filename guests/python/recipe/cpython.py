"""Patches CPython and compiles it, with zlib, to WebAssembly libraries."""

from __future__ import annotations

import shutil
from pathlib import Path
from shlex import quote

from . import native, pgo, sources, toolchain
from .cache import GUEST_DIRECTORY, JOB_COUNT, Stage, list_files, run_command

# Zig exposes musl's headers for these, but WASI has none of them.
ABSENT_HEADERS = ["pthread_h", "netdb_h", "sys_epoll_h", "sys_timerfd_h", "libintl_h"]
ABSENT_FUNCTIONS = [
    *("mmap", "epoll_create", "epoll_create1", "setgroups", "timerfd_create", "hstrerror"),
    *("getservbyname", "getservbyport", "gethostbyname", "gethostbyaddr", "getprotobyname"),
]
CONFIGURE_ARGUMENTS = [
    "--host=wasm32-wasip1",
    "--prefix=/usr",
    "--with-pymalloc",
    "--with-hash-algorithm=siphash13",
    "--without-mimalloc",
    "--without-computed-gotos",
    "--without-system-libmpdec",
    "--disable-test-modules",
    "--disable-ipv6",
    f"CC={' '.join(toolchain.CC)}",
    "AR=zig ar",
    "RANLIB=zig ranlib",
    "PKG_CONFIG=false",
    "OPT=-DNDEBUG -O3 -g0",
    "ac_cv_aligned_required=no",
    "ac_cv_sizeof_pthread_t=4",
    "ac_cv_sizeof_pthread_key_t=4",
    *(f"ac_cv_header_{name}=no" for name in ABSENT_HEADERS),
    *(f"ac_cv_func_{name}=no" for name in ABSENT_FUNCTIONS),
]
# The patches assume one interpreter.
MODULE_SETUP = """*static*
zlib zlibmodule.c -Izlib
*disabled*
_interpreters _interpchannels _interpqueues
"""
FLAGS = ["-Wno-date-time", "-fwrapv"]
ZLIB_FILES = [
    *("adler32", "compress", "crc32", "deflate", "inffast", "inflate", "inftrees", "trees"),
    "zutil",
]
LIBRARIES = [
    "libpython3.13.a",
    "Modules/_decimal/libmpdec/libmpdec.a",
    "Modules/expat/libexpat.a",
    "Modules/_hacl/libHacl_Hash_SHA2.a",
]
PATCHES = list_files(GUEST_DIRECTORY / "patches", "*.patch")
HEADERS = list_files(GUEST_DIRECTORY / "patches" / "include", "*.h")


def run_configure(build_directory: Path) -> None:
    """Runs `configure` with relative paths only, so that no host path reaches the output."""
    (build_directory / "zlib").symlink_to(sources.ZLIB.get_directory())
    # The native interpreter runs files only, and configure asks for its version with -c.
    wrapper, python = build_directory / "python3.13", quote(str(native.get_executable()))
    wrapper.write_text(f'#!/bin/sh\n[ "$1" = -c ] && exec echo 3.13\nexec {python} "$@"\n')
    wrapper.chmod(0o755)
    (build_directory / "Modules").mkdir()
    (build_directory / "Modules" / "Setup.local").write_text(MODULE_SETUP)
    build_triple = run_command(["../src/config.guess"], build_directory).strip()
    run_command(
        [
            "../src/configure",
            f"--build={build_triple}",
            "--with-build-python=./python3.13",
            *CONFIGURE_ARGUMENTS,
        ],
        build_directory,
        {**toolchain.get_environment(), "CONFIG_SITE": "../src/Tools/wasm/config.site-wasm32-wasi"},
    )


def run_make(build_directory: Path, output: Path, flags: list[str]) -> None:
    env = toolchain.get_environment()
    run_command(
        ["make", f"-j{JOB_COUNT}", f"EXTRA_CFLAGS={' '.join(flags)}", *LIBRARIES],
        build_directory,
        env,
    )
    for name in ZLIB_FILES:
        arguments = ["-O2", "-g0", "-c", f"zlib/{name}.c", "-o", f"z_{name}.o"]
        run_command([*toolchain.CC, *arguments], build_directory, env)
    run_command(
        ["zig", "ar", "rcs", output / "libz.a", *(f"z_{name}.o" for name in ZLIB_FILES)],
        build_directory,
        env,
    )
    for library in LIBRARIES:
        shutil.copy(build_directory / library, output)
    shutil.copytree(
        build_directory.parent / "src" / "Include", output / "include", dirs_exist_ok=True
    )
    shutil.copy(build_directory / "pyconfig.h", output / "include")


def build_libraries(output: Path, instrumented: bool = False) -> None:
    source, build_directory = output / "src", output / "tree"
    shutil.copytree(sources.PYTHON.get_directory(), source)
    for patch in PATCHES:
        run_command(["patch", "-p1", "--fuzz=0", "-i", patch], source)
    for header in HEADERS:
        shutil.copy(header, source / "Include" / "internal")
    build_directory.mkdir()
    run_configure(build_directory)
    run_make(build_directory, output, [*FLAGS, *pgo.prepare_flags(build_directory, instrumented)])
    shutil.rmtree(source)
    shutil.rmtree(build_directory)


INPUTS: list[str | Path | Stage] = [
    sources.ZLIB,
    sources.COMPILER,
    native.STAGE,
    Path(__file__),
    *toolchain.CC,
    *PATCHES,
    *HEADERS,
]
STAGE = Stage(
    "cpython",
    "compiling CPython to WebAssembly (a few minutes)",
    [*INPUTS, *pgo.INPUT_FILES],
    build_libraries,
)
