"""The definition of a built-in problem, and helpers that parse and generate its inputs."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random


@dataclass(frozen=True)
class Problem:
    """A problem that reads stdin and prints an answer."""

    task_id: str
    prompt: str
    reference: str
    # Computes the expected answer for an input by a different method from the reference, so that
    # each checks the other.
    oracle: Callable[[str], object]
    # Plausible mistakes, as replacements in the reference. The tests must catch each.
    mistakes: list[tuple[str, str]]
    public_inputs: list[str]
    edge_inputs: list[str]
    generate_input: Callable[[Random], str]


@dataclass(frozen=True)
class Repository:
    """A repository to change. The first three dictionaries map paths to text."""

    task_id: str
    difficulty: str
    prompt: str
    files: dict[str, str]
    visible_tests: dict[str, str]
    hidden_tests: dict[str, str]
    # The reference solution: each path with a text in it and its replacement.
    fixes: list[tuple[str, str, str]]


def parse_ints(text: str) -> list[int]:
    return [int(token) for token in text.split()]


def parse_rows(text: str) -> list[list[int]]:
    return [parse_ints(line) for line in text.splitlines()]


def format_line(items: object) -> str:
    """Joins a list or a tuple with spaces, and converts any other value with `str`."""
    return " ".join(map(str, items)) if isinstance(items, list | tuple) else str(items)


def format_lines(*lines: object) -> str:
    return "\n".join(map(format_line, lines))


def generate_ints(rng: Random, count: int, low: int, high: int) -> list[int]:
    return [rng.randint(low, high) for _ in range(count)]


def generate_word(rng: Random, letters: str, min_length: int, max_length: int) -> str:
    return "".join(rng.choices(letters, k=rng.randint(min_length, max_length)))
