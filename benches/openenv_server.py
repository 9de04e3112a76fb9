"""The baseline for server.py: OpenEnv's own server, which runs a process for each step.

It has no storage and no sandbox, and its interpreter skips `site`, so it is the fastest that this
design can be.
"""

import socket
import subprocess
import sys
from pathlib import Path
from typing import Any

import uvicorn
from openenv.core.env_server import Action, Environment, Observation, State, create_fastapi_app

PYTHON = [str(Path(sys.executable).resolve()), "-I", "-S"]


class CodeAction(Action):  # type: ignore[misc]
    action_type: str
    code: str
    stdin: str


class OutputObservation(Observation):  # type: ignore[misc]
    feedback: str = ""


class ProcessEnvironment(Environment):  # type: ignore[misc]
    SUPPORTS_CONCURRENT_SESSIONS = True

    def reset(self, **options: Any) -> OutputObservation:
        return OutputObservation()

    def step(self, action: CodeAction, **options: Any) -> OutputObservation:
        command = [*PYTHON, "-c", action.code]
        run = subprocess.run(command, input=action.stdin, capture_output=True, text=True)
        return OutputObservation(feedback=run.stdout + run.stderr)

    @property
    def state(self) -> State:
        return State()


if __name__ == "__main__":
    app = create_fastapi_app(
        ProcessEnvironment, CodeAction, OutputObservation, max_concurrent_envs=128
    )
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"listening on http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
