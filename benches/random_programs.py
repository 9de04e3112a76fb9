"""Seeded random Python programs, whose output depends on every value that they compute.

Their loops run long enough for the interpreter to specialise, and their values change type and
cross the boundaries of its fast paths: 30-bit digits, 32 and 64 bits, and the range of a float.

    python3.13 benches/random_programs.py FIRST COUNT

prints them as problems for `gradebox grade --compare exact`, each with the output of the CPython
that runs this and with itself as the solution.
"""

import json
import random
import subprocess
import sys

BOUNDARY_VALUES = [
    0,
    1,
    2,
    7,
    255,
    257,
    2**15,
    2**30,
    2**31,
    2**32,
    2**53,
    2**60,
    2**62,
    2**63,
    2**64,
    10**9,
]
FLOATS = ["0.0", "-0.0", "0.5", "-2.5", "0.1", "3.0", "1e308", "5e-324", "2.0**53", "inf"]
VARIABLES = {"int": "abc", "float": "xy", "str": "st", "list": "uv", "dict": "d", "set": "e"}
# `{any}` is an expression of any kind, `{small}` a small integer and `{op}` an operator.
EXPRESSIONS = {
    "int": """
        ({int} {op} {int}) | ({int} {op} {int}) | ({int} {op} {int}) | ({int} {op} {small})
        ({int} {bit} {int}) | ({int} << {small} % 70) | ({int} >> {small} % 70) | (-{int}) | (~{int})
        ({int} * {int} % {int}) | ({int} ** ({small} % 4)) | pow({int}, {small} % 9, {int})
        abs({int}) | min({int}, {int}) | max({int}, {int}, {int}) | divmod({int}, {int})[i & 1]
        len({list}) | len({str}) | sum({list}) | {list}[{small}] | d.get({int}, {int}) | d[{small}]
        int({float}) | round({float}) | int(str({int})) | ({int}).bit_length() | hash({int})
        hash({float}) | hash(({int}, {str})) | ord({str}[{small}]) | {str}.find({str}) | {bool}
        math.gcd({int}, {int}) | math.isqrt({int}) | bisect.bisect(sorted({list}), {int})
        ({int} if {bool} else {int}) | ({int} or {int}) | box.value | box.twice | box[{int}]
        box.plus({int}) | add({int}) | add({int}, by={int}) | add(*{list}[:2]) | cached({small})
        sum(steps({small})) | (lambda k: k {op} {int})({int}) | len(range({int}, {int}, {int})[:9])
        max({list}, key=lambda k: k % 7) | sum(k {op} {int} for k in {list}) | total
    """,
    "float": """
        ({float} {op} {float}) | ({float} {op} {int}) | ({int} {op} {float}) | ({int} / {int})
        ({float} / {float}) | float({int}) | (-{float}) | abs({float}) | math.sqrt({float})
        min({float}, {int}) | max({int}, {float}) | round({float}, {small}) | sum([{float}, {int}])
    """,
    "str": """
        str({any}) | repr({float}) | ({str} + {str}) | ({str} * {small}) | {str}[{small}]
        {str}[{small}:{small}] | {str}[::-1] | {str}.upper() | {str}.replace({str}, {str})
        ' '.join(map(str, {list})) | bin({int}) | chr({int} % 0x2000) | ('%d %.3f' % ({int}, {float}))
        format({int}, ',') | min({str}, {str}) | ''.join(sorted({str})) | {str}.strip('1')
    """,
    "list": """
        [{int}, {int}, {int}] | ({list} + {list}) | ({list} * {small}) | {list}[{small}:{small}]
        {list}[{int}:{int}] | {list}[::{small}] | sorted({list}) | list(reversed({list})) | list({set})
        [k {op} {int} for k in {list} if k {cmp} {int}] | list(range({small}, {small}, {small}))
        list(map(int, ' '.join(map(str, {list})).split())) | [*d.values()] | list(steps({small}))
        [p - q for p, q in zip({list}, {list})] | [p * q for p, q in enumerate({list}, {int})]
        list(itertools.accumulate({list})) | heapq.nsmallest(3, {list}) | list(collections.Counter({list}))
    """,
    "dict": "dict(zip({list}, {list})) | dict.fromkeys({list}, {int})",
    "set": "set({list}) | ({set} {bit} {set}) | ({set} - {set})",
    "bool": """
        ({int} {cmp} {int}) | ({int} {cmp} {int}) | ({float} {cmp} {float}) | ({int} {cmp} {float})
        ({str} {cmp} {str}) | ({list} {cmp} {list}) | ({int} {cmp} {int} {cmp} {int}) | (not {any})
        (({int}, {int}) {cmp} ({int}, {int})) | ({int} in {list}) | ({int} in {set}) | ({int} not in d)
        ({str} in {str}) | ({bool} and {bool}) | isinstance({any}, int) | ({any} == {any})
    """,
}
STATEMENTS = """
    a = {int} | b {op}= {int} | c {bit}= {int} | a, b = b, {int} | x = {float} | y {op}= {float}
    s = {str} | t += {str} | u = {list} | v += {list} | d = {dict} | e = {set} | c = {any}
    u[{small}] = {int} | v[{small}] {op}= {int} | u[{small}], u[{small}] = {int}, {int}
    u.append({int}) | a = v.pop() | del u[{small}] | u[{small}:{small}] = {list} | v.sort()
    d[{int}] = {int} | d[{small}] += 1 | e.add({int}) | e.discard({int}) | heapq.heappush(v, {int})
    b = heapq.heappop(v) | box.value = {int} | box.value {op}= {int} | total {op}= {int}
    a, *u, b = {list} | a, b, c = {list} | assert {bool} | show({any}) | show({any}) | show({any})
"""
PRELUDE = """\
import bisect, collections, functools, heapq, itertools, math, zlib
from math import inf
total = digest = 0
def show(*values):
    global digest
    digest = zlib.crc32(repr(values).encode(), digest)
def add(n, by=1):
    return n + by
@functools.cache
def cached(n):
    return n if n < 2 else cached(n - 1) * 3 + 1
def steps(n):
    yield from range(n)
    yield n << 29
def tame(value):
    if isinstance(value, int):
        return value if abs(value) < 1 << 200 else value % (1 << 61)
    if isinstance(value, list):
        return [tame(item) for item in value[:9]]
    if isinstance(value, str):
        return value[:20]
    return value if value == value else 1.5
class Box:
    value = 5
    twice = property(lambda self: self.value * 2)
    def plus(self, n):
        return self.value + n
    __getitem__ = plus
    def __enter__(self):
        return self
    def __exit__(self, kind, error, traceback):
        show(kind)
        return kind is IndexError
class Slotted(Box):
    __slots__ = ["value"]
    def __init__(self):
        self.value = -3
"""


def parse_alternatives(table: str) -> list[str]:
    return [
        alternative
        for line in table.split("\n")
        for alternative in line.strip().split(" | ")
        if alternative
    ]


class ProgramGenerator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def generate_atom(self, kind: str) -> str:
        choose = self.random.choice
        if kind in VARIABLES and (kind in ("dict", "set") or self.random.random() < 0.65):
            return choose(VARIABLES[kind])
        edge = f"({choose([1, 1, -1]) * choose(BOUNDARY_VALUES) + choose([-1, 0, 0, 1])})"
        return {
            "int": choose([edge, edge, "i"]),
            "float": f"({choose(FLOATS)})",
            "str": repr(choose(["", "a", "12", "b a", "é", "漢字", "😀"])),
            "list": f"[{edge}, i, 3]",
            "bool": f"(i % {choose([2, 3, 17])} == 0)",
        }[kind]

    def generate_expression(self, kind: str, depth: int) -> str:
        choose = self.random.choice
        terminals = {
            "op": ["+", "+", "-", "-", "*", "//", "%"],
            "bit": ["&", "|", "^"],
            "cmp": ["<", "<=", "==", "!=", ">", ">="],
            "small": ["0", "1", "2", "(-1)", "(i % 5)", "(i % 7 - 3)", "i"],
        }
        if kind in terminals:
            return choose(terminals[kind])
        if kind == "any":
            kind = choose(["int", "int", "float", "str", "list", "bool"])
        if depth <= 0 or self.random.random() < 0.2:
            return self.generate_atom(kind)
        return self.fill_template(choose(parse_alternatives(EXPRESSIONS[kind])), depth - 1)

    def fill_template(self, template: str, depth: int) -> str:
        parts = template.replace("}", "{").split("{")
        parts[1::2] = [self.generate_expression(kind, depth) for kind in parts[1::2]]
        return "".join(parts)

    def generate_block(self, depth: int) -> list[str]:
        if depth == 0 or self.random.random() < 0.6:
            return [
                self.fill_template(
                    self.random.choice(parse_alternatives(STATEMENTS)), self.random.randint(0, 3)
                )
            ]
        heads = self.random.choice(
            [
                ["if {bool}:", "else:"],
                ["if {any}:"],
                ["for b in {list}[:3]:", "else:"],
                ["for a in range({int}, {int})[:3]:"],
                ["for c in steps(i % 3):"],
                ["with box:"],
                ["try:", "finally:"],
            ]
        )
        lines = []
        for head in heads:
            lines += [self.fill_template(head, 1), *indent_lines(self.generate_block(depth - 1))]
        return lines

    def generate_loop(self) -> list[str]:
        lines = [
            "a, b, c, x, y, s, t = 3, -(2**30), 2**31, 1.5, -0.25, 'abc', '17'",
            "u, v, d, e = [4, 1, 2**40], [9, -8, 7, 0], {0: 1, 2: 3}, {1, 2**35}",
            f"box = {self.random.choice(['Box', 'Slotted'])}()",
            "for i in range(40):",
        ]
        for _ in range(8):
            handler = "except Exception as error: show(type(error), str(error))"
            lines += indent_lines(["try:", *indent_lines(self.generate_block(2)), handler])
            bounded = "a, b, c, x, y, s, t, u, v, total, box.value"
            lines += indent_lines([f"{bounded} = map(tame, ({bounded}))"])
        lines += indent_lines(["show(a, b, c, x, y, s, t, u, v, d, e)", "if i % 8 == 7: c = i"])
        return [*lines, "print(digest)"]


def indent_lines(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def generate_program(seed: int) -> str:
    """The same kind of loop runs on locals, on cells and on globals."""
    generator = ProgramGenerator(seed)
    lines = [
        "def first():",
        "    global total",
        *indent_lines(generator.generate_loop()),
        "first()",
    ]
    lines += ["def second():", "    global total", "    lambda: (a, b, x, u)"]
    lines += [*indent_lines(generator.generate_loop()), "second()", *generator.generate_loop()]
    return PRELUDE + "\n".join(lines) + "\n"


def run_natively(source: str) -> str:
    command = [sys.executable, "-S", "-W", "ignore", "-X", "int_max_str_digits=0", "-"]
    env = {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}
    return subprocess.check_output(command, input=source.encode(), env=env).decode()


def format_problem(seed: int, output: str) -> str:
    tests = [{"input": "", "output": output}]
    return json.dumps({"task_id": str(seed), "tests": tests, "solutions": [generate_program(seed)]})


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        print(format_problem(seed, run_natively(generate_program(seed))))
