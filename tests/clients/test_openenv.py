"""Tests the server with OpenEnv's client and validator."""

import asyncio
import json
import subprocess
import sys
import time
from pathlib import Path

import pytest
import requests
from openenv.core import GenericEnvClient
from openenv.core.env_server.mcp_types import CallToolAction, ListToolsAction
from openenv.core.env_server.types import ResetRequest, StepRequest, StepResponse
from openenv.core.mcp_client import MCPToolClient
from websockets.sync.client import connect

ADD_SOLUTION = "print(sum(map(int, input().split())))"
INFINITE_LOOP_ACTION = {"action_type": "run", "code": "while True: pass"}


def wait_for_metric(url, metric):
    deadline = time.monotonic() + 30
    while f"\ngradebox_{metric}\n" not in requests.get(f"{url}/metrics").text:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_the_validator_passes(start_server):
    command = [
        Path(sys.executable).with_name("openenv"),
        "validate",
        "--url",
        start_server(),
        "--json",
    ]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert report["passed"] and all(criterion["passed"] for criterion in report["criteria"])


def test_the_client_completes_code_episodes_which_are_stored(start_server):
    url = start_server()
    with GenericEnvClient(base_url=url).sync() as env:
        for code, reward in [("print(3)", 0), (ADD_SOLUTION, 1)]:
            reset = env.reset(task_id="add", episode_id="proposed")
            assert reset.observation["round_number"] == 0 and not reset.done
            run_result = env.step(
                {"action_type": "run", "code": ADD_SOLUTION, "stdin": "40 2", "metadata": {}}
            )
            assert (
                "42" in run_result.observation["feedback"]
                and run_result.metadata["stdout"] == "42\n"
            )
            assert "action_type" in env.step({"code": code}).metadata["error"]
            submitted = env.step({"action_type": "submit", "code": code})
            assert (submitted.reward, submitted.done) == (reward, True)
            state = env.state()
            assert (state["episode_id"], state["step_count"]) == (reset.metadata["episode_id"], 3)
    assert requests.get(f"{url}/replay/{state['episode_id']}").json()["total_reward"] == 1
    assert requests.get(f"{url}/sessions").json()["total"] == 1


def test_concurrent_lab_episodes_get_the_same_reward(start_server):
    url = start_server()

    async def run_episode():
        async with GenericEnvClient(base_url=url) as env:
            await env.reset(scenario="finance_trading", difficulty="medium", seed=5)
            proposal = {"action_type": "propose_protocol", "sample_size": 999, "duration_days": 9}
            result = await env.step(proposal)
            message = result.observation["scientist"]["conversation_history"][-1]
            await env.step({"action_type": "revise_protocol", **message["suggestion"]})
            final_result = await env.step({"action_type": "accept"})
            assert (
                final_result.done and final_result.metadata["reward_breakdown"]["feasibility"] == 1
            )
            return final_result.reward

    async def run_episodes():
        return await asyncio.gather(*(run_episode() for _ in range(8)))

    [reward] = set(asyncio.run(run_episodes()))
    assert reward > 0


def test_pings_are_answered_during_a_long_step(start_server):
    url = start_server("--time-limit", "1h", "--wall-limit", "3s")
    pings = {"websocket_ping_interval_s": 0.1, "websocket_ping_timeout_s": 1}
    with GenericEnvClient(base_url=url, **pings).sync() as env:
        env.reset()
        assert env.step(INFINITE_LOOP_ACTION).metadata["termination"] == "time_limit"


def test_a_step_is_cancelled_when_its_socket_closes(start_server):
    url = start_server("--time-limit", "1h")
    with connect(url.replace("http", "ws") + "/ws") as socket:
        socket.send(json.dumps({"type": "reset"}))
        socket.send(json.dumps({"type": "step", "data": INFINITE_LOOP_ACTION}))
        wait_for_metric(url, "jobs_running 1")
    wait_for_metric(url, "jobs_running 0")


def test_an_invalid_message_gets_an_error_and_the_connection_stays_open(start_server):
    with connect(start_server().replace("http", "ws") + "/ws") as socket:
        for message, code in [
            ("{", "INVALID_JSON"),
            ('{"type": "dance"}', "UNKNOWN_TYPE"),
            ('{"type": "step", "data": {}}', "SESSION_ERROR"),
            ('{"type": "reset", "data": {"seed": "x"}}', "VALIDATION_ERROR"),
            ('{"type": "reset"}', None),
        ]:
            socket.send(message)
            assert json.loads(socket.recv())["data"].get("code") == code


def test_the_client_requires_the_token(start_server):
    url = start_server(GRADEBOX_TOKEN="secret")
    with pytest.raises(ConnectionError, match="401"), GenericEnvClient(base_url=url).sync() as env:
        env.reset()
    with GenericEnvClient(base_url=url, headers={"Authorization": "Bearer secret"}).sync() as env:
        assert env.reset().observation["round_number"] == 0


def test_the_documented_example_runs(start_server, capsys):
    page = (Path(__file__).parents[2] / "docs/server.md").read_text()
    example = page.split("```python\n")[1].split("```")[0]
    assert "http://127.0.0.1:8000" in example
    exec(example.replace("http://127.0.0.1:8000", start_server()), {})
    assert capsys.readouterr().out.endswith("\n0.0\n")


def test_plain_http_requests_need_no_session(start_server):
    url = start_server()
    action = {"action_type": "submit", "code": ADD_SOLUTION}
    step = StepRequest(action=action, timeout_s=30, request_id="a").model_dump()
    assert requests.post(f"{url}/step", json=step).status_code == 422
    reset = ResetRequest(seed=1, episode_id="proposed", task_id="add").model_dump()
    response = requests.post(f"{url}/reset", json=reset).json()
    assert (response["reward"], response["done"]) == (None, False)
    result = StepResponse(**requests.post(f"{url}/step", json=step).json())
    assert (result.reward, result.done, result.metadata["passed"]) == (1, True, True)
    assert requests.get(f"{url}/state").json()["step_count"] == 1


def test_the_tool_client_runs_programs_and_plays_an_episode(start_server):
    with MCPToolClient(base_url=start_server()).sync() as env:
        assert env.state().step_count == 0
        env.call_tool("interpreter", source="x = 6")
        assert env.call_tool("interpreter", source="x * 7")["structuredContent"]["value"] == "42"
        result = env.call_tool("run", source=ADD_SOLUTION, stdin="40 2")
        assert result["structuredContent"]["stdout"] == "42\n"
        with pytest.raises(RuntimeError, match="Session not found"):
            env.call_tool("step", action_type="list")

        assert "slugs/text.py" in env.reset(task_id="slugs").observation.files
        assert "old_text" in env.get_tool("step").input_schema["properties"]
        result = env.call_tool("step", action_type="read", path="slugs/text.py")
        assert "def make_slug" in result["structuredContent"]["observation"]["feedback"]
        assert env.call_tool("step", action_type="read", path="absent")["isError"]

        env.reset(task_id="add")
        assert {"run", "step"} <= {it.name for it in env.step(ListToolsAction()).observation.tools}
        assert env.step(CallToolAction(tool_name="absent")).observation.error
        submission = {"action_type": "submit", "code": ADD_SOLUTION}
        step = env.step(CallToolAction(tool_name="step", arguments=submission))
        assert (step.reward, step.done) == (1, True)
