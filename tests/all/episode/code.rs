//! The `code` environment's actions, feedback and rewards.

use std::sync::Arc;

use gradebox::internal::dataset::ProblemSet;
use gradebox::internal::episode::{
    CodeEnvironment, Episode, Problems, Setup, StepResult, TaskSettings,
};
use serde_json::{Value, json};

use super::{create_environments, start_episode, step_episode};

fn start_doubling_episode(public: bool, settings: TaskSettings) -> Episode {
    let test = |n: u32| json!({"input": n.to_string(), "output": (2 * n).to_string(), "public": public && n == 1});
    let row =
        json!({"task_id": "double", "prompt": "Double it.", "tests": ([1, 2, 3, 4].map(test))});
    let set = ProblemSet::from_text("problems", &row.to_string()).unwrap();
    let problems = Problems::new(vec![Arc::new(set)]).unwrap();
    start_episode(
        &create_environments(CodeEnvironment::new(problems, settings)),
        Setup::default(),
    )
}

fn create_action(kind: &str, code: &str) -> Value {
    json!({"action_type": kind, "code": code, "stdin": "21"})
}

fn get_feedback(reply: &StepResult) -> &str {
    reply.observation["feedback"].as_str().unwrap()
}

#[test]
fn run_has_the_imports_that_submit_has() {
    let tests = json!([{"input": "", "output": "1"}]).to_string();
    let row = json!({"question_id": "t", "question_content": "", "public_test_cases": tests, "private_test_cases": "[]"});
    let set = ProblemSet::from_text("problems", &row.to_string()).unwrap();
    let problems = Problems::new(vec![Arc::new(set)]).unwrap();
    let environments = create_environments(CodeEnvironment::new(problems, TaskSettings::default()));
    let mut episode = start_episode(&environments, Setup::default());
    let source = "print(deque([1])[0])";
    assert_eq!(
        step_episode(&mut episode, create_action("run", source)).info["stdout"],
        "1\n"
    );
    let with_option = json!({"action_type": "run", "code": source, "time_limit": 1});
    let rejection = step_episode(&mut episode, with_option).info["error"].to_string();
    assert!(rejection.contains("time_limit"), "{rejection}");
    assert_eq!(
        step_episode(&mut episode, create_action("submit", source)).reward,
        1.0
    );
}

#[test]
fn a_hidden_pytest_file_shows_as_one_test_and_gives_partial_credit() {
    let public = "def test_a(): assert f(1) == 1\ndef test_b(): assert f(2) == 2";
    let hidden = "def test_c(): assert f(3) == 3\ndef test_secret(): assert f(4) == 739154";
    let tests = json!([{"code": public, "public": true}, {"code": hidden}]);
    let row = json!({"task_id": "t", "entry_point": "f", "tests": tests});
    let set = ProblemSet::from_text("problems", &row.to_string()).unwrap();
    let problems = Problems::new(vec![Arc::new(set)]).unwrap();
    let settings = TaskSettings {
        partial: true,
        ..TaskSettings::default()
    };
    let environments = create_environments(CodeEnvironment::new(problems, settings));
    let mut episode = start_episode(&environments, Setup::default());
    let reply = step_episode(&mut episode, create_action("submit", "def f(x): return x"));
    assert_eq!(
        (reply.reward, &reply.info["tests_total"]),
        (0.75, &json!(3))
    );
    let response = json!([reply.observation, reply.info]).to_string();
    assert!(
        !response.contains("secret") && !response.contains("739154"),
        "{response}"
    );
}

#[test]
fn an_agent_runs_tests_and_submits() {
    let mut episode = start_doubling_episode(true, TaskSettings::default());
    let first = json!({
        "task_id": "double", "prompt": "Double it.", "examples": [{"input": "1", "output": "2"}],
        "round_number": 0, "max_rounds": 10, "feedback": "",
    });
    assert_eq!(*episode.observation(), first);
    let correct_source = "print(2 * int(input()))";
    assert_eq!(
        get_feedback(&step_episode(
            &mut episode,
            create_action("run", correct_source)
        )),
        "Exited with status 0.\nOutput:\n42\n"
    );
    let failed = step_episode(&mut episode, create_action("test", "print(5)"));
    assert!(
        get_feedback(&failed).contains("Input:\n1\nExpected:\n2\nGot:\n5\n"),
        "{failed:?}"
    );
    let tested = step_episode(&mut episode, create_action("test", correct_source));
    assert_eq!(
        (get_feedback(&tested), tested.reward, tested.done),
        ("Passed 1 of 1 public tests.\n", 0.0, false)
    );
    let submitted = step_episode(&mut episode, create_action("submit", correct_source));
    assert_eq!((submitted.reward, submitted.done), (1.0, true));
    assert!(!submitted.info.contains_key("truncated"));
}

#[test]
fn the_reward_is_0_or_with_partial_the_fraction_of_tests_passed() {
    let code = "n = int(input())\nif n == 2: __import__('time').sleep(99)\nprint(2 * n)";
    for (partial, reward) in [(false, 0.0), (true, 0.75)] {
        let mut episode = start_doubling_episode(
            true,
            TaskSettings {
                partial,
                ..TaskSettings::default()
            },
        );
        assert_eq!(
            step_episode(&mut episode, create_action("submit", code)).reward,
            reward
        );
    }
}

#[test]
fn an_episode_ends_with_no_reward_when_its_rounds_run_out() {
    let mut episode = start_doubling_episode(
        true,
        TaskSettings {
            max_rounds: Some(2),
            ..TaskSettings::default()
        },
    );
    assert!(
        get_feedback(&step_episode(&mut episode, create_action("run", ""))).contains("submit now")
    );
    let last = step_episode(&mut episode, create_action("run", ""));
    assert_eq!((last.reward, last.done), (0.0, true));
    assert_eq!(last.info["truncated"], true);
}

#[test]
fn feedback_is_bounded_and_test_needs_public_tests() {
    let mut episode = start_doubling_episode(false, TaskSettings::default());
    assert!(
        get_feedback(&step_episode(
            &mut episode,
            create_action("run", "print('x' * 10**6)")
        ))
        .len()
            < 9000
    );
    assert!(
        step_episode(&mut episode, create_action("test", "")).info["error"]
            .to_string()
            .contains("no public tests")
    );
}

#[test]
fn consecutive_seeds_go_through_every_problem_of_a_difficulty() {
    let environments = create_environments(CodeEnvironment::new(
        Problems::built_in().unwrap(),
        TaskSettings::default(),
    ));
    let mut tasks = std::collections::HashSet::new();
    for difficulty in ["easy", "medium", "hard"] {
        for seed in 0..10 {
            let episode = start_episode(
                &environments,
                Setup {
                    seed,
                    difficulty: Some(difficulty.into()),
                    ..Setup::default()
                },
            );
            assert_eq!(
                episode.setup().unwrap().difficulty.as_deref(),
                Some(difficulty)
            );
            tasks.insert(episode.observation()["task_id"].to_string());
        }
    }
    assert_eq!(tasks.len(), 30);
}
