#!/usr/bin/env python3
"""Times the installed Python package: one run, a batch, a batch of rewards, and Ray.

SHARED holds data/contest/{problems,samples,reference}.jsonl.gz. The part `run` needs pyeryx, and
the part `ray` needs Ray.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from contest import MAX_LIGHT_MS, TIME_LIMIT_SECONDS, read_jsonl

import gradebox

HELLO = "print(1)"
ROLLOUT_COUNT = 512


def measure_medians(rounds: int, *calls: Callable[[], object]) -> list[float]:
    """Returns each call's median seconds. The calls alternate, so that load affects all equally."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(rounds):
        for call, seconds in zip(calls, times):
            start_time = time.perf_counter()
            call()
            seconds.append(time.perf_counter() - start_time)
    return list(map(statistics.median, times))


def time_in_new_interpreter(statement: str) -> float:
    """Returns the median seconds that `statement` takes at the start of a new interpreter."""
    script = f"import time; t = time.perf_counter(); {statement}; print(time.perf_counter() - t)"
    command = [sys.executable, "-c", script]
    return statistics.median(float(subprocess.check_output(command)) for _ in range(11))


class Benchmark:
    def __init__(self, shared: Path, temporary_directory: Path) -> None:
        data = shared / "data" / "contest"
        self.problems = data / "problems.jsonl.gz"
        self.samples = read_jsonl(data / "samples.jsonl.gz")
        self.light = [
            sample
            for sample, native in zip(self.samples, read_jsonl(data / "reference.jsonl.gz"))
            if max(filter(None, native["cpu_ms"]), default=0) <= MAX_LIGHT_MS
        ]
        self.light_file = temporary_directory / "light.jsonl"
        self.light_file.write_text("".join(json.dumps(sample) + "\n" for sample in self.light))

    def measure_start(self) -> None:
        first = f"import gradebox; gradebox.run({HELLO!r})"
        print(f"import gradebox        {time_in_new_interpreter('import gradebox') * 1e3:8.2f} ms")
        print(f"  and a first run      {time_in_new_interpreter(first) * 1e3:8.2f} ms")

    def measure_run(self) -> None:
        import eryx

        reused = eryx.Sandbox()
        native = [sys.executable, "-I", "-S", "-c", HELLO]
        # Each of pyeryx's `execute` calls has fresh state, even in a reused sandbox.
        runs: dict[str, Callable[[], str | bytes]] = {
            "gradebox.run": lambda: gradebox.run(HELLO).stdout,
            "pyeryx, sandbox kept": lambda: reused.execute(HELLO).stdout,
            "pyeryx, new sandbox": lambda: eryx.Sandbox().execute(HELLO).stdout,
            "subprocess": lambda: subprocess.check_output(native),
        }
        times = {}
        for name, run in runs.items():
            assert int(run()) == 1
            [times[name]] = measure_medians(300, run)
            ratio = times[name] / times["gradebox.run"]
            print(f"{name:22} {times[name] * 1e3:8.3f} ms, {ratio:.1f}x as long")

    def measure_batch(self) -> None:
        results_path = self.light_file.with_name("results.jsonl")
        command = [sys.executable, "-m", "gradebox", "grade", self.problems, self.light_file]
        command += ["--time-limit", str(TIME_LIMIT_SECONDS), "--out", results_path, "--overwrite"]
        script = (
            "import gradebox, sys; "
            "samples = gradebox.load_samples(*sys.argv[1:]); "
            f"gradebox.grade_many(samples, time_limit={TIME_LIMIT_SECONDS})"
        )
        cli_seconds, api_seconds = measure_medians(
            3,
            lambda: subprocess.run(list(map(str, command)), check=True, capture_output=True),
            lambda: subprocess.check_call(
                [sys.executable, "-c", script, self.problems, self.light_file]
            ),
        )
        print(f"{len(self.light)} light samples, whole processes")
        print(f"  gradebox grade       {cli_seconds:8.2f} s")
        print(
            f"  grade_many           {api_seconds:8.2f} s, {api_seconds / cli_seconds:.2f}x as long"
        )

    def measure_rewards(self) -> None:
        tests = {problem["task_id"]: problem["tests"] for problem in read_jsonl(self.problems)}
        reward = gradebox.reward_function(time_limit=TIME_LIMIT_SECONDS)
        for kind, samples in (("light", self.light), ("all", self.samples)):
            chosen = random.Random(0).sample(samples, ROLLOUT_COUNT)
            replies = [f"```python\n{sample['solution']}\n```" for sample in chosen]
            column = [tests[sample["task_id"]] for sample in chosen]
            start_time = time.perf_counter()
            passed = reward(replies, tests=column).count(1.0)
            seconds = time.perf_counter() - start_time
            print(f"{ROLLOUT_COUNT} rollouts of {kind:6} {seconds:8.2f} s, {passed} rewarded")

    def measure_ray(self) -> None:
        from local_ray import local_cluster

        from gradebox.ray import Cluster

        pairs = gradebox.load_samples(self.problems, self.light_file)
        node_count = 2
        with local_cluster(node_count), Cluster() as cluster:
            local_results = gradebox.grade_many(
                pairs, jobs=node_count, time_limit=TIME_LIMIT_SECONDS
            )
            assert cluster.grade_many(pairs, time_limit=TIME_LIMIT_SECONDS) == local_results
            local_seconds, cluster_seconds = measure_medians(
                3,
                lambda: gradebox.grade_many(pairs, jobs=node_count, time_limit=TIME_LIMIT_SECONDS),
                lambda: cluster.grade_many(pairs, time_limit=TIME_LIMIT_SECONDS),
            )
        overhead = (cluster_seconds - local_seconds) / len(pairs)
        print(f"{len(pairs)} light samples, {node_count} jobs")
        print(f"  in this process      {local_seconds:8.2f} s")
        print(
            f"  on {node_count} nodes of Ray    {cluster_seconds:8.2f} s, "
            f"{overhead * 1e3:+.3f} ms a sample"
        )


def main() -> None:
    parts = ["start", "run", "batch", "rewards", "ray"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    args = parser.parse_args()
    print(f"Python {sys.version.split()[0]}, {os.cpu_count()} cores")
    gradebox.run(HELLO)
    with tempfile.TemporaryDirectory() as temporary_directory:
        bench = Benchmark(args.shared, Path(temporary_directory))
        for part in args.only:
            getattr(bench, f"measure_{part}")()


if __name__ == "__main__":
    main()
