"""Every option is a keyword argument, with the effect that it has on the other interfaces."""

import json
from pathlib import Path

import pytest

import gradebox
from gradebox import _native
from gradebox._arguments import GradeOptions

CASES = json.loads((Path(__file__).parents[1] / "options.json").read_text())


def summarize_grade(grade):
    """Describes `grade` as the cases do: its tests' verdicts, then `traced` and `shared`."""
    fields = grade.to_dict()
    words = [test["verdict"] for test in fields["tests"]]
    words += ["traced"] * any(test.get("trace") for test in fields["tests"])
    words += ["shared"] * (fields["tests"][0].get("isolation") == "shared")
    return " ".join(words)


def test_the_type_hints_list_exactly_the_native_options():
    assert set(GradeOptions.__annotations__) == set(_native.Options.names()) == {*CASES, "packages"}


@pytest.mark.parametrize("name", CASES)
def test_grade_applies_the_option(name):
    case = CASES[name]
    grade = gradebox.grade(case["problem"], case["solution"], **{name: case["value"]})
    assert summarize_grade(grade) == case["expected"]


def test_a_list_option_may_be_any_iterable():
    case = CASES["tests"]
    grade = gradebox.grade(case["problem"], case["solution"], tests=set(case["value"]))
    assert summarize_grade(grade) == case["expected"]
