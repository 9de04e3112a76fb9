"""Rewards for TRL and verl."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, overload

from . import _native
from ._arguments import (
    GradeOptions,
    check_choice,
    check_jobs,
    check_list,
    check_type,
    create_type_error,
    resolve_packages,
)
from ._native import Problem
from ._rollouts import extract_problem, get_cell, get_message_text
from ._verl import GroundTruth, parse_ground_truth, score_with_verl
from .datasets import Path, ProblemReader, ProblemSet, to_problem_set
from .grading import Attempt, create_attempt, parse_grades, raise_on_error
from .results import Grade

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from .ray import Cluster

# The maximum number of gradings of a sample whose verdict is `error`, including the first.
MAX_ATTEMPTS = 3
# What verl's reward managers pass to every reward function when a reward model is configured.
VERL_ARGUMENTS = frozenset({"reward_router_address", "reward_model_tokenizer"})
# The number of tests from which verl's `prime_code` computes its fractional reward.
CONTINUOUS_TEST_COUNT = 10


class Scorer:
    """Computes rewards for completions. It holds only plain data, so it can be pickled."""

    def __init__(
        self,
        *,
        partial: bool = False,
        continuous: bool = False,
        on_error: str = "raise",
        language: str | None = None,
        jobs: int | None = None,
        cluster: Cluster | None = None,
        **options: Any,
    ) -> None:
        check_choice("on_error", on_error, "raise", "none")
        check_type("partial", partial, bool)
        if check_type("continuous", continuous, bool) and partial:
            raise ValueError("partial and continuous are different rewards: set only one")
        if (partial or continuous) and not options.get("all_tests"):
            options["keep_going"] = True
        options = resolve_packages(options)
        _native.Options(options)
        if language is not None:
            _native.check_language(language)
        check_jobs(jobs)
        if cluster is not None and not hasattr(cluster, "_grade_attempts"):
            raise create_type_error("cluster", "a gradebox.ray.Cluster", cluster)
        self.partial, self.continuous = partial, continuous
        self.on_error, self.language = on_error, language
        self.jobs, self.cluster, self.options = jobs, cluster, options

    def compute_rewards(
        self, problems: Sequence[Problem], texts: Sequence[str]
    ) -> list[float | None]:
        attempts = [
            create_attempt(problem, {"completion": text}, self.language or problem.test_language)
            for problem, text in zip(problems, texts, strict=True)
        ]
        grades = parse_grades(self._grade_attempts(attempts), "keep")
        for _ in range(MAX_ATTEMPTS - 1):
            if failed := [index for index, grade in enumerate(grades) if grade.verdict == "error"]:
                retried = parse_grades(
                    self._grade_attempts([attempts[index] for index in failed]), "keep"
                )
                for index, grade in zip(failed, retried):
                    grades[index] = grade
        if self.on_error == "raise":
            raise_on_error(grades)
        return [self._compute_reward(grade) for grade in grades]

    def _compute_reward(self, grade: Grade) -> float | None:
        if self.partial or grade.verdict == "error":
            return grade.score
        if self.continuous and not grade.passed:
            tests = grade.tests[:CONTINUOUS_TEST_COUNT]
            return sum(test.verdict == "accepted" for test in tests) / max(len(tests), 1)
        return float(grade.passed)

    def _grade_attempts(self, attempts: list[Attempt]) -> list[str]:
        if self.cluster is not None:
            return self.cluster._grade_attempts(attempts, self.options)
        options = _native.Options(self.options)
        if len(attempts) == 1 and self.jobs is None:
            return [_native.grade(attempts[0], options).wait()]
        return _native.grade_many(attempts, options, self.jobs).wait()


class RewardFunction:
    """The callable that `reward_function` returns."""

    def __init__(self, scorer: Scorer, problems: ProblemSet | None, column: str | None) -> None:
        # TRL logs the rewards under this name.
        self.__name__ = "gradebox"
        self._scorer, self._problems, self._column = scorer, problems, column

    def __call__(self, completions: Sequence[Any], **columns: Any) -> list[float | None]:
        texts = [
            get_message_text(f"completions[{index}]", completion, "assistant")
            for index, completion in enumerate(check_list("completions", completions))
        ]
        if "prompts" in columns:
            columns.setdefault("prompt", columns.pop("prompts"))
        table = {
            name: list(values)
            for name, values in columns.items()
            if isinstance(values, list | tuple) or hasattr(values, "tolist")
        }
        for name in columns.keys() - table.keys():
            if name in ("partial", "continuous", "on_error", *_native.Options.names()):
                raise TypeError(f"{name} is an option of reward_function, not of the call")
        for name, values in table.items():
            if len(values) != len(texts):
                raise ValueError(f"{name} has {len(values)} items for {len(texts)} completions")
        reader = ProblemReader()
        rows = (
            {name: values[index] for name, values in table.items()} for index in range(len(texts))
        )
        problems = [
            self._find_problem(reader, f"row {index}", row) for index, row in enumerate(rows)
        ]
        return self._scorer.compute_rewards(problems, texts)

    def _find_problem(self, reader: ProblemReader, name: str, row: dict[str, Any]) -> Problem:
        if self._problems is None:
            return reader.read(name, extract_problem(row, self._column))
        task_id = get_cell(row, self._column or "task_id")
        try:
            return self._problems[task_id]
        except KeyError:
            raise ValueError(f"{name}: problems has no task_id {task_id!r}") from None


def reward_function(
    *,
    problems: ProblemSet | Path | None = None,
    column: str | None = None,
    partial: bool = False,
    continuous: bool = False,
    on_error: Literal["raise", "none"] = "raise",
    language: str | None = None,
    jobs: int | None = None,
    cluster: Cluster | None = None,
    **options: Unpack[GradeOptions],
) -> RewardFunction:
    """Returns a reward function for TRL: `reward(completions, **columns)` returns floats.

    A row of the data set is a problem, or holds one in `column`, or has the `task_id` of one of
    `problems`. The reward is 1 or 0, or with `partial` the fraction of tests passed, or with
    `continuous` the fraction of the first 10. The verdict `error` is retried and then raises
    `GradingError`, or with `on_error="none"` returns None. `language` defaults to that of the
    problem's test code.
    """
    scorer = Scorer(
        partial=partial,
        continuous=continuous,
        on_error=on_error,
        language=language,
        jobs=jobs,
        cluster=cluster,
        **options,
    )
    if column is not None:
        check_type("column", column, str)
    return RewardFunction(scorer, None if problems is None else to_problem_set(problems), column)


@overload
def compute_score(
    data_source: object,
    solution_str: str,
    ground_truth: GroundTruth,
    extra_info: object = None,
    *,
    on_error: Literal["raise"] = "raise",
    **kwargs: Any,
) -> float: ...
@overload
def compute_score(
    data_source: object,
    solution_str: str,
    ground_truth: GroundTruth,
    extra_info: object = None,
    *,
    on_error: Literal["none"],
    **kwargs: Any,
) -> float | None: ...
def compute_score(
    data_source: object,
    solution_str: str,
    ground_truth: GroundTruth,
    extra_info: object = None,
    **kwargs: Any,
) -> float | None:
    """A reward function for verl.

    `ground_truth` is `{inputs, outputs, fn_name?, assert_case?}` or any other problem, as a dict, a
    list or JSON. Any other row goes to verl's own scorer for `data_source`, or else to the one that
    `preset` names. `kwargs` may also hold `partial`, `continuous`, `on_error`, `language`, `jobs`
    and the options of `grade`. Any other raises `TypeError`, except those that verl adds for a
    reward model.
    """
    text = check_type("solution_str", solution_str, str)
    return _score_rows({"ground_truth": (data_source, text, ground_truth)}, kwargs)[0]


def compute_score_batch(
    data_sources: Sequence[object] | None,
    solution_strs: Sequence[str],
    ground_truths: Sequence[GroundTruth],
    extra_infos: object = None,
    **kwargs: Any,
) -> list[float | None]:
    """`compute_score` for many rows at once, on all cores."""
    texts = check_list("solution_strs", solution_strs)
    columns = {
        "data_sources": [None] * len(texts) if data_sources is None else data_sources,
        "ground_truths": ground_truths,
    }
    sources, truths = (check_list(name, values) for name, values in columns.items())
    for name, values in zip(columns, (sources, truths)):
        if len(values) != len(texts):
            raise ValueError(f"{name} has {len(values)} items for {len(texts)} solution_strs")
    texts = [check_type(f"solution_strs[{index}]", text, str) for index, text in enumerate(texts)]
    rows = enumerate(zip(sources, texts, truths))
    return _score_rows({f"ground_truths[{index}]": row for index, row in rows}, kwargs)


def _score_rows(
    rows: Mapping[str, tuple[object, str, object]], kwargs: Mapping[str, Any]
) -> list[float | None]:
    """Scores `rows`: a data source, a reply and a ground truth, by the ground truth's name."""
    options = {name: value for name, value in kwargs.items() if name not in VERL_ARGUMENTS}
    preset = options.pop("preset", None)
    scorer, reader = Scorer(**options), ProblemReader()
    scores: dict[str, float | None] = {}
    problems: dict[str, Problem] = {}
    for name, (data_source, text, ground_truth) in rows.items():
        try:
            problems[name] = parse_ground_truth(reader, name, data_source, ground_truth)
        except (TypeError, ValueError):
            scores[name] = score_with_verl(data_source, text, ground_truth, preset)
            if scores[name] is None:
                raise
    if problems:
        texts = [rows[name][1] for name in problems]
        scores.update(zip(problems, scorer.compute_rewards(list(problems.values()), texts)))
    return [scores[name] for name in rows]
