"""Extracts a message's text and a row's problem from the arguments that trainers pass."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ._arguments import create_type_error
from ._native import Problem

# Keyword arguments that TRL adds, and columns that are never part of a problem.
IGNORED_COLUMNS = frozenset({"completion_ids", "environments", "image", "images"})


def get_message_text(name: str, value: object, role: str) -> str:
    """Returns `value` if it is a string, or else the last message of `role` in that list."""
    if isinstance(value, str):
        return value
    if not isinstance(value, Sequence) or not all(isinstance(item, Mapping) for item in value):
        raise create_type_error(name, "a str or a list of messages", value)
    for message in reversed(value):
        content = message.get("content") or ""
        if not isinstance(content, str):
            content = "".join(part.get("text") or "" for part in content)
        if content and message.get("role", role) == role:
            return content
    return ""


def _is_problem(value: object) -> bool:
    """Whether `value` is a whole problem. A column named `problem` may hold only a statement."""
    if isinstance(value, str):
        return re.match(r'\s*(\[\s*)?\{\s*"', value) is not None
    if isinstance(value, list):
        # A list of tests, as opposed to a list of messages.
        return bool(value) and isinstance(value[0], Mapping) and "output" in value[0]
    return isinstance(value, Problem | Mapping)


def get_cell(row: Mapping[str, Any], column: str) -> Any:
    if row.get(column) is None:
        raise ValueError(f"the column {column!r} is missing or None; the row has {', '.join(row)}")
    return row[column]


def extract_problem(row: Mapping[str, Any], column: str | None) -> Any:
    """Returns the cell of `row` that holds its problem, or else the row itself."""
    if column is not None:
        return get_cell(row, column)
    reward_model = row.get("reward_model")
    verl_problem = reward_model.get("ground_truth") if isinstance(reward_model, Mapping) else None
    for value in (row.get("problem"), row.get("ground_truth"), verl_problem):
        if _is_problem(value):
            return value
    problem = {name: value for name, value in row.items() if name not in IGNORED_COLUMNS}
    if problem.get("prompt") is not None:
        problem["prompt"] = get_message_text("prompt", problem["prompt"], "user")
    return problem
