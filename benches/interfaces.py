#!/usr/bin/env python3
"""Times the same small and large jobs through each interface. Figures are median milliseconds.

It needs the installed Python package, aiohttp and cargo. The command line's time is that of a whole
process. The WebSocket runs programs, and grades only within an episode.
"""

import argparse
import asyncio
import json
import subprocess
import tempfile
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import aiohttp
import loopback
from python_api import measure_medians

import gradebox

ADD = "print(sum(map(int, input().split())))"
COPY = "import sys\nsys.stdout.write(sys.stdin.read())"
LOOP = "total = 0\nfor n in range(int(input())):\n    total += n * n\nprint(total % 7)"
DOUBLE = "def double(n):\n    return 2 * n"


@dataclass
class Job:
    name: str
    rounds: int
    #: `run`, `trace` or `grade`.
    kind: str
    source: str
    #: The standard input, or for `grade` the problem as JSON.
    data: str


def make_doubling_problem(test_count: int) -> str:
    tests = [{"args": [n], "expected": 2 * n} for n in range(test_count)]
    return json.dumps({"entry_point": "double", "tests": tests})


SLOW_TESTS = json.dumps({"tests": [{"input": "700000", "output": "0"}] * 20})
JOBS = [
    Job("run, a + b", 101, "run", ADD, "1 2"),
    Job("run, 10 MB copied", 11, "run", COPY, "123456789\n" * 10**6),
    Job("run, 10^6 iterations", 7, "run", LOOP, "1000000"),
    Job("trace, a + b", 101, "trace", ADD, "1 2"),
    Job("trace, 10^6 iterations", 7, "trace", LOOP, "1000000"),
    Job("grade, 3 calls", 101, "grade", DOUBLE, make_doubling_problem(3)),
    Job("grade, 1,000 calls", 7, "grade", DOUBLE, make_doubling_problem(1000)),
    Job("grade, 20 slow tests", 5, "grade", LOOP, SLOW_TESTS),
]


def time_job(job: Job, passes: Callable[[], object]) -> float:
    def run_and_check() -> None:
        assert passes(), job.name

    return measure_medians(job.rounds, run_and_check)[0]


def time_python(job: Job) -> float:
    if job.kind == "grade":
        return time_job(job, lambda: gradebox.grade(job.data, job.source).passed)
    return time_job(job, lambda: gradebox.run(job.source, job.data, trace=job.kind == "trace").ok)


def time_rust(job: Job, source: Path, data: Path) -> float:
    command = ["cargo", "bench", "-q", "--bench", "library", "--", str(job.rounds), job.kind]
    return float(subprocess.check_output([*command, source, data], cwd=Path(__file__).parent))


def time_command_line(job: Job, binary: str, source: Path, data: Path) -> float:
    arguments: dict[str, list[str | Path]] = {
        "run": ["run", source, "--stdin", data],
        "trace": ["run", source, "--stdin", data, "--trace"],
        "grade": ["test", source, data],
    }
    command, devnull = [binary, *arguments[job.kind]], subprocess.DEVNULL
    return time_job(job, lambda: not subprocess.call(command, stdout=devnull, stderr=devnull))


def time_network(job: Job, port: int) -> list[float]:
    """Returns the seconds over HTTP, then over the WebSocket if it supports the job."""
    url, run = f"http://127.0.0.1:{port}", {"source": job.source, "stdin": job.data}
    request = {**run, "trace": job.kind == "trace"}
    call = {"id": 1, "method": "tools/call", "params": {"name": "run", "arguments": request}}

    async def connect() -> tuple[Any, Any]:
        session = aiohttp.ClientSession(url)
        return session, await session.ws_connect("/ws", max_msg_size=0)

    async def post_request() -> Any:
        if job.kind == "grade":
            reply = await session.post("/grade", json={"problem": job.data, "solution": job.source})
            return (await reply.json())["passed"]
        return (await (await session.post("/run", json=request)).json())["exit_code"] == 0

    async def send_message() -> Any:
        await socket.send_json({"type": "mcp", "data": call})
        result = (await socket.receive_json())["data"]["result"]
        return result["structuredContent"]["exit_code"] == 0

    def time_exchange(exchange: Callable[[], Coroutine[Any, Any, Any]]) -> float:
        return time_job(job, lambda: runner.run(exchange()))

    with asyncio.Runner() as runner:
        session, socket = runner.run(connect())
        times = (
            [time_exchange(post_request)]
            if job.kind == "grade"
            else [time_exchange(post_request), time_exchange(send_message)]
        )
        runner.run(session.close())
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gradebox", default="target/release/gradebox")
    binary = parser.parse_args().gradebox
    print(f"{'':24}", *(f"{name:>9}" for name in ["Rust", "Python", "CLI", "HTTP", "WebSocket"]))
    with (
        tempfile.TemporaryDirectory() as temporary_directory,
        loopback.serve_gradebox(binary) as server,
    ):
        source, data = (
            Path(temporary_directory, "program.py"),
            Path(temporary_directory, "data.json"),
        )
        for job in JOBS:
            source.write_text(job.source)
            data.write_text(job.data)
            times = [
                time_rust(job, source, data),
                time_python(job),
                time_command_line(job, binary, source, data),
                *time_network(job, server.port),
            ]
            print(f"{job.name:24}", *(f"{1000 * seconds:9.2f}" for seconds in times), flush=True)


if __name__ == "__main__":
    main()
