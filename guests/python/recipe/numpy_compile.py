"""Compiles numpy to a static library."""

from __future__ import annotations

import re
import shutil
from pathlib import Path

from . import cpython, numpy_source, pypi, sources, toolchain
from .cache import Stage, list_files, run_command
from .numpy_source import PORT_DIRECTORY, RANDOM_MODULES, run_in_parallel

# Separate from the interpreter's flags, so that tuning those does not recompile numpy.
FLAGS = [
    *("--target=wasm32-wasi", "-mcpu=generic+simd128-bulk_memory-bulk_memory_opt"),
    *("-g0", "-DNDEBUG", "-fno-sanitize=undefined", "-fwrapv", "-fno-strict-aliasing"),
    *("-Iport", "-Ipython", "-I_core/include", "-Irandom", "-Irandom/src"),
    *(f"-I_core/src/{name}" for name in ("common", "multiarray", "npymath", "umath")),
    *("-I_core/include/numpy", "-D_WASI_EMULATED_SIGNAL", "-DNPY_DISABLE_OPTIMIZATION"),
    # With sizes wider than pointers, a mismatch of either kind would corrupt memory or trap.
    *("-Werror=incompatible-pointer-types", "-Werror=incompatible-function-pointer-types"),
    "-Wno-macro-redefined",
]
CORE_FLAGS = ["-DNPY_INTERNAL_BUILD", "-DHAVE_NPY_CONFIG_H", "-DHAVE_CBLAS"]
CPP_FLAGS = ["-std=c++17", "-fno-exceptions", "-fno-rtti"]
UNIT_PATTERNS = [
    *(f"_core/src/{name}/*" for name in ("common", "multiarray", "npymath", "npysort", "umath")),
    *("_core/src/multiarray/*/*", "fft/*", "linalg/*", "linalg/lapack_lite/*"),
    *("random/*", "random/src/distributions/*", "random/src/legacy/*", "random/src/*/mt19937*"),
    *(f"random/src/{name}/{name}.c" for name in ("pcg64", "philox", "sfc64")),
]
EXCLUDED = re.compile(r"simd_|highway_|__umath|arm64|-test|-bench|common/python_xerbla")
# The loops over arrays. The rest is optimised less, to compile faster.
HOT_UNITS = re.compile(
    r"loops|dispatch\.|npysort|npymath|arraytypes|item_selection|mapping|compiled_base|sumprod"
    r"|matmul|clip|nditer_templ|fft/|f2c_blas|random/src"
)


def make_compile_command(unit: str) -> list[str]:
    is_cpp = unit.endswith(".cpp")
    is_generated = Path(unit).stem in RANDOM_MODULES or "f2c" in unit
    return [
        *("zig", "c++" if is_cpp else "cc", *FLAGS, *(CPP_FLAGS if is_cpp else ["-std=gnu11"])),
        "-O3" if HOT_UNITS.search(unit) else "-O1",
        *(CORE_FLAGS if unit.startswith("_core") else ["-DNPY_NO_DEPRECATED_API=0"]),
        *(["-w"] if is_generated else ["-include", "port/port.h"]),
        *("-c", unit, "-o", f"{unit.replace('/', '-')}.o"),
    ]


def list_units(tree: Path) -> list[str]:
    """Returns the translation units, largest first so that parallel jobs finish together."""
    paths = {path for pattern in UNIT_PATTERNS for path in list_files(tree, pattern)}
    ordered = sorted(paths, key=lambda path: (-path.stat().st_size, str(path)))
    names = (path.relative_to(tree).as_posix() for path in ordered)
    return [name for name in names if name.endswith((".c", ".cpp")) and not EXCLUDED.search(name)]


def list_public_header_patches() -> list[str]:
    """Returns the patches to CPython's public headers, the only ones that affect numpy."""
    parts = (part for path in cpython.PATCHES for part in path.read_text().split("\n--- a/"))
    return [part for part in parts if re.match("Include/(?!internal/)", part)]


def build_library(output: Path) -> None:
    tree, env = output / "tree", toolchain.get_environment()
    numpy_source.prepare_sources(tree)
    (tree / "python").symlink_to(cpython.STAGE.get_directory() / "include")
    run_in_parallel(map(make_compile_command, list_units(tree)), tree, env)
    objects = [path.name for path in list_files(tree, "*.o")]
    run_command(["zig", "ar", "rcs", output / "libnumpy.a", *objects], tree, env)
    shutil.copytree(tree / "_core" / "include", output / "include")
    shutil.rmtree(tree)


STAGE = Stage(
    "numpy",
    "compiling numpy to WebAssembly (a few minutes)",
    [
        *(sources.PYTHON, sources.COMPILER, pypi.NUMPY, numpy_source.RANDOM),
        *(Path(__file__), Path(numpy_source.__file__), *numpy_source.PATCHES),
        *list_files(PORT_DIRECTORY / "include", "*.h"),
        *list_public_header_patches(),
    ],
    build_library,
)
