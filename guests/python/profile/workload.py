"""Runs the training programs on an instrumented guest, under wasmtime's Python package."""

from __future__ import annotations

import runpy
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import wasmtime
from recipe import library
from recipe.cache import GUEST_DIRECTORY

BENCHES = GUEST_DIRECTORY.parent.parent / "benches"
# Compilation, start-up and failure are a small part of these programs, but dominate a small test.
SHORT_RUN_WEIGHT = 100


@dataclass
class Run:
    """The files of a finished run, and its weight in the profile."""

    weight: int
    root: Path
    low_memory: bytes


def run_programs(module_path: Path, low_bytes: int = 0) -> Iterator[Run]:
    """Yields each run. The first `low_bytes` of memory are cleared after start-up, and captured."""
    config = wasmtime.Config()
    config.max_wasm_stack = 2 << 20
    engine = wasmtime.Engine(config)
    module = wasmtime.Module.from_file(engine, str(module_path))
    linker = wasmtime.Linker(engine)
    linker.define_wasi()
    # The profiles are those of the interpreter, so the JIT compiler is off.
    returns_i32 = wasmtime.FuncType([], [wasmtime.ValType.i32()])
    linker.define_func("gradebox", "get_jit_mode", returns_i32, lambda: 0)
    # Training runs no test runner, which alone calls the other imports that are not WASI's.
    linker.define_unknown_imports_as_traps(module)
    generate_input = runpy.run_path(str(BENCHES / "inputs.py"))["generate_input"]

    def run_mode(mode: str, stdin: bytes, stdout: str, weight: int) -> Run:
        (root / "stdin").write_bytes(stdin)
        wasi = wasmtime.WasiConfig()
        wasi.argv = [mode, "solution.py"]
        wasi.stdin_file = str(root / "stdin")
        wasi.stdout_file = str(root / stdout)
        wasi.preopen_dir(str(root), "/")
        store = wasmtime.Store(engine)
        store.set_wasi(wasi)
        exports = linker.instantiate(store, module).exports(store)
        memory = exports["memory"]
        assert isinstance(memory, wasmtime.Memory)
        with suppress(wasmtime.ExitTrap):
            for name in ("_initialize", "gradebox_init", "gradebox_main"):
                memory.write(store, bytes(low_bytes))
                function = exports[name]
                assert isinstance(function, wasmtime.Func)
                function(store)
        return Run(weight, root, bytes(memory.read(store, 0, low_bytes)))

    with tempfile.TemporaryDirectory() as temporary_directory:
        root = Path(temporary_directory)
        for directory in ("work", "dev/gradebox"):
            (root / directory).mkdir(parents=True)
        library.pack_library(root / "stdlib.tar")
        with tarfile.open(root / "stdlib.tar") as archive:
            archive.extractall(root, filter="data")
        for program in sorted((BENCHES / "programs" / "train").glob("*.py")):
            source = program.read_bytes()
            (root / "work" / "solution.py").write_bytes(source)
            yield run_mode("compile", source, "dev/gradebox/program", SHORT_RUN_WEIGHT)
            yield run_mode("run", generate_input(program), "stdout", 1)
            yield run_mode("run", b"", "stdout", SHORT_RUN_WEIGHT)
