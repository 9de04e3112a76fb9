"""`GymnasiumEnv` under Gymnasium's own checker, registry and vector environments."""

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from gradebox.adapters.gymnasium import ENV_ID

ADD_SOLUTION = "print(sum(map(int, input().split())))"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scenario", ["code", "repository", "interpreter", "math_reasoning"])
def test_the_checker_passes_without_a_warning(scenario):
    check_env(gymnasium.make(ENV_ID, scenario=scenario).unwrapped)


def test_a_submission_terminates_and_the_round_limit_truncates():
    env = gymnasium.make(ENV_ID, max_rounds=1)
    for action_type, expected in [("submit", (1.0, True, False)), ("run", (0.0, False, True))]:
        observation, _ = env.reset(options={"task_id": "add"})
        assert observation["task_id"] == "add"
        assert env.step({"action_type": action_type, "code": ADD_SOLUTION})[1:4] == expected


def test_a_vector_of_environments_steps_together():
    envs = gymnasium.make_vec(ENV_ID, num_envs=2, vectorization_mode="sync")
    envs.reset(seed=0, options={"task_id": "add"})
    actions = [{"action_type": "submit", "code": code} for code in (ADD_SOLUTION, "print(3)")]
    _, rewards, terminations, _, _ = envs.step(tuple(actions))
    assert (rewards.tolist(), terminations.tolist()) == ([1, 0], [True, True])
