# stdout: "check_operators 3877334965\ncheck_builtins 1092056412\ncheck_lists 3211913064\ncheck_tables 2327688273\ncheck_iterators 1619180385\ncheck_frames 284334192\ncheck_printing 182683115\ncheck_long_sums 3923180647\ncheck_replacing 1662459255\ncheck_methods 2154655654\n"
# The boundary cases of the fast paths in the bytecode loop and the patches. Each line is a digest
# of one group's results, and the header holds what native CPython 3.13 prints.
import heapq
import io
import zlib

BOUNDARIES = [0, 1, 2, 5, 6, 63, 64, 256, 257, 2**30 - 1, 2**30, 2**31, 2**32, 2**60 - 1, 2**60, 2**63]
NUMBERS = [*BOUNDARIES, *(-n for n in BOUNDARIES[1:]), 0.0, -0.0, 2.5, 1e308, 2.0**53, float("inf"), True]
log = []


def try_call(function, *args):
    try:
        return function(*args)
    except Exception as error:
        return type(error).__name__


class Logged:
    """Equal to 7, and logs when it is compared or deallocated."""

    __slots__ = ("name",)

    def __init__(self, name):
        self.name = name

    def __eq__(self, other):
        log.append(("eq", self.name))
        return other == 7

    def __hash__(self):
        return 7

    def __del__(self):
        log.append(("del", self.name))


def check_operators():
    for sign in "+ - * / // % & | ^ >> << ** < <= == != > >=".split():
        for form in ("a {} b", "[a][0] {} [b][0]", "-a {} b"):
            function = eval(f"lambda a, b: {form.format(sign)}")
            small = [n for n in NUMBERS if abs(n) < 300]
            for b in small if sign in ("<<", "**") else NUMBERS:
                yield [try_call(function, a, b) for a in NUMBERS]


def check_builtins():
    for a in NUMBERS:
        yield [(min(a, b), max(a, b), sum([a, b, 1]), (1, a) < (1, b)) for b in NUMBERS]
        for modulus in (1, 2, 10**9 + 7, 2**32 - 1, 2**32, -7):
            yield [try_call(pow, a, b, modulus) for b in NUMBERS]
    for text in ["", "-", "-0", "007", "12\n", "\n", "1_0", " 1", "9" * 18, "9" * 19, "1\n\n"]:
        yield try_call(int, text), try_call(int, text.encode())
    yield [("ab" * n).count("a") for n in range(40)], ("é€" * 33).count("€"), b"aa".count(b"a")


def check_lists():
    for odd in (7, 7.0, True, 2**40, "7", None, Logged("odd")):
        for index in range(12):
            items = list(range(100, 111))
            items.insert(index, odd)
            for target in (7, 1, 110, 2**40):
                yield target in items, items.count(target), try_call(items.index, target)
                yield try_call(items.index, target, 2, 9), try_call(items.index, target, -3)
    for index in range(-5, 6):
        items = [index] * 3 + [0] * (index * index)
        items.insert(index, "x")
        yield items, try_call(lambda: items[index * 3]), items[index:], items[:index]
    rows = [(n % 3, float(n % 2), str(n)) for n in BOUNDARIES] + [(1,), (1, 0)]
    heap = rows[:]
    heapq.heapify(heap)
    yield sorted(rows), sorted(n % 1000 for n in BOUNDARIES), [heapq.heappop(heap) for _ in rows]


def check_tables():
    numbers = {n * 1024 for n in range(-300, 300)} | {2.0, -1, -2}
    numbers -= {n * 2048 for n in range(100)}
    yield [n * 512 in numbers for n in range(-700, 700)], 2 in numbers, 7 in {Logged("key")}
    words = {str(n): n for n in range(50)}
    mixed = {**words, 1.0: "one"}
    for table in (words, mixed):
        for n in range(40, 60):
            key = str(n)
            hash(key)
            yield key in table, try_call(lambda: table[key]), key in set(table)
            table[key] = -n
    yield words, mixed, mixed[1]


def check_iterators():
    for source in ("abc", "aé", (1, 2, 3), [1, 2, 3], range(2**30 - 2, 2**30 + 2), range(0)):
        iterator = iter(source)
        for item in iterator:
            yield item, next(iterator, None), iterator.__length_hint__()
        yield list(enumerate(source, 255)), list(zip(source, source[1:])), list(map(str, source))
    shrinking = list(range(9))
    yield [shrinking.pop() + n for n in shrinking], try_call(lambda: [n for n in 5])


def check_frames():
    def take_three(a, b, c):
        return log.append("returning")

    def take_seven(a, b, c, d, e, f, g):
        return a

    for n in range(300, 320):
        take_three(n * n, Logged("b"), Logged("c"))
        take_seven(Logged("a"), 1.5 * n, n, n, n, n, Logged("g")).name = n
        (lambda default=Logged("default"): None)()
    yield log


def check_printing():
    out = io.StringIO()
    print(1, -(2**30), "a", True, 2.5, None, file=out)
    print("b", 2, sep="", end="!", file=out)
    yield out.getvalue(), try_call(lambda: print(1, file=5))


def check_long_sums():
    edges = [2**bits + step for bits in (60, 90, 120, 150, 299, 300) for step in (-1, 0, 1)]
    numbers = [*edges, 3**190, -(7**100), 2**30 - 1]
    yield [(a + b, a - b) for a in numbers for b in numbers]


def check_replacing():
    for text in "a", "aaaa", "banana" * 9, "b" * 99 + "a", "é a" * 5, "漢a" * 5:
        for new in "", "xy", "12345678", "123456789", "éé", "漢字":
            yield [text.replace("a", new, count) for count in (-1, 1, 7)]


def check_methods():
    class Unusual:
        def __bool__(self):
            raise KeyError("truth")

        def __getattr__(self, name):
            return (lambda text: name) if self.answers else [][0]

    shadowed, odd, mute = io.StringIO(), Unusual(), Unusual()
    shadowed.write, odd.answers, mute.answers = len, True, False
    owners = [io.StringIO(), shadowed, odd, mute, io, None]
    yield [try_call(lambda: owner.write("ab")) for _ in range(99) for owner in owners]
    values = [0.0, -0.5, 0j, "", "a", (), {}, {1}, range(0), b"a", odd, owners]
    yield [try_call(lambda: 1 if value else 2) for value in values]
    words = ["", "a", "ab", "é", "漢", "a" * 40, b"a"]
    yield [[*words].index("".join(word) if word != b"a" else word) for word in words]


groups = check_operators, check_builtins, check_lists, check_tables, check_iterators, check_frames, check_printing, check_long_sums, check_replacing
for group in *groups, check_methods:
    print(group.__name__, zlib.crc32(ascii([ascii(result) for result in group()]).encode()))
