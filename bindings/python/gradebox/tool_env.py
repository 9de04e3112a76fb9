"""The scenarios with tasks as tools, for TRL's `environment_factory`."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

from ._arguments import GradeOptions, resolve_packages
from ._rollouts import extract_problem, get_cell, get_message_text
from .datasets import Path, ProblemSet
from .env import Env
from .errors import GradeboxError
from .rewards import MAX_ATTEMPTS

if TYPE_CHECKING:
    from typing_extensions import Unpack


class BaseToolEnv:
    """Runs a model's episodes in one scenario, and computes their rewards.

    It finds a row's problem as `reward_function` does. TRL offers every public method but `reset`
    and `get_reward` as a tool, and shows the model their docstrings.
    """

    _SCENARIO: ClassVar[str]

    def __init__(
        self,
        *,
        problems: ProblemSet | Path | None = None,
        column: str | None = None,
        partial: bool = False,
        max_rounds: int | None = None,
        **options: Unpack[GradeOptions],
    ) -> None:
        self._settings: dict[str, Any] = {
            "partial": partial,
            "max_rounds": max_rounds,
            **resolve_packages(options),
        }
        self._problems, self._column = problems, column
        self._env = Env(self._SCENARIO, problems=problems, **self._settings)
        self._fault: GradeboxError | None = None

    def reset(self, **row: Any) -> str | None:
        """Starts an episode on the problem of `row`. Returns its statement if the prompt omits it."""
        self._fault = None
        task_id = None
        if self._problems is not None:
            task_id = get_cell(row, self._column or "task_id")
        else:
            problem = extract_problem(row, self._column)
            problem = json.loads(problem) if isinstance(problem, str) else problem
            self._env = Env(self._SCENARIO, problems=problem, **self._settings)
        statement: str = self._env.reset(0, task_id=task_id)["prompt"]
        is_shown = statement.strip() in get_message_text("prompt", row.get("prompt") or "", "user")
        return None if is_shown else f"\n\n{statement}"

    def get_reward(self) -> float:
        """The submission's reward, or 0 without one. A fault during the episode is raised here."""
        if self._fault is not None:
            raise self._fault
        return 0.0 if self._env.seed is None else self._env.total_reward

    @property
    def reward(self) -> float:
        """`get_reward()`, for reward functions that read their `environments`."""
        return self.get_reward()

    @property
    def fork(self) -> Callable[..., Any]:
        """`fork(round_number=None)` returns a copy of the episode, as `Env.fork` does.

        It is a property, because TRL would offer a method to the model.
        """

        def create_fork(round_number: int | None = None) -> BaseToolEnv:
            # `copy.copy` would call `__reduce__`, which drops the episode.
            fork = object.__new__(type(self))
            vars(fork).update(vars(self), _env=self._env.fork(round_number))
            return fork

        return create_fork

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle_tool_env, (type(self), self._problems, self._column, self._settings)

    def _apply_action(self, action_type: str, **fields: object) -> str:
        for _ in range(MAX_ATTEMPTS):
            try:
                step = self._env.step({"action_type": action_type, **fields})
                return str(step.info.get("error") or step.observation["feedback"])
            except GradeboxError as error:
                fault = error
        # TRL would show an exception, which may quote a hidden test, to the model and go on.
        self._fault = fault
        return "The sandbox failed. That is no fault of the program."


class ToolEnv(BaseToolEnv):
    """Lets a model run code, test it on the public tests and submit it."""

    _SCENARIO = "code"

    def run(self, code: str, stdin: str = "") -> str:
        """Run a Python program and see what it prints.

        Args:
            code: The whole program.
            stdin: Its standard input.

        Returns:
            The program's output, and how it failed if it did.
        """
        return self._apply_action("run", code=code, stdin=stdin)

    def test(self, code: str) -> str:
        """Try a Python program on the problem's public tests.

        Args:
            code: The whole program.

        Returns:
            What passed and what failed.
        """
        return self._apply_action("test", code=code)

    def submit(self, code: str) -> str:
        """Submit a Python program as the final answer. You can submit only once.

        Args:
            code: The whole program.

        Returns:
            The verdict on all tests.
        """
        return self._apply_action("submit", code=code)


class RepositoryToolEnv(BaseToolEnv):
    """Lets a model read and edit a repository, run code and the visible tests, and submit."""

    _SCENARIO = "repository"

    def list_files(self, path: str = "") -> str:
        """List the files of the repository.

        Args:
            path: A directory. The default is the whole repository.

        Returns:
            The path and the size of each file.
        """
        return self._apply_action("list", path=path)

    def read_file(self, path: str, start_line: int = 1, end_line: int | None = None) -> str:
        """Read a file.

        Args:
            path: The file's path.
            start_line: The first line, from 1.
            end_line: The last line. The default is the end of the file.

        Returns:
            Each line after its number and a tab.
        """
        return self._apply_action("read", path=path, start_line=start_line, end_line=end_line)

    def write_file(self, path: str, content: str) -> str:
        """Create or replace a file.

        Args:
            path: The file's path.
            content: Its whole text.

        Returns:
            A confirmation.
        """
        return self._apply_action("write", path=path, content=content)

    def edit_file(self, path: str, old_text: str, new_text: str) -> str:
        """Replace a part of a file.

        Args:
            path: The file's path.
            old_text: Text that occurs exactly once in the file.
            new_text: Its replacement.

        Returns:
            A confirmation.
        """
        return self._apply_action("edit", path=path, old_text=old_text, new_text=new_text)

    def delete_file(self, path: str) -> str:
        """Delete a file.

        Args:
            path: The file's path.

        Returns:
            A confirmation.
        """
        return self._apply_action("delete", path=path)

    def run(self, code: str, stdin: str = "") -> str:
        """Run a Python program on a copy of the repository, whose modules it can import.

        Args:
            code: The whole program.
            stdin: Its standard input.

        Returns:
            The program's output, and how it failed if it did.
        """
        return self._apply_action("run", code=code, stdin=stdin)

    def test(self) -> str:
        """Run the visible tests.

        Returns:
            What passed and what failed.
        """
        return self._apply_action("test")

    def submit(self) -> str:
        """Submit the repository as the final answer. You can submit only once.

        Returns:
            The verdict on all tests.
        """
        return self._apply_action("submit")


class InterpreterToolEnv(BaseToolEnv):
    """Lets a model run cells in a persistent interpreter, and submit the answer to a question."""

    _SCENARIO = "interpreter"

    def run(self, code: str) -> str:
        """Run Python code. Variables and files persist between calls.

        Args:
            code: The statements to run.

        Returns:
            Their output, and the value of a final expression.
        """
        return self._apply_action("run", code=code)

    def submit(self, answer: str) -> str:
        """Submit the final answer. You can submit only once.

        Args:
            answer: The answer alone, with no explanation.

        Returns:
            Whether it is correct.
        """
        return self._apply_action("submit", answer=answer)


def _unpickle_tool_env(
    env_class: type[BaseToolEnv], problems: Any, column: str | None, settings: dict[str, Any]
) -> BaseToolEnv:
    return env_class(problems=problems, column=column, **settings)
