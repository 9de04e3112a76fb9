//! `gradebox grade` and `gradebox report`, over a directory of small problems and samples.

mod check;
mod contest;
mod faults;
mod field_cases;
mod in_memory;
mod integrity;
mod report;
mod resume;
mod scores;
mod terminal;

use std::{fs, process::Command};

use serde_json::{Value, json};

use crate::support::{CommandOutput, Workspace, create_workspace};

const CORRECT: &str = "print(sum(map(int, input().split())))";
const INCORRECT: &str = "print(3)";
const CRASH: &str = "print([][0])";

fn create_problem(id: &str) -> Value {
    json!({"task_id": id, "tests": [
        {"input": "1 2\n", "output": "3\n"},
        {"input": "20 22\n", "output": "42\n"},
    ]})
}

fn create_sample(id: &str, solution: &str) -> Value {
    json!({"task_id": id, "solution": solution})
}

/// A directory with the files `problems` and `samples`, in which commands run.
struct BatchWorkspace(Workspace);

impl CommandOutput {
    #[track_caller]
    fn assert_stdout_contains(self, expected: &str) -> Self {
        assert!(
            self.stdout.contains(expected),
            "no {expected:?} in:\n{}",
            self.stdout
        );
        self
    }
}

impl BatchWorkspace {
    fn new(problems: &[Value], samples: &[Value]) -> Self {
        let workspace = Self(create_workspace());
        workspace.write_rows("problems", problems);
        workspace.write_rows("samples", samples);
        workspace
    }

    /// Tasks `a`, `b` and `c` with three samples each, of which two, one and none pass.
    fn with_default_rows() -> Self {
        let ids = ["a", "b", "c"];
        let rounds = [
            [CORRECT, INCORRECT, CRASH],
            [INCORRECT, CORRECT, INCORRECT],
            [CORRECT, CRASH, "def"],
        ];
        let samples = rounds.iter().flat_map(|round| ids.iter().zip(round));
        let samples = Vec::from_iter(samples.map(|(id, solution)| create_sample(id, solution)));
        Self::new(&ids.map(create_problem), &samples)
    }

    fn write_file(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.get_path(name), content).unwrap();
    }

    fn write_rows(&self, name: &str, rows: &[Value]) {
        let lines = rows.iter().map(|row| format!("{row}\n"));
        self.write_file(name, String::from_iter(lines));
    }

    fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.0.get_path(name)).unwrap()
    }

    fn read_rows(&self, name: &str) -> Vec<Value> {
        let row = |line| serde_json::from_str(line).unwrap();
        self.read_file(name).lines().map(row).collect()
    }

    fn has_file(&self, name: &str) -> bool {
        self.0.get_path(name).exists()
    }

    fn run_command(&self, command_line: &str) -> CommandOutput {
        self.0.run(command_line)
    }

    /// Returns the command for `command_line`, started by the program `wrapper` with `args`.
    fn wrap_command(&self, wrapper: &str, args: &[&str], command_line: &str) -> Command {
        let inner = self.0.build_command(command_line);
        let mut command = Command::new(wrapper);
        command
            .args(args)
            .arg(inner.get_program())
            .args(inner.get_args());
        command.current_dir(self.0.get_path(""));
        command
    }

    fn run_grade(&self, flags: &str) -> CommandOutput {
        self.run_command(&format!("grade problems samples {flags}"))
    }
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    let is_near = value
        .as_f64()
        .is_some_and(|actual| (actual - expected).abs() < 1e-9);
    assert!(is_near, "{value} is not {expected}");
}
