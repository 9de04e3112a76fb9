"""`gradebox.alphacodium`."""

from datetime import timedelta

import pytest

from gradebox.alphacodium import (
    MultiTestResult,
    ProgramStatus,
    PythonTestsRunner,
    calculate_tests_pass_fail,
    eval_solution,
    execute_candidate_code,
)

ECHO = "print(input())"
LOOP = "total = 0\nfor n in range(int(input())):\n    total += n\n    print(total)"
NESTED = """
def inner(n):
    return n * 2
def outer(n):
    return inner(n) + 1
print(outer(int(input())))
"""
RECURSION = """
def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)
if __name__ == "__main__":
    print(factorial(int(input())))
"""
SLEEP = "import time\nprint('awake')\ntime.sleep(float(input()))"


def run_once(candidate, stdin="", **options):
    [result] = execute_candidate_code(candidate, [stdin], "id", **options).test_results
    return result


def list_statuses(results):
    return [result.program_status.name for result in results.test_results]


def list_passed(results):
    return [result.passed for result in results.test_results]


@pytest.mark.parametrize("snoop", [False, True])
@pytest.mark.parametrize(
    ("candidate", "stdin", "stdout", "traced"),
    [
        (ECHO, "  hello ", "hello", "print(input())"),
        (LOOP, "4", "0\n1\n3\n6", "total=6"),
        (NESTED, "5", "11", "inner returns 10"),
        (RECURSION, "5", "120", "factorial(n=1)"),
    ],
    ids=["echo", "loop", "nested", "recursion"],
)
def test_programs_give_the_same_with_and_without_a_trace(candidate, stdin, stdout, traced, snoop):
    result = run_once(candidate, stdin, snoop=snoop)
    assert result.program_status is ProgramStatus.kSuccess
    assert (result.stdout, result.stderr, result.sandbox_result) == (stdout, "", "")
    assert traced in result.trace if snoop else result.trace == ""


@pytest.mark.parametrize("snoop", [False, True])
def test_a_sleep_past_the_limit_is_a_timeout_of_that_test_alone(snoop):
    results = execute_candidate_code(SLEEP, ["2", "2", "4", "2"], "id", timeout=3, snoop=snoop)
    assert list_statuses(results) == ["kSuccess", "kSuccess", "kTimeout", "kSuccess"]
    first, _, late, _ = results.test_results
    assert timedelta(seconds=2) <= first.execution_duration < timedelta(seconds=2.1)
    assert "3s" in late.sandbox_result and late.stderr == ""


def test_break_on_timeout_runs_no_later_test():
    results = execute_candidate_code(SLEEP, ["0", "11", "0"], "id", break_on_timeout=True)
    assert list_statuses(results) == ["kSuccess", "kTimeout"]


@pytest.mark.parametrize("snoop", [False, True])
@pytest.mark.parametrize(
    ("last_statement", "causes"),
    [
        ("raise ValueError('boom')", ["ValueError: boom"]),
        ("import no_such_module", ["ModuleNotFoundError", "no_such_module"]),
        ("try: 1 / 0\nexcept Exception: {}[1]", ["ZeroDivisionError", "KeyError"]),
        ("try: 1 / 0\nexcept Exception as e: raise ExceptionGroup('g', [e])", ["ExceptionGroup"]),
    ],
)
def test_a_traceback_is_separate_from_the_programs_own_stderr(last_statement, causes, snoop):
    result = run_once(
        f"import sys\nprint('out')\nprint('own', file=sys.stderr)\n{last_statement}", snoop=snoop
    )
    assert result.program_status is ProgramStatus.kFailed
    assert (result.stdout, result.stderr) == ("out", "own\n")
    assert all(cause in result.sandbox_result for cause in ["Traceback", *causes])


def test_an_exit_status_other_than_0_fails():
    assert run_once("exit(0)").program_status is ProgramStatus.kSuccess
    result = run_once("exit(3)")
    assert result.program_status is ProgramStatus.kFailed and "3" in result.sandbox_result


@pytest.mark.parametrize(
    ("candidate", "reason"), [("(", "SyntaxError"), (" ", "empty"), (None, "empty")]
)
def test_what_does_not_compile_fails_every_test(candidate, reason):
    results = execute_candidate_code(candidate, ["", ""], "id")
    assert results.compilation_result.program_status is ProgramStatus.kFailed
    assert reason in results.compilation_result.sandbox_result
    assert list_passed(calculate_tests_pass_fail(results, ["", ""])) == [False, False]


def test_it_is_sandboxed_regardless_of_the_sandbox_argument(tmp_path):
    (tmp_path / "secret").write_text("x")
    result = run_once(f"open({str(tmp_path / 'secret')!r})", sandbox=False)
    assert "FileNotFoundError" in result.sandbox_result


def test_the_hash_follows_the_program():
    assert (
        run_once(ECHO, "a").program_hash
        == run_once(ECHO, "b").program_hash
        != run_once(LOOP).program_hash
    )


def test_passing_is_calculated_on_a_copy():
    ran = execute_candidate_code(ECHO, ["1 2", "YES", "0.3333333", "5"], "id")
    compared = calculate_tests_pass_fail(ran, ["1\n2\n", "yes", "0.333333", "6\n"])
    assert list_passed(compared) == [True, True, True, False] and not any(list_passed(ran))
    last = compared.test_results[-1]
    assert (last.expected_output, last.actual_output) == ("6", "5")
    with pytest.raises(ValueError, match="expected_results"):
        calculate_tests_pass_fail(ran, ["1 2"])


@pytest.mark.parametrize(
    ("candidate", "outputs", "passed"),
    [
        ("print('1 23')", ["12 3"], [False]),
        ("print(1)\n1 / 0", ["1"], [False]),
        ("n = globals().get('n', 0) + 1\nprint(n)", ["1", "1"], [True, True]),
        ("if __name__ == '__main__':\n  x = 1\nprint(x)", ["1"], [True]),
    ],
    ids=["moved space", "crash after printing", "leaked globals", "main guard"],
)
def test_documented_differences_from_alphacodium(candidate, outputs, passed):
    runner = PythonTestsRunner.factory("local")
    assert list_passed(runner.run_tests(0, 0, candidate, [""] * len(outputs), outputs)[2]) == passed


@pytest.mark.parametrize(
    ("kind", "passed"), [("local", [True, False, True]), ("code_contests", [True, False])]
)
def test_only_the_code_contests_runner_stops_at_a_failure(kind, passed, capsys):
    runner = PythonTestsRunner.factory(kind)
    runner.test_interpreter()
    assert "passed=True" in capsys.readouterr().out
    test_id, candidate_id, results = runner.run_tests("t", 7, ECHO, list("abc"), list("axc"))
    assert (test_id, candidate_id, list_passed(results)) == ("t", 7, passed)


def test_printed_results_cannot_drive_a_terminal(capsys):
    runner = PythonTestsRunner.factory("local")
    runner.print_test_results(runner.run_tests(0, 0, ECHO, ["\x1b[2J"], ["x"])[2], ["given"])
    printed = capsys.readouterr().out
    assert all(part in printed for part in ("passed=False", "given", r"\x1b[2J"))
    assert "\x1b" not in printed


def test_bulk_test_gives_each_tasks_results_by_candidate(capsys):
    candidates = {"echo": [ECHO, "print(0)", ECHO], "loop": [LOOP], "none": []}
    tests = {"echo": (["a", "0"], ["a", "0"]), "loop": (["2"], ["0 1"]), "none": (["a"], ["a"])}
    inputs, results = PythonTestsRunner.factory("local").bulk_test(
        3,
        [{"task_name": name, "solution_candidates": codes} for name, codes in candidates.items()],
        [{"tests_inputs": given, "tests_outputs": expected} for given, expected in tests.values()],
    )
    assert {name: list(map(list_passed, group)) for name, group in results.items()} == {
        "echo": [[True, True], [False, True], [True, True]],
        "loop": [[True]],
    }
    assert inputs["loop"] == {"tests_inputs": ["2"], "tests_outputs": ["0 1"], "candidates": [LOOP]}
    printed = capsys.readouterr()
    assert printed.out == "" and "4/4" in printed.err and "'none'" in printed.err


@pytest.mark.parametrize("group", ["public_tests", "private_tests", "generated_tests"])
def test_eval_solution_runs_a_groups_valid_tests_at_3_seconds(group, capsys):
    tests = {"input": ["2.9", "9", "3.1"], "output": ["awake"] * 3, "is_valid_test": [1, 0, 1]}
    inputs, results = eval_solution(group, {"name": "p", group: tests}, SLEEP, silent=True)
    assert isinstance(results, MultiTestResult) and capsys.readouterr().out == ""
    assert (inputs, list_statuses(results)) == (["2.9", "3.1"], ["kSuccess", "kTimeout"])


def test_eval_solution_takes_given_tests_and_gives_a_list_for_none(capsys):
    assert list_passed(eval_solution("public_tests", {}, ECHO, ["a"], ["a"])[1]) == [True]
    assert "passed=True" in capsys.readouterr().out
    assert eval_solution("public_tests", {"name": "p"}, ECHO) == (None, [])
    empty = {"public_tests": {"input": [], "output": []}}
    assert eval_solution("public_tests", empty, ECHO) == ([], [])


def test_an_invalid_argument_is_named():
    with pytest.raises(ValueError, match="runner_type"):
        PythonTestsRunner.factory("remote")
    with pytest.raises(ValueError, match="evaluation_test_type"):
        eval_solution("hidden_tests")
    with pytest.raises(ValueError, match="timeout"):
        run_once(ECHO, timeout=-1)
    with pytest.raises(TypeError, match="inputs"):
        execute_candidate_code(ECHO, "abc", "id")
    with pytest.raises(ValueError, match="tests_outputs"):
        PythonTestsRunner.factory("local").run_tests(0, 0, ECHO, ["a", "b"], ["a"])
