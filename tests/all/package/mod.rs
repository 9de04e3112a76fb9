//! Kattis packages, through the command line.

mod class;
mod grade;
mod reading;
mod scoring;
mod verify;

use serde_json::Value;

use crate::support::{Workspace, create_workspace};

const ECHO: &str = "print(input())";
const FORMAT_2023: &str = "problem_format_version: 2023-07-draft\n";

/// Creates the package `p`, in which each of `tests` has the last part of its name as input and answer.
fn create_package(config: &str, tests: &[&str]) -> Workspace {
    let workspace = create_workspace().with_file("p/problem.yaml", config);
    tests.iter().fold(workspace, |workspace, name| {
        let line = format!("{}\n", name.rsplit('/').next().unwrap());
        workspace
            .with_file(&format!("p/data/{name}.in"), &line)
            .with_file(&format!("p/data/{name}.ans"), &line)
    })
}

/// Returns the JSON result of the Python program `source` against `p`.
fn test_source(workspace: &Workspace, source: &str, flags: &str) -> Value {
    std::fs::write(workspace.get_path("it.py"), source).unwrap();
    workspace
        .run(&format!("test it.py p --json {flags}"))
        .parse_json()
}

/// Returns a program that echoes its input, unless that is one of the space-separated `inputs`.
fn create_source_failing_on(inputs: &str) -> String {
    format!("it = input()\nprint('?' if it in {inputs:?}.split() else it)")
}

/// Returns a program that sleeps for `seconds` and then echoes its input.
fn create_sleeping_source(seconds: f64) -> String {
    format!("import time\ntime.sleep({seconds})\n{ECHO}")
}

/// Joins the `field` of each item of `list` with spaces.
fn join_field(list: &Value, field: &str) -> String {
    let cells = list.as_array().unwrap().iter();
    let cells = cells.map(|item| item[field].to_string().replace('"', ""));
    Vec::from_iter(cells).join(" ")
}
