"""One token's latency while another floods the server.

    python benches/fairness.py target/release/gradebox [--seconds 10] [--jobs N]

The flooding token keeps more infinite loops in flight than the queue holds, through each route
in turn. The exit status is 1 if the other token is refused, or if its p95 latency exceeds twice
its idle p95 plus the duration of one of those jobs. It needs Linux.
"""

import argparse
import asyncio
import os
import random
import resource
import sys
import time
from collections import Counter
from collections.abc import Callable
from statistics import median, quantiles

from loopback import Client, Json, Server, serve_with_tokens

TOKENS = "flooder flooder grader\nuser user"
TIME_LIMIT = "20ms"
FLOOD_CONNECTION_COUNT = 1100
INFINITE_LOOP = "while True: pass"

FLOOD_BODIES: dict[str, Callable[[int], Json]] = {
    "/run": lambda _: {"source": INFINITE_LOOP},
    "/step": lambda index: {
        "session_id": f"s{index}",
        "action": {"action_type": "run", "code": INFINITE_LOOP},
    },
    "/grade": lambda _: {"task_id": "add", "samples": [{"solution": INFINITE_LOOP}] * 20},
}


async def measure_latencies(server: Server, seconds: float) -> list[float]:
    """The seconds that each of the ordinary token's short runs takes."""
    latencies: list[float] = []
    end_time, generator = time.monotonic() + seconds, random.Random(1)
    async with Client(server, "user") as client:
        while time.monotonic() < end_time or len(latencies) < 20:
            # Without a pause, each request would arrive at the same point of a flooding job.
            await asyncio.sleep(generator.random() / 20)
            start_time = time.perf_counter()
            reply = await client.request_json("/run", {"source": f"print({len(latencies)})"})
            assert reply["stdout"] == f"{len(latencies)}\n", reply
            latencies.append(time.perf_counter() - start_time)
    return latencies


async def measure_job_seconds(server: Server, jobs: int) -> float:
    """The median duration of one flooding job while all `jobs` workers are busy."""

    async def time_job() -> float:
        async with Client(server, "flooder") as client:
            start_time = time.perf_counter()
            await client.request_json("/run", {"source": INFINITE_LOOP})
            return time.perf_counter() - start_time

    rounds = [await asyncio.gather(*(time_job() for _ in range(jobs))) for _ in range(5)]
    return median(map(max, rounds))


async def flood_route(server: Server, path: str, index: int, statuses: Counter[int]) -> None:
    async with Client(server, "flooder") as client:
        while True:
            client.send_request(path, FLOOD_BODIES[path](index))
            status, body = await client.read_response()
            assert status in (200, 503), body
            statuses[status] += 1
            if status == 503:
                await asyncio.sleep(1)


def get_p95(latencies: list[float]) -> float:
    return quantiles(latencies, n=20, method="inclusive")[-1]


async def run_benchmark(server: Server, seconds: float, jobs: int) -> bool:
    async with Client(server, "flooder") as client:
        for index in range(FLOOD_CONNECTION_COUNT):
            await client.request_json("/reset", {"session_id": f"s{index}", "task_id": "add"})
    job_seconds = await measure_job_seconds(server, jobs)
    idle_p95 = get_p95(await measure_latencies(server, seconds / 2))
    target = 2 * idle_p95 + job_seconds
    print(f"idle p95 {idle_p95 * 1000:.1f} ms, one job {job_seconds * 1000:.1f} ms")
    is_within_target = True
    for path in FLOOD_BODIES:
        statuses = Counter[int]()
        async with asyncio.TaskGroup() as group:
            indices = range(FLOOD_CONNECTION_COUNT)
            tasks = [
                group.create_task(flood_route(server, path, index, statuses)) for index in indices
            ]
            await asyncio.sleep(1)
            latencies = await measure_latencies(server, seconds)
            for task in tasks:
                task.cancel()
        is_within_target &= get_p95(latencies) <= target
        print(
            f"flood of {path}: p95 {get_p95(latencies) * 1000:.1f} ms of {len(latencies)} requests,"
            f" target {target * 1000:.1f} ms; the flooder's statuses: {dict(statuses)}"
        )
        await asyncio.sleep(1)
    return is_within_target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--seconds", type=float, default=10, help="the duration of each flood")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    args = parser.parse_args()
    _, max_descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max_descriptors, max_descriptors))
    flags = ("--jobs", args.jobs, "--time-limit", TIME_LIMIT, "--max-rounds", 10_000)
    with serve_with_tokens(args.binary, TOKENS, *flags) as server:
        sys.exit(0 if asyncio.run(run_benchmark(server, args.seconds, args.jobs)) else 1)


if __name__ == "__main__":
    main()
