"""Generated programs behave identically with and without the JIT compiler.

JIT_SEED_COUNT sets the number of programs.
"""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

import pytest
from hot_programs import ProgramGenerator

SEED_COUNT = int(os.environ.get("JIT_SEED_COUNT", "6"))
COMPARED_FIELDS = ["termination", "exit_code", "stdout", "stderr"]


def run_program(path: Path, jit_mode: str) -> Any:
    command = [os.environ["GRADEBOX_BIN"], "run", str(path), "--json"]
    environment = {**os.environ, "GRADEBOX_JIT": jit_mode}
    process = subprocess.run(command, env=environment, input=b"", capture_output=True, check=False)
    return json.loads(process.stdout)


@pytest.mark.parametrize("seed", range(SEED_COUNT))
def test_compiled_code_matches_the_interpreter(tmp_path, seed):
    path = tmp_path / "program.py"
    path.write_text(ProgramGenerator(seed).generate_program())
    expected, actual = run_program(path, "off"), run_program(path, "eager")
    assert expected["stdout"]
    for field in COMPARED_FIELDS:
        assert actual[field] == expected[field]
