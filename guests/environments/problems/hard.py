"""The hard built-in problems: dynamic programming, graphs and counting."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise, permutations, product
from math import inf
from random import Random
from typing import Any

from definition import Problem, format_lines, generate_ints, generate_word, parse_ints, parse_rows


def enumerate_subsets(items: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
    for size in range(len(items) + 1):
        yield from combinations(items, size)


@cache
def compute_edit_distance(a: str, b: str) -> int:
    if not a or not b:
        return len(a + b)
    return min(
        compute_edit_distance(a[1:], b) + 1,
        compute_edit_distance(a, b[1:]) + 1,
        compute_edit_distance(a[1:], b[1:]) + (a[0] != b[0]),
    )


def solve_knapsack(text: str) -> int:
    (_, capacity), *items = parse_rows(text)
    return max(
        sum(v for _, v in s) for s in enumerate_subsets(items) if sum(w for w, _ in s) <= capacity
    )


def compute_distances(n: int, roads: Sequence[list[int]]) -> list[float]:
    """Returns the distance from town 1 to each town, along two-way `roads`."""
    distances = [0, 0, *[inf] * (n - 1)]
    for _, (a, b, length) in product(range(n), roads):
        distances[a], distances[b] = (
            min(distances[a], distances[b] + length),
            min(distances[b], distances[a] + length),
        )
    return distances


def find_cheapest_route(text: str) -> float:
    (n, _), *roads = parse_rows(text)
    free = [[*roads, [a, b, 0]] for a, b, _ in roads]
    best = min(compute_distances(n, choice)[n] for choice in [roads, *free])
    return -1 if best == inf else best


def find_cheapest_network(text: str) -> int:
    (n, _), *cables = parse_rows(text)
    trees = (tree for tree in combinations(cables, n - 1) if inf not in compute_distances(n, tree))
    return min((sum(cost for _, _, cost in tree) for tree in trees), default=-1)


def find_best_bookings(text: str) -> int:
    choices = enumerate_subsets(sorted(parse_rows(text)[1:]))
    return max(sum(b[2] for b in s) for s in choices if all(a[1] <= b[0] for a, b in pairwise(s)))


def find_first_order(text: str) -> object:
    (n, _), *constraints = parse_rows(text)
    orders = permutations(range(1, n + 1))
    return next((o for o in orders if all(o.index(a) < o.index(b) for a, b in constraints)), -1)


def find_fair_split(text: str) -> int:
    [parts], jobs = parse_rows(text)
    cuts = (pairwise([0, *c, len(jobs)]) for c in combinations(range(1, len(jobs)), parts - 1))
    return min(max(sum(jobs[a:b]) for a, b in cut) for cut in cuts)


def find_largest_rectangle(text: str) -> int:
    heights = parse_ints(text)
    return max(min(heights[a:b]) * (b - a) for a, b in combinations(range(len(heights) + 1), 2))


def evaluate_expression(text: str) -> Fraction:
    """Splits at the last operator of the lowest precedence outside all parentheses."""
    for operators, index in product(["+-", "*/"], reversed(range(len(text)))):
        if text[index] in operators and text[:index].count("(") == text[:index].count(")"):
            a, b = evaluate_expression(text[:index]), evaluate_expression(text[index + 1 :])
            return (
                a / b if text[index] == "/" else {"+": a + b, "-": a - b, "*": a * b}[text[index]]
            )
    return evaluate_expression(text[1:-1]) if text[0] == "(" else Fraction(text)


def generate_expression(rng: Random, depth: int = 3) -> str:
    if depth == 0:
        return str(rng.randint(1, 30))
    operator = rng.choice("+-*/")
    text = (
        generate_expression(rng, depth - 1)
        + operator
        + generate_expression(rng, 0 if operator == "/" else depth - 1)
    )
    return rng.choice([text, f"({text})"])


def generate_graph(rng: Random) -> str:
    return format_lines(
        "6 9", *([*rng.sample(range(1, 7), 2), rng.randint(1, 50)] for _ in range(9))
    )


def generate_constraints(rng: Random) -> str:
    order = rng.sample(range(1, 7), 6)
    return format_lines("6 5", *rng.sample(list(combinations(order, 2)), 5))


PROBLEMS = [
    Problem(
        "edit-distance",
        "Two lines each hold a word of 1 to 300 lower-case letters. Print the fewest insertions, "
        "deletions and replacements of one letter that turn the first into the second.",
        "a, b = input(), input()\nrow = list(range(len(b) + 1))\nfor i, x in enumerate(a, 1):\n"
        "    new = [i]\n    for j, y in enumerate(b):\n"
        "        new.append(min(row[j + 1] + 1, new[j] + 1, row[j] + (x != y)))\n"
        "    row = new\nprint(row[-1])",
        lambda text: compute_edit_distance(*text.split()),
        [("+ (x != y)", "+ 2 * (x != y)"), ("new = [i]", "new = [0]")],
        ["grade\ngrades", "box\nbox"],
        ["a\nb", "xxxabc\nabc", "ab\nba"],
        lambda rng: format_lines(
            generate_word(rng, "abc", 5, 60), generate_word(rng, "abc", 5, 60)
        ),
    ),
    Problem(
        "cargo-hold",
        "The first line holds n (1 to 100) and the weight that a hold can take (0 to 5000). Each "
        "of the next n lines holds a crate's weight and value, both positive. Print the highest "
        "total value of crates that fit together.",
        "n, room = map(int, input().split())\nbest = [0] * (room + 1)\nfor _ in range(n):\n"
        "    w, v = map(int, input().split())\n    for x in range(room, w - 1, -1):\n"
        "        best[x] = max(best[x], best[x - w] + v)\nprint(best[room])",
        solve_knapsack,
        [("range(room, w - 1, -1)", "range(w, room + 1)"), ("w - 1, -1", "w, -1")],
        ["2 7\n4 5\n5 9", "1 2\n3 8"],
        ["3 10\n6 7\n5 5\n5 5", "1 0\n1 1", "1 9\n1 1"],
        lambda rng: format_lines(
            [12, rng.randint(20, 150)], *(generate_ints(rng, 2, 1, 40) for _ in range(12))
        ),
    ),
    Problem(
        "rising-picks",
        "One line holds 1 to 1000 integers. Print the most that can be picked, in order, so that "
        "each is strictly larger than the one before.",
        "from bisect import bisect_left as find\ntails = []\nfor x in map(int, input().split()):\n"
        "    i = find(tails, x)\n    tails[i : i + 1] = [x]\nprint(len(tails))",
        lambda text: max(
            len(s)
            for s in enumerate_subsets(parse_ints(text))
            if all(a < b for a, b in pairwise(s))
        ),
        [("bisect_left", "bisect_right"), ("i : i + 1", "i:")],
        ["1 5 2 3", "9"],
        ["4 4 4", "5 6 7 1", "3 2 1"],
        lambda rng: format_lines(generate_ints(rng, 14, -9, 9)),
    ),
    Problem(
        "free-ticket",
        "The first line holds the numbers of towns (1 to 1000) and of two-way roads (0 to 2000). "
        "Each road's line holds its two towns and its toll. You may pass one road for free. Print "
        "the least that you pay to get from town 1 to the last town, or -1 if you cannot.",
        "from heapq import heappop, heappush\nn, m = map(int, input().split())\n"
        "roads = [[] for _ in range(n + 1)]\nfor _ in range(m):\n"
        "    a, b, toll = map(int, input().split())\n    roads[a].append((b, toll))\n"
        "    roads[b].append((a, toll))\nheap, seen, answer = [(0, 1, 0)], set(), -1\nwhile heap:\n"
        "    paid, town, used = heappop(heap)\n    if town == n:\n        answer = paid\n"
        "        break\n    key = (town, used)\n    if key not in seen:\n        seen.add(key)\n"
        "        for to, toll in roads[town]:\n            heappush(heap, (paid + toll, to, used))\n"
        "            if not used:\n                heappush(heap, (paid, to, 1))\nprint(answer)",
        find_cheapest_route,
        [("key = (town, used)", "key = town"), ("roads[b].append((a, toll))", "pass")],
        ["3 2\n1 2 9\n2 3 4", "2 0"],
        ["1 0", "3 2\n1 2 1\n2 3 50", "2 1\n2 1 5"],
        generate_graph,
    ),
    Problem(
        "cable-network",
        "The first line holds the numbers of houses (1 to 1000) and of possible cables (0 to "
        "2000). Each cable's line holds its two houses and its cost. Print the least cost that "
        "connects all houses, or -1 if they cannot be connected.",
        "n, m = map(int, input().split())\ncables = [list(map(int, input().split())) for _ in range(m)]\n"
        "up = list(range(n + 1))\ndef top(x):\n    while up[x] != x:\n        up[x] = up[up[x]]\n"
        "        x = up[x]\n    return x\ntotal = 0\n"
        "for a, b, cost in sorted(cables, key=lambda cable: cable[2]):\n    if top(a) != top(b):\n"
        "        up[top(a)] = top(b)\n        total += cost\n        n -= 1\n"
        "print(total if n == 1 else -1)",
        find_cheapest_network,
        [("if n == 1", "if m"), ("up[top(a)] = top(b)", "up[a] = top(b)")],
        ["3 3\n1 2 1\n2 3 2\n1 3 5", "2 0"],
        ["1 0", "4 3\n1 2 1\n2 1 2\n3 4 1", "4 4\n1 2 1\n1 3 2\n2 3 3\n3 4 9"],
        generate_graph,
    ),
    Problem(
        "hall-bookings",
        "The first line holds n (1 to 1000). Each of the next n lines holds a booking's start, end "
        "(start < end) and fee. The hall takes one booking at a time, and one may start as another "
        "ends. Print the highest total of fees.",
        "from bisect import bisect_right as find\n"
        "bookings = [list(map(int, input().split())) for _ in range(int(input()))]\n"
        "ends, best = [], [0]\nfor start, end, fee in sorted(bookings, key=lambda b: b[1]):\n"
        "    best.append(max(best[-1], best[find(ends, start)] + fee))\n    ends.append(end)\n"
        "print(best[-1])",
        find_best_bookings,
        [("bisect_right", "bisect_left"), ("b[1]", "b[0]")],
        ["3\n1 3 5\n2 5 6\n4 7 5", "1\n0 9 2"],
        ["2\n1 2 3\n2 3 4", "3\n0 9 1\n1 2 5\n3 4 5"],
        lambda rng: format_lines(
            11,
            *(
                [s, s + rng.randint(1, 9), rng.randint(1, 50)]
                for s in generate_ints(rng, 11, 0, 25)
            ),
        ),
    ),
    Problem(
        "build-order",
        "The first line holds the numbers of tasks (1 to 1000) and of rules (0 to 2000). A rule's "
        "line `a b` says that task a comes before task b. Print the lexicographically smallest "
        "order of all tasks, or -1 if there is none.",
        "from heapq import heappop, heappush\nn, m = map(int, input().split())\n"
        "after, waits = [[] for _ in range(n + 1)], [0] * (n + 1)\nfor _ in range(m):\n"
        "    a, b = map(int, input().split())\n    after[a].append(b)\n    waits[b] += 1\n"
        "ready, order = [x for x in range(1, n + 1) if not waits[x]], []\nwhile ready:\n"
        "    order.append(heappop(ready))\n    for b in after[order[-1]]:\n        waits[b] -= 1\n"
        "        if not waits[b]:\n            heappush(ready, b)\n"
        "print(*(order if len(order) == n else [-1]))",
        find_first_order,
        [("heappush(ready, b)", "ready.append(b)"), ("len(order) == n", "order")],
        ["3 1\n3 1", "2 2\n1 2\n2 1"],
        ["1 0", "3 1\n2 1", "3 2\n2 3\n3 2", "2 2\n2 1\n2 1"],
        generate_constraints,
    ),
    Problem(
        "disorder",
        "One line holds 1 to 100000 integers. Print the number of pairs in which the earlier one "
        "is strictly larger than the later one.",
        "from bisect import bisect_right as find, insort\nseen, pairs = [], 0\n"
        "for x in map(int, input().split()):\n    pairs += len(seen) - find(seen, x)\n"
        "    insort(seen, x)\nprint(pairs)",
        lambda text: sum(a > b for a, b in combinations(parse_ints(text), 2)),
        [("bisect_right", "bisect_left"), ("map(int, input().split())", "input().split()")],
        ["3 1 2", "1 2 3"],
        ["5 5 5", "10 9", "7"],
        lambda rng: format_lines(generate_ints(rng, 80, -30, 30)),
    ),
    Problem(
        "fair-shifts",
        "The first line holds k. The second holds the lengths of k to 1000 jobs, each positive. "
        "Cut the jobs, in order, into k shifts of at least one job. Print the least possible "
        "length of the longest shift.",
        "k = int(input())\njobs = list(map(int, input().split()))\nlow, high = max(jobs), sum(jobs)\n"
        "while low < high:\n    limit, shifts, load = (low + high) // 2, 1, 0\n    for job in jobs:\n"
        "        if load + job > limit:\n            shifts, load = shifts + 1, 0\n"
        "        load += job\n    if shifts <= k:\n        high = limit\n    else:\n"
        "        low = limit + 1\nprint(low)",
        find_fair_split,
        [
            ("max(jobs), sum", "1, sum"),
            ("job > limit", "job >= limit"),
            ("shifts <= k", "shifts == k"),
        ],
        ["2\n4 1 3 6", "1\n5"],
        ["3\n1 9 1", "4\n1 1 1 1 1 1 1 1 1", "2\n3 3 3 3"],
        lambda rng: format_lines(rng.randint(2, 7), generate_ints(rng, 13, 1, 99)),
    ),
    Problem(
        "largest-poster",
        "One line holds the heights (0 to 10^9) of 1 to 100000 planks, each 1 wide, that stand "
        "side by side. Print the area of the largest upright rectangle that the planks cover.",
        "stack, best = [], 0\nfor i, height in enumerate([*map(int, input().split()), 0]):\n"
        "    start = i\n    while stack and stack[-1][1] >= height:\n        at, tall = stack.pop()\n"
        "        best, start = max(best, tall * (i - at)), at\n    stack.append((start, height))\n"
        "print(best)",
        find_largest_rectangle,
        [(", 0])", "])"), ("(start, height)", "(i, height)")],
        ["1 4 5 1", "0"],
        ["3 3 3", "1 2 3 4", "5 4 3"],
        lambda rng: format_lines(generate_ints(rng, 40, 0, 50)),
    ),
    Problem(
        "exact-calculator",
        "Read a formula of at most 200 characters with no spaces: non-negative integers, the "
        "binary operators + - * / with their usual precedence, and parentheses. It never divides "
        "by zero. Print its exact value as an integer, or as p/q in lowest terms with q > 1.",
        "import re\nfrom fractions import Fraction\n"
        "tokens = [*re.findall(r'\\d+|\\S', input()), 'end'][::-1]\ndef atom():\n"
        "    token = tokens.pop()\n    if token != '(':\n        return Fraction(token)\n"
        "    value = total()\n    tokens.pop()\n    return value\ndef term():\n    value = atom()\n"
        "    while tokens[-1] in '*/':\n"
        "        value = value * atom() if tokens.pop() == '*' else value / atom()\n"
        "    return value\ndef total():\n    value = term()\n    while tokens[-1] in '+-':\n"
        "        value = value + term() if tokens.pop() == '+' else value - term()\n"
        "    return value\nprint(total())",
        evaluate_expression,
        [
            ("value - term()", "value - total()"),
            ("value / atom()", "value / term()"),
            ("\\d+", "\\d"),
        ],
        ["1+2*3", "(1+2)/4"],
        ["9-3-2", "8/4/2", "12", "1/(2-5)"],
        generate_expression,
    ),
]
