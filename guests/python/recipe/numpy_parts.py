"""Builds the rest of the numpy port: its support code, its bytecode and its licences."""

from __future__ import annotations

import re
import shutil
import tempfile
from pathlib import Path

from . import cpython, library, native, numpy_compile, pypi, sources, toolchain
from .cache import GUEST_DIRECTORY, Stage, list_files
from .numpy_source import PORT_DIRECTORY, run_in_parallel

SUPPORT_SOURCES = list_files(PORT_DIRECTORY / "support", "*.c*")
HARNESS_HEADERS = [GUEST_DIRECTORY / "harness" / name for name in ("cause.h", "surcharge.h")]
# numpy's test suite, and the modules that need a compiler.
EXCLUDED = [
    *("tests", "src", "code_generators", "lapack_lite", "_build_utils", "_examples"),
    *("_pyinstaller", "distutils", "f2py", "conftest.py"),
]
TEST_HELPER = "_core/tests/_natype.py"
LICENCES = {
    "numpy": "LICENSE.txt",
    "numpy: the libraries that it bundles": "LICENSES_bundled.txt",
    "numpy: LAPACK": "numpy/linalg/lapack_lite/LICENSE.txt",
    "numpy: pocketfft": "numpy/fft/pocketfft/LICENSE.md",
    "numpy: Dragon4": "numpy/_core/src/multiarray/dragon4.h",
    "numpy: libdivide": "numpy/_core/include/numpy/libdivide/LICENSE.txt",
    "numpy.ma": "numpy/ma/LICENSE",
    "numpy.random": "numpy/random/LICENSE.md",
    **{
        f"numpy.random: {name}": f"numpy/random/src/{name}/LICENSE.md"
        for name in ("distributions", "mt19937", "pcg64", "philox", "sfc64")
    },
}


def compile_support(output: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary_directory:
        tree = Path(temporary_directory)
        (tree / "_core").mkdir()
        (tree / "_core" / "include").symlink_to(numpy_compile.STAGE.get_directory() / "include")
        (tree / "python").symlink_to(cpython.STAGE.get_directory() / "include")
        (tree / "port").symlink_to(PORT_DIRECTORY / "include")
        for header in HARNESS_HEADERS:
            shutil.copy(header, tree)
        commands: list[list[str | Path]] = []
        for path in SUPPORT_SOURCES:
            shutil.copy(path, tree)
            driver = ["c++", *numpy_compile.CPP_FLAGS] if path.suffix == ".cpp" else ["cc"]
            names: list[str | Path] = ["-c", path.name, "-o", output / f"{path.stem}.o"]
            commands.append(["zig", *driver, *numpy_compile.FLAGS, "-O3", *names])
        run_in_parallel(commands, tree, toolchain.get_environment())


SUPPORT = Stage(
    "numpy-support",
    "compiling numpy's support code",
    [numpy_compile.STAGE, Path(__file__), *HARNESS_HEADERS, *SUPPORT_SOURCES],
    compile_support,
)


def list_link_inputs(with_numpy: bool) -> list[Path]:
    """Returns numpy's objects. Both modules link all of them, to share link-time optimisation.

    Without numpy, none.o comes first and overrides modules.o, so the linker discards numpy.
    """
    support = SUPPORT.get_directory()
    stub = support / "none.o"
    objects = [path for path in list_files(support, "*.o") if path != stub]
    return [
        *([] if with_numpy else [stub]),
        *objects,
        numpy_compile.STAGE.get_directory() / "libnumpy.a",
    ]


def compile_python(output: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary_directory:
        tree = Path(temporary_directory, "numpy")
        ignore = shutil.ignore_patterns(*EXCLUDED)
        shutil.copytree(pypi.NUMPY.get_directory() / "numpy", tree, ignore=ignore)
        # numpy.testing imports one of the tests' helpers.
        (tree / TEST_HELPER).parent.mkdir()
        shutil.copy(pypi.NUMPY.get_directory() / "numpy" / TEST_HELPER, tree / TEST_HELPER)
        # `show_config` has no compiler or BLAS library to name.
        template = (tree / "__config__.py.in").read_text("utf-8")
        (tree / "__config__.py").write_text(re.sub(r"@\w+@", "", template), "utf-8")
        library.compile_directory(Path(temporary_directory), output, library.SITE_PACKAGES)


BYTECODE = Stage(
    "numpy-bytecode",
    "compiling numpy's Python code",
    [pypi.NUMPY, native.STAGE, library.COMPILER_SCRIPT, Path(__file__)],
    compile_python,
)


def get_licence_paths() -> dict[str, Path]:
    return {
        **{name: pypi.NUMPY.get_directory() / path for name, path in LICENCES.items()},
        "LLVM's C++ library": sources.COMPILER.get_directory() / "ziglang/lib/libcxx/LICENSE.TXT",
    }
