"""Problems and samples, from rows in memory and from files."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Iterator, Mapping, MutableMapping
from copy import deepcopy
from functools import lru_cache
from typing import Any, Literal, TypeAlias

from . import _native
from ._arguments import create_type_error, to_json
from ._lazy_sample import DeferredSolution, LazySample
from ._native import Problem

ProblemLike: TypeAlias = Problem | Mapping[str, Any] | str
Path: TypeAlias = str | os.PathLike[str]
Prediction: TypeAlias = Literal["input", "output"]


def parse_problem(problem: ProblemLike) -> Problem:
    """Parses a row of any known data set, or its JSON, for reuse in many gradings."""
    return ProblemReader().read("problem", problem)


class ProblemReader:
    """Parses the problems of one batch, and parses a repeated problem only once."""

    def __init__(self) -> None:
        # Holding a row keeps its id from being reused.
        self._by_id: dict[int, tuple[object, Problem]] = {}
        self._by_text: dict[str, Problem] = {}

    def read(self, name: str, problem: object) -> Problem:
        if isinstance(problem, Problem):
            return problem
        if id(problem) not in self._by_id:
            # rLLM's ground truth is a bare list of tests.
            if not isinstance(problem, str | Mapping | list):
                raise create_type_error(name, "a dict, its JSON or a Problem", problem)
            text = problem if isinstance(problem, str) else to_json(name, problem)
            if text not in self._by_text:
                self._by_text[text] = Problem(text, name)
            self._by_id[id(problem)] = (problem, self._by_text[text])
        return self._by_id[id(problem)][1]


class ProblemSet(Mapping[str, Problem]):
    """The problems of a file or a directory, by task id.

    The set and its problems pickle as the path, which must hold the same rows when unpickled.
    """

    def __init__(
        self,
        path: Path,
        since: str | None = None,
        until: str | None = None,
        predict: Prediction | None = None,
    ) -> None:
        absolute_path = to_absolute_path("path", path)
        self._set = _native.open_problems(absolute_path, since, until, predict).wait()
        self._source = (absolute_path, since, until, predict, self._set.fingerprint())
        self._ids = self._set.task_ids()

    def __getitem__(self, task_id: str | int) -> Problem:
        problem = self._set.get(str(task_id), (_reopen_problem, (self._source, str(task_id))))
        if problem is None:
            raise KeyError(task_id)
        return problem

    def __iter__(self) -> Iterator[str]:
        return iter(self._ids)

    def __len__(self) -> int:
        return len(self._ids)

    def __repr__(self) -> str:
        return f"<ProblemSet of {len(self)} from {self._source[0]!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen_problem_set, self._source


@lru_cache(maxsize=16)
def _reopen_problem_set(
    path: str, since: str | None, until: str | None, predict: Prediction | None, fingerprint: str
) -> ProblemSet:
    problems = ProblemSet(path, since, until, predict)
    if problems._source[-1] != fingerprint:
        raise ValueError(f"{path} does not hold the problems that were loaded from it")
    return problems


def _reopen_problem(source: tuple[Any, ...], task_id: str) -> Problem:
    return _reopen_problem_set(*source)[task_id]


@lru_cache(maxsize=4)
def _reopen_packages(path: Path, packages_id: str | None) -> _native.Packages:
    packages = _native.Packages(path)
    if packages.id != packages_id:
        raise ValueError(f"{path} does not hold the packages that were loaded from it")
    return packages


def to_absolute_path(name: str, path: Path) -> str:
    if not isinstance(path, str | os.PathLike):
        raise create_type_error(name, "a path", path)
    return os.path.abspath(path)


def load_problems(
    path: Path,
    *,
    since: str | None = None,
    until: str | None = None,
    predict: Prediction | None = None,
) -> ProblemSet:
    """Reads the PROBLEMS argument of `gradebox grade`. A date has the form "2024-08-01".

    `predict` selects what the answers to CRUXEval's problems predict.
    """
    problems = ProblemSet(path, since, until, predict)
    for warning in problems._set.warnings():
        warnings.warn(warning, stacklevel=2)
    return problems


def to_problem_set(problems: ProblemSet | Path) -> ProblemSet:
    if isinstance(problems, ProblemSet):
        return problems
    return load_problems(to_absolute_path("problems", problems))


def load_samples(
    problems: ProblemSet | Path, samples: Path | None = None, *, sample_field: str | None = None
) -> list[tuple[Problem, MutableMapping[str, Any]]]:
    """Reads the two arguments of `gradebox grade` as pairs for `grade_many`.

    Each sample has its row's other fields, and `task_id`, `sample` (its row's index), `language`
    and `solution` (the whole program, as bytes). Without `samples`, they are the problems' own
    solutions. `sample_field` names the field of each row to grade.

    A sample is a mapping that assembles a completion's `solution` on each access.
    """
    if sample_field is not None and samples is None:
        raise ValueError("sample_field names a field of the samples: give samples too")
    problems = to_problem_set(problems)
    path = None if samples is None else to_absolute_path("samples", samples)
    rows, field_texts, notes = problems._set.samples(path, sample_field).wait()
    for note in notes:
        warnings.warn(note, stacklevel=2)
    problem_by_id = {task_id: problems[task_id] for task_id in {row[0] for row in rows}}
    field_values = [json.loads(text) for text in field_texts]
    pairs: list[tuple[Problem, MutableMapping[str, Any]]] = []
    for task_id, index, language, code, is_completion, fields in rows:
        # `deepcopy` shares strings between samples, but no mutable list or dict.
        sample = LazySample(
            {name: deepcopy(field_values[value_index]) for name, value_index in fields}
        )
        solution = (
            DeferredSolution(problem_by_id[task_id], language, code) if is_completion else code
        )
        sample.update(task_id=task_id, sample=index, language=language, solution=solution)
        pairs.append((problem_by_id[task_id], sample))
    return pairs
