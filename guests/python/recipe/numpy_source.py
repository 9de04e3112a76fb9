"""Converts numpy's source distribution to plain C and C++ that behaves as on 64-bit Linux.

numpy's own build probes the compiler for minutes and makes shared libraries. The probe results
are known, so this module runs numpy's generators directly.
"""

from __future__ import annotations

import re
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import pypi
from .cache import GUEST_DIRECTORY, JOB_COUNT, Stage, list_files, run_command

PORT_DIRECTORY = GUEST_DIRECTORY / "packages" / "numpy"
PATCHES = list_files(PORT_DIRECTORY / "patches", "*.patch")
# The largest come first, so that parallel jobs finish together.
RANDOM_MODULES = [
    *("_generator", "mtrand", "_bounded_integers", "bit_generator", "_common"),
    *("_mt19937", "_pcg64", "_philox", "_sfc64"),
]
# A `long` that is a whole type, or a comment or a literal to skip.
C_LONG = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
    r"|\blong\s+(?:long|double|_Complex)\b|\b(long)\b",
    re.DOTALL,
)
CYTHON_LONG = re.compile(r"(?:(?<=[<(])|(?<=cdef )|(?<=, )|(?<=signed ))long\b(?! long)(?=[ *>])")
LONG_FORMAT = re.compile(r'(?<=%)[lz](?=[dui])|(?<=^")l(?=[du]"$)')
# Vendored code, which does not use numpy's types.
NOT_WIDENED = re.compile(r"highway|x86-simd-sort|pythoncapi-compat|pocketfft/|f2c")


def run_in_parallel(
    commands: Iterable[Sequence[str | Path]], cwd: Path, env: Mapping[str, str] | None = None
) -> None:
    with ThreadPoolExecutor(JOB_COUNT) as pool:
        list(pool.map(lambda command: run_command(command, cwd, env), commands))


def translate_random(output: Path) -> None:
    """Runs Cython, after widening each `long` in the source to 64 bits."""
    source, tree = pypi.NUMPY.get_directory() / "numpy", output / "numpy"
    shutil.copytree(source / "random", tree / "random")
    for path in [source / "__init__.py", *list_files(source, "*.pxd")]:
        shutil.copy(path, tree)
    env = {"PYTHONPATH": str(pypi.CYTHON.get_directory())}
    tempita = [sys.executable, str(source / "_build_utils" / "tempita.py")]
    templates = list_files(tree / "random", "*.in")
    run_in_parallel(
        ([*tempita, path, "-o", path.with_suffix("")] for path in templates), output, env
    )
    for path in [*list_files(tree, "**/*.pyx"), *list_files(tree, "**/*.pxd")]:
        text = CYTHON_LONG.sub("long long", path.read_text("utf-8"))
        path.write_text(re.sub(r"\bLONG_MAX\b", "LLONG_MAX", text), "utf-8")
    cython = [sys.executable, "-m", "cython", "-3", "--fast-fail", "-I", "."]
    jobs = ([*cython, f"numpy/random/{name}.pyx", "-o", f"{name}.c"] for name in RANDOM_MODULES)
    run_in_parallel(jobs, output, env)
    shutil.rmtree(tree)


RANDOM = Stage(
    "numpy-random",
    "translating numpy.random to C",
    [pypi.NUMPY, pypi.CYTHON, Path(__file__)],
    translate_random,
)


def run_generators(tree: Path) -> None:
    core = tree / "_core"
    template = [sys.executable, "../_build_utils/process_src_template.py"]
    # Relative paths keep the build directory out of the output, so the compiler's cache can hit.
    sources = (path.relative_to(core) for path in list_files(core / "src", "**/*.src"))
    templates = [str(path) for path in sources if "_simd" not in path.parts]
    generators = {
        "generate_umath": ["-o", "src/umath/__umath_generated.c"],
        "generate_umath_doc": ["-o", "src/umath/_umath_doc_generated.h"],
        "generate_numpy_api": ["-o", "include/numpy"],
        "generate_ufunc_api": ["-o", "include/numpy"],
    }
    commands = [
        *(
            [sys.executable, f"code_generators/{name}.py", *arguments]
            for name, arguments in generators.items()
        ),
        *([*template, path, "-o", path.removesuffix(".src")] for path in templates),
    ]
    run_in_parallel(commands, core)


def widen_longs(text: str) -> str:
    """Returns the C source `text` with each `long` widened to 64 bits."""

    def replace_match(match: re.Match[str]) -> str:
        return "long long" if match[1] else LONG_FORMAT.sub("ll", match[0])

    return C_LONG.sub(replace_match, text)


def prepare_sources(tree: Path) -> None:
    """Writes the patched and generated sources of the package to `tree`."""
    source = pypi.NUMPY.get_directory()
    shutil.copytree(source / "numpy", tree, ignore=shutil.ignore_patterns("tests", "svml"))
    for patch in PATCHES:
        run_command(["patch", "-p1", "--fuzz=0", "-i", patch], tree)
    run_generators(tree)
    for path in list_files(tree, "**/*"):
        name = path.relative_to(tree).as_posix()
        if path.suffix in (".c", ".cpp", ".h", ".hpp", ".inc") and not NOT_WIDENED.search(name):
            path.write_text(widen_longs(path.read_text("utf-8")), "utf-8")
    fft = tree / "fft" / "pocketfft" / "pocketfft_hdronly.h"
    text = fft.read_text("utf-8").replace("throw std::bad_alloc", "end_without_memory")
    fft.write_text(re.sub(r"throw std::\w+", "end_with_exception", text), "utf-8")
    shutil.copytree(PORT_DIRECTORY / "include", tree / "port")
    # No variant is chosen at run time, so every list of them is empty.
    dispatch = (source / "meson_cpu" / "main_config.h.in").read_text("utf-8")
    dispatch = re.sub(r"@WITH_\w+_N@", "0", dispatch.replace("@P@", "NPY_"))
    (tree / "port" / "npy_cpu_dispatch_config.h").write_text(re.sub(r"@\w+@", "", dispatch))
    for name in RANDOM_MODULES:
        # Cython checks a buffer's format against the C type of that letter.
        text = (RANDOM.get_directory() / f"{name}.c").read_text("utf-8")
        text = text.replace("case 'L': return sizeof(long);", "case 'L': return 8;")
        (tree / "random" / f"{name}.c").write_text(text, "utf-8")
