"""The built-in repositories. Each has a defect or a missing feature that its prompt describes."""

from definition import Repository

SLUGS = Repository(
    "slugs",
    "easy",
    "`make_slug` leaves repeated, leading and trailing hyphens in its result, and drops accented "
    "letters instead of only their accents. Fix both. `make_unique` must keep working.",
    files={
        "README.md": "# slugs\n\nTurns titles into URL path segments.\n",
        "slugs/__init__.py": "from .text import make_slug\nfrom .unique import make_unique\n",
        "slugs/text.py": '''\
import re


def make_slug(title):
    """Returns the ASCII letters and digits of `title` in lower case, with words joined by `-`."""
    text = title.encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9]", "-", text)
''',
        "slugs/unique.py": '''\
from .text import make_slug


def make_unique(title, used_slugs):
    """Returns the slug of `title`, with the first suffix from `-2` that makes it unused."""
    slug = base = make_slug(title)
    number = 2
    while slug in used_slugs:
        slug, number = f"{base}-{number}", number + 1
    return slug
''',
    },
    visible_tests={
        "tests/test_text.py": """\
from slugs import make_slug


def test_words_are_joined():
    assert make_slug("Hello World") == "hello-world"


def test_punctuation_leaves_one_hyphen():
    assert make_slug("Hello, World!") == "hello-world"
"""
    },
    hidden_tests={
        "tests/test_edge_cases.py": """\
import pytest

from slugs import make_slug, make_unique


@pytest.mark.parametrize(
    "title, expected",
    [
        ("  Crème brûlée  ", "creme-brulee"),
        ("--a--b__c--", "a-b-c"),
        ("Ångström 2.0", "angstrom-2-0"),
        ("?!", ""),
    ],
)
def test_slug(title, expected):
    assert make_slug(title) == expected


def test_suffix():
    assert make_unique("Café!", ["cafe", "cafe-2"]) == "cafe-3"
"""
    },
    fixes=[
        ("slugs/text.py", "import re\n", "import re\nimport unicodedata\n"),
        ("slugs/text.py", "title.encode", 'unicodedata.normalize("NFKD", title).encode'),
        ("slugs/text.py", ']", "-", text)', ']+", "-", text).strip("-")'),
    ],
)

CART = Repository(
    "cart",
    "medium",
    "Customers report wrong totals. Adding a product that is already in the cart must add to its "
    "quantity, a discount must round half a cent up, and adding amounts of two currencies must "
    "raise ValueError.",
    files={
        "src/shop/__init__.py": "",
        "src/shop/money.py": '''\
from dataclasses import dataclass


@dataclass(frozen=True)
class Money:
    cents: int
    currency: str = "EUR"

    def add(self, other):
        return Money(self.cents + other.cents, self.currency)

    def multiply(self, factor):
        return Money(self.cents * factor, self.currency)

    def discount(self, percent):
        """Returns the amount after a discount of the integer `percent`."""
        return Money(round(self.cents * (100 - percent) / 100), self.currency)
''',
        "src/shop/cart.py": """\
from .money import Money


class Cart:
    def __init__(self, prices):
        self.prices = prices
        self.quantities = {}

    def add_product(self, name, quantity=1):
        if name not in self.prices:
            raise KeyError(name)
        self.quantities[name] = quantity

    def compute_total(self, discount_percent=0):
        total = Money(0)
        for name, quantity in self.quantities.items():
            total = total.add(self.prices[name].multiply(quantity))
        return total.discount(discount_percent)
""",
        "tests/conftest.py": """\
import pytest

from shop.cart import Cart
from shop.money import Money


@pytest.fixture
def cart():
    return Cart({"pen": Money(125), "pad": Money(330), "ink": Money(900, "USD")})
""",
        "tests/helpers.py": """\
def assert_total(cart, expected_cents, discount_percent=0):
    assert cart.compute_total(discount_percent).cents == expected_cents
""",
    },
    visible_tests={
        "tests/test_cart.py": """\
from helpers import assert_total


def test_two_products(cart):
    cart.add_product("pen", 2)
    cart.add_product("pad")
    assert_total(cart, 580)


def test_one_product_twice(cart):
    cart.add_product("pen")
    cart.add_product("pen")
    assert_total(cart, 250)
"""
    },
    hidden_tests={
        "tests/test_totals.py": """\
import pytest
from helpers import assert_total

from shop.money import Money


def test_quantities_accumulate(cart):
    for quantity in 3, 4, 5:
        cart.add_product("pad", quantity)
    assert_total(cart, 3960)


@pytest.mark.parametrize("percent, expected_cents", [(10, 113), (50, 63), (33, 84), (100, 0)])
def test_half_a_cent_rounds_up(cart, percent, expected_cents):
    cart.add_product("pen")
    assert_total(cart, expected_cents, percent)


def test_currencies():
    assert Money(5, "USD").add(Money(7, "USD")) == Money(12, "USD")
    with pytest.raises(ValueError):
        Money(5, "USD").add(Money(7))
"""
    },
    fixes=[
        ("src/shop/cart.py", "] = quantity", "] = self.quantities.get(name, 0) + quantity"),
        (
            "src/shop/money.py",
            "round(self.cents * (100 - percent) / 100)",
            "(self.cents * (100 - percent) + 50) // 100",
        ),
        (
            "src/shop/money.py",
            "    def add(self, other):\n",
            "    def add(self, other):\n        if other.currency != self.currency:\n"
            '            raise ValueError(f"cannot add {other.currency} to {self.currency}")\n',
        ),
    ],
)

RETRY = Repository(
    "retry",
    "medium",
    "Add the module `net.backoff`, with `compute_delays(count, first, maximum)`. It returns a list "
    "of `count` delays that start at `first`, double each time and never exceed `maximum`. Make "
    "`call_with_retries` sleep for the delays from 0.5 s to at most 4 s, only between attempts, "
    "and raise the last ConnectionError when no attempt is left.",
    files={
        "net/__init__.py": "",
        "net/retry.py": '''\
import time


def call_with_retries(function, attempt_count=3):
    """Returns the result of `function`, which is called again after a ConnectionError."""
    for _ in range(attempt_count):
        try:
            return function()
        except ConnectionError:
            time.sleep(1)
''',
    },
    visible_tests={
        "tests/test_backoff.py": """\
from net.backoff import compute_delays


def test_delays_double():
    assert compute_delays(3, 1, 60) == [1, 2, 4]
"""
    },
    hidden_tests={
        "tests/test_limits.py": """\
from net.backoff import compute_delays

assert compute_delays(0, 1, 60) == []
assert compute_delays(5, 3, 10) == [3, 6, 10, 10, 10]
assert compute_delays(2, 9, 5) == [5, 5]
""",
        "tests/test_retry.py": """\
import unittest
from unittest import mock

from net.retry import call_with_retries


@mock.patch("time.sleep")
class RetryTest(unittest.TestCase):
    def test_success_after_failures(self, sleep):
        function = mock.Mock(side_effect=[ConnectionError(), ConnectionError(), "reply"])
        self.assertEqual(call_with_retries(function), "reply")
        self.assertEqual([call.args[0] for call in sleep.call_args_list], [0.5, 1])

    def test_last_error_is_raised(self, sleep):
        function = mock.Mock(side_effect=[ConnectionError(number) for number in range(6)])
        with self.assertRaises(ConnectionError) as raised:
            call_with_retries(function, 6)
        self.assertEqual(raised.exception.args, (5,))
        self.assertEqual([call.args[0] for call in sleep.call_args_list], [0.5, 1, 2, 4, 4])
""",
    },
    fixes=[
        (
            "net/backoff.py",
            "",
            "def compute_delays(count, first, maximum):\n"
            "    return [min(first * 2**index, maximum) for index in range(count)]\n",
        ),
        ("net/retry.py", "import time\n", "import time\n\nfrom .backoff import compute_delays\n"),
        (
            "net/retry.py",
            "_ in range(attempt_count)",
            "delay in compute_delays(attempt_count - 1, 0.5, 4)",
        ),
        ("net/retry.py", "sleep(1)\n", "sleep(delay)\n    return function()\n"),
    ],
)

CALCULATOR = Repository(
    "calculator",
    "hard",
    "The calculator evaluates `8 - 3 - 2` as 7. Make `+`, `-`, `*` and `/` associate to the left. "
    "Add `^` for powers, which associates to the right and binds tighter than a unary minus on its "
    "left, so that `-2^2` is -4 and `2^-1` is 0.5. Tokens after a complete expression must raise "
    "ValueError.",
    files={
        "calculator/__init__.py": "from .parser import evaluate\n",
        "calculator/__main__.py": "import sys\n\nfrom calculator import evaluate\n\n"
        "print(evaluate(sys.argv[1]))\n",
        "calculator/lexer.py": """\
import re

OPERATORS = "+-*/()"


def split_tokens(text):
    tokens = re.findall(r"\\d+(?:\\.\\d+)?|\\S", text)
    for token in tokens:
        if not token[0].isdigit() and token not in OPERATORS:
            raise ValueError(f"unexpected character {token!r}")
    return tokens
""",
        "calculator/parser.py": """\
import operator

from .lexer import split_tokens

# The precedence and the function of each binary operator.
BINARY = {
    "+": (1, operator.add),
    "-": (1, operator.sub),
    "*": (2, operator.mul),
    "/": (2, operator.truediv),
}
UNARY_PRECEDENCE = 3


def parse_operand(tokens):
    token = tokens.pop() if tokens else ""
    if token == "-":
        return -parse_expression(tokens, UNARY_PRECEDENCE)
    if token == "(":
        value = parse_expression(tokens, 0)
        if not tokens or tokens.pop() != ")":
            raise ValueError("expected )")
        return value
    return float(token)


def parse_expression(tokens, min_precedence):
    value = parse_operand(tokens)
    while tokens and tokens[-1] in BINARY and BINARY[tokens[-1]][0] >= min_precedence:
        precedence, function = BINARY[tokens.pop()]
        value = function(value, parse_expression(tokens, precedence))
    return value


def evaluate(text):
    tokens = split_tokens(text)[::-1]
    return parse_expression(tokens, 0)
""",
        "tests/cases.json": '{"1 + 2 * 3": 7, "(1 + 2) * 3": 9, "8 - 3 - 2": 3, "2^3": 8}\n',
    },
    visible_tests={
        "tests/test_cases.py": """\
import json
from pathlib import Path

import pytest

import calculator

CASES = json.loads((Path(__file__).parent / "cases.json").read_text())


@pytest.mark.parametrize("text", CASES)
def test_case(text):
    assert calculator.evaluate(text) == CASES[text]
"""
    },
    hidden_tests={
        "tests/test_grammar.py": """\
import pytest

from calculator import evaluate


@pytest.mark.parametrize(
    "text, expected",
    [
        ("20 - 5 - 4 + 1", 12),
        ("64 / 4 / 2 * 3", 24),
        ("2^3^2", 512),
        ("-3^2", -9),
        ("4^-1 * 8", 2),
        ("2 * (1 + 2)^2", 18),
    ],
)
def test_value(text, expected):
    assert evaluate(text) == expected


@pytest.mark.parametrize("text", ["1 2", "(1))", "2^", ""])
def test_invalid_text(text):
    with pytest.raises(ValueError):
        evaluate(text)
"""
    },
    fixes=[
        ("calculator/lexer.py", '"+-*/()"', '"+-*/^()"'),
        ("calculator/parser.py", "truediv),\n", 'truediv),\n    "^": (4, operator.pow),\n'),
        (
            "calculator/parser.py",
            "        value = function(",
            "        precedence += function is not operator.pow\n        value = function(",
        ),
        (
            "calculator/parser.py",
            "    return parse_expression(tokens, 0)\n",
            "    value = parse_expression(tokens, 0)\n    if tokens:\n"
            '        raise ValueError(f"unexpected token {tokens[-1]!r}")\n    return value\n',
        ),
    ],
)

REPOSITORIES = [SLUGS, CART, RETRY, CALCULATOR]
