"""Runs untrusted programs in a WebAssembly sandbox, and grades them.

>>> import gradebox
>>> gradebox.run("print(int(input()) * 2)", stdin="21").stdout
'42\\n'

Each name is imported on first use, which keeps `import gradebox` under a millisecond.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import alphacodium as alphacodium
    from . import session_store as session_store
    from ._native import Packages as Packages
    from ._native import Problem as Problem
    from ._native import engine_id as engine_id
    from .client import Client as Client
    from .datasets import ProblemSet as ProblemSet
    from .datasets import load_problems as load_problems
    from .datasets import load_samples as load_samples
    from .datasets import parse_problem as parse_problem
    from .env import Env as Env
    from .errors import GradeboxError as GradeboxError
    from .errors import GradingError as GradingError
    from .grading import agrade as agrade
    from .grading import agrade_many as agrade_many
    from .grading import grade as grade
    from .grading import grade_many as grade_many
    from .interpreter import Interpreter as Interpreter
    from .results import CellResult as CellResult
    from .results import Grade as Grade
    from .results import RunResult as RunResult
    from .results import Step as Step
    from .results import TestResult as TestResult
    from .rewards import compute_score as compute_score
    from .rewards import compute_score_batch as compute_score_batch
    from .rewards import reward_function as reward_function
    from .running import arun as arun
    from .running import run as run
    from .tool_env import InterpreterToolEnv as InterpreterToolEnv
    from .tool_env import RepositoryToolEnv as RepositoryToolEnv
    from .tool_env import ToolEnv as ToolEnv

    __version__: str
else:
    _EXPORTS = {
        "_native": ("Packages", "Problem", "engine_id"),
        "client": ("Client",),
        "datasets": ("ProblemSet", "load_problems", "load_samples", "parse_problem"),
        "env": ("Env",),
        "errors": ("GradeboxError", "GradingError"),
        "grading": ("agrade", "agrade_many", "grade", "grade_many"),
        "interpreter": ("Interpreter",),
        "results": ("CellResult", "Grade", "RunResult", "Step", "TestResult"),
        "rewards": ("compute_score", "compute_score_batch", "reward_function"),
        "running": ("arun", "run"),
        "tool_env": ("InterpreterToolEnv", "RepositoryToolEnv", "ToolEnv"),
    }
    _MODULE_BY_NAME = {name: module for module, names in _EXPORTS.items() for name in names}
    __all__ = sorted(_MODULE_BY_NAME)

    def __getattr__(name):
        from importlib import import_module

        if name in _MODULE_BY_NAME:
            value = getattr(import_module(f"{__name__}.{_MODULE_BY_NAME[name]}"), name)
        elif name in (*_EXPORTS, "alphacodium", "ray", "session_store"):
            value = import_module(f"{__name__}.{name}")
        elif name == "__version__":
            value = import_module(f"{__name__}._native").VERSION
        else:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = value
        return value

    def __dir__():
        return sorted({*globals(), *__all__, "__version__"})
