"""Gives DS-1000's test code the candidate's snippet, which the test inserts into its own program."""

from typing import Any

with open("answer.txt", encoding="utf-8", errors="replace") as file:
    SNIPPET = file.read()


def execute_snippet(source: str, variables: dict[str, Any]) -> None:
    """Replaces the test's `exec`, which would give the snippet the test runner's builtins."""
    exec(source, variables)
