"""`reward_function` and `ToolEnv` as TRL calls them, and `compute_score` as verl does."""

import inspect
import json
import pickle

import numpy
import pytest

import gradebox
from gradebox import rewards

NO_TESTS = {"task_id": "empty", "tests": []}


def call_as_trl(reward, completions, row):
    columns = {name: [value] * len(completions) for name, value in row.items()}
    return reward(
        prompts=columns.pop("prompt", ["Solve it."] * len(completions)),
        completions=completions,
        completion_ids=[[1, 2]] * len(completions),
        trainer_state=object(),
        log_metric=print,
        **columns,
    )


def test_a_row_is_a_problem_holds_one_or_names_one(add, add_problem_file, add_solution):
    layouts = [
        ({}, add),
        ({}, {**add, "prompt": [{"role": "user", "content": add["prompt"]}]}),
        ({}, {"problem": add}),
        ({}, {"problem": "A statement, not a problem.", "tests": add["tests"]}),
        ({}, {"reward_model": {"ground_truth": json.dumps(add)}}),
        ({"column": "spec"}, {"spec": json.dumps(add)}),
        ({"problems": add_problem_file}, {"task_id": "add"}),
        ({"problems": gradebox.load_problems(add_problem_file), "column": "id"}, {"id": "add"}),
    ]
    for settings, row in layouts:
        reward = pickle.loads(pickle.dumps(gradebox.reward_function(**settings)))
        assert reward.__name__ == "gradebox"
        assert call_as_trl(reward, [add_solution, "print(3)"], row) == [1.0, 0.0], row


def test_of_a_list_of_messages_the_assistants_last_counts(add, add_solution):
    def create_message(role, code):
        return {"role": role, "content": f"```python\n{code}\n```"}

    completions = [
        [
            create_message("assistant", "1"),
            create_message("assistant", add_solution),
            create_message("tool", "1"),
        ],
        [{"role": "assistant", "content": [{"type": "text", "text": add_solution}]}],
        [create_message("assistant", "1"), create_message("tool", add_solution)],
        [{"role": "assistant", "content": None}],
    ]
    assert call_as_trl(gradebox.reward_function(), completions, add) == [1.0, 1.0, 0.0, 0.0]


def test_a_partial_reward_is_the_fraction_of_all_tests_even_past_a_timeout(add, add_solution):
    slow_once = f"import sys, time\ns = input()\ninput = lambda: s\ntime.sleep(99 * (s == '1 2'))\n{add_solution}"
    reward = gradebox.reward_function(partial=True)
    assert call_as_trl(reward, [add_solution, slow_once, "print(3)", "("], add) == [
        1.0,
        0.75,
        0.5,
        0.0,
    ]


@pytest.mark.parametrize("partial", [False, True])
def test_whatever_a_model_writes_scores_0_and_raises_nothing(add, partial):
    completions = [
        "",
        "\0",
        "print('\ud800')",
        "```python\n",
        "(" * 100_000,
        "#" * (33 << 20),
        "import scipy",
        "import os; os.abort()",
        "import os; os.fork()",
        "def f(): f()\nf()",
        "x = []\nwhile True: x.append(bytearray(1 << 20))",
        "while True: print('x' * 9999)",
        "while True: pass",
    ]
    limits = {"time_limit": 0.05, "memory_limit": "32MiB", "output_limit": "1MiB"}
    reward = gradebox.reward_function(partial=partial, **limits)
    assert call_as_trl(reward, completions, add) == [0.0] * len(completions)


def test_a_fault_is_never_a_reward_of_0(add, add_solution):
    columns = {"completions": [add_solution, add_solution], "problem": [add, NO_TESTS]}
    with pytest.raises(gradebox.GradingError, match="index 1"):
        gradebox.reward_function()(**columns)
    assert gradebox.reward_function(on_error="none")(**columns) == [1.0, None]
    with pytest.raises(gradebox.GradingError):
        gradebox.compute_score("apps", add_solution, {"inputs": [], "outputs": []})


def test_a_transient_fault_is_retried(add, add_solution, monkeypatch):
    real, sizes = rewards.Scorer._grade_attempts, []

    def fail_the_first_once(scorer, attempts):
        grades = real(scorer, attempts)
        sizes.append(len(attempts))
        fault = json.dumps({"verdict": "error", "passed": False, "score": None, "tests": []})
        return [fault, *grades[1:]] if len(sizes) == 1 else grades

    monkeypatch.setattr(rewards.Scorer, "_grade_attempts", fail_the_first_once)
    assert call_as_trl(gradebox.reward_function(), [add_solution, "1"], add) == [1.0, 0.0]
    assert sizes == [2, 1]


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("partial", 1, TypeError),
        ("on_error", "zero", ValueError),
        ("time_limit", "soon", ValueError),
        ("language", "cobol", ValueError),
        ("jobs", 0, ValueError),
        ("cluster", "auto", TypeError),
        ("column", 0, TypeError),
        ("problems", 5, TypeError),
        ("timeout", 5, TypeError),
    ],
)
def test_an_invalid_setting_is_named_before_training_starts(name, value, error):
    with pytest.raises(error, match=name):
        gradebox.reward_function(**{name: value})


def test_invalid_columns_are_named(add, add_problem_file):
    with pytest.raises(ValueError, match="problem has 1 items for 2"):
        gradebox.reward_function()(["", ""], problem=[add])
    with pytest.raises(ValueError, match="row 0"):
        gradebox.reward_function()([""], answer=["42"])
    with pytest.raises(ValueError, match="task_id 'other'"):
        gradebox.reward_function(problems=add_problem_file)([""], task_id=["other"])
    with pytest.raises(TypeError, match=r"completions\[0\]"):
        gradebox.reward_function()([5], problem=[add])


@pytest.mark.parametrize(
    ("ground_truth", "code"),
    [
        ({"inputs": ["1 2"], "outputs": ["3"]}, "a, b = input().split()\nprint(int(a) + int(b))"),
        ({"inputs": [[1, 2]], "outputs": [3], "fn_name": "f"}, "def f(a, b): return a + b"),
        (
            {"inputs": ["[1]\n[2]"], "outputs": ["[1, 2]"], "fn_name": "f"},
            "class Solution:\n  def f(self, a: List[int], b): return a + b",
        ),
        ({"assert_case": ["assert f(1, 2) == 3"]}, "def f(a, b): return a + b"),
    ],
)
def test_each_of_verls_ground_truths_separates_correct_from_incorrect(ground_truth, code):
    for form in (ground_truth, json.dumps(ground_truth)):
        for solution, score in [(code, 1.0), (code.replace(" + ", " * "), 0.0), ("exit(0)", 0.0)]:
            scored = gradebox.compute_score(
                data_source="apps",
                solution_str=f"So:\n```python\n{solution}\n```",
                ground_truth=form,
                extra_info={"index": 0},
                reward_router_address=None,
            )
            assert (scored, type(scored)) == (score, float)


def test_a_misspelt_or_misplaced_option_is_refused(add, add_solution):
    with pytest.raises(TypeError, match="time_limt"):
        gradebox.compute_score("apps", add_solution, add, time_limt=2)
    with pytest.raises(TypeError, match="time_limt"):
        gradebox.compute_score_batch(["apps"], [add_solution], [add], time_limt=2)
    with pytest.raises(TypeError, match="time_limit is an option of reward_function"):
        gradebox.reward_function()([add_solution], problem=[add], time_limit=2)
    with pytest.raises(ValueError, match="keep_going"):
        gradebox.Env(keep_going=True)


def test_comparison_and_isolation_options_reach_the_reward():
    ground_truth = {"tests": [{"input": "", "output": " A"}]}
    assert gradebox.compute_score("", "print('a')", ground_truth) == 0
    assert gradebox.compute_score("", "print('a')", ground_truth, ignore_case=True) == 1
    assert gradebox.compute_score("", "print('A')", ground_truth, compare="trimmed") == 0
    assert gradebox.compute_score("", "print('A')", ground_truth, isolation="separate") == 1
    assert gradebox.compute_score("", "import scipy", ground_truth, partial=True) == 0


def test_verls_batch_manager_passes_arrays_and_reward_kwargs(add, add_solution):
    ground_truths = numpy.array([json.dumps(add)] * 2, dtype=object)
    scores = gradebox.compute_score_batch(
        data_sources=numpy.array(["apps"] * 2),
        solution_strs=[add_solution, "print(3)"],
        ground_truths=ground_truths,
        extra_infos=[{}, {}],
        partial=True,
    )
    assert scores == [1.0, 0.5]


def test_a_tool_env_offers_three_documented_tools():
    env = gradebox.ToolEnv()
    # Some versions of TRL look at an instance, which evaluates its properties.
    methods = dict(inspect.getmembers(env, inspect.ismethod))
    tools = {name for name in methods if not name.startswith("_")} - {"reset", "get_reward"}
    assert tools == {"run", "test", "submit"}
    for tool in map(methods.get, tools):
        assert all(f"{name}: " in tool.__doc__ for name in inspect.signature(tool).parameters)


def test_a_tool_env_plays_one_rollout_after_another(add, add_problem_file, add_solution):
    prompt = [{"role": "user", "content": "Use the tools."}]
    for settings, row in [
        ({}, {"problem": add}),
        ({"problems": add_problem_file}, {"task_id": "add"}),
    ]:
        env = pickle.loads(pickle.dumps(gradebox.ToolEnv(**settings)))
        assert add["prompt"] in env.reset(prompt=prompt, **row)
        assert "9" in env.run(add_solution, "4 5") and "ZeroDivisionError" in env.test("1 / 0")
        assert env.get_reward() == 0.0
        env.submit(add_solution)
        env.submit("print('too late')")
        assert env.get_reward() == env.reward == 1.0
        env.reset(prompt=prompt, **row)
        assert "20 22" not in env.submit("print(3)") and env.get_reward() == 0.0


def test_a_tool_env_does_not_repeat_the_prompt_and_explains_an_invalid_call(add):
    env = gradebox.ToolEnv()
    assert env.reset(**add) is None
    assert "code" in env.run(5)


def test_a_tool_envs_fault_is_hidden_from_the_model_and_raised_to_the_trainer():
    env = gradebox.ToolEnv()
    env.reset(prompt="Write f.", entry_point="f", test="assert f() == 'secret' +")
    assert "secret" not in env.submit("def f(): pass")
    with pytest.raises(gradebox.GradeboxError):
        env.get_reward()
