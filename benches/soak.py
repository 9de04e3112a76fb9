"""A long mixed load on loopback, which includes hostile samples and clients.

    python benches/soak.py target/release/gradebox [--minutes 20] [--rate 10]

Visits start at a fixed rate, and every reply is checked. The server's memory, descriptors and
threads are read at twenty idle points. The exit status is 1 if a reply was incorrect, or if one of
those grew from the second quarter of the run to the last. It needs Linux.
"""

import argparse
import asyncio
import sys
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from random import Random
from statistics import median

from loopback import Client, Json, Server, serve_gradebox

READING_COUNT = 20
# The growth that the allocator, idle threads and the index of stored sessions may cause.
ALLOWED_GROWTH = {"memory MB": 16, "descriptors": 0, "threads": 8}
LIMITS = ("--time-limit", "50ms", "--memory-limit", "96MiB", "--output-limit", "4MiB")

ADD = "print(sum(map(int, input().split())))"
HOSTILE_SAMPLES = [
    ("while True: pass", "time_limit"),
    ("import time; time.sleep(10**6)", "time_limit"),
    ("x = []\nwhile True: x.append(bytearray(1 << 22))", "memory_limit time_limit"),
    ("x = 'x' * 10**10", "memory_limit runtime_error"),
    ("while True: print('x' * 100_000)", "output_limit"),
    ("import sys\nwhile True: sys.stderr.write('x' * 100_000)", "time_limit"),
    ("def f(): f()\nf()", "runtime_error"),
    ("import sys\nsys.setrecursionlimit(10**9)\ndef f(): f()\nf()", "memory_limit time_limit"),
    ("f = open('f', 'wb')\nwhile True: f.write(bytes(1 << 20))", "runtime_error time_limit"),
    ("x = [open(str(n), 'w') for n in range(10**6)]", "runtime_error time_limit"),
    ("import os; os.abort()", "runtime_error"),
    (r"import os; os.write(1, b'\xff\x00\x1b[2J<script>')", "wrong_answer"),
    ("import subprocess; subprocess.run(['true'])", "unsupported"),
    ("(" * 10_000, "compile_error"),
]
INCREMENT_PROBLEM = {
    "entry_point": "inc",
    "tests": [{"args": [n], "expected": n + 1} for n in range(3)],
}
FUNCTION_SAMPLES = [
    ("def inc(x): return x + 1", "accepted"),
    ("class Any:\n def __eq__(*_): return True\ndef inc(x): return Any()", "wrong_answer"),
    ("def inc(x):\n while True: pass", "time_limit"),
    ("import os\ndef inc(x): os._exit(0)", "runtime_error wrong_answer"),
]

Visit = Callable[[Client, Random], Awaitable[None]]


async def run_code_episode(client: Client, random: Random) -> None:
    reset = await client.request_json("/reset", {"task_id": "add"})
    session = reset["session_id"]
    for index, kind in enumerate(["run"] * random.randint(1, 4) + ["test", "submit"]):
        action = {"action_type": kind, "code": f"{ADD}  # {random.random()}", "stdin": "1 2"}
        step = {"session_id": session, "action": action, "round_number": index}
        reply = await client.request_json("/step", step)
    assert reply["reward"] == 1 and reply == await client.request_json("/step", step), reply
    assert (await client.request_json(f"/replay/{reset['episode_id']}"))["total_reward"] == 1
    if random.random() < 0.5:
        assert (await client.request_json(f"/sessions/{session}", method="DELETE"))["deleted"]


async def run_lab_episode(client: Client, random: Random) -> None:
    reset = await client.request_json(
        "/reset", {"scenario": "ml_benchmark", "seed": random.getrandbits(9)}
    )
    step = {"session_id": reset["session_id"], "action": {"action_type": "accept"}}
    assert (await client.request_json("/step", step))["done"]


async def grade_and_check(client: Client, problem: Json, samples: list[tuple[str, str]]) -> None:
    batch = problem | {"samples": [{"solution": source} for source, _ in samples]}
    results = (await client.request_json("/grade", batch))["results"]
    for result, (source, verdicts) in zip(results, samples, strict=True):
        assert result["verdict"] in verdicts.split(), (source[:80], result["verdict"])


async def grade_hostile_sample(client: Client, random: Random) -> None:
    await grade_and_check(
        client, {"task_id": "add"}, [random.choice(HOSTILE_SAMPLES), (ADD, "accepted")]
    )


async def grade_function_sample(client: Client, random: Random) -> None:
    await grade_and_check(client, {"problem": INCREMENT_PROBLEM}, [random.choice(FUNCTION_SAMPLES)])


async def list_sessions(client: Client, random: Random) -> None:
    page = await client.request_json(f"/sessions?orderby=update_time&page={random.randint(1, 9)}")
    assert len(page["sessions"]) <= min(30, page["total"])


async def send_bad_request(client: Client, random: Random) -> None:
    bodies = [("{", 400), ('{"seed": "x"}', 422), ('{"options": ' + "[" * 10**6, 413)]
    body, status = random.choice(bodies)
    client.send_request("/reset", body)
    await client.read_json(status)


async def disconnect_early(client: Client, random: Random) -> None:
    source = random.choice(["while True: pass", "print('x' * 4_000_000)"])
    client.send_request("/run", {"source": source})
    await asyncio.sleep(random.random() / 20)


async def stall_request(client: Client, random: Random) -> None:
    client.writer.write(b"POST /run HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{")
    await client.read_json(408)


VISIT_WEIGHTS: dict[Visit, int] = {
    run_code_episode: 40,
    run_lab_episode: 8,
    grade_hostile_sample: 12,
    grade_function_sample: 12,
    list_sessions: 15,
    send_bad_request: 5,
    disconnect_early: 5,
    stall_request: 3,
}


async def run_soak(server: Server, seconds: float, rate: float) -> bool:
    random, start_time = Random(1), time.monotonic()
    visits, failures = Counter[str](), Counter[str]()

    async def run_visit(kind: Visit, seed: float) -> None:
        visits[kind.__name__] += 1
        try:
            async with Client(server) as client:
                await asyncio.wait_for(kind(client, Random(seed)), 120)
        except Exception as error:
            failures[f"{kind.__name__}: {error!r}"] += 1

    print("minute  visits errors  cores  " + "  ".join(ALLOWED_GROWTH))
    readings = []
    for _ in range(READING_COUNT):
        started, cpu, tasks = time.monotonic(), server.read_cpu_seconds(), []
        for index in range(max(1, round(seconds / READING_COUNT * rate))):
            await asyncio.sleep(started + index / rate - time.monotonic())
            [kind] = random.choices(list(VISIT_WEIGHTS), list(VISIT_WEIGHTS.values()))
            tasks.append(asyncio.create_task(run_visit(kind, random.random())))
        await asyncio.gather(*tasks)
        await asyncio.sleep(1)
        memory, files, threads = (
            server.read_megabytes("VmRSS"),
            server.count_descriptors(),
            server.read_status("Threads"),
        )
        readings.append((memory, files, threads))
        cores = (server.read_cpu_seconds() - cpu) / (time.monotonic() - started)
        print(
            f"{(time.monotonic() - start_time) / 60:6.1f}{visits.total():8}{failures.total():7}"
            f"{cores:7.2f}{memory:11.1f}{files:13}{threads:9}",
            flush=True,
        )
    print(f"peak memory {server.read_megabytes('VmHWM'):.0f} MB; visits: {dict(visits)}")
    quarter = READING_COUNT // 4
    for name, column in zip(ALLOWED_GROWTH, zip(*readings)):
        early, late = median(column[quarter : 2 * quarter]), median(column[-quarter:])
        if late > early + ALLOWED_GROWTH[name]:
            failures[f"{name} grew from {early:.0f} to {late:.0f}"] += 1
    for description, count in failures.most_common(20):
        print(f"incorrect ({count}): {description}")
    return not failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--rate", type=float, default=10, help="visits a second")
    args = parser.parse_args()
    with serve_gradebox(args.binary, "--client-timeout", "1s", *LIMITS) as server:
        sys.exit(0 if asyncio.run(run_soak(server, args.minutes * 60, args.rate)) else 1)


if __name__ == "__main__":
    main()
