//! The built-in problems. Their expected outputs come from oracles that share no code with the
//! reference solutions.

use std::fs;
use std::process::Command;

use gradebox::internal::episode::Problems;
use gradebox::internal::model::{GradeOptions, Program, Verdict};
use serde::Deserialize;

use crate::support::{CommandOutput, get_grader, get_repository_path};

const PROBLEMS_DIRECTORY: &str = "guests/environments/problems";

#[derive(Deserialize)]
struct Row {
    task_id: String,
    solutions: Vec<String>,
    mistakes: Vec<(String, String)>,
}

#[test]
fn every_reference_is_accepted_and_every_mistake_is_caught() {
    let problems = Problems::built_in().unwrap();
    let rows =
        fs::read_to_string(get_repository_path(PROBLEMS_DIRECTORY).join("problems.jsonl")).unwrap();
    let mut failures = Vec::new();
    for row in rows.lines() {
        let Row {
            task_id,
            solutions,
            mistakes,
        } = serde_json::from_str(row).unwrap();
        let verdict = |source: String| {
            let problem = problems.get(&task_id).unwrap();
            get_grader()
                .grade(problem, Program::python(source), GradeOptions::default())
                .wait()
                .unwrap()
                .verdict
        };
        if verdict(solutions[0].clone()) != Verdict::Accepted || mistakes.len() < 2 {
            failures.push(task_id.clone());
        }
        for (original, mutation) in mistakes {
            let verdict = verdict(solutions[0].replace(&original, &mutation));
            if !matches!(verdict, Verdict::WrongAnswer | Verdict::RuntimeError) {
                failures.push(format!(
                    "{task_id} with {mutation:?} for {original:?}: {verdict}"
                ));
            }
        }
    }
    assert!(
        rows.lines().count() >= 30 && failures.is_empty(),
        "{failures:#?}"
    );
}

#[test]
fn the_embedded_file_is_what_the_definitions_give() {
    let mut check = Command::new("python3");
    check
        .arg("-B")
        .arg(get_repository_path(PROBLEMS_DIRECTORY).join("generate.py"))
        .arg("--check");
    CommandOutput::from_command(check).assert_exit_code(0);
}
