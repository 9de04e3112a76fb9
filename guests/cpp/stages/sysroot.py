"""Builds the runtime, and packs it with the headers and libraries as the compiler's `/usr`."""

from __future__ import annotations

import hashlib
import io
import re
import tarfile
from pathlib import Path

from recipe.cache import Stage, list_files, run_command

from .downloads import CLANG
from .libc import LIBC, MUSL_TREE, list_internal_flags
from .libstdcxx import GCC_TREE, LIBSTDCXX, list_library_flags
from .tools import (
    CPP_DIRECTORY,
    EXCEPTION_FLAGS_PATH,
    TOOL_INPUTS,
    build_archive,
    compile_units,
    create_archive,
    get_zig_directory,
)

RUNTIME_DIRECTORY = CPP_DIRECTORY / "runtime"
# The files of Zig's compiler_rt for binary128, 128-bit integers and complex numbers.
BUILTIN_SOURCES = """
    addtf3 subtf3 multf3 divtf3 cmptf2 getf2 unordtf2 extenddftf2 extendsftf2 trunctfdf2 trunctfsf2
    fixtfsi fixtfdi fixtfti fixunstfsi fixunstfdi fixunstfti floatsitf floatditf floattitf
    floatunsitf floatunditf floatuntitf fixdfti fixsfti fixunsdfti fixunssfti floattidf floattisf
    floatuntidf floatuntisf mulXi3 mulo shift divti3 modti3 udivti3 umodti3 powiXf2
    mulsc3 muldc3 multc3 divsc3 divdc3 divtc3
""".split()
# The compiler's own headers that the C library does not replace.
COMPILER_HEADER_PREFIXES = ("std", "__std")
# Programs often include these and use nothing from them. A use is `unsupported`.
X86_HEADERS = [
    "immintrin.h",
    "x86intrin.h",
    "emmintrin.h",
    "xmmintrin.h",
    "nmmintrin.h",
    "smmintrin.h",
]
# The binary128 functions that runtime/long_double.c defines with x87's precision, and the libraries
# in which they have full precision under another name of the same length.
X87_SYMBOL = re.compile(rb"__(add|sub|mul|div|eq|ne|lt|le|gt|ge)tf([23])")
FULL_PRECISION_LIBRARIES = ["lib/libc.a", "lib/libbuiltins.a"]


def build_builtins(output: Path) -> None:
    (output / "compiler_rt").symlink_to(get_zig_directory() / "lib" / "compiler_rt")
    imports = "".join(f'_ = @import("compiler_rt/{name}.zig");' for name in BUILTIN_SOURCES)
    (output / "builtins.zig").write_text(f"comptime {{{imports}}}")
    target = ["-target", "wasm64-freestanding", "-mcpu=mvp+sign_ext+wide_arithmetic"]
    options = ["-OReleaseFast", "-fstrip", "-fno-builtin", "-fno-compiler-rt"]
    caches = ["--cache-dir", "cache", "--global-cache-dir", "cache"]
    zig = get_zig_directory() / "zig"
    run_command([zig, "build-obj", "builtins.zig", *target, *options, *caches], output)
    create_archive([output / "builtins.o"], output / "libbuiltins.a")


def build_runtime(output: Path) -> None:
    flags = {
        ".c": ["-std=gnu23", "-D_GNU_SOURCE", f"@{EXCEPTION_FLAGS_PATH}", *list_internal_flags()],
        ".cpp": ["-std=gnu++20", *list_library_flags()],
    }
    sources = list_files(RUNTIME_DIRECTORY, "*.c*")
    build_archive({it.name: (it, flags[it.suffix]) for it in sources}, output / "libruntime.a")
    narrow_flags = ["-std=gnu++11", "-fchar8_t", *list_library_flags()]
    sources = list_files(RUNTIME_DIRECTORY / "narrow", "*.cpp")
    build_archive({it.name: (it, narrow_flags) for it in sources}, output / "libnarrow.a")
    entry = RUNTIME_DIRECTORY / "entry" / "start.cpp"
    c_flags = [*flags[".c"], "-x", "c"]
    compile_units({"start-cpp": (entry, flags[".cpp"]), "start-c": (entry, c_flags)}, output)


def read_sysroot_files() -> dict[str, bytes]:
    """Returns the contents of each file by its path under `/usr`."""
    musl, gcc = MUSL_TREE.get_directory(), GCC_TREE.get_directory()
    trees = [
        ("include", musl / "include", "**/*"),
        ("include/c++", gcc / "c++", "**/*"),
        ("include/gnu", CPP_DIRECTORY / "include", "**/*"),
        ("flags", CPP_DIRECTORY / "flags", "*"),
        ("licenses/musl", musl, "COPYRIGHT"),
        ("licenses/gcc", gcc, "COPYING*"),
        ("licenses/zig", get_zig_directory(), "LICENSE"),
        *(("lib", stage.get_directory(), "*.a") for stage in (LIBC, LIBSTDCXX, BUILTINS)),
        ("lib", RUNTIME.get_directory(), "*"),
    ]
    files = {f"include/clang/{name}": b"" for name in X86_HEADERS}
    for prefix, directory, pattern in trees:
        for path in list_files(directory, pattern):
            files[f"{prefix}/{path.relative_to(directory).as_posix()}"] = path.read_bytes()
    for library in FULL_PRECISION_LIBRARIES:
        files[library] = X87_SYMBOL.sub(rb"__\1qf\2", files[library])
    with tarfile.open(CLANG.get_directory() / "llvm-resources.tar") as resources:
        for member in resources:
            parent, _, name = member.name.removeprefix("./").rpartition("/")
            is_needed = parent == "include" and name.startswith(COMPILER_HEADER_PREFIXES)
            if is_needed and (file := resources.extractfile(member)):
                files[f"include/clang/{name}"] = file.read()
    return files


def pack_sysroot(output: Path) -> None:
    files = read_sysroot_files()
    # A precompiled header is cached under this id of its inputs.
    inputs = (data for path, data in sorted(files.items()) if not path.startswith("lib/"))
    files["headers-id"] = hashlib.sha256(b"".join(inputs)).hexdigest().encode()
    with tarfile.open(output / "sysroot.tar", "w", format=tarfile.GNU_FORMAT) as archive:
        for path, data in sorted(files.items()):
            member = tarfile.TarInfo(path)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))


BUILTINS = Stage(
    "builtins", "compiling the compiler's runtime", [*BUILTIN_SOURCES, *TOOL_INPUTS], build_builtins
)
RUNTIME = Stage(
    "cpp-runtime",
    "compiling the runtime",
    [Path(__file__), MUSL_TREE, GCC_TREE, *TOOL_INPUTS, *list_files(RUNTIME_DIRECTORY, "**/*")],
    build_runtime,
)
SYSROOT = Stage(
    "cpp-sysroot",
    "packing the headers and libraries",
    [
        *(CLANG, LIBC, LIBSTDCXX, BUILTINS, RUNTIME),
        *list_files(CPP_DIRECTORY / "include", "**/*"),
        *list_files(CPP_DIRECTORY / "flags", "*"),
    ],
    pack_sysroot,
)
