"""The medium built-in problems: one standard technique each."""

import re
from functools import cache
from itertools import combinations, count, product
from math import factorial
from random import Random

from definition import Problem, format_lines, generate_ints, generate_word, parse_ints, parse_rows


def list_slices(length: int) -> list[slice]:
    return [slice(start, end) for start, end in combinations(range(length + 1), 2)]


def check_brackets(text: str) -> str:
    for _ in text:
        text = re.sub(r"\(\)|\[\]|\{\}", "", text)
    return "NO" if text else "YES"


def count_min_coins(text: str) -> int:
    [amount], coins = parse_rows(text)
    sums = {0}
    for used in range(amount + 1):
        if amount in sums:
            return used
        sums = {total + coin for total in sums for coin in coins if total + coin <= amount}
    return -1


def count_islands(text: str) -> int:
    grid = text.splitlines()[1:]
    groups: list[set[tuple[int, int]]] = []
    for r, c in product(range(len(grid)), range(len(grid[0]))):
        if grid[r][c] == "#":
            adjacent = [group for group in groups if group & {(r - 1, c), (r, c - 1)}]
            groups = [group for group in groups if group not in adjacent] + [
                {(r, c)}.union(*adjacent)
            ]
    return len(groups)


def count_ladder_climbs(text: str) -> int:
    [top], [_, *broken] = parse_rows(text)

    @cache
    def count_ways(rung: int) -> int:
        if rung > top or rung in broken:
            return 0
        return 1 if rung == top else count_ways(rung + 1) + count_ways(rung + 2)

    return count_ways(0) % 1_000_000_007


def find_min_pace(text: str) -> int:
    [days], books = parse_rows(text)
    return next(pace for pace in count(1) if sum(len(range(0, n, pace)) for n in books) <= days)


def count_trailing_zeros(text: str) -> int:
    n, base = parse_ints(text)
    value = factorial(n)
    return next(zeros for zeros in count() if value % base ** (zeros + 1))


def generate_intervals(rng: Random) -> str:
    return format_lines(
        9, *([start, start + rng.randint(1, 12)] for start in generate_ints(rng, 9, 0, 40))
    )


PROBLEMS = [
    Problem(
        "brackets",
        "Read 1 to 200 of the characters ()[]{}. Print YES if every bracket is closed by one of "
        "its own kind, properly nested, and NO otherwise.",
        "stack, ok = [], True\nfor c in input():\n    if c in '([{':\n        stack.append(c)\n"
        "    elif not stack or stack.pop() + c not in ('()', '[]', '{}'):\n        ok = False\n"
        "print('YES' if ok and not stack else 'NO')",
        check_brackets,
        [
            (" and not stack", ""),
            ("not stack or ", ""),
            ("('()', '[]', '{}')", "[o + c for o in '([{']"),
        ],
        ["([]{})", "()()"],
        ["(", ")", "([)]", "(]", "{[()]}[]", "(" * 50 + ")" * 50],
        lambda rng: "".join(rng.choices(["()", "[{}]", "([])", "{", "}"], [3, 3, 3, 1, 1], k=5)),
    ),
    Problem(
        "best-stretch",
        "One line holds 1 to 200 integers. Print the largest sum of one or more neighbouring ones.",
        "a = list(map(int, input().split()))\nbest, here = a[0], 0\nfor x in a:\n"
        "    here = max(here + x, x)\n    best = max(best, here)\nprint(best)",
        lambda text: max(
            sum(parse_ints(text)[span]) for span in list_slices(len(parse_ints(text)))
        ),
        [("a[0], 0", "0, 0"), ("max(here + x, x)", "here + x")],
        ["2 -1 3 -9", "5"],
        ["-3 -1 -2", "-5 4 4"],
        lambda rng: format_lines(generate_ints(rng, 30, -50, 50)),
    ),
    Problem(
        "fewest-coins",
        "The first line holds an amount (0 to 2000), and the second 1 to 10 positive coin values. "
        "Each coin may be used any number of times. Print the fewest coins that make the amount, "
        "or -1 if none do.",
        "n = int(input())\ncoins = list(map(int, input().split()))\nbest = [0] + [n + 1] * n\n"
        "for coin in coins:\n    for x in range(coin, n + 1):\n"
        "        best[x] = min(best[x], best[x - coin] + 1)\nprint(best[n] if best[n] <= n else -1)",
        count_min_coins,
        [("range(coin, n + 1)", "range(n, coin - 1, -1)"), ("<= n else", "< n else")],
        ["7\n1 2 5", "3\n2"],
        ["0\n4", "6\n1 3 4", "5\n1"],
        lambda rng: format_lines(rng.randint(1, 300), generate_ints(rng, 3, 2, 30)),
    ),
    Problem(
        "meeting-rooms",
        "The first line holds n (1 to 1000), and each of the next n lines a meeting's start and "
        "end (start < end). A room is free again at the moment that its meeting ends. Print the "
        "fewest rooms that hold all meetings.",
        "events = []\nfor _ in range(int(input())):\n    a, b = map(int, input().split())\n"
        "    events += [(a, 1), (b, -1)]\nbest = used = 0\nfor _, change in sorted(events):\n"
        "    used += change\n    best = max(best, used)\nprint(best)",
        lambda text: max(
            sum(a <= t < b for a, b in parse_rows(text)[1:]) for t, _ in parse_rows(text)[1:]
        ),
        [("(b, -1)", "(b + 0.5, -1)"), ("sorted(events)", "sorted(events, key=lambda e: e[0])")],
        ["2\n1 5\n2 3", "1\n0 1"],
        ["2\n1 2\n2 3", "2\n2 3\n1 2"],
        generate_intervals,
    ),
    Problem(
        "painted-fence",
        "The first line holds n (1 to 1000), and each of the next n lines the start and the end "
        "(start < end) of a stretch of fence that is painted. Print the length that has paint on it.",
        "parts = sorted(tuple(map(int, input().split())) for _ in range(int(input())))\n"
        "total, reach = 0, parts[0][0]\nfor a, b in parts:\n"
        "    total += max(0, b - max(a, reach))\n    reach = max(reach, b)\nprint(total)",
        lambda text: len({x for a, b in parse_rows(text)[1:] for x in range(a, b)}),
        [("reach = max(reach, b)", "reach = b"), ("sorted(", "list(")],
        ["2\n1 4\n3 6", "2\n0 1\n5 7"],
        ["3\n0 10\n1 2\n3 4", "2\n5 6\n-3 -1"],
        generate_intervals,
    ),
    Problem(
        "islands",
        "The first line holds r and c (1 to 50), and the next r lines a map of c characters each: "
        "# is land and . is water. Land cells that share a side are on one island. Print the "
        "number of islands.",
        "r, c = map(int, input().split())\n"
        "land = {(i, j) for i in range(r) for j, x in enumerate(input()) if x == '#'}\n"
        "count = 0\nwhile land:\n    count += 1\n    todo = [min(land)]\n    while todo:\n"
        "        i, j = todo.pop()\n        if (i, j) in land:\n            land.remove((i, j))\n"
        "            todo += [(i + 1, j), (i, j + 1), (i - 1, j), (i, j - 1)]\nprint(count)",
        count_islands,
        [(", (i - 1, j), (i, j - 1)", ""), ("(i, j - 1)]", "(i, j - 1), (i + 1, j + 1)]")],
        ["2 3\n#.#\n#..", "1 1\n."],
        ["2 2\n#.\n.#", "2 3\n#.#\n###", format_lines("40 40", *["#" * 40] * 40)],
        lambda rng: format_lines("8 9", *(generate_word(rng, "#.", 9, 9) for _ in range(8))),
    ),
    Problem(
        "fresh-letters",
        "Read a word of 1 to 1000 lower-case letters. Print the length of its longest substring "
        "in which no letter comes twice.",
        "last, start, best = {}, 0, 0\nfor i, c in enumerate(input()):\n"
        "    start = max(start, last.get(c, -1) + 1)\n    last[c] = i\n"
        "    best = max(best, i - start + 1)\nprint(best)",
        lambda text: max(
            len(text[s]) for s in list_slices(len(text)) if len(set(text[s])) == len(text[s])
        ),
        [
            ("max(start, last.get(c, -1) + 1)", "last[c] + 1 if c in last else start"),
            ("last.get(c, -1) + 1", "i if c in last else 0"),
        ],
        ["abcabc", "zzz"],
        ["abba", "abac", "q"],
        lambda rng: generate_word(rng, "abcdefg", 10, 60),
    ),
    Problem(
        "target-sums",
        "The first line holds an integer t, and the second 1 to 1000 integers. Print how many "
        "stretches of one or more neighbouring integers add up to t.",
        "t = int(input())\nseen, total, count = {0: 1}, 0, 0\nfor x in map(int, input().split()):\n"
        "    total += x\n    count += seen.get(total - t, 0)\n"
        "    seen[total] = seen.get(total, 0) + 1\nprint(count)",
        lambda text: sum(
            sum(parse_ints(text)[1:][s]) == parse_ints(text)[0]
            for s in list_slices(len(parse_ints(text)) - 1)
        ),
        [("{0: 1}", "{}"), ("seen.get(total, 0) + 1", "1")],
        ["5\n1 2 3 5", "9\n1 1"],
        ["0\n0 0 0", "2\n2"],
        lambda rng: format_lines(rng.randint(-3, 3), generate_ints(rng, 30, -3, 3)),
    ),
    Problem(
        "broken-ladder",
        "You climb from rung 0 to rung n (1 to 200), one or two rungs at a time, and never stand "
        "on a broken rung. The first line holds n. The second holds m and then the m broken "
        "rungs, each from 1 to n. Print the number of ways, modulo 1000000007.",
        "n = int(input())\nbroken = set(list(map(int, input().split()))[1:])\na, b = 0, 1\n"
        "for rung in range(1, n + 1):\n    a, b = b, 0 if rung in broken else a + b\n"
        "print(b % 1000000007)",
        count_ladder_climbs,
        [(" % 1000000007", ""), ("[1:]", ""), ("rung in broken", "rung in broken and rung < n")],
        ["3\n0", "4\n1 1"],
        ["200\n0", "5\n1 5", "6\n2 3 4"],
        lambda rng: format_lines(rng.randint(60, 200), [3, *rng.sample(range(1, 60), 3)]),
    ),
    Problem(
        "reading-pace",
        "You read at most k pages a day, and from one book only. The first line holds the days "
        "that you have, at least one for each book. The second holds the page counts of 1 to 100 "
        "books (1 to 10^9 each). Print the smallest k with which you finish them all.",
        "days = int(input())\nbooks = list(map(int, input().split()))\nlow, high = 1, max(books)\n"
        "while low < high:\n    k = (low + high) // 2\n"
        "    if sum((n + k - 1) // k for n in books) <= days:\n        high = k\n"
        "    else:\n        low = k + 1\nprint(low)",
        find_min_pace,
        [("<= days", "< days"), ("1, max(books)", "min(books), max(books)")],
        ["3\n10 20 30", "5\n3 9"],
        ["100\n7 8", "2\n10", "1\n1"],
        lambda rng: format_lines(rng.randint(6, 60), generate_ints(rng, 6, 1, 5000)),
    ),
    Problem(
        "factorial-zeros",
        "Read n and b (0 <= n <= 10^9, 2 <= b <= 100) on one line. Print how many zeros n! ends "
        "with when it is written in base b.",
        "n, b = map(int, input().split())\nzeros = []\nfor p in range(2, b + 1):\n    times = 0\n"
        "    while b % p == 0:\n        b //= p\n        times += 1\n    if times:\n"
        "        zeros.append(sum(n // p**k for k in range(1, 31)) // times)\nprint(min(zeros))",
        count_trailing_zeros,
        [("min(zeros)", "zeros[-1]"), (" // times", ""), ("range(1, 31)", "range(1, 2)")],
        ["10 10", "4 7"],
        ["0 2", "25 10", "30 48", "100 64"],
        lambda rng: format_lines([rng.randint(1, 500), rng.randint(2, 100)]),
    ),
]
