"""Generates seeded input for a program in programs/, from its first line `# input: ...`."""

import random
import string
from collections.abc import Callable
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent / "programs"


def generate_ints(rng: random.Random, n: int, low: int, high: int) -> list[str]:
    return [str(n), " ".join(str(rng.randint(low, high)) for _ in range(n))]


def generate_pairs(rng: random.Random, n: int, low: int, high: int) -> list[str]:
    return [str(n), *(f"{rng.randint(low, high)} {rng.randint(low, high)}" for _ in range(n))]


def generate_words(rng: random.Random, n: int, length: int, alphabet_size: int) -> list[str]:
    alphabet = string.ascii_lowercase[:alphabet_size]
    return [str(n), *("".join(rng.choices(alphabet, k=length)) for _ in range(n))]


def generate_graph(rng: random.Random, n: int, m: int, weight: int) -> list[str]:
    edges = (f"{rng.randint(1, n)} {rng.randint(1, n)} {rng.randint(1, weight)}" for _ in range(m))
    return [f"{n} {m}", *edges]


def generate_tree(rng: random.Random, n: int) -> list[str]:
    return [str(n), *(f"{rng.randint(max(1, v - 50), v - 1)} {v}" for v in range(2, n + 1))]


def generate_grid(rng: random.Random, height: int, width: int, percent_walls: int) -> list[str]:
    weights = [percent_walls, 100 - percent_walls]
    rows = ("".join(rng.choices("#.", weights, k=width)) for _ in range(height))
    return [f"{height} {width}", *rows]


GENERATORS: dict[str, Callable[..., list[str]]] = {
    "ints": generate_ints,
    "pairs": generate_pairs,
    "words": generate_words,
    "graph": generate_graph,
    "tree": generate_tree,
    "grid": generate_grid,
}


def generate_input(program: Path) -> bytes:
    shape, *sizes = program.read_text().partition("\n")[0].removeprefix("# input:").split()
    lines = GENERATORS[shape](random.Random(program.stem), *map(int, sizes))
    return ("\n".join(lines) + "\n").encode()
