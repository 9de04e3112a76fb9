"""Builds musl for wasm64. RISC-V's headers supply its types: they are LP64 with binary128."""

from __future__ import annotations

import re
import shutil
from fnmatch import fnmatch
from pathlib import Path

from recipe.cache import Stage, list_files, run_command

from .downloads import MUSL
from .tools import CPP_DIRECTORY, TOOL_INPUTS, build_archive, edit_file, list_include_flags

ARCH_DIRECTORY = CPP_DIRECTORY / "arch"
# The files that runtime/ replaces, or that need a dynamic loader.
EXCLUDED_SOURCES = [
    *("ldso/*", "env/__libc_start_main.c", "env/__init_tls.c", "env/__stack_chk_fail.c"),
    *("malloc/[cflmp]*", "malloc/realloc.c", "malloc/replaced.c"),
    *(
        "exit/abort.c",
        "exit/assert.c",
        "prng/rand.c",
        "prng/random.c",
        "stdlib/qsort_nr.c",
        "stdio/gets.c",
    ),
    *("process/system.c", "signal/siglongjmp.c", "thread/__unmapself.c"),
    *(f"string/{name}.c" for name in ("memcpy", "memmove", "memset", "memcmp")),
    *(f"math/{name}.c" for name in ("sqrt", "sqrtf", "floor", "ceil", "trunc", "rint")),
]
# The functions for which runtime/ has a fast path. It calls musl's under the new name.
RENAMED_FUNCTIONS = {"vfprintf", "vfscanf", "strtod"}
# For binary128, musl computes these in double precision. Its versions for x87 are portable C.
X87_FUNCTIONS = ["powl", "expl", "logl", "log2l", "log10l", "expm1l", "log1pl"]


def configure_tree(output: Path) -> None:
    """Writes musl's source with `include` as it is installed."""
    shutil.copytree(MUSL.get_directory(), output, dirs_exist_ok=True)
    arch, include = output / "arch" / "wasm64", output / "include"
    for layer in (output / "arch" / "generic", output / "arch" / "riscv64", ARCH_DIRECTORY):
        shutil.copytree(layer, arch, dirs_exist_ok=True)
    bits = (arch / "bits").rename(include / "bits")
    shutil.copy(output / "arch" / "generic" / "bits" / "fenv.h", bits)
    templates = [bits / "alltypes.h.in", include / "alltypes.h.in"]
    types = run_command(["sed", "-f", "tools/mkalltypes.sed", *templates], output)
    (bits / "alltypes.h").write_text(types)
    numbers = (bits / "syscall.h.in").read_text()
    aliases = re.findall(r"^#define __NR_(\w+)", numbers, re.MULTILINE)
    numbers += "".join(f"#define SYS_{name} __NR_{name}\n" for name in aliases)
    (bits / "syscall.h").write_text(numbers)
    for template in list_files(include, "**/*.in"):
        template.unlink()
    (output / "src" / "internal" / "version.h").write_text('#define VERSION "1.2.5"\n')

    # The remaining edits give glibc's behaviour.
    edit_file(bits / "stdint.h", r"int32_t ", "int64_t ")
    edit_file(bits / "stdint.h", r"INT32_(MIN|MAX)$", r"INT64_\1")
    for header in list_files(include, "*.h"):
        if "NULL nullptr" in header.read_text("utf-8"):
            edit_file(header, "NULL nullptr", "NULL __null")
    edit_file(include / "stdio.h", "BUFSIZ 1024", "BUFSIZ 8192")
    edit_file(output / "src" / "stdio" / "stdout.c", r"\.lbf = '\\n'", ".lbf = EOF")
    edit_file(output / "src" / "stdio" / "vfscanf.c", r"^weak_alias.*", "")
    for name in X87_FUNCTIONS:
        edit_file(output / "src" / "math" / f"{name}.c", "MANT_DIG == 64", "MANT_DIG == 113")


def list_internal_flags() -> list[str]:
    """Returns the flags for a C file that uses musl's internal headers."""
    tree = MUSL_TREE.get_directory()
    directories = ("arch/wasm64", "src/include", "src/internal", "include")
    return ["-ffreestanding", *list_include_flags(*(tree / path for path in directories))]


def build_library(output: Path) -> None:
    source_directory = MUSL_TREE.get_directory() / "src"
    flags = ["-std=c99", "-D_XOPEN_SOURCE=700", *list_internal_flags()]
    units = {}
    for source in list_files(source_directory, "*/*.c"):
        path = source.relative_to(source_directory).as_posix()
        if not any(fnmatch(path, pattern) for pattern in EXCLUDED_SOURCES):
            renames = [f"-D{name}=__musl_{name}" for name in RENAMED_FUNCTIONS & {source.stem}]
            units[path.replace("/", "-")] = (source, flags + renames)
    build_archive(units, output / "libc.a")


MUSL_TREE = Stage(
    "musl-tree",
    "configuring the C library",
    [Path(__file__), MUSL, *list_files(ARCH_DIRECTORY, "**/*.h")],
    configure_tree,
)
LIBC = Stage("musl", "compiling the C library", [MUSL_TREE, *TOOL_INPUTS], build_library)
