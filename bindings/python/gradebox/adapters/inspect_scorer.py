"""A scorer for Inspect AI. It needs the extra `inspect`."""

from __future__ import annotations

from typing import Any

from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target, accuracy, scorer, stderr
from inspect_ai.solver import TaskState

from .._rollouts import extract_problem
from ..datasets import Path, ProblemSet, to_problem_set
from ..grading import agrade


@scorer(metrics=[accuracy(), stderr()])
def run_tests(
    problems: ProblemSet | Path | None = None, *, partial: bool = False, **options: Any
) -> Scorer:
    """Grades the model's last reply, as `gradebox.grade` does a `completion` with `options`.

    The problem is the one of `problems` whose task id is the sample's id. Without `problems` it is
    the sample's `metadata["problem"]`, or else its metadata. With `partial`, the value is the
    fraction of tests passed. The verdict `error` raises `GradingError`, and so gets no score.
    """
    problem_set = None if problems is None else to_problem_set(problems)
    if partial and not options.get("all_tests"):
        options["keep_going"] = True

    async def score_reply(state: TaskState, target: Target) -> Score:
        if problem_set is None:
            problem = extract_problem(state.metadata, None)
        else:
            problem = problem_set[state.sample_id]
        grade = await agrade(problem, completion=state.output.completion, **options)
        value = CORRECT if grade.passed else INCORRECT
        return Score(
            value=(grade.score or 0.0) if partial else value,
            answer=state.output.completion,
            explanation=grade.message or grade.verdict,
            metadata=grade.to_dict(),
        )

    return score_reply
