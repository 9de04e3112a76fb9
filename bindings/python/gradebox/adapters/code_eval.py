"""A replacement for Hugging Face's metric `code_eval`. It needs the extra `evaluate`.

`evaluate.load(__file__)` copies this file, so its imports are absolute.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import datasets
import evaluate

import gradebox

# For each task's index: the index and the result of each candidate.
Results = dict[int, list[tuple[int, dict[str, Any]]]]


class CodeEval(evaluate.Metric):
    """Estimates pass@k. `predictions` has a list of programs for each test code in `references`."""

    def _info(self) -> Any:
        text = datasets.Value("string")
        return evaluate.MetricInfo(
            description="Estimates pass@k by grading each candidate in gradebox's sandbox.",
            citation="",
            features=datasets.Features({"predictions": [text], "references": text}),
        )

    def _compute(
        self,
        predictions: list[list[str]],
        references: list[str],
        k: Sequence[int] = (1, 10, 100),
        num_workers: int | None = None,
        timeout: float = 3.0,
        **options: Any,
    ) -> tuple[dict[str, float], Results]:
        """`timeout` is each candidate's time limit. `options` are those of `gradebox.grade_many`."""
        task_indices, pairs = [], []
        for task_index, (candidates, test) in enumerate(zip(predictions, references, strict=True)):
            problem = gradebox.parse_problem({"task_id": task_index, "tests": [test]})
            task_indices += [task_index] * len(candidates)
            # Bytes are graded as they are, with no extraction of code.
            pairs += [(problem, candidate.encode()) for candidate in candidates]
        grades = gradebox.grade_many(pairs, jobs=num_workers, time_limit=timeout, **options)

        results: Results = defaultdict(list)
        for task_index, grade in zip(task_indices, grades, strict=True):
            candidate_index = len(results[task_index])
            result = {
                "task_id": task_index,
                "passed": grade.passed,
                "result": describe_grade(grade),
            }
            results[task_index].append(
                (candidate_index, result | {"completion_id": candidate_index})
            )
        counts = [
            (len(it), sum(not result["passed"] for _, result in it)) for it in results.values()
        ]
        pass_at_k = {
            f"pass@{size}": estimate_pass_rate(counts, size)
            for size in k
            if counts and all(total >= size for total, _ in counts)
        }
        return pass_at_k, results


def describe_grade(grade: gradebox.Grade) -> str:
    if grade.verdict == "time_limit":
        return "timed out"
    return "passed" if grade.passed else f"failed: {grade.message or grade.verdict}"


def estimate_pass_rate(counts: list[tuple[int, int]], k: int) -> float:
    """`counts` has each task's numbers of candidates and of failed ones."""
    rates = [1 - math.comb(failed, k) / math.comb(total, k) for total, failed in counts]
    return sum(rates) / len(rates)
