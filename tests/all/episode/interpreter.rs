//! The `interpreter` scenario.

use gradebox::internal::dataset::parse_problem;
use gradebox::internal::episode::{Environments, Problems, TaskSettings};
use gradebox::model::{GradeOptions, Program};
use serde_json::{Value, json};

use super::repository::{get_feedback, start_row, start_task};
use super::step_episode;
use crate::support::{get_grader, get_repository_path};

#[test]
fn variables_and_files_persist_and_a_cell_past_a_limit_is_rolled_back() {
    let files = json!({"n.txt": "6"});
    let row =
        json!({"task_id": "t", "question": "?", "answer": 42, "files": files, "time_limit": 0.1});
    let mut episode = start_row(&row);
    for (code, expected) in [
        ("n = int(open('n.txt').read())", "It printed nothing.\n"),
        (
            "Next:\n```python\nprint(n)\nn += 1\nn * 6\n```",
            "Output:\n6\nValue:\n42\n",
        ),
        (
            "n = 0\nwhile True: pass",
            "time limit.\nIts changes to variables and files were undone.",
        ),
        ("n += 1\n1 / 0", "ZeroDivisionError"),
        ("n", "Value:\n8\n"),
    ] {
        let feedback = get_feedback(&mut episode, "run", json!({"code": code}));
        assert!(feedback.contains(expected), "{code}: {feedback}");
    }
    for (answer, reward) in [
        (json!(" 42\n"), 1.0),
        (json!(42), 1.0),
        (json!("42 43"), 0.0),
        (json!("\"\\\0"), 0.0),
    ] {
        let action = json!({"action_type": "submit", "answer": answer});
        let result = step_episode(&mut episode.clone(), action);
        assert_eq!((result.reward, result.done), (reward, true), "{result:?}");
        assert!(!json!(result).to_string().contains("42"), "{result:?}");
    }
    assert!(get_feedback(&mut episode, "submit", json!({})).contains("needs `answer`"));
}

#[test]
fn a_live_a_forked_and_a_resumed_episode_give_the_same_results() {
    let problems = Problems::built_in().unwrap();
    let mut live = start_task(&problems, "dice-sum");
    let code = "import random, time\nitems = [random.random()]";
    get_feedback(&mut live, "run", json!({"code": code}));
    let forked = live.clone();
    // Another environment has no cached interpreter, as after a restart.
    let mut environments = Environments::default();
    (environments.add_task_scenarios(&problems, &TaskSettings::default())).unwrap();
    let resumed = environments.resume_episode("interpreter", live.clone().into_entry());
    let code = "items.append((random.random(), time.time(), id(items)))\nitems";
    let [first, second, third] = [live, forked, resumed.unwrap()]
        .map(|mut episode| get_feedback(&mut episode, "run", json!({"code": code})));
    assert!(
        first.contains("Value:\n[0.") && first == second && first == third,
        "{first}{third}"
    );
}

#[test]
fn the_derivation_of_every_built_in_question_prints_its_answer() {
    let path = get_repository_path("guests/environments/problems/questions.jsonl");
    let rows = std::fs::read_to_string(path).unwrap();
    assert_eq!(rows.lines().count(), 8);
    for row in rows.lines() {
        let source = &row.parse::<Value>().unwrap()["derivation"];
        let program = Program::python(source.as_str().unwrap());
        let problem = parse_problem(row).unwrap().into();
        let grade = get_grader().grade(problem, program, GradeOptions::default());
        assert!(grade.wait().unwrap().passed, "{row}");
    }
}

#[test]
fn an_answer_is_one_line_or_follows_a_worked_solution() {
    let row = json!({"task_id": "t", "question": "?", "answer": "Add them.\n#### 1,250"});
    let result = step_episode(
        &mut start_row(&row),
        json!({"action_type": "submit", "answer": "1250"}),
    );
    assert_eq!(result.reward, 1.0);
    let error = parse_problem(r#"{"question": "?", "answer": "def f():\n    pass"}"#).unwrap_err();
    assert!(
        error.to_string().contains("an answer of one line"),
        "{error}"
    );
}
