"""Generates seeded Python programs whose hot loops violate the JIT compiler's assumptions.

A program runs a random loop body on stable types until it is compiled. Types, magnitudes and
containers then change in mid-loop. It prints its state and its exceptions with their tracebacks.
"""

import random
import textwrap

ITERATION_COUNT = 1500
INTS = ["a", "b", "c"]
FLOATS = ["x", "y"]
VARIABLES = [*INTS, *FLOATS, "text", "items", "names", "table", "box"]
INT_CONSTANTS = [
    *("0", "1", "2", "3", "7", "10", "255", "257", "-1", "-5", "-6", "-1000", "1000000007"),
    *("2**30 - 1", "2**30", "2**31", "2**32", "2**53", "2**60", "2**62", "2**63 - 1", "-2**63"),
]

PRELUDE = """\
import math, sys, threading, zlib
from collections import defaultdict, deque
from heapq import heappop, heappush
checksum, errors, queue, heap, seen = 0, {}, deque([0]), [], set()
def record(*values):
    global checksum
    checksum = zlib.crc32(repr(values).encode(), checksum)
def record_error(error):
    lines, entry = [], error.__traceback__
    while entry:
        lines.append((entry.tb_lineno, entry.tb_lasti))
        entry = entry.tb_next
    key = (repr(error), *lines)
    errors[key] = errors.get(key, 0) + 1
def limit(value):
    if type(value) in (str, list, tuple):
        return value[:3]
    return value % 1009 if type(value) is type(0) and value.bit_length() > 70 else value
def trace_lines(frame, event, argument):
    record(event, frame.f_lineno)
    return trace_lines
class Box:
    def __init__(self, value):
        self.value = value
    def add(self, amount):
        self.value = limit(self.value + amount)
        return self.value
class SlotBox:
    __slots__ = ["value"]
    __init__, add = Box.__init__, Box.add
class Finalized:
    def __init__(self, items):
        self.items = items
    def __del__(self):
        caller = sys._getframe().f_back
        record(caller and caller.f_lineno)
        if type(self.items) is list and self.items:
            self.items[0] = len(self.items) * 1000
    def __repr__(self):
        return "Finalized"
class Reversed(list):
    def __getitem__(self, index):
        return list.__getitem__(self, ~index)
class Odd(int):
    def __add__(self, other):
        return int(self) + other | 1
class Mirror(dict):
    def __contains__(self, key):
        return key == 2
def guarded(count):
    try:
        yield from range(count)
    finally:
        record(count)
def combine(first, second):
    return first - second if first > second else second // (first % 5)
def with_default(first, second=3):
    return first * second
def recurse(depth, value):
    return value if depth <= 0 else recurse(depth - 1, value + depth) - 1
def count_down(count, step):
    while count > 0:
        yield count * step
        count -= 1
    return count
def delegate(count):
    yield from count_down(count, 2)
    yield 0.5 if count == 4 else count
def make_counter(total):
    def add(amount):
        nonlocal total
        total = limit(total + amount)
        return total
    return add
counter = make_counter(300)
"""

SETUP = """\
a, b, c, x, y, text = 1, 300, 70000, 0.5, -3.25, "8051342"
items, table, box = [5, 1000, 3, 70000, 2, 900, 1], defaultdict(int), Box(400)
names = {"8": 1, "0": 1000, (1, "5"): -1, -1: 2**40, -2: 7, 1: 300}
"""

DISRUPTIONS = [
    *(f"{{name}} = {value}" for value in ["1.5", "True", "None", "'7'", "Odd(9)", "-{name}"]),
    *(f"{{name}} = {value}" for value in ["2**62", "2**64", "-2**63", "2**30", "2**60 - 1"]),
    *(f"x = {value}" for value in ["3", "float('nan')", "float('inf')", "-0.0", "2**53 + 1"]),
    *(f"items = {value}" for value in ["tuple(items)", "Reversed(items)", "[]", "[True, -7, 2.5]"]),
    *(f"text = {value}" for value in ["'1é2'", "''", "'a-1'", "['12', '3']"]),
    *(f"box = {value}" for value in ["SlotBox(2)", "Box(0.25)"]),
    *(f"globals()['{name}'] = lambda *_: 4" for name in ["len", "max", "abs", "int", "combine"]),
    "del {name}",
    "del box.value",
    "vars(box)['add'] = abs",
    "Box.add = lambda self, amount: amount",
    "Box.value = property(lambda self: 8, lambda self, value: record(value))",
    "combine.__code__ = (lambda first, second: first ^ second).__code__",
    "items[1] = Finalized(items)",
    "{name} = Finalized(items)",
    "table = dict(table)",
    *(f"names = {value}" for value in ["Mirror(names)", "set(names)", "{{1.0: 2, -1: 0.5}}"]),
    *(f"globals()['{name}'] = lambda *_: [(1, 2)]" for name in ["zip", "enumerate", "sorted"]),
    "names[1] = Finalized(items)",
    "items[2] = float('nan')",
    "items = [2**62, 2**62, -2**40, 2**59, 1, 1.0, True]",
    "globals()[f'name{{i}}'] = 0",
    "sys.setrecursionlimit(20)",
]
# These disable the compiler for the rest of a program, so they are rarer.
FINAL_DISRUPTIONS = [
    "sys.settrace(trace_lines)",
    "sys._getframe().f_trace = trace_lines; sys.settrace(trace_lines)",
    "thread = threading.Thread(target=lambda: record(recurse(9, 1))); thread.start(); thread.join()",
]

INT_TEMPLATES = [
    *(f"({{int}} {operator} {{int}})" for operator in "+ + - - * * & | ^ // %".split()),
    *("({int} % 1000000007)", "({int} // 10)", "({int} % 7)", "({int} ** 2)", "(-{int})"),
    *("({int} << {int} % 66)", "({int} >> {int} % 70)", "(~{int})", "abs({int})", "int({float})"),
    *("min({int}, {int})", "max({int}, {int})", "len(items)", "len(text)", "int({int})"),
    *("items[{int} % 7]", "items[{int} % 9 - 7]", "table[{int} % 5]", "box.value", "{condition}"),
    *("int(text[i % 7])", "ord(text[-1 - i % 3])", "len(str({int}))", "box.add({int})"),
    *("combine({int}, {int})", "with_default({int})", "recurse(i % 30, {int})", "counter({int})"),
    *(
        "({int} + 1).bit_length()",
        "({int} if {condition} else {int})",
        "({int} or {int})",
        "sum(count_down(i % 4, {int}))",
    ),
    *("sum(int(d) for d in str({int} % 9999))", "sum(v * i for v in items if v & 1)"),
    *("sum(v > 4 for v in items)", "sum([v + 1 for v in items[1:4]])", "sum(delegate(i % 4))"),
    *("sum(items)", "max(items)", "min(items[i % 9 :])", "max({int}, {int}, {int})", "len(names)"),
    *("sum(map(int, str({int})))", "sum(map(int, text))", "sorted([{int}, a, {int}])[1]"),
    *(
        "names[i % 2 * 2 - 1]",
        "names[text[i % 2]]",
        "names[1, text[2]]",
        "names.get({int} % 4 - 2, c)",
    ),
    *("names.get((i % 2, '5'), 0)", "math.gcd({int}, 12)", "text.count('1')", "len(seen)"),
    *("min(items, key=lambda v: v % (i % 7 + 1))", "max(v ^ a for v in items)", "next(guarded(2))"),
    *("len(items[{int} % 9 - 4 : b % 9] + items)", "(lambda: {int})()", "(-2**40 + {int})"),
]
FLOAT_TEMPLATES = [
    *(f"({{float}} {operator} {{{kind}}})" for operator in "+-*/" for kind in ["float", "int"]),
    *("({int} / {int})", "(-{float})", "abs({float})", "min({float}, {int})", "({float} % 9)"),
    *("max({float}, {float})", "sum(delegate(i % 6))"),
]
CONDITION_TEMPLATES = [
    *(f"({{int}} {operator} {{int}})" for operator in "< <= == != > >=".split()),
    *(f"({{float}} {operator} {{int}})" for operator in "< == != >=".split()),
    *("({int} < {int} <= {int})", "(not {int})", "({condition} and {condition})", "(a is b)"),
    *("({int} in table)", "({int} not in seen)", "(text[i % 5] == '5')", "(text[:2] != '80')"),
    *("(not items)", "(a is None)", "any(v == i for v in items)", "all(v % 9 for v in items)"),
    *("({int} % 4 - 2 in names)", "((1, text[i % 4]) in names)", "(text[i % 4] not in names)"),
    *("(items[:2] == [5, {int}])", "(items != sorted(items))", "(not seen)", "any(guarded(i % 4))"),
    "all(v != w for v, w in zip(items, items[1:]))",
]
STATEMENT_TEMPLATES = [
    *["{name} = {int}", "{name} += {int}", "{name} = {int} % 1000003"] * 2,
    *("x = {float}", "y -= {float}", "a, b = b, {int}", "a = c = {int}", "a, b, c = items[:3]"),
    *("items[{int} % 7] = {int}", "items[i % 7] += {int}", "items[0], items[-1] = {int}, items[0]"),
    *("items.append({int}); del items[7:]", "table[{int} % 5] += 1", "seen.add({int} % 64)"),
    *("box.value = {int}", "box.value -= {int}", "box = Box({int})", "text = str({int} % 10**9)"),
    *("queue.append({int}); c = queue.popleft()", "heappush(heap, {int}); record(heappop(heap))"),
    *("record({int}, {float}, {condition})", "record([a, (b, {int})])", "Finalized(items)"),
    "text += 'x'; text = text[1:]",
    *(
        "names[1] += {int} % 999",
        "names[text[1]] = {int} % 2**50",
        "names[i % 3] = [a]; del names[i % 3]",
    ),
    *("text = text[i % 3 :] + text[: i % 3]", "items = items[1:] + [{int} % 2**45]", "a, a = b, c"),
    *("record(tuple(items)[i % 4 - 2 : {int} % 9], text[-(i % 9) :])", "record(sorted(items[:4]))"),
    *(
        "record(len({v % 5 for v in items}), {v: a // v for v in items})",
        "record(text[1:] == text[:6])",
    ),
    *("items[i % 7] = a; a += 1", "b = a; a -= 2**31; record(a is b, b)", "x = y; y += 1.5"),
]
BLOCK_TEMPLATES = [
    *["if {condition}:"] * 3,
    *("for c in range({int} % 4):", "for j in range(i % 5, -3, -2):", "for b in items[:3]:"),
    *("for j in range(a % 3, 4, i % 3 - 1):", "for j in text[:2]:", "for c in count_down(2, a):"),
    *("for j, b in enumerate((a, c)):", "for a, j in zip(items, 'ab'):", "for y in delegate(1):"),
    "for j in items:\n    if len(items) > 6: items.pop()\n    elif i % 9 == j: items.append(0)",
    "for j in range(3):\n    if {condition}: continue\n    if {condition}: break",
    *("for j, c in enumerate(items[:4]):", "for j, k in enumerate(text):", "for j in names:"),
    *(
        "for b, j in zip(items[2:], items):",
        "for j, k in names.items():",
        "for j in reversed(text):",
    ),
    "k = iter(items)\nfor j, b in zip(k, k if i % 99 == 0 else text):",
    "remaining = 2\nwhile remaining:\n    remaining -= 1",
]


class ProgramGenerator:
    """Expands the templates with the choices of one seed."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)

    def expand_template(self, template: str, depth: int) -> str:
        """Replaces each field of `template` with an expression of at most `depth` levels."""
        rng = self.rng
        kinds = [
            ("{int}", INT_TEMPLATES, [*INTS, *INTS, "i", "i", rng.choice(INT_CONSTANTS)]),
            ("{float}", FLOAT_TEMPLATES, [*FLOATS, "0.1", "1e300"]),
            ("{condition}", CONDITION_TEMPLATES, ["(i % 3 == 0)", "(a < b)"]),
        ]
        for field, templates, leaves in kinds:
            while field in template:
                is_leaf = depth == 0 or rng.random() < 0.3
                text = (
                    f"({rng.choice(leaves)})"
                    if is_leaf
                    else self.expand_template(rng.choice(templates), depth - 1)
                )
                template = template.replace(field, text, 1)
        return template.replace("{name}", rng.choice(INTS))

    def generate_statement(self, depth: int) -> str:
        """Returns a statement with at most `depth` levels of nested blocks."""
        if depth == 0 or self.rng.random() < 0.6:
            return self.expand_template(self.rng.choice(STATEMENT_TEMPLATES), 2) + "\n"
        header = self.expand_template(self.rng.choice(BLOCK_TEMPLATES), 1)
        return f"{header}\n{indent(self.generate_statement(depth - 1))}"

    def generate_loop(self) -> str:
        rng = self.rng
        # A disruption ends when the variables are next initialized.
        body = f"if i % 50 == 49:\n{indent(SETUP)}"
        disruptions = rng.sample(DISRUPTIONS, 8) + rng.sample(FINAL_DISRUPTIONS, 1)
        for index, disruption in enumerate(disruptions):
            iteration = ITERATION_COUNT - 100 * (len(disruptions) - index) + rng.randrange(30)
            statement = disruption.format(name=rng.choice(INTS))
            body += catch_errors(f"if i == {iteration}: {statement}\n")
        for _ in range(4):
            statements = self.generate_statement(2) + self.generate_statement(1)
            body += catch_errors(statements + "a, b, c = limit(a), limit(b), limit(c)\n")
        body += catch_errors(f"record({', '.join(VARIABLES[:-2])}, box.value)\n")
        body += "if i % 100 == 0: print(i, checksum)\n"
        return f"{SETUP}for i in range({ITERATION_COUNT}):\n{indent(body)}"

    def generate_program(self) -> str:
        loop, scope = self.generate_loop(), self.rng.choice(["module", "local", "global", "cell"])
        if scope != "module":
            names = ", ".join(VARIABLES)
            first_line = {"global": f"global {names}\n", "cell": f"lambda: ({names})\n"}
            loop = f"def main():\n{indent(first_line.get(scope, '') + loop)}main()\n"
        return f"{PRELUDE}{loop}sys.settrace(None)\nprint(checksum, *errors.items(), sep='\\n')\n"


def indent(lines: str) -> str:
    return textwrap.indent(lines, "    ")


def catch_errors(lines: str) -> str:
    return f"try:\n{indent(lines)}except Exception:\n    record_error(sys.exception())\n"
