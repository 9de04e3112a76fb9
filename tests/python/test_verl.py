"""`compute_score` beside verl's own scorers."""

import json

import pytest

import gradebox

DOUBLING = {"inputs": [str(it) for it in range(12)], "outputs": [str(2 * it) for it in range(12)]}
DOUBLE = "```python\nprint(2 * int(input()))\n```"


def test_rows_of_other_domains_go_to_verls_scorers(verl):
    rows = [
        ("taco", DOUBLE, json.dumps(DOUBLING), 1.0),
        ("openai/gsm8k", "#### 42", "42", 1.0),
        ("openai/gsm8k", "#### 41", "42", 0.0),
        ("lighteval/MATH", r"\boxed{[1,2]}", "[1,2]", 1.0),
        ("math_dapo", r"Answer: 7", "8", -1.0),
        ("searchR1_nq", "<answer>Oslo</answer>", {"target": ["Oslo"]}, 1.0),
        ("kodcode", "def f(): return 1", json.dumps("def test_f():\n    assert f() == 1"), 1.0),
    ]
    sources, replies, ground_truths, expected = map(list, zip(*rows))
    scores = list(map(gradebox.compute_score, sources, replies, ground_truths))
    assert scores == expected and {type(score) for score in scores} == {float}
    assert gradebox.compute_score_batch(sources, replies, ground_truths) == expected
    assert gradebox.compute_score("own_math", "#### 42", "42", preset="gsm8k") == 1.0


@pytest.mark.parametrize(
    ("data_source", "options"), [("taco", {}), ("own", {}), ("own", {"preset": "prime_code"})]
)
def test_invalid_tests_raise_and_never_reach_verls_code_scorer(verl, data_source, options):
    with pytest.raises(ValueError, match="`outputs` has 0 items"):
        gradebox.compute_score(data_source, DOUBLE, {"inputs": ["1"], "outputs": []}, **options)


@pytest.mark.parametrize(
    ("wrong_inputs", "expected"), [((), 1.0), ((0, 9), 0.8), ((11,), 1.0), (range(12), 0.0)]
)
def test_continuous_is_the_fraction_of_the_first_ten_tests(wrong_inputs, expected):
    code = f"n = int(input())\nprint(2 * n + (n in {wrong_inputs}))"
    assert gradebox.compute_score("taco", code, DOUBLING, continuous=True) == expected
    assert gradebox.compute_score("taco", code, DOUBLING) == float(not wrong_inputs)


def test_continuous_gives_0_for_a_syntax_error_and_excludes_partial():
    assert gradebox.compute_score("taco", "(", DOUBLING, continuous=True) == 0.0
    with pytest.raises(ValueError, match="set only one"):
        gradebox.compute_score("taco", DOUBLE, DOUBLING, continuous=True, partial=True)
