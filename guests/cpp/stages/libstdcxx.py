"""Builds GCC's libstdc++ for wasm64, in place of its configure script and makefiles."""

from __future__ import annotations

import re
import shutil
from fnmatch import fnmatch
from pathlib import Path

from recipe.cache import Stage, list_files

from .downloads import GCC
from .libc import MUSL_TREE
from .tools import (
    CPP_DIRECTORY,
    EXCEPTION_FLAGS_PATH,
    TOOL_INPUTS,
    build_archive,
    edit_file,
    list_include_flags,
)

FEATURES_PATH = CPP_DIRECTORY / "libstdcxx_features.txt"
CONFIG_VALUES = {
    "__GLIBCXX__": 20240801,
    "_GLIBCXX_RELEASE": 14,
    "_GLIBCXX_INLINE_VERSION": 0,
    "_GLIBCXX_HAVE_ATTRIBUTE_VISIBILITY": 1,
    "_GLIBCXX_EXTERN_TEMPLATE": 1,
    "_GLIBCXX_USE_DUAL_ABI": 1,
    "_GLIBCXX_USE_CXX11_ABI": 1,
    "_GLIBCXX_USE_ALLOCATOR_NEW": 1,
    "_GLIBCXX_USE_FLOAT128": 1,
}
# The installed location of each header, by a pattern for its source. A location that ends in `/`
# is a directory.
HEADER_LOCATIONS = {
    "include/std/*": "./",
    "include/c_global/*": "./",
    **{
        f"include/c_compatibility/{name}.h": "./"
        for name in ("complex", "fenv", "math", "stdlib", "tgmath")
    },
    **{
        f"libsupc++/{name}": "./"
        for name in ("compare", "cxxabi.h", "exception", "initializer_list", "new", "typeinfo")
    },
    "libsupc++/*.h": "bits/",
    "include/precompiled/*.h": "bits/",
    "config/os/generic/*.h": "bits/",
    "config/cpu/generic/*.h": "bits/",
    "config/cpu/generic/opt/bits/*.h": "bits/",
    "config/cpu/generic/opt/ext/*.h": "ext/",
    "config/locale/generic/*_members.h": "bits/",
    "config/locale/generic/c++locale_internal.h": "bits/",
    "config/locale/generic/c_locale.h": "bits/c++locale.h",
    "config/io/basic_file_stdio.h": "bits/basic_file.h",
    "config/io/c_io_stdio.h": "bits/c++io.h",
    "config/allocator/new_allocator_base.h": "bits/c++allocator.h",
    "../libgcc/gthr.h": "bits/",
    "../libgcc/gthr-posix.h": "bits/gthr-default.h",
}
HEADER_DIRECTORIES = [
    "backward",
    "bits",
    "debug",
    "decimal",
    "experimental",
    "ext",
    "pstl",
    "tr1",
    "tr2",
]
# The functions of include/gradebox/constant_math.h.
CONSTANT_MATH_FUNCTIONS = (
    "acos|asin|atan|atan2|cbrt|ceil|cos|exp|exp2|floor|fmod|hypot|log|log10|log2|pow|round|sin|sqrt"
    "|tan|trunc"
)
# The flags for each pattern of source files.
SOURCE_FLAGS = {
    "libsupc++/*.cc": ["-std=gnu++17", "-D__USING_SJLJ_EXCEPTIONS__", "-D_GLIBCXX_HAVE_TLS"],
    "src/c++98/*.cc": ["-std=gnu++98"],
    "src/c++11/*.cc": ["-std=gnu++11"],
    "src/c++17/*.cc": ["-std=gnu++17"],
    "src/c++20/sstream-inst.cc": ["-std=gnu++20"],
    "src/c++23/print.cc": ["-std=gnu++26"],
    "config/locale/generic/*.cc": ["-std=gnu++11"],
    "config/os/generic/*.cc": ["-std=gnu++11"],
    "config/io/*.cc": ["-std=gnu++11"],
}
# Other targets, old ABI versions, and the parts that runtime/ replaces.
EXCLUDED_SOURCES = [
    *("compatibility-*", "*_arm", "eh_tm", "vtv_stubs", "vterminate", "math_stubs*", "cow-fs_*"),
    *("*-aux*", "list_associated*", "parallel_settings", "concept-inst"),
]
CHAR8_SOURCES = {"codecvt", "limits", "locale_init", "localename"}
DUAL_ABI_SOURCES = {"collate_members", "messages_members", "monetary_members", "numeric_members"}


def write_config(include: Path) -> None:
    config = (include / "bits" / "c++config").rename(include / "bits" / "c++config.h")
    for name, number in CONFIG_VALUES.items():
        edit_file(config, rf"define {name} ?$", f"define {name} {number}")
    edit_file(config, "^#undef _GLIBCXX_VERBOSE_ASSERT$", "#define _GLIBCXX_VERBOSE_ASSERT 1")
    lines = re.sub("#.*", "", FEATURES_PATH.read_text()).split()
    with config.open("a") as file:
        for name, _, value in (line.partition("=") for line in lines):
            print(
                "#define",
                name if name.startswith("_") else f"_GLIBCXX_{name}",
                value or 1,
                file=file,
            )
        print("#endif", file=file)
    (include / "bits" / "largefile-config.h").touch()


def configure_tree(output: Path) -> None:
    """Writes GCC's source, and the installed headers as `c++`."""
    shutil.copytree(GCC.get_directory(), output, dirs_exist_ok=True)
    source, include = output / "libstdc++-v3", output / "c++"
    shutil.copy(output / "libgcc" / "unwind-generic.h", output / "libgcc" / "unwind.h")

    # In WebAssembly a destructor returns `this`, and an indirect call must have the exact type.
    for name in ("eh_ptr.cc", "eh_throw.cc"):
        call = r"(\w+->exc\.exceptionDestructor) \("
        edit_file(source / "libsupc++" / name, call, r"((void *(*)(void *)) \1) (")
    pointer_header = source / "libsupc++" / "exception_ptr.h"
    edit_file(
        pointer_header, r"inline void(\s+__dest_thunk[^}]*)}", r"inline void*\1 return __x; }"
    )
    edit_file(
        pointer_header,
        "__exception_ptr::__dest_thunk<",
        r"(void (*)(void*)) (void* (*)(void*)) \g<0>",
    )
    # clang requires an attribute on the first declaration.
    edit_file(source / "src" / "c++11" / "assert_fail.cc", r"\[\[_*noreturn_*]]", "")
    # Without a table, each classification of a character is a chain of calls.
    edit_file(
        source / "config" / "os" / "generic" / "ctype_configure_char.cc",
        r"(classic_table\(\) throw\(\)\s*{) return 0;",
        r'\1 extern const mask __masks[] __asm__("__gb_character_masks"); return __masks;',
    )

    for name in HEADER_DIRECTORIES:
        shutil.copytree(source / "include" / name, include / name)
    for pattern, location in HEADER_LOCATIONS.items():
        for header in list_files(source, pattern):
            shutil.copy(header, include / location)
    write_config(include)
    edit_file(include / "cmath", rf"__builtin_((?:{CONSTANT_MATH_FUNCTIONS})[fl]?)\(", r"::\1(")


def list_library_flags() -> list[str]:
    """Returns the flags for a C++ file of the library, except its standard."""
    tree = GCC_TREE.get_directory()
    source = tree / "libstdc++-v3"
    directories = [source / "libsupc++", source / "src", tree / "libgcc"]
    return [
        *(f"@{EXCEPTION_FLAGS_PATH}", "-fcxx-exceptions", "-fexceptions", "-D_GNU_SOURCE"),
        *("-fno-threadsafe-statics", "-fsized-deallocation"),
        *list_include_flags(
            tree / "c++",
            tree / "c++" / "backward",
            MUSL_TREE.get_directory() / "include",
            *directories,
        ),
    ]


def build_library(output: Path) -> None:
    tree, common_flags = GCC_TREE.get_directory(), list_library_flags()
    units = {}
    for pattern, pattern_flags in SOURCE_FLAGS.items():
        for source in list_files(tree / "libstdc++-v3", pattern):
            if any(fnmatch(source.stem, excluded) for excluded in EXCLUDED_SOURCES):
                continue
            name, flags = f"{source.parent.name}-{source.stem}", common_flags + pattern_flags
            if source.stem in CHAR8_SOURCES and source.parent.name == "c++11":
                flags.append("-fchar8_t")
            units[name] = (source, flags)
            if source.stem in DUAL_ABI_SOURCES:
                units[f"{name}-cow"] = (source, [*flags, "-D_GLIBCXX_USE_CXX11_ABI=0"])
    defines = ["-DIN_GLIBCPP_V3", "-DHAVE_STDLIB_H", "-DHAVE_STRING_H", "-DHAVE_LIMITS_H"]
    includes = list_include_flags(MUSL_TREE.get_directory() / "include", tree / "include")
    units["demangle"] = (tree / "libiberty" / "cp-demangle.c", defines + includes)
    build_archive(units, output / "libstdc++.a")


GCC_TREE = Stage(
    "gcc-tree", "configuring the C++ library", [Path(__file__), FEATURES_PATH, GCC], configure_tree
)
LIBSTDCXX = Stage(
    "libstdcxx", "compiling the C++ library", [GCC_TREE, MUSL_TREE, *TOOL_INPUTS], build_library
)
