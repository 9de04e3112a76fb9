# memory: 64MiB
# Boundary cases of the JIT compiler. Each follows enough iterations for its loop to be compiled.
import math
import sys

HOT_COUNT = 200_000


def generate_after_ones(*last_items):
    for _ in range(HOT_COUNT):
        yield 1
    yield from last_items
    return "ignored"


def check_reductions():
    assert sum(generate_after_ones()) == HOT_COUNT
    assert sum(generate_after_ones(2**62, 2**62, True)) == HOT_COUNT + 2**63 + 1
    assert sum(generate_after_ones(-HOT_COUNT, 0.5, 1e100, 1.0, -1e100)) == 1.5
    assert sum(generate_after_ones(1j, 2)) == HOT_COUNT + 2 + 1j
    assert all(generate_after_ones("text"))
    generator = generate_after_ones(0, 7)
    assert not all(generator) and next(generator) == 7
    assert sum(2**59 for _ in range(HOT_COUNT)) == 2**59 * HOT_COUNT
    assert sum(any(j == i % 3 for j in range(2)) for i in range(60_000)) == 40_000
    try:
        sum(generate_after_ones("text"))
    except TypeError as error:
        assert "'int' and 'str'" in str(error)
    else:
        raise AssertionError("sum accepted a string")


def check_that_builtins_do_not_copy_ints():
    shared = 10**9
    table = [shared] * 4_000_000
    for i in range(len(table)):
        table[i] = abs(min(table[i], shared + i))
    assert table[-1] is shared


def check_that_shared_numbers_are_not_overwritten():
    total, fraction, history = 1000, 0.5, []
    for i in range(3 * HOT_COUNT):
        total += 1
        fraction += 1.0
        if i % 1000 == 0:
            history.append((total, fraction))
    assert history == [(1001 + i, 1.5 + i) for i in range(0, 3 * HOT_COUNT, 1000)]


def check_division():
    pairs = [(-7, 2), (2**40, 7)] * HOT_COUNT + [
        (-(2**63), 1),
        (-(2**63), -1),
        (7, -2),
        (-1, 2**62),
    ]
    for dividend, divisor in pairs:
        quotient, remainder = dividend // divisor, dividend % divisor
        assert (quotient, remainder) == divmod(dividend, divisor)
        assert dividend / divisor == math.ldexp((dividend * 2**64) / divisor, -64)


def check_tables_that_change_during_iteration():
    table = dict.fromkeys(range(2 * HOT_COUNT), 1000)
    try:
        for key in table:
            table[key] += 1
            if key == 2 * HOT_COUNT - 5:
                table[-1] = 0
    except RuntimeError as error:
        assert "changed size" in str(error)
    assert (table[0], table[2 * HOT_COUNT - 4]) == (1001, 1000)


def check_that_closed_generators_run_their_cleanup():
    cleanup_count = 0

    def generate():
        nonlocal cleanup_count
        try:
            yield True
        finally:
            cleanup_count += 1

    assert all(any(generate()) for _ in range(HOT_COUNT))
    assert cleanup_count == HOT_COUNT


def check_that_deep_nesting_is_freed():
    nested = None
    for i in range(2 * HOT_COUNT + 1):
        nested = [nested] if i < 2 * HOT_COUNT else None
    assert nested is None


def check_that_compiled_code_objects_stay_mortal():
    """The test runner trusts an immortal code object as a part of the standard library."""

    def create_lambda():
        return lambda: 0

    for _ in range(HOT_COUNT * 2):
        function = create_lambda()
    assert max(sys.getrefcount(f.__code__) for f in (create_lambda, function)) < 1000


def check_local_monitoring():
    def increment(value):
        return value + 1

    lines, total = [], 0
    for i in range(4 * HOT_COUNT):
        total = increment(total)
        if i == 4 * HOT_COUNT - 4:
            sys.monitoring.use_tool_id(3, "test")
            event = sys.monitoring.events.LINE
            sys.monitoring.register_callback(3, event, lambda _, line: lines.append(line))
            sys.monitoring.set_local_events(3, increment.__code__, event)
    assert len(lines) == 3


check_that_builtins_do_not_copy_ints()
check_reductions()
check_that_shared_numbers_are_not_overwritten()
check_division()
check_tables_that_change_during_iteration()
check_that_closed_generators_run_their_cleanup()
check_that_deep_nesting_is_freed()
check_that_compiled_code_objects_stay_mortal()
check_local_monitoring()
