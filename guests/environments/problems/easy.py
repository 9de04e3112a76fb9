"""The easy built-in problems: one idea, and an edge that is easy to miss."""

import calendar
import re
from fractions import Fraction
from itertools import count, groupby, takewhile
from string import ascii_lowercase

from definition import Problem, format_lines, generate_ints, generate_word, parse_ints, parse_rows


def shift_message(text: str) -> str:
    shift, message = text.splitlines()
    step = str.maketrans(ascii_lowercase, ascii_lowercase[1:] + "a")
    for _ in range(int(shift)):
        message = message.translate(step)
    return message


def compute_arrival_time(text: str) -> str:
    hour, minute, wait = parse_ints(text.replace(":", " "))
    clock = [f"{h:02}:{m:02}" for h in range(24) for m in range(60)]
    return (clock * 9)[clock.index(f"{hour:02}:{minute:02}") + wait]


def compute_median(text: str) -> float:
    values = parse_ints(text)
    while len(values) > 2:
        values.remove(min(values))
        values.remove(max(values))
    return float(Fraction(sum(values), len(values)))


PROBLEMS = [
    Problem(
        "add",
        "Read two integers a and b (-10^30 <= a, b <= 10^30) on one line. Print a + b.",
        "a, b = map(int, input().split())\nprint(a + b)",
        lambda text: sum(map(Fraction, text.split())),
        [("a + b", "abs(a) + abs(b)"), ("a + b", "int(float(a) + b)")],
        ["1 2", "10 32"],
        ["0 0", "-7 3", f"{10**30 - 1} 2"],
        lambda rng: format_lines(generate_ints(rng, 2, -(10**20), 10**20)),
    ),
    Problem(
        "runner-up",
        "One line holds 1 to 100 integer scores. Print the second highest distinct score, or NONE "
        "if all are equal.",
        "scores = sorted(set(map(int, input().split())))\n"
        "print(scores[-2] if len(scores) > 1 else 'NONE')",
        lambda text: max(
            (x for x in parse_ints(text) if x < max(parse_ints(text))), default="NONE"
        ),
        [("set(", "list("), ("map(int, input().split())", "input().split()")],
        ["3 9 5", "4"],
        ["7 7 7", "9 9 2", "100 20 3", "-1 -2"],
        lambda rng: format_lines(generate_ints(rng, 12, -15, 15)),
    ),
    Problem(
        "ferry-trips",
        "n cars wait for a ferry that carries k at a time. Read n and k (0 <= n <= 10^18, "
        "1 <= k <= 10^18) on one line. Print the fewest trips that carry them all.",
        "n, k = map(int, input().split())\nprint((n + k - 1) // k)",
        lambda text: len(range(0, *parse_ints(text))),
        [("(n + k - 1) // k", "n // k + 1"), ("(n + k - 1) // k", "int((n + k - 1) / k)")],
        ["10 4", "1 5"],
        ["0 3", "12 4", f"{10**18 - 1} 1"],
        lambda rng: format_lines([rng.randint(0, 10**18), rng.randint(1, 99)]),
    ),
    Problem(
        "leap-years",
        "A year is a leap year if 4 divides it, unless 100 does and 400 does not. Read a and b "
        "(1 <= a <= b <= 10^12) on one line. Print the number of leap years from a to b inclusive.",
        "a, b = map(int, input().split())\n"
        "def upto(y):\n    return y // 4 - y // 100 + y // 400\n"
        "print(upto(b) - upto(a - 1))",
        lambda text: calendar.leapdays(parse_ints(text)[0], parse_ints(text)[1] + 1),
        [(" + y // 400", ""), ("a - 1", "a")],
        ["2001 2010", "1899 1901"],
        ["2000 2000", "4 4", "1 1", f"1 {10**12}"],
        lambda rng: format_lines(sorted(generate_ints(rng, 2, 1, 9999))),
    ),
    Problem(
        "run-lengths",
        "Read a word of 1 to 200 lower-case letters. For each run of equal letters print the "
        "letter and then the run's length, all on one line with no spaces.",
        "s = input()\nout, start = '', 0\nfor i in range(1, len(s) + 1):\n"
        "    if i == len(s) or s[i] != s[start]:\n"
        "        out += s[start] + str(i - start)\n        start = i\nprint(out)",
        lambda text: "".join(f"{letter}{len(list(run))}" for letter, run in groupby(text)),
        [("str(i - start)", "str(s.count(s[start]))"), ("str(i - start)", "chr(48 + i - start)")],
        ["aaabcc", "z"],
        ["aabaa", "b" * 12],
        lambda rng: generate_word(rng, "aab", 5, 60),
    ),
    Problem(
        "letter-shift",
        "The first line holds k (0 <= k <= 1000) and the second a message of lower-case words "
        "between single spaces. Move each letter k places on in the alphabet, where a follows z, "
        "and print the message.",
        "k = int(input())\n"
        "print(''.join(c if c == ' ' else chr((ord(c) - 97 + k) % 26 + 97) for c in input()))",
        shift_message,
        [("(ord(c) - 97 + k) % 26", "ord(c) - 97 + k % 26"), ("c if c == ' ' else ", "")],
        ["1\nabc", "3\nhello"],
        ["0\nsame again", "1\nz", "26\nfull circle"],
        lambda rng: format_lines(
            rng.randint(0, 1000), [generate_word(rng, ascii_lowercase, 1, 8)] * 2
        ),
    ),
    Problem(
        "longest-streak",
        "Read a season's results as 1 to 200 letters, W for a win and L for a loss. Print the "
        "most wins in a row.",
        "best = streak = 0\nfor result in input():\n"
        "    streak = streak + 1 if result == 'W' else 0\n    best = max(best, streak)\nprint(best)",
        lambda text: max(map(len, text.split("L"))),
        [("best = streak = 0", "best, streak = 1, 0"), ("else 0", "else streak")],
        ["LWWWL", "WW"],
        ["L", "W", "WLWWLWWW"],
        lambda rng: generate_word(rng, "WWL", 10, 200),
    ),
    Problem(
        "arrival-time",
        "One line holds a time as HH:MM on a 24-hour clock, and a wait of 0 to 10000 minutes. "
        "Print the time after the wait as HH:MM.",
        "time, wait = input().split()\nhour, minute = map(int, time.split(':'))\n"
        "total = (hour * 60 + minute + int(wait)) % 1440\nprint(f'{total // 60:02}:{total % 60:02}')",
        compute_arrival_time,
        [(" % 1440", ""), ("// 60:02", "// 60")],
        ["10:15 50", "12:00 5"],
        ["23:59 1", "00:00 0", "08:30 1440"],
        lambda rng: f"{rng.randint(0, 23):02}:{rng.randint(0, 59):02} {rng.randint(0, 10000)}",
    ),
    Problem(
        "median",
        "One line holds 1 to 100 integers. Print their median: the middle one in sorted order, or "
        "the mean of the two in the middle.",
        "a = sorted(map(int, input().split()))\nn = len(a)\nprint((a[n // 2] + a[(n - 1) // 2]) / 2)",
        compute_median,
        [("]) / 2", "]) // 2"), ("(n - 1) // 2", "n // 2")],
        ["5 1 3", "8"],
        ["1 2", "-3 -4", "2 2 2 9"],
        lambda rng: format_lines(generate_ints(rng, rng.randint(2, 30), -99, 99)),
    ),
    Problem(
        "brick-stairs",
        "Step i of a staircase takes i bricks. Read n (0 <= n <= 10^10). Print how many whole "
        "steps n bricks can build, from the first on.",
        "from math import isqrt\nn = int(input())\nprint((isqrt(8 * n + 1) - 1) // 2)",
        lambda text: max(takewhile(lambda k: k * (k + 1) <= 2 * int(text), count())),
        [("(isqrt(8 * n + 1) - 1) // 2", "isqrt(2 * n)"), ("8 * n + 1", "8 * n")],
        ["7", "11"],
        ["0", "1", "6", "9", str(10**10)],
        lambda rng: str(rng.randint(1, 10**7)),
    ),
    Problem(
        "hidden-numbers",
        "Read a word of 1 to 200 lower-case letters and digits. Each longest run of digits is a "
        "number. Print the sum of the numbers, which is 0 if there are none.",
        "total = number = 0\nfor c in input() + ' ':\n    if c.isdigit():\n"
        "        number = number * 10 + int(c)\n    else:\n        total += number\n"
        "        number = 0\nprint(total)",
        lambda text: sum(map(int, re.findall(r"\d+", text))),
        [(" + ' '", ""), ("number * 10", "number")],
        ["a1b2c", "none"],
        ["42", "007x10", "x9"],
        lambda rng: generate_word(rng, "ab0123456789", 5, 40),
    ),
    Problem(
        "shared-days",
        "Two lines each hold the first and the last day of a stay (1 <= first <= last <= 1000). "
        "Print the number of days that belong to both stays.",
        "a, b = map(int, input().split())\nc, d = map(int, input().split())\n"
        "print(max(0, min(b, d) - max(a, c) + 1))",
        lambda text: sum(all(a <= day <= b for a, b in parse_rows(text)) for day in range(1001)),
        [("max(0, ", "("), ("min(b, d) - max(a, c)", "b - c")],
        ["1 5\n3 9", "2 4\n4 6"],
        ["1 2\n8 9", "1 10\n4 5", "7 7\n7 7"],
        lambda rng: format_lines(*(sorted(generate_ints(rng, 2, 1, 1000)) for _ in range(2))),
    ),
]
