"""An executor for smolagents' `CodeAgent`: its code runs in the sandbox, and its tools on the host."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from smolagents.local_python_executor import CodeOutput, InterpreterError, PythonExecutor
from smolagents.utils import truncate_content

from ..interpreter import Interpreter

# SystemExit ends the cell, and passes through an agent's `except Exception`.
FINAL_ANSWER_SOURCE = """
def final_answer(*args, **kwargs):
    _submit_final_answer(*args, **kwargs)
    raise SystemExit
"""


class GradeboxExecutor(PythonExecutor):
    """Pass it as `CodeAgent(executor=...)`. The arguments are those of `gradebox.Interpreter`."""

    def __init__(self, **options: Any) -> None:
        self.interpreter = Interpreter(**options)
        # CodeAgent reads what a failed cell printed from here.
        self.state = {"_print_outputs": ""}
        self._functions = dict(self.interpreter.functions)
        self._final_answers: list[object] = []

    def send_tools(self, tools: Mapping[str, Callable[..., object]]) -> None:
        functions = {**self._functions, **tools}
        format_answer: Callable[..., object] = functions.pop("final_answer", lambda answer: answer)

        def submit_final_answer(*args: object, **kwargs: object) -> None:
            self._final_answers.append(format_answer(*args, **kwargs))

        self.interpreter.functions = {**functions, "_submit_final_answer": submit_final_answer}
        self(FINAL_ANSWER_SOURCE)

    def send_variables(self, variables: Mapping[str, object]) -> None:
        """Defines `variables` in the sandbox. Raises `TypeError` for one that is not plain data."""
        for name, value in variables.items():
            self.interpreter.functions["_get_variable"] = lambda value=value: value
            try:
                self(f"globals()[{name!r}] = _get_variable()")
            except TypeError as error:
                raise TypeError(f"the variable {name}: {error}") from None
            finally:
                del self.interpreter.functions["_get_variable"]

    def __call__(self, code_action: str) -> CodeOutput:
        self._final_answers.clear()
        self.state["_print_outputs"] = ""
        result = self.interpreter.run(code_action)
        logs = self.state["_print_outputs"] = truncate_content(result.stdout)
        if self._final_answers:
            return CodeOutput(output=self._final_answers[0], logs=logs, is_final_answer=True)
        if result.rolled_back or not result.ok:
            raise InterpreterError(truncate_content(result.describe_failure()))
        return CodeOutput(output=result.value, logs=logs, is_final_answer=False)

    def cleanup(self) -> None:
        self.interpreter.close()
