#!/usr/bin/env python3
"""Fits the JIT compiler's prices, so that compiled code is charged what the interpreter would be.

Each training program and each statement of programs/statements.txt runs twice: with GRADEBOX_JIT=off
for the interpreter's fuel, and with GRADEBOX_JIT=count for the fuel of compiled code without prices
and the number of times that it met each price. Fuel is deterministic, so the machine may be busy.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from inputs import PROGRAMS, generate_input

PRICES_PATH = Path(__file__).resolve().parent.parent / "src/language/python/jit/prices.rs"
PRICE_PATTERN = re.compile(r"^    (\w+) = (\d+),$", re.MULTILINE)
# This price follows native time: the interpreter does not charge it.
UNFITTED_PRICE = "CacheMiss"
# These are counted once for a whole call, so their counts cost no fuel.
ITEM_PRICES = {"SummedItem", "SummedDigit", "ComparedItem", "SortedItem"}
FUEL_PER_COUNT = 30
# The fit aims below the interpreter's fuel, so that its errors lean toward acceptance.
TARGET_RATIO = 0.98
# How strongly a price that the programs hardly determine keeps its current value.
RIDGE_WEIGHT = 0.004
SWEEP_COUNT = 400

STATEMENT_PRELUDE = """\
import heapq, math
from collections import defaultdict, deque
class Point:
    def __init__(self): self.x = 0; self.y = 1
    def get_y(self): return self.y
def add(a, b): return a + b
def count_to_five():
    for value in range(5): yield value
"""
STATEMENT_SETUP = """\
s = u = 0; x = 0.0; a = list(range(1024)); t = "12345678"; point = Point(); stack = [1, 2, 3]
d = dict.fromkeys(range(256), 0); words = {c: 0 for c in t}; seen = set(range(0, 512, 2))
pairs = [(1, 2), (3, 4), (5, 6), (7, 8)]; grid = dict.fromkeys(pairs, 1); three = [3, 1, 2]
five = [1, 2, 3, 4, 5]; many = a[300:330]; queue = deque(five); heap = a[:20]; large = 2**61
"""


@dataclass
class Measurement:
    """One program's fuel without prices and its counts, as fractions of the interpreter's fuel."""

    name: str
    base: float
    counts: dict[str, float]

    def predict_ratio(self, prices: dict[str, float]) -> float:
        return self.base + sum(count * prices[name] for name, count in self.counts.items())


def list_programs() -> Iterator[tuple[str, str, bytes]]:
    """Yields the name, the source and the input of each program."""
    for path in sorted((PROGRAMS / "train").glob("*.py")):
        yield path.stem, path.read_text(), generate_input(path)
    for line in (PROGRAMS / "statements.txt").read_text().splitlines():
        if line.startswith("#"):
            continue
        scope, thousands, statement = line.split(maxsplit=2)
        source = f"{STATEMENT_SETUP}for i in range({thousands}000):\n    {statement}\n"
        if scope == "function":
            source = f"def main():\n{textwrap.indent(source, '    ')}main()\n"
        yield f"{scope}: {statement}", STATEMENT_PRELUDE + source, b""


def run_program(gradebox: str, source: str, stdin: bytes, jit_mode: str) -> tuple[int, str]:
    """Returns the fuel and the standard error of one run."""
    with tempfile.NamedTemporaryFile("w", suffix=".py") as program:
        program.write(source)
        program.flush()
        limits = ["--time-limit", "60s", "--memory-limit", "1GiB", "--output-limit", "64MiB"]
        command = [gradebox, "run", program.name, "--json", *limits]
        environment = {**os.environ, "GRADEBOX_JIT": jit_mode}
        process = subprocess.run(command, input=stdin, env=environment, stdout=subprocess.PIPE)
    result = json.loads(process.stdout)
    if process.returncode:
        sys.exit(f"this program failed with GRADEBOX_JIT={jit_mode}:\n{source}{result['stderr']}")
    return result["fuel"], result["stderr"]


def measure_programs(gradebox: str, price_names: list[str]) -> Iterator[Measurement]:
    for name, source, stdin in list_programs():
        expected_fuel, _ = run_program(gradebox, source, stdin, "off")
        fuel, stderr = run_program(gradebox, source, stdin, "count")
        counts = dict(zip(price_names, map(int, stderr.splitlines()[-1].split()), strict=False))
        fuel -= FUEL_PER_COUNT * sum(counts[price] for price in counts.keys() - ITEM_PRICES)
        del counts[UNFITTED_PRICE]
        fractions = {price: count / expected_fuel for price, count in counts.items() if count}
        yield Measurement(name, fuel / expected_fuel, fractions)


def fit_prices(measurements: list[Measurement], current: dict[str, float]) -> dict[str, float]:
    """Returns the non-negative ridge least-squares fit, by coordinate descent."""
    prices = dict(current)
    errors = [TARGET_RATIO - row.predict_ratio(prices) for row in measurements]
    columns = {
        name: [(i, row.counts[name]) for i, row in enumerate(measurements) if name in row.counts]
        for name in prices
    }
    for _ in range(SWEEP_COUNT):
        for name, column in columns.items():
            ridge = RIDGE_WEIGHT / (current[name] + 150) ** 2
            slope = sum(count * errors[i] for i, count in column)
            slope += ridge * (current[name] - prices[name])
            step = max(slope / (ridge + sum(count**2 for _, count in column)), -prices[name])
            prices[name] += step
            for i, count in column:
                errors[i] -= step * count
    return {name: round(price, -1) for name, price in prices.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gradebox", default="target/release/gradebox")
    parser.add_argument("--record", action="store_true", help=f"update {PRICES_PATH.name}")
    args = parser.parse_args()
    source = PRICES_PATH.read_text()
    current = {name: float(fuel) for name, fuel in PRICE_PATTERN.findall(source)}
    measurements = list(measure_programs(args.gradebox, list(current)))
    fitted = fit_prices(measurements, current)
    print("Fuel as a fraction of the interpreter's: without prices, current, fitted")
    for row in measurements:
        ratios = [row.base, row.predict_ratio(current), row.predict_ratio(fitted)]
        print(*(f"{ratio:.2f}" for ratio in ratios), row.name)
    if args.record:
        PRICES_PATH.write_text(
            PRICE_PATTERN.sub(lambda match: f"    {match[1]} = {fitted[match[1]]:.0f},", source)
        )


if __name__ == "__main__":
    main()
