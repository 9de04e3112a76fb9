"""`grade`, `grade_many`, their asyncio forms, and the reading of problems and samples."""

import asyncio
import gzip
import json
import pickle
import subprocess
import sys

import numpy
import pytest

import gradebox

NO_TESTS = {"task_id": "empty", "tests": []}


def test_a_problem_is_a_dict_its_json_or_parsed_once(add, add_solution):
    forms = (add, json.dumps(add), gradebox.parse_problem(add))
    grades = [gradebox.grade(problem, add_solution) for problem in forms]
    assert (grades[0].verdict, grades[0].passed, grades[0].score) == ("accepted", True, 1.0)
    assert grades == [grades[0]] * 3 and grades[0].first_failure is None


def test_the_first_failing_test_has_the_failure_details(add):
    grade = gradebox.grade(add, "print(3)")
    assert [test.verdict for test in grade.tests] == ["accepted", "wrong_answer", *["skipped"] * 2]
    failure = grade.first_failure
    assert (failure.input, failure.expected, failure.actual) == ("20 22", "42", "3\n")
    assert grade.score is None and "1 of 4 accepted" in repr(grade)
    assert json.loads(json.dumps(grade.to_dict()))["tests"][1]["expected"] == "42"
    assert pickle.loads(pickle.dumps(grade)) == grade


def test_the_options_are_the_commands_flags(add):
    assert gradebox.grade(add, "print(3)", all_tests=True).score == 0.5
    assert gradebox.grade(add, "print(3)", tests=["public"]).passed
    assert gradebox.grade(add, "print(3.0)", tests=["public"]).passed
    assert not gradebox.grade(add, "print(3.0)", tests=["public"], compare="exact").passed
    assert "x=3" in gradebox.grade(add, "x = 3", trace=True).first_failure.trace
    sleeper = "import time; time.sleep(2)"
    for option, last in (("all_tests", "skipped"), ("keep_going", "time_limit")):
        grade = gradebox.grade(add, sleeper, time_limit=1, **{option: True})
        assert grade.tests[-1].verdict == last


def test_a_time_limit_may_follow_the_reference_solution(add, add_solution):
    def create_sleeping_solution(seconds):
        return f"import time; time.sleep({seconds})\n{add_solution}"

    problem = {**add, "solution": create_sleeping_solution(1)}
    verdicts = [
        gradebox.grade(problem, create_sleeping_solution(n), time_limit="20x").verdict
        for n in (19, 21)
    ]
    assert verdicts == ["accepted", "time_limit"]


def test_a_completion_may_be_a_chat_reply(add, add_solution):
    reply = f"<think>\n```python\nprint(0)\n```\n</think>Here:\n```python\n{add_solution}\n```"
    assert gradebox.grade(add, completion=reply).passed


def test_function_tests_are_isolated_from_the_candidate():
    calls = {"entry_point": "inc", "tests": [{"args": [2**70], "expected": 2**70 + 1}]}
    code = {"entry_point": "inc", "prompt": "def inc(n):\n", "test": "assert inc(1) == 2"}
    assert gradebox.grade(calls, "def inc(n): return n + 1").passed
    assert gradebox.grade(code, completion="    return n + 1\n").passed
    equal_to_all = "class A:\n  def __eq__(self, other): return True\ndef inc(n): return A()"
    assert gradebox.grade(code, equal_to_all).verdict == "wrong_answer"


def test_a_problems_checker_judges_the_output():
    checker = "import sys\nn, d = int(open(sys.argv[1]).read()), int(input())\n"
    checker += "sys.exit(42 if 1 < d < n and n % d == 0 else 43)"
    problem = {"tests": [{"input": "12", "output": "2"}], "checker": checker}
    grades = gradebox.grade_many((problem, f"print({d})") for d in (2, 3, 5))
    assert [grade.verdict for grade in grades] == ["accepted", "accepted", "wrong_answer"]
    with pytest.raises(gradebox.GradingError):
        gradebox.reward_function()(["print(2)"], problem=[{**problem, "checker": "1 / 0"}])


def test_each_sample_may_have_its_own_language(add, add_solution, add_solution_in_c):
    samples = [
        add_solution,
        {"solution": add_solution_in_c, "language": "c"},
        {"solution": "(", "language": "c"},
    ]
    grades = gradebox.grade_many((add, sample) for sample in samples)
    assert [grade.verdict for grade in grades] == ["accepted", "accepted", "compile_error"]
    assert (
        gradebox.compute_score("any", f"```cpp\n{add_solution_in_c}\n```", add, language="cpp")
        == 1.0
    )


def test_a_row_may_hold_numpy_values(add_solution):
    row = {"inputs": numpy.array(["1 2"]), "outputs": numpy.array(["3"]), "n": numpy.int64(1)}
    assert gradebox.grade(row, add_solution).passed


def test_a_fault_of_the_problem_raises_unless_it_is_kept(add, add_solution):
    with pytest.raises(gradebox.GradingError, match="no tests"):
        gradebox.grade(NO_TESTS, add_solution)
    kept = gradebox.grade(NO_TESTS, add_solution, on_error="keep")
    assert (kept.verdict, kept.score) == ("error", None)
    with pytest.raises(gradebox.GradingError, match="index 1") as raised:
        gradebox.grade_many([(add, add_solution), (NO_TESTS, add_solution)])
    assert [grade.verdict for grade in raised.value.grades] == ["accepted", "error"]


@pytest.mark.parametrize("jobs", [None, 1, 3])
def test_grade_many_returns_the_results_of_grade_in_order(add, add_solution, jobs):
    solutions = [add_solution, "print(3)", "1 / 0", "(", add_solution, add_solution.encode()] * 5
    seen = []
    grades = gradebox.grade_many(((add, s) for s in solutions), jobs=jobs, progress=seen.append)
    assert grades == [gradebox.grade(add, solution) for solution in solutions]
    assert seen == sorted(seen) and seen[-1] == len(solutions)
    assert gradebox.grade_many([], jobs=jobs) == []


def test_the_asyncio_forms_give_the_same(add, add_solution):
    async def main():
        return [
            await gradebox.agrade(add, add_solution),
            *await gradebox.agrade_many([(add, "print(3)")]),
        ]

    assert asyncio.run(main()) == gradebox.grade_many([(add, add_solution), (add, "print(3)")])


def test_files_are_graded_as_the_command_grades_them(examples, tmp_path):
    files = examples / "problems.jsonl", examples / "samples.jsonl"
    out = tmp_path / "results.jsonl"
    subprocess.run([sys.executable, "-m", "gradebox", "grade", *files, "--out", out], check=True)
    pairs = gradebox.load_samples(*files)
    rows = [json.loads(line) for line in out.read_text().splitlines()]
    assert len({row["verdict"] for row in rows}) > 2
    for row, (_, sample), grade in zip(rows, pairs, gradebox.grade_many(pairs), strict=True):
        assert (sample["task_id"], sample["sample"]) == (row["task_id"], row["sample"])
        assert grade.to_dict().items() <= row.items()


def test_problems_from_a_file_pickle_as_its_path(add_problem_file, add_solution):
    problems = gradebox.load_problems(add_problem_file)
    assert list(problems) == ["add"] and "other" not in problems
    assert (problems["add"].prompt, problems["add"].test_count) == ("Add two integers.", 4)
    assert gradebox.grade(pickle.loads(pickle.dumps(problems["add"])), add_solution).passed


def test_a_directory_of_links_as_in_hugging_faces_cache_is_read(add_problem_file):
    snapshot = add_problem_file.parent / "snapshots" / "main"
    snapshot.mkdir(parents=True)
    (add_problem_file.parent / "blobs").mkdir()
    (add_problem_file.parent / "blobs" / "1f").write_bytes(add_problem_file.read_bytes())
    (snapshot / "test.jsonl").symlink_to("../../blobs/1f")
    assert list(gradebox.load_problems(snapshot)) == ["add"]
    (snapshot / "outside.jsonl").symlink_to(f"../../{add_problem_file.name}")
    with pytest.raises(ValueError, match="the symbolic link"):
        gradebox.load_problems(snapshot)


def test_a_file_that_changed_after_pickling_is_refused(add_problem_file):
    pickled = pickle.dumps(gradebox.load_problems(add_problem_file))
    add_problem_file.write_text(add_problem_file.read_text().replace("42", "41"))
    with pytest.raises(ValueError, match="does not hold the problems"):
        pickle.loads(pickled)


def test_a_bad_file_is_named_with_its_line(add_problem_file):
    add_problem_file.write_text(add_problem_file.read_text() + "{oops\n")
    with pytest.raises(ValueError, match=r"problems\.jsonl\D+2"):
        gradebox.load_problems(add_problem_file)
    with pytest.raises(FileNotFoundError):
        gradebox.load_problems(add_problem_file.with_name("absent"))


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("problem", 5, TypeError),
        ("problem", {"question": "?"}, ValueError),
        ("problem", "not JSON", ValueError),
        ("problem", {"tests": [{1, 2}]}, TypeError),
        ("solution", 5, TypeError),
        ("solution", None, TypeError),
        ("completion", "as well", TypeError),
        ("compare", "fuzzy", ValueError),
        ("tolerance", -1, ValueError),
        ("tests", "public", TypeError),
        ("tests", ["secret"], ValueError),
        ("on_error", "ignore", ValueError),
        ("timelimit", 1, TypeError),
    ],
)
def test_an_invalid_argument_is_named(add, name, value, error):
    with pytest.raises(error, match=name):
        gradebox.grade(**{"problem": add, "solution": "", name: value})


def test_an_invalid_pair_is_named_with_its_index(add):
    for second, error in [(add, TypeError), ((add, 1), TypeError), (({}, ""), ValueError)]:
        with pytest.raises(error, match=r"pairs\[1\]"):
            gradebox.grade_many([(add, ""), second])
    with pytest.raises(ValueError, match="jobs"):
        gradebox.grade_many([], jobs=0)


def test_real_contest_samples_get_the_verdicts_of_native_python(shared_data):
    directory = shared_data / "contest"
    pairs = gradebox.load_samples(directory / "problems.jsonl.gz", directory / "samples.jsonl.gz")
    with gzip.open(directory / "reference.jsonl.gz") as lines:
        native = [json.loads(line) for line in lines]
    light = [
        index
        for index, row in enumerate(native)
        if not row["uses"] and max(filter(None, row["cpu_ms"]), default=0) <= 30
    ][::10]
    grades = gradebox.grade_many([pairs[index] for index in light], time_limit=4)
    assert len(light) > 100
    assert [grade.verdict for grade in grades] == [native[index]["verdict"] for index in light]
