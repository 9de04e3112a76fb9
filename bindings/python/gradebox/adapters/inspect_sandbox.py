"""Inspect AI's sandbox `gradebox`: a file system for each sample, and the command `python`."""

from __future__ import annotations

import asyncio
import re
import shlex
from importlib import resources
from typing import Any

from inspect_ai.util import (
    ExecResult,
    OutputLimitExceededError,
    SandboxEnvironment,
    SandboxEnvironmentLimits,
    SandboxTimeoutError,
    SandboxUserUnsupportedError,
    sandboxenv,
)
from pydantic import BaseModel, ConfigDict

from ..interpreter import Interpreter

LAUNCHER_SOURCE = resources.files(__package__).joinpath("_launcher.py").read_text()
STDIN_PATH = "/tmp/.stdin"
COMMAND_NOT_FOUND = 127
# The options of `python` that change nothing here.
IGNORED_OPTIONS = {"-u", "-B", "-I", "-E", "-s"}


class GradeboxConfig(BaseModel):
    """The options of `gradebox.Interpreter`, as in `sandbox=("gradebox", GradeboxConfig(...))`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    time_limit: float | str | None = None
    memory_limit: int | str | None = None
    seed: int | None = None
    packages: str | None = None


def split_shell_command(command: str) -> list[str] | None:
    """Returns the words of `command`, or `None` if only a shell could run it."""
    unquoted = re.sub(r"""'[^']*'|"(?:[^"\\$`]|\\["\\]|\\(?=[^$`\n]))*\"""", "", command.strip())
    return None if re.search(r"""[\n|&;<>()$`*?~#{['"\\]""", unquoted) else shlex.split(command)


def parse_python_args(command: list[str]) -> list[str] | None:
    """Returns the arguments that `command` passes to Python, or `None` if it is another command."""
    program, *args = command or [""]
    program = program.rpartition("/")[2]
    if program in ("bash", "sh") and args[:-1] in (["-c"], ["--login", "-c"], ["-lc"]):
        return parse_python_args(split_shell_command(args[-1]) or [])
    if program == "pytest":
        return ["-m", "pytest", *args]
    if not re.fullmatch(r"python(3(\.\d+)?)?", program):
        return None
    while args and args[0] in IGNORED_OPTIONS:
        args.pop(0)
    target, *rest = args = args or ["-"]
    is_known = target == "-" or not target.startswith("-") or (target in ("-c", "-m") and rest)
    return args if is_known else None


def check_user(user: str | None) -> None:
    if user is not None:
        raise SandboxUserUnsupportedError(f"the gradebox sandbox has no user {user!r}")


@sandboxenv(name="gradebox")
class GradeboxSandbox(SandboxEnvironment):
    """Each command starts with fresh variables, and with the files that the earlier ones left."""

    def __init__(self, config: GradeboxConfig) -> None:
        super().__init__()
        output_limit = SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE
        self.interpreter = Interpreter(**config.model_dump(), output_limit=output_limit)
        self._lock = asyncio.Lock()

    @classmethod
    async def sample_init(
        cls, task_name: str, config: object, metadata: dict[str, str]
    ) -> dict[str, SandboxEnvironment]:
        if config is not None and not isinstance(config, GradeboxConfig):
            raise TypeError(f"the sandbox's config must be a GradeboxConfig, not {config!r}")
        return {"default": cls(config or GradeboxConfig())}

    @classmethod
    async def sample_cleanup(
        cls,
        task_name: str,
        config: object,
        environments: dict[str, SandboxEnvironment],
        interrupted: bool,
    ) -> None:
        for environment in environments.values():
            environment.as_type(cls).interpreter.close()

    @classmethod
    def config_deserialize(cls, config: dict[str, Any]) -> GradeboxConfig:
        return GradeboxConfig(**config)

    async def exec(
        self,
        cmd: list[str],
        input: str | bytes | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: int | None = None,
        timeout_retry: bool = True,
        concurrency: bool = True,
    ) -> ExecResult[str]:
        """Runs `python` or `pytest`. `timeout` replaces the time limit, which counts fuel."""
        check_user(user)
        args = parse_python_args(cmd)
        if args is None:
            message = (
                f"{shlex.join(cmd):.200}: not supported: this sandbox has no shell, and runs only "
                "pytest and python with a file, -, -c or -m\n"
            )
            return ExecResult(False, COMMAND_NOT_FOUND, "", message)
        launch = f"_run_python({args!r}, {STDIN_PATH!r}, {cwd or '.'!r}, {env or {}!r})"
        async with self._lock:
            process = self.interpreter.fork()
            process.write_file(STDIN_PATH, input or b"")
            result = await process.arun(LAUNCHER_SOURCE + launch, time_limit=timeout)
            if not result.rolled_back:
                process.restart()
                self.interpreter = process
        if result.termination == "time_limit":
            raise SandboxTimeoutError(
                f"The command {result.message}", truncated_output=result.stdout, reason="command"
            )
        if result.termination == "output_limit":
            limit = SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE_STR
            raise OutputLimitExceededError(limit_str=limit, truncated_output=result.stdout)
        status = 1 if result.exit_code is None else result.exit_code
        stderr = result.describe_failure() if result.rolled_back else result.stderr
        return ExecResult(status == 0, status, result.stdout, stderr)

    async def write_file(
        self, file: str, contents: str | bytes, *, user: str | None = None
    ) -> None:
        check_user(user)
        async with self._lock:
            self.interpreter.write_file(file, contents)

    async def read_file(self, file: str, text: bool = True, *, user: str | None = None) -> Any:
        check_user(user)
        contents = self.interpreter.read_file(file)
        if len(contents) > SandboxEnvironmentLimits.MAX_READ_FILE_SIZE:
            limit = SandboxEnvironmentLimits.MAX_READ_FILE_SIZE_STR
            raise OutputLimitExceededError(limit_str=limit, truncated_output=None)
        return contents.decode() if text else contents
