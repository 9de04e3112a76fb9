//! `gradebox check`.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Workspace, create_workspace};

/// Returns a row for each status, with the status and a part of the message that it must get.
fn create_cases() -> Vec<(Value, &'static str, &'static str)> {
    let create_stdin_row = |outputs: [&str; 2], solutions: &[&str]| {
        json!({"problem": "?", "solutions": solutions, "tests": [
            {"input": "1", "output": outputs[0]}, {"input": "2", "output": outputs[1]}]})
    };
    let create_doubling_row = |solutions| create_stdin_row(["2", "4"], solutions);
    let create_function_row = |tests| json!({"problem": "?", "entry_point": "f", "tests": tests});
    let calls = json!([{"args": [1], "expected": [7]}, {"args": [2], "expected": [7]}]);
    let same_values = json!(["assert f(1) == 'a, b', 'message'", "assert f(2) == 'a, b'"]);
    let identities = json!(["assert f(x=3) == 3", "assert f(4) == 4"]);
    vec![
        (
            create_doubling_row(&["1 / 0", "print(2 * int(input()))"]),
            "sound",
            "",
        ),
        (create_doubling_row(&[]), "no_reference", ""),
        (
            create_doubling_row(&["print(2)"]),
            "broken",
            "gets wrong_answer",
        ),
        (
            create_doubling_row(&["1 / 0", "while True: pass"]),
            "too_slow",
            "time_limit",
        ),
        (
            create_doubling_row(&["import os; os.fork()"]),
            "unsupported",
            "fork",
        ),
        (create_stdin_row(["", ""], &[]), "trivial", "empty"),
        (
            create_stdin_row(["7", "7"], &["print(7)"]),
            "trivial",
            "constant",
        ),
        (
            create_stdin_row(["1", "2"], &[]),
            "trivial",
            "repeats its input",
        ),
        (create_function_row(calls), "trivial", "constant"),
        (create_function_row(same_values), "trivial", "constant"),
        (
            create_function_row(identities),
            "trivial",
            "repeats its input",
        ),
        (
            create_function_row(json!(["assert f(1) =="])),
            "broken",
            "does not compile",
        ),
        (create_function_row(json!([])), "broken", "no tests"),
    ]
}

fn create_problems(rows: impl IntoIterator<Item = Value>) -> Workspace {
    let text = serde_json::to_string_pretty(&Value::from_iter(rows)).unwrap();
    create_workspace().with_file("p", text)
}

#[test]
fn each_problem_gets_its_status_and_the_cause() {
    let workspace = create_problems(create_cases().into_iter().map(|case| case.0));
    let output = workspace.run("check p --time-limit 50ms --json");
    let document = output.assert_exit_code(1).parse_json();
    for (index, (_, status, message)) in create_cases().into_iter().enumerate() {
        let finding = &document["problems"][index];
        assert_eq!(finding["status"], status, "{finding}");
        let actual = finding["message"].as_str().unwrap_or_default();
        assert!(actual.contains(message), "{finding}");
    }
    assert_eq!(document["problems"][0]["passing_reference_count"], 1);
    assert_eq!(document["statuses"]["trivial"], 6);
}

#[test]
fn out_has_the_unlisted_rows_with_their_ids_and_the_rows_of_other_domains() {
    let mut rows = create_cases().into_iter().map(|case| case.0);
    let [mut sound, _, broken] = std::array::from_fn(|_| rows.next().unwrap());
    let math = json!({"ability": "math", "reward_model": {"ground_truth": "42"}});
    let workspace = create_problems([broken, math.clone(), sound.clone()]);
    let output = workspace.run("check p --out q").assert_exit_code(1);
    assert!(
        output.stdout.starts_with("broken  0  the reference"),
        "{output:?}"
    );
    assert!(output.stdout.ends_with("2 problems: 1 sound, 1 broken\n"));
    let text = fs::read_to_string(workspace.get_path("q")).unwrap();
    let actual = text.lines().map(|line| line.parse::<Value>().unwrap());
    sound["task_id"] = "2".into();
    assert_eq!(Vec::from_iter(actual), [math, sound]);
    workspace.run("check q").assert_exit_code(0);
}

#[test]
fn an_unusable_out_is_refused_before_any_grading() {
    let workspace = create_problems([json!({"tests": []})])
        .with_file("tests/1.in", "")
        .with_file("tests/1.ans", "");
    for (args, expected) in [
        ("p --out p", "is also an input"),
        ("p --out q.parquet", "writes JSON Lines"),
        ("tests --out q", "cannot be written as a row"),
        ("p --predict input", "not one of CRUXEval's"),
    ] {
        let output = workspace.run(&format!("check {args}")).assert_exit_code(2);
        assert_eq!(output.assert_stderr_contains(expected).stdout, "");
    }
}
