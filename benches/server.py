"""The server on loopback: steps a second, a large store, infinite loops, long episodes, refusals.

    python benches/server.py target/release/gradebox [steps] [openenv] [store] [stuck] [long] [refusals]

It needs tests/clients/requirements.txt, and Linux. The clients run on the same cores as the
server. Stores go in the system's temporary directory, which must be on a real disk for the steps to
be durable.
"""

import asyncio
import json
import os
import sys
import tempfile
import time
import zlib
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

from loopback import Client, Json, Server, format_percentiles, serve_gradebox, start_server

os.environ |= {"HF_HUB_OFFLINE": "1", "GRADIO_ANALYTICS_ENABLED": "False", "no_proxy": "127.0.0.1"}

CLIENT_COUNT = 64
DURATION_SECONDS = 5
STEPS_PER_EPISODE = 10


def create_code_step(index: int, number: int) -> tuple[Json, str]:
    code = f"a, b = map(int, input().split())\nprint(a + b + {number})"
    return {"action_type": "run", "code": code, "stdin": "1 2"}, str(number + 3)


def create_interpreter_step(index: int, number: int) -> tuple[Json, str]:
    """Each cell but the first reads a variable of the previous one."""
    code = f"count = {'count + 1' if index else 0}\nprint(count + {number})"
    return {"action_type": "run", "code": code}, str(index + number)


def create_repository_step(index: int, number: int) -> tuple[Json, str]:
    """Cycles through reading, writing, editing, running code and running the visible tests."""
    code = f"from slugs import make_slug\nprint(make_slug('A {number}'))"
    edit = {"path": "notes.py", "old_text": "one", "new_text": "two"}
    steps: list[tuple[Json, str]] = [
        ({"action_type": "read", "path": "slugs/text.py"}, "def make_slug"),
        ({"action_type": "write", "path": "notes.py", "content": f"one = {number}"}, "Wrote"),
        ({"action_type": "edit", **edit}, "Wrote"),
        ({"action_type": "run", "code": code}, f"a-{number}"),
        ({"action_type": "test"}, "Passed 1 of 2"),
    ]
    return steps[index % len(steps)]


# For each scenario: the fields of its reset, and the function that returns the action at an index of
# an episode with the text that its feedback must contain.
SCENARIOS: dict[str, tuple[Json, Callable[[int, int], tuple[Json, str]]]] = {
    "code": ({}, create_code_step),
    "interpreter": ({"scenario": "interpreter"}, create_interpreter_step),
    "repository": ({"task_id": "slugs"}, create_repository_step),
}


async def run_episodes(
    reset: Callable[[], Awaitable[object]],
    step: Callable[[Json], Awaitable[Json]],
    seconds: float,
    scenario: str = "code",
) -> list[float]:
    """Runs episodes for `seconds`. Every program differs, and every output is checked."""
    latencies: list[float] = []
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        index = len(latencies) % STEPS_PER_EPISODE
        if index == 0:
            await reset()
        action, expected_text = SCENARIOS[scenario][1](index, time.perf_counter_ns())
        start_time = time.perf_counter()
        observation = await step(action)
        latencies.append(time.perf_counter() - start_time)
        assert expected_text in observation["feedback"], observation
    return latencies


async def run_http_client(server: Server, seconds: float, scenario: str = "code") -> list[float]:
    session = {"session_id": os.urandom(8).hex()}
    async with Client(server) as client:

        async def send_step(action: Json) -> Any:
            return (await client.request_json("/step", session | {"action": action}))["observation"]

        send_reset = partial(client.request_json, "/reset", session | SCENARIOS[scenario][0])
        return await run_episodes(send_reset, send_step, seconds, scenario)


async def run_openenv_client(server: Server, seconds: float) -> list[float]:
    from openenv.core import GenericEnvClient  # It takes seconds to import.

    async with GenericEnvClient(base_url=f"http://127.0.0.1:{server.port}") as env:

        async def send_step(action: Json) -> Any:
            return (await env.step(action)).observation

        return await run_episodes(env.reset, send_step, seconds)


async def measure_step_rate(
    name: str, client: Callable[[Server, float], Awaitable[list[float]]], server: Server
) -> float:
    await client(server, 0.2)
    start_time, client_cpu, server_cpu = (
        time.perf_counter(),
        time.process_time(),
        server.read_cpu_seconds(),
    )
    latencies = sum(
        await asyncio.gather(*(client(server, DURATION_SECONDS) for _ in range(CLIENT_COUNT))), []
    )
    rate = len(latencies) / (time.perf_counter() - start_time)
    client_cpu = time.process_time() - client_cpu
    server_cpu = server.read_cpu_seconds() - server_cpu
    print(f"{name}, {CLIENT_COUNT} clients: {rate:.0f} steps/s, {format_percentiles(latencies)}")
    scale = 1000 / len(latencies)
    print(
        f"  CPU a step: {server_cpu * scale:.2f} ms in the server, "
        f"{client_cpu * scale:.2f} ms in the client"
    )
    return rate


async def measure_steps(binary: str) -> None:
    with serve_gradebox(binary) as server:
        for scenario in SCENARIOS:
            await measure_step_rate(scenario, partial(run_http_client, scenario=scenario), server)


async def measure_openenv_steps(binary: str) -> None:
    with serve_gradebox(binary) as server:
        gradebox_rate = await measure_step_rate(
            "gradebox, OpenEnv's client", run_openenv_client, server
        )
    with start_server(sys.executable, Path(__file__).with_name("openenv_server.py")) as server:
        openenv_rate = await measure_step_rate(
            "OpenEnv's server, a process a step", run_openenv_client, server
        )
    print(f"ratio with the same client: {gradebox_rate / openenv_rate:.1f}x")


def encode_record(record: Json) -> str:
    """Returns `record` as a line of the store, with a new checksum."""
    fields = json.dumps({name: it for name, it in record.items() if name != "crc32"})[1:]
    return f'{{"crc32":"{zlib.crc32(fields.encode()):08x}",{fields}\n'


def replicate_session(store: Path, session_count: int) -> None:
    """Copies the store's one session, with its episode, until it has `session_count` sessions."""
    [session], [log] = store.glob("sessions/*"), store.glob("episodes/*")
    record = json.loads(session.read_text())
    entries = [json.loads(line) for line in log.read_text().splitlines()]
    for number in range(1, session_count):
        name, series = os.urandom(16).hex(), os.urandom(16).hex()
        copy = record | {
            "session_id": name,
            "name": f"run {number % 1000}",
            "create_time": record["create_time"] - number,
            "episodes": record["episodes"] | {"series": series},
        }
        (store / f"sessions/{name}.json").write_text(encode_record(copy))
        entries[0]["start"]["session_id"] = name
        entries[-1]["time"] = copy["create_time"] + number % 977
        (store / f"episodes/{series}-1.jsonl").write_text("".join(map(encode_record, entries)))
    os.sync()


async def measure_store(binary: str, session_count: int) -> None:
    with tempfile.TemporaryDirectory() as directory:
        command = (binary, "serve", "--port", 0, "--store", directory)
        with start_server(*command) as server:
            async with Client(server) as client:
                session = {"session_id": (await client.request_json("/reset", {}))["session_id"]}
                for kind in ("run", "test", "submit"):
                    action = {"action_type": kind, "code": "print(1)"}
                    await client.request_json("/step", session | {"action": action})
        replicate_session(Path(directory), session_count)
        # The first start caches the index, as a server does while its sessions are created.
        for description in "with no cached index", "again":
            start_time = time.perf_counter()
            with start_server(*command) as server:
                async with Client(server) as client:
                    assert (await client.request_json("/sessions"))["total"] == session_count
                    seconds = time.perf_counter() - start_time
                    print(f"{session_count} sessions, {description}: first page in {seconds:.2f} s")
                    middle = f"page={session_count // 60}"
                    for query in ("page=1", middle, "orderby=update_time", "name=run+7"):
                        latencies = await time_requests(client, f"/sessions?{query}")
                        print(f"  listing {query}: {latencies}")
                print(f"  peak memory {server.read_megabytes('VmHWM'):.0f} MB")


async def measure_stores(binary: str) -> None:
    for session_count in (10_000, 100_000):
        await measure_store(binary, session_count)


async def time_requests(client: Client, path: str, request_count: int = 100) -> str:
    latencies = []
    for _ in range(request_count):
        start_time = time.perf_counter()
        await client.request_json(path)
        latencies.append(time.perf_counter() - start_time)
    return format_percentiles(latencies)


async def measure_busy_workers(binary: str) -> None:
    async def start_infinite_loop(client: Client, loop_count: int) -> None:
        session = {"session_id": (await client.request_json("/reset", {}))["session_id"]}
        action = {"action_type": "run", "code": "while True: pass"}
        client.send_request("/step", session | {"action": action})
        await asyncio.sleep(0.2)
        print(f"{loop_count} of 2 workers in an infinite loop")

    with serve_gradebox(binary, "--jobs", 2, "--time-limit", 60) as server:
        async with Client(server) as first, Client(server) as second, Client(server) as third:
            print(f"idle\n  a step: {format_percentiles(await run_http_client(server, 1))}")
            await start_infinite_loop(first, 1)
            print(f"  a step: {format_percentiles(await run_http_client(server, 1))}")
            await start_infinite_loop(second, 2)
            print(f"  /health: {await time_requests(third, '/health')}")


async def measure_long_episodes(binary: str) -> None:
    with serve_gradebox(binary, "--max-rounds", 10_000) as server:
        async with Client(server) as client:
            for length in (100, 1000, 10_000):
                reset = await client.request_json("/reset", {"session_id": "long"})
                step = {"session_id": "long", "action": {"action_type": "run", "code": "print(1)"}}
                start_time = time.perf_counter()
                for number in range(length):
                    await client.request_json("/step", step | {"round_number": number})
                print(f"an episode of {length} steps: {time.perf_counter() - start_time:.2f} s")
                path = f"/replay/{reset['episode_id']}"
                print(f"  its replay: {await time_requests(client, path, 5)}")


async def measure_refusals(binary: str) -> None:
    start, size = '{"session_id": "a", "action": {"x": ', 60 << 20
    with serve_gradebox(binary) as server:
        for name, path, body, status in (
            ("100 MiB", "/run", " " * (100 << 20), 413),
            ("50,000 levels", "/step", start + "[" * 50_000, 400),
            ("60 MiB of levels", "/step", start + "[" * size, 413),
            ("60 MiB of items", "/step", start + "[" + "0," * (size // 2) + "0]}}", 413),
            ("60 MiB of levels in a problem", "/grade", '{"problem": ' + "[" * size, 400),
        ):
            async with Client(server) as client:
                client.send_request(path, body)
                start_time = time.perf_counter()
                await client.read_json(status)
                print(f"{name}: {status} in {(time.perf_counter() - start_time) * 1000:.0f} ms")


if __name__ == "__main__":
    parts = {
        "steps": measure_steps,
        "openenv": measure_openenv_steps,
        "store": measure_stores,
        "stuck": measure_busy_workers,
        "long": measure_long_episodes,
        "refusals": measure_refusals,
    }
    for part in sys.argv[2:] or parts:
        asyncio.run(parts[part](sys.argv[1]))
