"""Compiles the C harness and links it with CPython into two modules: without numpy and with."""

from __future__ import annotations

import re
import shutil
import tempfile
from pathlib import Path

from . import cpython, numpy_parts, pgo, toolchain
from .cache import GUEST_DIRECTORY, Stage, get_cache_directory, list_files, run_command

STACK_BYTES = 128 << 20
COMPILE_FLAGS = [
    "-O3",
    "-g0",
    "-DNDEBUG",
    "-std=gnu11",
    "-fwrapv",
    "-fno-strict-aliasing",
    "-Iinclude",
    "-Iinclude/internal",
]
# harness/rounding.c wraps these functions.
ROUNDED_FUNCTIONS = [
    "sin",
    "cos",
    "sincos",
    "tan",
    "asin",
    "acos",
    "atan",
    "atan2",
    "log2",
    "log10",
]
LINK_FLAGS = [
    *(
        "--entry=_initialize",
        "--export-memory",
        "--build-id=none",
        "--lto-O3",
        *pgo.HOT_COUNT_FLAGS,
    ),
    # The host links compiled code through the function table.
    "--export-table",
    # Zig keeps several string functions in one object, and we replace only some.
    "--allow-multiple-definition",
    *(f"--wrap={name}" for name in [*ROUNDED_FUNCTIONS, "realloc"]),
    # harness/paths.c and harness/preemption.c extend these.
    "--wrap=__wasilibc_find_relpath_alloc",
    "--wrap=__wasilibc_nocwd_openat_nomode",
    "--wrap=PyErr_CheckSignals",
    # harness/native_prices.c and packages/numpy/support/memory_prices.c charge for these.
    *(f"--wrap={name}" for name in ["write", "PyNumber_Power"]),
    *(f"--wrap={name}" for name in ["PyDataMem_UserNEW", "PyArray_AssignArray"]),
    *(f"--wrap={name}" for name in ["PyArray_TakeFrom", "mapiter_trivial_get"]),
    "--wrap=mapiter_trivial_set",
    # With the stack at the bottom of memory, an overflow traps.
    *("--stack-first", "-z", f"stack-size={STACK_BYTES}"),
    # Unlike --strip-all, this keeps the function names, by which branch hints are keyed.
    "--strip-debug",
]
EMULATION_LIBRARIES = [
    "-lwasi-emulated-signal",
    "-lwasi-emulated-getpid",
    "-lwasi-emulated-process-clocks",
]
SOURCE_FILES = [
    *list_files(GUEST_DIRECTORY / "harness", "*.[ch]"),
    *list_files(GUEST_DIRECTORY / "interpreter", "*.[chi]*"),
]
COUNTERS_SOURCE = GUEST_DIRECTORY / "profile" / "counters.c"
PROFILE_HOOKS = ["freeze_objects", "compile_program", "finalize_run"]


def build_libc(build_directory: Path) -> list[Path]:
    """Makes Zig build its C library, and returns the paths in Zig's link command."""
    env = toolchain.get_environment()
    (build_directory / "empty.c").write_text("")
    options = ["-v", "-O3", "-s", "-mexec-model=reactor", *EMULATION_LIBRARIES]
    command = run_command(
        [*toolchain.CC, *options, "empty.c", "-o", "empty.wasm"], build_directory, env
    )
    names = re.findall(r"/(o/\w+/(?:crt1-reactor\.o|lib[\w-]+\.a))", command)
    # Zig lists them in order of completion, and the order affects the module's bytes.
    paths = (Path(env["ZIG_GLOBAL_CACHE_DIR"], name) for name in names)
    return sorted(paths, key=lambda path: path.name)


def link_modules(libraries: Path, module: Path, instrumented: bool = False) -> None:
    env = toolchain.get_environment()
    with tempfile.TemporaryDirectory() as temporary_directory:
        build_directory = Path(temporary_directory)
        (build_directory / "include").symlink_to(libraries / "include")
        for path in [*SOURCE_FILES, COUNTERS_SOURCE] if instrumented else SOURCE_FILES:
            shutil.copy(path, build_directory)
        flags = pgo.prepare_flags(build_directory, instrumented)
        for path in list_files(build_directory, "*.c"):
            file_flags = [toolchain.WITH_BULK_MEMORY] if path.name == "libc.c" else flags
            names = ["-c", path.name, "-o", f"{path.stem}.o"]
            run_command([*toolchain.CC, *COMPILE_FLAGS, *file_flags, *names], build_directory, env)
        for archive in list_files(libraries, "*.a"):
            (build_directory / archive.name).symlink_to(archive)
        # Our objects come first, so that their functions replace the C library's.
        inputs = [
            path.name
            for path in [*list_files(build_directory, "*.o"), *list_files(build_directory, "*.a")]
        ]
        options = [*LINK_FLAGS, f"--thinlto-cache-dir={get_cache_directory() / 'lto-cache'}"]
        if instrumented:
            options += [f"--wrap={name}" for name in PROFILE_HOOKS]
        libc = build_libc(build_directory)
        for output in [module] if instrumented else [module, module.with_name("numpy.wasm")]:
            numpy = numpy_parts.list_link_inputs(with_numpy=output != module)
            run_command(
                ["zig", "wasm-ld", *options, *inputs, *numpy, *libc, "-o", output],
                build_directory,
                env,
            )


STAGE = Stage(
    "module",
    "linking and optimising (a few minutes)",
    [cpython.STAGE, numpy_parts.SUPPORT, Path(__file__), *LINK_FLAGS, *SOURCE_FILES],
    lambda output: link_modules(cpython.STAGE.get_directory(), output / "python.wasm"),
)
