"""Writes the files of problems that gradebox embeds. With --check, fails if one is out of date."""

import json
import sys
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from random import Random

import easy
import hard
import medium
from definition import Problem, Repository, format_line
from repositories import REPOSITORIES

RANDOM_INPUT_COUNT = 8
TIME_LIMIT_SECONDS = 2


def format_row(problem: Problem, difficulty: str) -> str:
    rng = Random(problem.task_id)
    inputs = (
        problem.public_inputs
        + problem.edge_inputs
        + [problem.generate_input(rng) for _ in range(RANDOM_INPUT_COUNT)]
    )
    tests = [
        {
            "input": text + "\n",
            "output": format_line(problem.oracle(text)) + "\n",
            "public": text in problem.public_inputs,
        }
        for text in dict.fromkeys(inputs)
    ]
    fields = {
        "task_id": problem.task_id,
        "difficulty": difficulty,
        "prompt": problem.prompt,
        "time_limit": TIME_LIMIT_SECONDS,
        "tests": tests,
        "solutions": [problem.reference + "\n"],
        "mistakes": problem.mistakes,
    }
    return json.dumps(fields) + "\n"


def format_repository_row(repository: Repository) -> str:
    fields, solution = asdict(repository), dict[str, str]()
    for path, original, replacement in fields.pop("fixes"):
        text = (repository.files | solution).get(path, "")
        assert text.count(original) == 1, (path, original)
        solution[path] = text.replace(original, replacement)
    return json.dumps(fields | {"solution": solution}) + "\n"


def write_rows(file_name: str, rows: Iterable[str]) -> None:
    file, text = Path(__file__).with_name(file_name), "".join(rows)
    if "--check" not in sys.argv:
        file.write_text(text)
    elif file.read_text() != text:
        sys.exit(f"{file} is out of date: run {sys.argv[0]}")


def main() -> None:
    levels = {"easy": easy.PROBLEMS, "medium": medium.PROBLEMS, "hard": hard.PROBLEMS}
    rows = (format_row(problem, name) for name, level in levels.items() for problem in level)
    write_rows("problems.jsonl", rows)
    write_rows("repositories.jsonl", map(format_repository_row, REPOSITORIES))


if __name__ == "__main__":
    main()
