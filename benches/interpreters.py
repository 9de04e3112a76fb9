#!/usr/bin/env python3
"""Times persistent interpreters, side by side with a Jupyter kernel and with pyeryx's sessions.

It needs the installed gradebox package, and for the part `compare` ipykernel and pyeryx. The
kernel is reached through local sockets in a temporary directory.
"""

import argparse
import os
import pickle
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from python_api import measure_medians

import gradebox

FIRST_CELL = "x = 1\nprint(x)"
SMALL_CELL = "x += 1\nprint(x)"

# Runs a cell, and returns what it printed.
RunCell = Callable[[str], str]


@contextmanager
def open_gradebox() -> Iterator[RunCell]:
    with gradebox.Interpreter() as interpreter:
        yield lambda source: interpreter.run(source).stdout


@contextmanager
def open_pyeryx() -> Iterator[RunCell]:
    import eryx

    session = eryx.Session()
    yield lambda source: session.execute(source).stdout


@contextmanager
def open_kernel() -> Iterator[RunCell]:
    from jupyter_client.manager import KernelManager

    def run_cell(source: str) -> str:
        messages: list[dict[str, dict[str, str]]] = []
        client.execute_interactive(source, output_hook=messages.append, store_history=False)
        return "".join(message["content"].get("text", "") for message in messages)

    with tempfile.TemporaryDirectory() as directory:
        os.environ |= {"JUPYTER_RUNTIME_DIR": directory, "IPYTHONDIR": directory}
        manager = KernelManager(transport="ipc", ip=f"{directory}/kernel")
        manager.start_kernel()
        client = manager.client()
        try:
            client.start_channels()
            client.wait_for_ready(timeout=60)
            yield run_cell
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)


def time_first_cell(open_session: Callable[[], AbstractContextManager[RunCell]]) -> float:
    start_time = time.perf_counter()
    with open_session() as run_cell:
        assert int(run_cell(FIRST_CELL)) == 1
        return time.perf_counter() - start_time


def measure_comparison() -> None:
    """The first session of each kind loads its engine, and is shown apart."""
    print(f"{'':10} {'first in process':>18} {'create + first cell':>26} {'small cell':>22}")
    baseline = None
    for name, open_session, start_count in [
        ("gradebox", open_gradebox, 200),
        ("pyeryx", open_pyeryx, 30),
        ("ipykernel", open_kernel, 5),
    ]:
        cold_start, *starts = (time_first_cell(open_session) for _ in range(1 + start_count))
        with open_session() as run_cell:
            run_cell(FIRST_CELL)
            [cell] = measure_medians(500, lambda: run_cell(SMALL_CELL))  # noqa: B023
            assert int(run_cell(SMALL_CELL)) == 502
        start = statistics.median(starts)
        baseline = baseline or (start, cell)
        print(
            f"{name:10} {cold_start * 1e3:15.1f} ms {start * 1e3:12.3f} ms {start / baseline[0]:9.1f}x"
            f" {cell * 1e3:11.3f} ms {cell / baseline[1]:6.1f}x"
        )


def time_next_cell(interpreters: list[gradebox.Interpreter]) -> list[float]:
    """Returns the median seconds of a small cell on each of `interpreters`, which do not change."""

    def create_call(interpreter: gradebox.Interpreter) -> Callable[[], object]:
        return lambda: interpreter.fork().run(SMALL_CELL)

    return measure_medians(300, *map(create_call, interpreters))


def measure_history() -> None:
    interpreter, forks = gradebox.Interpreter(), {}
    interpreter.run(FIRST_CELL)
    for cell_number in range(2, 1001):
        if cell_number in (10, 1000):
            forks[cell_number] = interpreter.fork()
        interpreter.run(SMALL_CELL)
    for (cell_number, fork), seconds in zip(forks.items(), time_next_cell(list(forks.values()))):
        size = len(pickle.dumps(fork))
        print(f"cell {cell_number:<5} {seconds * 1e3:8.3f} ms, with a state of {size / 1e3:.0f} kB")


def measure_state() -> None:
    print(f"{'state':>10} {'fork':>11} {'small cell':>12} {'pickle':>12} {'unpickle':>12}")
    for megabytes in (0, 0.5, 10, 500):
        interpreter = gradebox.Interpreter()
        assert interpreter.run(f"{FIRST_CELL}\ndata = b'a' * {int(megabytes * 1e6)}").ok
        [fork], [cell] = measure_medians(300, interpreter.fork), time_next_cell([interpreter])
        pickled = pickle.dumps(interpreter)
        times = measure_medians(3, lambda: pickle.dumps(interpreter), lambda: pickle.loads(pickled))  # noqa: B023
        columns = " ".join(f"{seconds * 1e3:9.3f} ms" for seconds in (fork, cell, *times))
        print(f"{len(pickled) / 1e6:6.2f} MB {columns}")


def read_resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


def measure_idle(count: int = 10_000) -> None:
    """Each interpreter runs its own cells, so that they share only the snapshot."""
    interpreters = [gradebox.Interpreter() for _ in range(count)]
    for index, interpreter in enumerate(interpreters):
        interpreter.run(f"import json\nx = {index}\ndef f(n): return [x] * n")
        interpreter.run("print(json.dumps(f(10)))")
    total_bytes = read_resident_bytes()
    assert interpreters[count // 2].run("x").value == str(count // 2)
    print(f"{count:,} idle interpreters: {total_bytes / 1e6:.0f} MB in the whole process")


def main() -> None:
    parts = {
        "idle": measure_idle,
        "compare": measure_comparison,
        "history": measure_history,
        "state": measure_state,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts, help="each needs a process of its own")
    parts[parser.parse_args().part]()


if __name__ == "__main__":
    main()
