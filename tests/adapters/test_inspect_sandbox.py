"""The sandbox, in a real evaluation with a scripted model, and through its own interface."""

import asyncio

import pytest
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import bash, python
from inspect_ai.util import OutputLimitExceededError, SandboxUserUnsupportedError

from gradebox.adapters.inspect_sandbox import GradeboxConfig, GradeboxSandbox

MODEL = "mockllm/model"
SCRIPT = """import atexit, os, sys
atexit.register(print, "end")
print(sys.argv, __name__, os.getcwd(), os.environ["KEY"], input())
sys.exit(3)"""


def test_an_agent_uses_inspects_own_tools(tmp_path):
    calls = [
        ("python", {"code": "import os; os.mkdir('out'); x = 1"}),
        ("python", {"code": "f = open('out/n', 'w'); f.write(str(2 * int(open('n').read()))); x"}),
        ("bash", {"command": "python3 -c \"print(open('out/n').read())\""}),
        ("bash", {"command": "python3 -c 1 | cat"}),
        ("python", {"code": "while True: pass"}),
    ]
    outputs = [ModelOutput.for_tool_call(MODEL, *call) for call in calls]
    outputs.append(ModelOutput.from_content(MODEL, "42"))
    for output in outputs:
        # Otherwise the mock model downloads a tokenizer to count tokens.
        output.usage = ModelUsage()
    config = GradeboxConfig(time_limit="200ms")
    task = Task(
        [Sample("Double the number in n.", target="42", files={"n": "21"})],
        solver=[use_tools(python(), bash()), generate()],
        scorer=includes(),
        sandbox=("gradebox", config),
    )
    model = get_model(MODEL, custom_outputs=outputs)
    [log] = eval(task, model, log_dir=str(tmp_path), display="none")
    assert log.status == "success", log.error
    assert read_eval_log(log.location).eval.sandbox.config == config
    _, failed, printed, refused, timed_out = (
        m for m in log.samples[0].messages if m.role == "tool"
    )
    assert failed.text.startswith('Traceback (most recent call last):\n  File "<stdin>", line 1')
    assert "NameError: name 'x'" in failed.text
    assert printed.text == "42\n"
    assert "this sandbox has no shell" in refused.text
    assert timed_out.error.type == "timeout"


def test_commands_and_files_follow_the_interface():
    async def use_sandbox():
        sandbox = GradeboxSandbox(GradeboxConfig())
        await sandbox.write_file("/project/main.py", SCRIPT)
        result = await sandbox.exec(
            ["python", "-u", "main.py", "a"], "in", "/project", {"KEY": "v"}
        )
        assert result.stdout == "['main.py', 'a'] __main__ /project v in\nend\n", result
        assert (result.success, result.returncode) == (False, 3)

        await sandbox.write_file("test_a.py", "def test_a(): pass\r\ndef test_b(): assert 0\r\n")
        result = await sandbox.exec(["bash", "-c", "pytest -q test_a.py"])
        assert (result.returncode, "1 failed, 1 passed" in result.stdout) == (1, True), result
        assert (await sandbox.read_file("test_a.py")).endswith("\r\n")
        assert await sandbox.read_file("/project/main.py", text=False) == SCRIPT.encode()
        assert (await sandbox.exec(["ls"])).returncode == 127

        with pytest.raises(FileNotFoundError, match="absent"):
            await sandbox.read_file("absent")
        with pytest.raises(IsADirectoryError, match="project"):
            await sandbox.write_file("/project", "")
        with pytest.raises(OutputLimitExceededError):
            await sandbox.exec(["python3", "-c", "print('a' * (11 << 20))"])
        with pytest.raises(SandboxUserUnsupportedError):
            await sandbox.exec(["python3"], user="root")

    asyncio.run(use_sandbox())
