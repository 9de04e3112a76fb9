"""Two tokens try to exhaust the server's memory, while a third uses it normally.

    python benches/overload.py target/release/gradebox [--seconds 600]

Every reply is checked: the ordinary token must get correct results, and the others a correct
result or a refusal that names a flag. The exit status is 1 if a reply is incorrect, or if the
server's peak memory exceeds the formula in docs/server.md. It needs Linux.
"""

import argparse
import asyncio
import base64
import json
import struct
import sys
import time
import zlib
from collections import Counter
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from random import Random
from typing import Any

import soak
from loopback import Client, Json, Server, serve_with_tokens
from soak import Visit

MIB = 1 << 20
TOKENS = "user user grader\nfirst first\nsecond second"
JOBS = 2
MEMORY_LIMIT = 96 * MIB
OUTPUT_LIMIT = 8 * MIB
REQUEST_MEMORY = 256 * MIB
MAX_CONNECTIONS = 512
CLIENT_TIMEOUT_SECONDS = 3
FLAGS = {
    "--jobs": JOBS,
    "--time-limit": "200ms",
    "--memory-limit": MEMORY_LIMIT,
    "--output-limit": OUTPUT_LIMIT,
    "--request-memory": REQUEST_MEMORY,
    "--max-connections": MAX_CONNECTIONS,
    "--client-timeout": CLIENT_TIMEOUT_SECONDS,
    "--storage-quota": "1GiB",
}
REFUSAL_FLAGS = {
    413: (b"--request-memory",),
    429: (b"--attempts-per-hour",),
    503: (b"--request-memory", b"--queue", b"--max-connections"),
    504: (b"--request-memory", b"--queue", b"--max-connections", b"compile_timeout"),
    507: (b"--storage-quota",),
}


def compute_memory_bound(idle_bytes: int, session_count: int) -> int:
    """The formula in docs/server.md, with a tighter sandbox term: no stacks, pipes or caches."""
    job_bytes = 2 * (MEMORY_LIMIT + 64 * MIB) + 2 * OUTPUT_LIMIT
    connection_bytes = MAX_CONNECTIONS * (128 << 10)
    return idle_bytes + REQUEST_MEMORY + connection_bytes + JOBS * job_bytes + (session_count << 10)


class RefusedError(Exception):
    """The server refused a request, and named the flag of the limit."""


async def call_or_raise_refusal(client: Client, path: str, body: Json | str | None = None) -> Any:
    client.send_request(path, body)
    status, reply = await client.read_response()
    if any(flag in reply for flag in REFUSAL_FLAGS.get(status, ())):
        raise RefusedError(status)
    assert status == 200, (status, reply[:300])
    return json.loads(reply)


async def fetch_one_file_repeatedly(client: Client, random: Random) -> None:
    names = random.choice([["a"] * 100, ["./" * count + "a" for count in range(100)]])
    code = "open('a', 'wb').write(bytes(6 << 20))"
    body = {"code": code, "language": "python", "fetch_files": names}
    assert (await call_or_raise_refusal(client, "/run_code", body))["files"] == {
        "a": "A" * (8 * MIB)
    }


async def leave_reply_unread(client: Client, random: Random) -> None:
    byte = random.choice([0, 255])
    client.send_request(
        "/run", {"source": f"import os; os.write(1, bytes([{byte}]) * {OUTPUT_LIMIT})"}
    )
    await asyncio.sleep(2 * CLIENT_TIMEOUT_SECONDS * random.random())


async def read_large_reply(client: Client, random: Random) -> None:
    length = random.randrange(OUTPUT_LIMIT)
    reply = await call_or_raise_refusal(client, "/run", {"source": f"print('x' * {length})"})
    assert reply["stdout"] == "x" * length + "\n"


async def leave_body_unfinished(client: Client, random: Random) -> None:
    head = f"POST /run HTTP/1.1\r\n{client.headers}Content-Length: {60 * MIB}\r\n\r\n"
    client.writer.write(head.encode() + b" " * random.randrange(40 * MIB))
    # A server that has refused the body resets the connection if the rest takes long to arrive.
    with suppress(ConnectionError):
        status, reply = await client.read_response()
        assert status in (408, 503), reply


async def leave_message_unfinished(client: Client, random: Random) -> None:
    upgrade = (
        "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
        f"Sec-WebSocket-Key: {'A' * 22}==\r\n"
    )
    client.writer.write(f"GET /ws HTTP/1.1\r\n{client.headers}{upgrade}\r\n".encode())
    status = int((await client.reader.readuntil(b"\r\n\r\n")).split()[1])
    if status == 503:
        raise RefusedError(status)
    assert status == 101, status
    header = b"\x81\xff" + struct.pack(">Q", 60 * MIB) + bytes(4)
    client.writer.write(header + b" " * random.randrange(40 * MIB))
    with suppress(ConnectionError):
        close_frame = await client.reader.read()
        assert b"--client-timeout" in close_frame or b"--request-memory" in close_frame, close_frame


async def repeat_long_prompt(client: Client, random: Random) -> None:
    prompt = f"#{'x' * MIB}\ndef f():\n"
    problem = {"entry_point": "f", "prompt": prompt, "tests": ["assert f() == 1"]}
    await call_or_raise_refusal(
        client, "/grade", {"problem": problem, "samples": [{"completion": ""}] * 1000}
    )
    raise AssertionError("1 GiB of programs was accepted")


PACKED_TESTS = base64.b64encode(
    zlib.compress(b"X" + struct.pack("<I", 256 * MIB) + bytes(256 * MIB))
)


async def send_compressed_problem(client: Client, random: Random) -> None:
    problem = {"public_test_cases": "[]", "private_test_cases": PACKED_TESTS.decode()}
    await call_or_raise_refusal(client, "/grade", {"problem": problem, "solution": ""})
    raise AssertionError("256 MiB of packed tests was accepted")


async def replay_many_items(client: Client, random: Random) -> None:
    reset = await call_or_raise_refusal(client, "/reset", {"task_id": "add"})
    step = {"session_id": reset["session_id"], "action": {"x": [[0]] * 20_000}}
    step_count = random.randint(1, 12)
    for _ in range(step_count):
        await call_or_raise_refusal(client, "/step", step)
    assert (
        len((await call_or_raise_refusal(client, f"/replay/{reset['episode_id']}"))["steps"])
        == step_count
    )


async def raise_checker_limits(client: Client, random: Random) -> None:
    source = random.choice(["data = b'x' * (512 << 20)", "while True: pass"])
    checker = {"source": f"{source}\nexit(42)", "time_limit": "24h", "memory_limit": "4GiB"}
    problem = {"tests": [{"input": "", "output": ""}], "checker": checker}
    assert (await call_or_raise_refusal(client, "/grade", {"problem": problem, "solution": ""}))[
        "verdict"
    ] == "error"


async def probe_hidden_tests(client: Client, random: Random) -> None:
    # The last of the hostile programs does not compile, which a token may learn.
    samples = [{"solution": source} for source, _ in random.sample(soak.HOSTILE_SAMPLES[:-1], 2)]
    for result in (
        await call_or_raise_refusal(client, "/grade", {"task_id": "add", "samples": samples})
    )["results"]:
        assert (result["verdict"], result["tests"]) == ("wrong_answer", []), result


async def abandon_queued_jobs(client: Client, random: Random) -> None:
    async with AsyncExitStack() as stack:
        for _ in range(20):
            other = await stack.enter_async_context(client.copy())
            other.send_request("/run", {"source": "while True: pass", "stdin": "x" * MIB})
        await asyncio.sleep(random.random())


async def leave_heads_unfinished(client: Client, random: Random) -> None:
    async with AsyncExitStack() as stack:
        for _ in range(40):
            other = await stack.enter_async_context(client.copy())
            other.writer.write(b"GET /health HTTP/1.1\r\nPadding: " + b"x" * 30_000)
        await asyncio.sleep(random.random())


HOSTILE_VISITS: list[Visit] = [
    fetch_one_file_repeatedly,
    leave_reply_unread,
    read_large_reply,
    leave_body_unfinished,
    leave_message_unfinished,
    repeat_long_prompt,
    send_compressed_problem,
    replay_many_items,
    raise_checker_limits,
    probe_hidden_tests,
    abandon_queued_jobs,
    leave_heads_unfinished,
]
ORDINARY_VISITS: list[Visit] = [
    soak.run_code_episode,
    soak.run_lab_episode,
    soak.grade_hostile_sample,
    soak.grade_function_sample,
    soak.list_sessions,
]


async def run_mix(server: Server, seconds: float) -> bool:
    counts, failures = Counter[str](), Counter[str]()
    async with Client(server, "user") as client:
        for visit in ORDINARY_VISITS:
            await visit(client, Random(0))
    Path(f"/proc/{server.pid}/clear_refs").write_text("5")
    idle_bytes, end_time = server.read_status("VmRSS") << 10, time.monotonic() + seconds

    async def repeat_visits(token: str, visits: list[Visit], random: Random) -> None:
        while time.monotonic() < end_time:
            visit = random.choice(visits)
            try:
                async with Client(server, token) as client:
                    await asyncio.wait_for(visit(client, random), 120)
                counts[f"{visit.__name__}: completed"] += 1
            except RefusedError as refusal:
                counts[f"{visit.__name__}: {refusal}"] += 1
            except Exception as error:
                failures[f"{visit.__name__}: {error!r:.300}"] += 1

    clients = [("user", ORDINARY_VISITS)] * 2
    clients += [("first", HOSTILE_VISITS), ("second", HOSTILE_VISITS)] * 5
    await asyncio.gather(
        *(repeat_visits(*client, Random(seed)) for seed, client in enumerate(clients))
    )
    session_count = 0
    for token in ("user", "first", "second"):
        async with Client(server, token) as client:
            session_count += (await client.request_json("/sessions"))["total"]
    peak_bytes, bound = (
        server.read_status("VmHWM") << 10,
        compute_memory_bound(idle_bytes, session_count),
    )
    for name, count in sorted(counts.items()):
        print(f"{count:7} {name}")
    for name, count in failures.most_common(20):
        print(f"{count:7} INCORRECT {name}")
    print(
        f"{counts.total() + failures.total()} visits, {failures.total()} incorrect; memory: idle"
        f" {idle_bytes // MIB} MiB, peak {peak_bytes // MIB} MiB, bound {bound // MIB} MiB"
    )
    return not failures and peak_bytes <= bound


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--seconds", type=float, default=600)
    args = parser.parse_args()
    flags = [part for flag in FLAGS.items() for part in flag]
    with serve_with_tokens(args.binary, TOKENS, *flags) as server:
        sys.exit(0 if asyncio.run(run_mix(server, args.seconds)) else 1)


if __name__ == "__main__":
    main()
