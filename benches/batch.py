"""Times `gradebox grade` on many distinct small samples, and measures its memory. Linux only.

    python benches/batch.py GRADEBOX [SAMPLES...]

The driver's share is the CPU time of the main thread, which reads the samples, submits them to the
workers and writes the results, over that of the whole process.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TASK_COUNT = 1000


def read_cpu_seconds(stat: Path) -> float:
    fields = stat.read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure_batch(binary: Path, directory: Path, sample_count: int) -> str:
    with (directory / "samples.jsonl").open("w") as file:
        for index in range(sample_count):
            solution = f"a, b = input().split()\nprint(int(a) + int(b))  # {index}"
            print(json.dumps({"task_id": str(index % TASK_COUNT), "solution": solution}), file=file)
    arguments = "grade problems.jsonl samples.jsonl --out results.jsonl --overwrite --json"
    start_time = time.perf_counter()
    with subprocess.Popen(
        [binary, *arguments.split()], cwd=directory, stdout=subprocess.PIPE
    ) as child:
        # The process has exited but is not reaped, so its threads' times can still be read.
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        wall = time.perf_counter() - start_time
        driver = read_cpu_seconds(Path(f"/proc/{child.pid}/task/{child.pid}/stat"))
        usage = os.wait4(child.pid, 0)[2]
        assert json.loads(child.communicate()[0])["verdicts"] == {"accepted": sample_count}
    return (
        f"{sample_count:>9,} samples: {wall:6.1f} s, {sample_count / wall:6,.0f} a second, "
        f"peak {usage.ru_maxrss / 1000:4.0f} MB, "
        f"driver {driver / sample_count * 1e6:.1f} us a sample "
        f"({driver / (usage.ru_utime + usage.ru_stime):.1%} of the CPU time)"
    )


def main() -> None:
    binary = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        tests = [{"input": "1 2\n", "output": "3\n"}]
        problems = (
            json.dumps({"task_id": str(task), "tests": tests}) for task in range(TASK_COUNT)
        )
        (directory / "problems.jsonl").write_text("\n".join(problems))
        measure_batch(binary, directory, TASK_COUNT)
        for sample_count in map(int, sys.argv[2:] or ["100000"]):
            print(measure_batch(binary, directory, sample_count), flush=True)


if __name__ == "__main__":
    main()
