"""Generated programs print in the guest exactly what they print on native CPython 3.13.

Line N of native.txt holds the output of the program with seed N. After a change to the generator,
run this file with a native CPython 3.13, and with benches/ on PYTHONPATH, to write it again.
"""

import json
import os
import subprocess
from pathlib import Path

from random_programs import format_problem, generate_program, run_natively

NATIVE_OUTPUTS = Path(__file__).with_name("native.txt")
PROGRAM_COUNT = 100


def test_generated_programs_print_what_native_cpython_does(tmp_path):
    outputs = NATIVE_OUTPUTS.read_text().splitlines()
    (tmp_path / "problems").write_text(
        "\n".join(map(format_problem, range(PROGRAM_COUNT), outputs))
    )
    command = [os.environ["GRADEBOX_BIN"], "grade", "problems", "--out", "results"]
    subprocess.run(command, cwd=tmp_path, check=True)
    results = [json.loads(line) for line in (tmp_path / "results").read_text().splitlines()]
    assert len(results) == PROGRAM_COUNT
    assert {row["task_id"]: row["verdict"] for row in results if not row["passed"]} == {}


if __name__ == "__main__":
    lines = [
        " ".join(run_natively(generate_program(seed)).split()) + "\n"
        for seed in range(PROGRAM_COUNT)
    ]
    NATIVE_OUTPUTS.write_text("".join(lines))
