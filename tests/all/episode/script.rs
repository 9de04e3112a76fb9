//! Environments that are scripts.

use futures_executor::block_on;
use gradebox::internal::episode::{Episode, EpisodeError, ScriptEnvironment, Setup, StepResult};
use serde_json::json;

use super::{create_environments, start_episode, step_episode, try_step};
use crate::support::get_grader;

const SCRIPT: &str = "\u{feff}import random\r
def reset(seed, options):\r
    print('noise')\r
    return {'n': 10**30 + 1}, options\r
def step(state, action):\r
    return state, eval(action['see']), eval(action.get('reward', '0')), False, {}\r
";

fn start_script_episode(seed: u64) -> Episode {
    let script = block_on(ScriptEnvironment::load(
        get_grader(),
        "directory/echo.py",
        SCRIPT,
    ))
    .unwrap();
    let options = json!({"size": 3}).as_object().unwrap().clone();
    start_episode(
        &create_environments(script),
        Setup {
            seed,
            options,
            ..Setup::default()
        },
    )
}

#[test]
fn a_script_gets_its_options_and_its_state_back_exactly() {
    let mut episode = start_script_episode(0);
    assert_eq!(
        *episode.observation(),
        json!({"size": 3, "scenario": "echo", "difficulty": null, "task_id": null})
    );
    assert_eq!(
        step_episode(&mut episode, json!({"see": "state['n'] - 10**30"})).observation,
        1
    );
}

#[test]
fn unseeded_random_numbers_follow_the_episodes_seed_and_differ_by_step() {
    let draws = |seed| {
        let mut episode = start_script_episode(seed);
        [(); 2].map(|()| step_episode(&mut episode, json!({"see": "random.random()"})).observation)
    };
    let first = draws(1);
    assert!(first == draws(1) && first != draws(2) && first[0] != first[1]);
}

#[test]
fn a_value_error_rejects_an_action_and_any_other_failure_is_a_fault_with_no_reward() {
    let mut episode = start_script_episode(0);
    assert!(
        step_episode(&mut episode, json!({"see": "int('x')"})).info["error"]
            .to_string()
            .contains("invalid literal")
    );
    assert!(
        step_episode(&mut episode, json!({"see": " ".repeat(2 << 20)})).info["error"]
            .to_string()
            .contains("larger")
    );
    let before = episode.progress();
    for action in [
        json!({"see": "1 / 0"}),
        json!({"see": "{1}"}),
        json!({"see": "0", "reward": "float('nan')"}),
    ] {
        assert!(matches!(
            try_step(&mut episode, action),
            Err(EpisodeError::Fault(_))
        ));
    }
    assert_eq!(episode.progress(), before);
}

const NESTING_SCRIPT: &str = r#"
import gradebox
def reset(seed, options):
    return {"secret": 739154}, None
def step(state, action):
    return state, eval(action["see"], {"gradebox": gradebox, **action}), 0, False, {}
"#;

/// Returns the result of a step whose observation is the value of `expression`.
fn evaluate_in_script(expression: &str, code: &str) -> Result<StepResult, EpisodeError> {
    let script = ScriptEnvironment::load(get_grader(), "nesting.py", NESTING_SCRIPT);
    let environments = create_environments(block_on(script).unwrap());
    let mut episode = start_episode(&environments, Setup::default());
    try_step(&mut episode, json!({"see": expression, "code": code}))
}

#[test]
fn a_script_runs_and_grades_code_in_nested_sandboxes_that_have_none_of_its_files() {
    let problem = "{'entry_point': 'f', 'tests': ['assert f(1) == 2', 'assert f(2) == 4']}";
    for (expression, code, expected) in [
        (
            "[gradebox.run(code, stdin=str(n)).stdout for n in range(3)]",
            "print(2 * int(input()))",
            json!(["0\n", "2\n", "4\n"]),
        ),
        (
            "gradebox.run(code, files={'a': 'é'}, args=['!'], fetch=['b']).files",
            "import os, sys; text = f\"{open('a').read()}{sys.argv[1]}{os.listdir()}\"; open('b', 'w').write(text)",
            json!({"b": "é!['a', 'solution.py']"}),
        ),
        (
            "[(run := gradebox.run(code, time_limit='10ms')).termination, run.ok]",
            "while True: pass",
            json!(["time_limit", false]),
        ),
        (
            &format!("gradebox.grade({problem}, code, all_tests=True).score"),
            "def f(n): return n + 1",
            json!(0.5),
        ),
    ] {
        let result = evaluate_in_script(expression, code).unwrap();
        assert_eq!(result.observation, expected, "{result:?}");
    }
}

#[test]
fn an_invalid_or_excessive_nested_call_rejects_the_action_and_a_broken_problem_is_a_fault() {
    for (expression, code, expected_error) in [
        ("gradebox.run('', files={code: ''})", "../a", "without `..`"),
        (
            "gradebox.run('', language=code)",
            "cobol",
            "unknown language",
        ),
        (
            "gradebox.run(code, output_limit='32MiB')",
            "print('x' * (17 << 20))",
            "16.0 MiB of results",
        ),
        ("[gradebox.run(code) for _ in range(257)]", "", "256 calls"),
    ] {
        let error = &evaluate_in_script(expression, code).unwrap().info["error"];
        assert!(error.to_string().contains(expected_error), "{error}");
    }
    let result = evaluate_in_script("gradebox.grade({'test': 'assert f('}, code)", "");
    assert!(matches!(result, Err(EpisodeError::Fault(_))), "{result:?}");
}
