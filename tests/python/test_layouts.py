"""Published layouts through the reward functions."""

import json
import pickle

import pytest

import gradebox


def read_rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def compute_rewards(row, code, **options):
    """The rewards for `code` from verl's function, and from TRL's with `row` in each position."""
    text = json.dumps(row)
    rewards = [gradebox.compute_score("", code, form, **options) for form in (row, text)]
    reward_function = gradebox.reward_function(**options)
    rewards += reward_function([code], reward_model=[{"ground_truth": text}])
    rewards += reward_function([code], ground_truth=[row])
    if isinstance(row, dict):
        rewards += reward_function([code], **{name: [value] for name, value in row.items()})
    return set(rewards)


def test_shared_data_every_row_gives_its_reward(shared_data):
    paths = sorted((shared_data / "layouts/rows").glob("*.json"))
    assert len(paths) >= 13
    for path in paths:
        row, code = json.loads(path.read_text()), path.with_suffix(".py").read_text()
        if path.stem == "open_r1_codeforces_renamed":
            with pytest.raises(ValueError, match="memory_limit"):
                compute_rewards(row, code)
        elif path.stem.startswith("verl_published"):
            assert compute_rewards(row, code) == compute_rewards(row, code, compare="published")
            assert compute_rewards(row, code) == {0.0}, path
        else:
            assert compute_rewards(row, code) == {1.0}, path
            assert compute_rewards(row, "raise SystemExit(1)") == {0.0}, path


def test_shared_data_every_problem_layout_rewards_its_own_solutions(shared_data):
    paths = sorted((shared_data / "layouts/problem-layouts").glob("*.jsonl"))
    assert len(paths) >= 7
    for path in paths:
        if path.stem == "open-r1-codeforces":
            codes = ["print(3 * int(input()))"]
        else:
            codes = [sample["solution"].decode() for _, sample in gradebox.load_samples(path)]
        for row, code in zip(read_rows(path), codes, strict=True):
            assert compute_rewards(row, code) == {1.0}, path
            assert compute_rewards(row, "") == {0.0}, path


def test_shared_data_every_sample_layout_is_loaded(shared_data):
    problems = shared_data / "layouts/sample-layouts/problems.jsonl"
    paths = [path for path in problems.parent.iterdir() if path != problems]
    assert len(paths) >= 5
    for path in paths:
        grades = gradebox.grade_many(gradebox.load_samples(problems, path))
        assert [grade.verdict for grade in grades] == ["accepted"] * 2, path


@pytest.mark.parametrize("name", ["call-tests-read-as-stdin", "cpp-test-code"])
def test_shared_data_samples_get_their_expected_rewards(shared_data, name, request):
    if name == "cpp-test-code":
        request.getfixturevalue("add_solution_in_c")
    directory = shared_data / "layouts" / name
    reward_function = gradebox.reward_function(problems=directory / "problems.jsonl")
    samples = read_rows(directory / "samples.jsonl")
    codes = [sample.get("solution") or sample["completion"] for sample in samples]
    expected = [float("accepted" in sample.get("expect", ["accepted"])) for sample in samples]
    assert reward_function(codes, task_id=[it["task_id"] for it in samples]) == expected


def test_shared_data_a_usaco_directory_is_a_problem(shared_data):
    directory = shared_data / "layouts/usaco-directory"
    reward_function = gradebox.reward_function(problems=directory)
    codes = [(directory / "triple.py").read_text(), "print(0)"]
    assert reward_function(codes, task_id=["tests"] * 2) == [1.0, 0.0]


def test_predict_selects_cruxevals_task_and_survives_pickling(tmp_path):
    path = tmp_path / "cruxeval.jsonl"
    row = {"id": "a", "code": "def f(x):\n    return 3 * x", "input": "2", "output": "6"}
    path.write_text(json.dumps(row))
    for predict, expected in [(None, [1.0, 0.0]), ("input", [0.0, 1.0])]:
        problems = gradebox.load_problems(path, predict=predict)
        reward_function = pickle.loads(pickle.dumps(gradebox.reward_function(problems=problems)))
        assert reward_function(["6", "f(2)"], task_id=["a", "a"]) == expected
    with pytest.raises(ValueError, match="predict"):
        gradebox.load_problems(path, predict="both")
