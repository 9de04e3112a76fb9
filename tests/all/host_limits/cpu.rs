//! The CPU backstop, and host work whose size a candidate decides.

use serde_json::{Value, json};

use super::run_within;
use crate::support::{create_workspace, run_python};

/// Returns a program whose CPU time far exceeds its fuel: each rename visits 900 deep paths and then
/// fails.
fn create_underpriced_program(rename_count: u64) -> String {
    format!(
        "import os
os.makedirs('full/child')
for depth in range(1, 900):
    os.mkdir('d/' * depth)
for _ in range({rename_count}):
    try:
        os.rename('d', 'full')
    except OSError:
        pass"
    )
}

/// Grades `sample_count` copies of `source`, and returns the summary and the result rows.
fn grade_copies(
    problem: &Value,
    source: &str,
    sample_count: usize,
    flags: &str,
    max_mib: u64,
) -> (Value, Vec<Value>) {
    // Fills the cache, so that the command need not compile the interpreter.
    run_python("");
    let sample = json!({"task_id": "0", "solution": source});
    let command = (create_workspace().with_file("problems.jsonl", problem.to_string()))
        .with_file("samples.jsonl", format!("{sample}\n").repeat(sample_count));
    let args = format!("grade problems.jsonl samples.jsonl --out out.jsonl --jobs 1 {flags}");
    let summary = run_within(&command, &args, max_mib);
    let text = std::fs::read_to_string(command.get_path("out.jsonl")).unwrap();
    let rows = text.lines().map(|line| serde_json::from_str(line).unwrap());
    (summary, rows.collect())
}

fn create_problem(test_count: usize) -> Value {
    json!({"task_id": "0", "tests": vec![json!({"input": "", "output": ""}); test_count]})
}

#[test]
fn a_run_that_the_backstop_stops_is_charged_its_limit_and_is_not_reused() {
    let source = create_underpriced_program(1_000_000);
    let flags = "--time-limit 50ms --sample-time-limit 75ms --keep-going";
    let (summary, rows) = grade_copies(&create_problem(4), &source, 2, flags, 200);
    assert_eq!(summary["duplicates"], 0);
    assert_eq!(rows.len(), 2);
    for row in rows {
        let tests = row["tests"].as_array().unwrap();
        let times = Vec::from_iter(tests.iter().map(|test| test["time"].as_f64().unwrap()));
        assert_eq!(times, [0.05, 0.025, 0.0, 0.0]);
        assert_eq!(tests[0]["stopped_by"], "deadline");
        assert_eq!(tests[2]["verdict"], "skipped");
        assert!(row["message"].as_str().unwrap().contains("--time-limit"));
    }
}

#[test]
fn tests_that_each_stay_under_the_backstop_share_one_for_the_sample() {
    let source = create_underpriced_program(40);
    let flags = "--time-limit 200ms --sample-time-limit 200ms";
    let (_, rows) = grade_copies(&create_problem(200), &source, 1, flags, 200);
    let tests = rows[0]["tests"].as_array().unwrap();
    let failure = tests.iter().find(|test| test["verdict"] != "accepted");
    assert_eq!(failure.unwrap()["stopped_by"], "deadline");
}

#[test]
fn the_published_apps_comparison_needs_no_memory_per_line() {
    let cases = json!({"inputs": [""], "outputs": ["1 2\n"]}).to_string();
    let problem = json!({"problem_id": 0, "question": "", "input_output": cases});
    // A set for each of these two million lines would take 400 MiB.
    let source =
        "for start in range(0, 2_000_000, 1000): print(*range(start, start + 1000), sep='\\n')";
    let (_, rows) = grade_copies(&problem, source, 1, "--compare published", 200);
    assert_eq!(rows[0]["verdict"], "wrong_answer");
}

#[test]
fn a_run_that_used_its_whole_backstop_still_has_the_start_of_a_trace() {
    let source = create_underpriced_program(1_000_000);
    let (_, rows) = grade_copies(
        &create_problem(1),
        &source,
        1,
        "--time-limit 50ms --trace",
        200,
    );
    let test = &rows[0]["tests"][0];
    assert_eq!(test["stopped_by"], "deadline");
    assert!(
        test["trace"].as_str().unwrap().contains("import os"),
        "{test}"
    );
}
