"""`Env`: episodes in this process."""

import asyncio

import pytest

import gradebox

COUNTER = """
def reset(seed, options):
    return options.get("start", 0), "ready"

def step(state, action):
    if action.get("crash"):
        raise KeyError("a bug")
    state += action["add"]
    return state, state, 0.5, state >= 10, {}
"""


def create_action(action_type, code, **fields):
    return {"action_type": action_type, "code": code, **fields}


def test_a_code_episode_runs_tests_and_submits(add, add_solution):
    env = gradebox.Env("code", problems=[add])
    assert env.reset(seed=1)["prompt"] == add["prompt"]
    assert env.step(create_action("run", add_solution, stdin="4 5")).info["stdout"] == "9\n"
    assert env.step(create_action("test", "print(3)")).info["passed"]
    assert "error" in env.step({"action_type": "dance"}).info
    observation, reward, done, _ = env.step(create_action("submit", add_solution))
    assert (observation["round_number"], reward, done) == (3, 1.0, True)
    assert (env.done, env.total_reward) == (True, 1.0)
    assert "error" in env.step(create_action("submit", add_solution)).info


def test_a_partial_reward_shows_no_hidden_test(add_problem_file):
    env = gradebox.Env(problems=add_problem_file, partial=True)
    env.reset(task_id="add")
    step = env.step(create_action("submit", "print(3)"))
    assert step.reward == 0.5 and "20 22" not in str(step.to_dict())


@pytest.mark.parametrize("scenario", ["code", "math_reasoning", "ml_benchmark", "finance_trading"])
def test_the_seed_decides_the_episode(scenario):
    one, other = gradebox.Env(scenario), gradebox.Env(scenario)
    first = one.reset(difficulty="hard")
    assert other.reset(one.seed, difficulty="hard") == first
    assert other.reset(1, difficulty="hard") != other.reset(2, difficulty="hard")


def test_a_script_is_an_environment_and_its_fault_changes_nothing(tmp_path):
    (tmp_path / "counter.py").write_text(COUNTER)
    env = gradebox.Env(script=tmp_path / "counter.py")
    assert env.reset(options={"start": 4}) == "ready"
    assert env.step({"add": 3}) == (7, 0.5, False, {})
    with pytest.raises(gradebox.GradeboxError):
        env.step({"crash": True})
    assert env.step({"add": 3}) == (10, 0.5, True, {})


def test_episodes_are_played_side_by_side_under_asyncio(add, add_solution):
    async def play(code):
        env = gradebox.Env(problems=add)
        await env.areset()
        return (await env.astep(create_action("submit", code))).reward

    async def main():
        return await asyncio.gather(*map(play, [add_solution, "print(3)"] * 10))

    assert asyncio.run(main()) == [1.0, 0.0] * 10


def test_an_invalid_call_names_the_cause():
    with pytest.raises(ValueError, match="chess.*math_reasoning.*code"):
        gradebox.Env("chess")
    with pytest.raises(ValueError, match="partial"):
        gradebox.Env("ml_benchmark", partial=True)
    env = gradebox.Env()
    with pytest.raises(RuntimeError, match="reset"):
        env.step({})
    with pytest.raises(TypeError, match="seed"):
        env.reset("one")
    with pytest.raises(ValueError, match="difficulty"):
        env.reset(difficulty="nightmare")
    env.reset()
    with pytest.raises(TypeError, match="action"):
        env.step("submit")
    infinite_loop = {}
    infinite_loop["self"] = infinite_loop
    with pytest.raises(ValueError, match="nested"):
        env.step(infinite_loop)


def test_a_fork_continues_from_any_round_and_a_round_limit_truncates(add, add_solution):
    env = gradebox.Env(problems=add, max_rounds=2)
    observations = [env.reset(), env.step(create_action("run", "print(1)")).observation]
    assert not env.step({"action_type": "dance"}).truncated
    assert env.step(create_action("run", "print(2)")).truncated and env.fork().done
    for round_number, observation in enumerate(observations):
        fork = env.fork(round_number)
        assert fork.observation == observation
        step = fork.step(create_action("submit", add_solution))
        assert (step.reward, step.truncated) == (1.0, False)
        assert fork.fork(round_number + 1).total_reward == 1.0
    assert env.total_reward == 0.0
    with pytest.raises(ValueError, match="0 to 2"):
        env.fork(3)


def test_a_model_computes_an_answer_in_an_interpreter_and_each_fork_has_its_own_variables():
    env = gradebox.InterpreterToolEnv()
    env.reset(prompt="What is 6 times 7?", answer="42")
    env.run("n = 6")
    fork = env.fork()
    assert "42" in env.run("n *= 7\nn") and "6" in fork.run("n")
    env.submit("42")
    assert (env.get_reward(), fork.get_reward()) == (1.0, 0.0)
