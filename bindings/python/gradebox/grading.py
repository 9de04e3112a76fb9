"""Grading one sample, or many."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from . import _native
from ._arguments import GradeOptions, check_choice, check_type, create_type_error, to_json
from ._lazy_sample import get_deferred_solution
from ._native import Problem
from .datasets import ProblemLike, ProblemReader, parse_problem
from .errors import GradingError
from .results import Grade

if TYPE_CHECKING:
    from typing_extensions import Unpack

# The new text of each changed file of a repository, or None for a deleted file.
FileSet: TypeAlias = Mapping[str, str | None]
Pair: TypeAlias = tuple[ProblemLike, str | bytes | Mapping[str, Any]]
# A problem, a language, code, and the field that the code came from if it is yet to be assembled.
Attempt: TypeAlias = tuple[Problem, str, bytes, str | None]
OnError: TypeAlias = Literal["raise", "keep"]
# A problem, a sample's row, the field to grade, and the prefix of error messages about them.
Entry: TypeAlias = tuple[Problem, Mapping[str, Any], str, str]

# How long a coroutine prepares samples before it yields to the event loop.
YIELD_INTERVAL_SECONDS = 0.005


def grade(
    problem: ProblemLike,
    solution: str | bytes | FileSet | None = None,
    *,
    completion: str | None = None,
    language: str = "python",
    on_error: OnError = "raise",
    **options: Unpack[GradeOptions],
) -> Grade:
    """Grades a whole program, or a `completion`: what follows the prompt, or a chat reply.

    `problem` is a row of any known data set. A repository's `solution` is a unified diff, or a
    mapping of changed files. The verdict `error` raises `GradingError`, unless `on_error` is "keep".
    """
    native_options = check_options(on_error, options)
    sample = _create_sample(solution, completion)
    task = _native.grade(create_attempt(parse_problem(problem), sample, language), native_options)
    return parse_grades([task.wait()], on_error)[0]


async def agrade(
    problem: ProblemLike,
    solution: str | bytes | FileSet | None = None,
    *,
    completion: str | None = None,
    language: str = "python",
    on_error: OnError = "raise",
    **options: Unpack[GradeOptions],
) -> Grade:
    """`grade` for asyncio. Cancelling it stops the program."""
    from ._asyncio import await_task

    native_options = check_options(on_error, options)
    sample = _create_sample(solution, completion)
    entry = parse_problem(problem), sample, _select_field(sample, ""), ""
    [attempt] = await _assemble_attempts([entry], language)
    task = _native.grade(attempt, native_options)
    return parse_grades([await await_task(task)], on_error)[0]


def grade_many(
    pairs: Iterable[Pair],
    *,
    jobs: int | None = None,
    language: str = "python",
    sample_field: str | None = None,
    on_error: OnError = "raise",
    progress: Callable[[int], object] | None = None,
    **options: Unpack[GradeOptions],
) -> list[Grade]:
    """Grades (problem, solution) pairs on `jobs` workers, and returns the results in order.

    A solution may also be a sample's row: a dict with `solution` or `completion`, and optionally
    `language`. If a row has both, `sample_field` names the one to grade. Identical pairs run
    once. `progress` is called periodically with the number of finished samples.
    """
    native_options = check_options(on_error, options)
    if progress is not None and not callable(progress):
        raise create_type_error("progress", "callable", progress)
    task = _native.grade_many(create_attempts(pairs, language, sample_field), native_options, jobs)
    return parse_grades(task.wait(progress), on_error)


async def agrade_many(
    pairs: Iterable[Pair],
    *,
    jobs: int | None = None,
    language: str = "python",
    sample_field: str | None = None,
    on_error: OnError = "raise",
    **options: Unpack[GradeOptions],
) -> list[Grade]:
    """`grade_many` for asyncio. Cancelling it stops all of its programs."""
    from ._asyncio import await_task

    native_options = check_options(on_error, options)
    attempts = await _assemble_attempts(_read_pairs(pairs, sample_field), language)
    task = _native.grade_many(attempts, native_options, jobs)
    return parse_grades(await await_task(task), on_error)


def _create_sample(solution: object, completion: object) -> dict[str, object]:
    if (solution is None) == (completion is None):
        raise TypeError("give either a solution or a completion")
    return {"solution": solution, "completion": completion}


async def _assemble_attempts(entries: Iterable[Entry], language: str) -> list[Attempt]:
    """Calls `create_attempt` for each of `entries` without blocking the event loop."""
    import asyncio

    attempts = []
    yielded_at = time.monotonic()
    for problem, sample, field, prefix in entries:
        arguments = problem, sample, language, prefix, field
        is_deferred = field == "solution" and get_deferred_solution(sample) is not None
        code = None if is_deferred else sample[field]
        if isinstance(code, str) and len(code) >= _native.LARGE_TEXT_BYTES:
            attempts.append(await asyncio.to_thread(create_attempt, *arguments))
        else:
            attempts.append(create_attempt(*arguments))
        if time.monotonic() - yielded_at > YIELD_INTERVAL_SECONDS:
            await asyncio.sleep(0)
            yielded_at = time.monotonic()
    return attempts


def check_options(on_error: OnError, options: GradeOptions) -> _native.Options:
    check_choice("on_error", on_error, "raise", "keep")
    return _native.Options(dict(options))


def _select_field(sample: Mapping[str, Any], prefix: str) -> str:
    """The field of `sample` to grade. Bytes are a program that `load_samples` has assembled."""
    if get_deferred_solution(sample) is not None:
        return "solution"
    codes: dict[str, object] = {
        name: value for name, value in sample.items() if isinstance(value, str | list)
    }
    if len(codes) > 1 and not isinstance(sample.get("solution"), bytes):
        is_result = "graded_with" in sample and "verdict" in sample
        selected = _native.select_sample_field(prefix, codes, is_result)
        if selected in ("solution", "completion"):
            return selected
    for field in ("solution", "completion", *_native.CHANGE_FIELDS):
        if sample.get(field) is not None:
            return field
    raise ValueError(f"{prefix}give a solution or a completion")


def create_attempt(
    problem: Problem,
    sample: Mapping[str, Any],
    language: str,
    prefix: str = "",
    field: str | None = None,
) -> Attempt:
    field = field or _select_field(sample, prefix)
    language = sample.get("language") or language
    deferred = get_deferred_solution(sample) if field == "solution" else None
    if deferred is not None and deferred.problem is problem and deferred.language == language:
        return deferred.get_attempt()
    code = "" if sample[field] is None else sample[field]
    if isinstance(code, Mapping) or field in _native.CHANGE_FIELDS:
        if not problem.is_repository:
            raise TypeError(
                f"{prefix}{field} has changes to files, but the problem is no repository"
            )
        code = to_json(prefix + field, code) if isinstance(code, Mapping) else code
    return problem, *_native.assemble(problem, prefix + field, code, field, language)


def create_attempts(
    pairs: Iterable[Pair], language: str, sample_field: str | None
) -> list[Attempt]:
    return [
        create_attempt(problem, sample, language, prefix, field)
        for problem, sample, field, prefix in _read_pairs(pairs, sample_field)
    ]


def _read_pairs(pairs: Iterable[Pair], sample_field: str | None) -> Iterator[Entry]:
    if sample_field is not None:
        check_type("sample_field", sample_field, str)
    if not isinstance(pairs, Iterable):
        raise create_type_error("pairs", "an iterable", pairs)
    reader = ProblemReader()
    for index, pair in enumerate(pairs):
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise create_type_error(f"pairs[{index}]", "a pair of a problem and a solution", pair)
        problem = reader.read(f"pairs[{index}]: problem", pair[0])
        sample = pair[1] if isinstance(pair[1], Mapping) else {"solution": pair[1]}
        prefix = f"pairs[{index}]: "
        field = sample_field or _select_field(sample, prefix)
        if field not in sample:
            raise ValueError(f"{prefix}the sample has no field {field!r}")
        yield problem, sample, field, prefix


def parse_grades(texts: Sequence[str], on_error: OnError) -> list[Grade]:
    grades = [Grade(json.loads(text)) for text in texts]
    if on_error == "raise":
        raise_on_error(grades)
    return grades


def raise_on_error(grades: Sequence[Grade]) -> None:
    if failed := [index for index, grade in enumerate(grades) if grade.verdict == "error"]:
        batch_description = (
            f"{len(failed)} of {len(grades)} samples, the first at index {failed[0]}"
        )
        description = "the sample" if len(grades) == 1 else batch_description
        raise GradingError(f"could not grade {description}: {grades[failed[0]].message}", grades)
