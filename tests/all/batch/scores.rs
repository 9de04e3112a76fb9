//! The results and the summary of `gradebox grade`.

use super::*;

#[test]
fn the_summary_has_verdicts_and_unbiased_pass_at_k() {
    let output = BatchWorkspace::with_default_rows()
        .run_grade("--k 1,2,4 --json")
        .assert_exit_code(0);
    assert_eq!(output.stderr, "", "no progress bar off a terminal");
    let summary = output.parse_json();
    assert_eq!(
        (&summary["samples"], &summary["tasks"]),
        (&json!(9), &json!(3))
    );
    let verdicts =
        json!({"accepted": 3, "wrong_answer": 3, "runtime_error": 2, "compile_error": 1});
    assert_eq!(summary["verdicts"], verdicts);
    assert_near(&summary["pass_at_k"]["1"], 1.0 / 3.0);
    assert_near(&summary["pass_at_k"]["2"], (1.0 + 2.0 / 3.0) / 3.0);
    assert_eq!(summary["pass_at_k"].get("4"), None);
    assert_eq!(summary["engine"], gradebox::Grader::engine_id());
    assert_eq!(summary["compare"], "tokens");
    output.assert_stdout_contains("pass@4 is omitted: task a has only 3 samples");
}

#[test]
fn the_table_has_scores_verdicts_and_the_most_common_error() {
    let output = BatchWorkspace::with_default_rows()
        .run_grade("")
        .assert_exit_code(0);
    let normalized = Vec::from_iter(output.stdout.split_whitespace()).join(" ");
    for part in [
        "9 samples of 3 tasks",
        "pass@1 33.3% 10.9% to 74.5%",
        "wrong_answer 3 33.3%",
        "2 runtime_error IndexError: list index out of range",
    ] {
        assert!(normalized.contains(part), "no {part:?} in {normalized}");
    }
}

#[test]
fn results_are_in_order_and_the_same_for_any_jobs() {
    let slow = format!("sum(range(3 * 10**6))\n{CORRECT}");
    let quick = (0..40).map(|number| create_sample("a", &format!("print({number})")));
    let samples = Vec::from_iter([create_sample("a", &slow)].into_iter().chain(quick));
    let workspace = BatchWorkspace::new(&[create_problem("a")], &samples);
    workspace
        .run_grade("--jobs 1 --out one")
        .assert_exit_code(0);
    workspace
        .run_grade("--jobs 7 --out seven")
        .assert_exit_code(0);
    assert_eq!(workspace.read_file("one"), workspace.read_file("seven"));
    let numbers = Vec::from_iter(
        workspace
            .read_rows("seven")
            .iter()
            .map(|row| row["sample"].clone()),
    );
    assert_eq!(numbers, Vec::from_iter(0..41));
}

#[test]
fn a_samples_fields_are_copied_unless_their_names_are_reserved() {
    let row = json!({"task_id": "a", "solution": INCORRECT, "model": "m", "verdict": "mine", "message": 1});
    let workspace = BatchWorkspace::new(&[create_problem("a")], &[row]);
    workspace.run_grade("--out out").assert_exit_code(0);
    let result = &workspace.read_rows("out")[0];
    assert_eq!(result["model"], "m");
    assert_eq!(result["verdict"], "wrong_answer");
    assert_eq!(result["solution"], INCORRECT);
    assert!(result["message"].is_string());
    assert_eq!(result["tests"][1]["input"], "20 22\n");
    assert!(!workspace.read_file("out").contains("mine"));
}

#[test]
fn a_samples_unusual_fields_do_not_prevent_resuming() {
    let workspace = BatchWorkspace::new(&[create_problem("a")], &[]);
    let odd = r#""message": {"text": "\ud800"}, "big": 1e999, "tests": 1"#;
    workspace.write_file(
        "samples",
        format!(r#"{{"task_id": "a", "solution": "{CORRECT}", {odd}}}"#),
    );
    workspace.run_grade("--out out").assert_exit_code(0);
    assert!(workspace.read_file("out").contains(r#""message":{"text":"#));
    assert_eq!(
        workspace
            .run_grade("--out out --json")
            .assert_exit_code(0)
            .parse_json()["resumed"],
        1
    );
}

#[test]
fn identical_programs_for_one_task_run_once() {
    let other = json!({"task_id": "b", "tests": [{"input": "", "output": "3"}]});
    let mut samples = vec![create_sample("a", INCORRECT); 5];
    samples.push(create_sample("b", INCORRECT));
    let workspace = BatchWorkspace::new(&[create_problem("a"), other], &samples);
    let once = workspace
        .run_grade("--out once --json")
        .assert_exit_code(0)
        .parse_json();
    let each = workspace
        .run_grade("--out each --json --run-duplicates")
        .parse_json();
    assert_eq!(
        (&once["duplicates"], &each["duplicates"]),
        (&json!(4), &json!(0))
    );
    assert_eq!(once["verdicts"], json!({"accepted": 1, "wrong_answer": 5}));
    assert_eq!(workspace.read_file("once"), workspace.read_file("each"));
}

#[test]
fn an_error_makes_every_score_a_range_and_sets_the_exit_status() {
    let problems = [
        create_problem("a"),
        json!({"task_id": "empty", "tests": []}),
    ];
    let workspace = BatchWorkspace::new(
        &problems,
        &[create_sample("a", CORRECT), create_sample("empty", CORRECT)],
    );
    let output = workspace.run_grade("--json").assert_exit_code(3);
    assert_eq!(
        output.parse_json()["verdicts"],
        json!({"accepted": 1, "error": 1})
    );
    assert_near(&output.parse_json()["pass_at_k"]["1"], 0.5);
    assert_eq!(
        output.parse_json()["pass_at_k_range"]["1"],
        json!([0.5, 1.0])
    );
    output.assert_stdout_contains("1 sample could not be graded");
    workspace
        .run_grade("")
        .assert_exit_code(3)
        .assert_stdout_contains("50.0% to 100.0%");
}

#[test]
fn an_html_report_does_not_overwrite_a_results_file() {
    let workspace = BatchWorkspace::with_default_rows();
    workspace
        .run_grade("--shard 0/2 --out part-0.jsonl")
        .assert_exit_code(0);
    workspace
        .run_grade("--shard 1/2 --out part-1.jsonl")
        .assert_exit_code(0);
    let results = workspace.read_file("part-0.jsonl");
    let output = workspace.run_command("report --html part-0.jsonl part-1.jsonl");
    output
        .assert_exit_code(2)
        .assert_stderr_contains("part-0.jsonl is not an HTML report");
    assert_eq!(workspace.read_file("part-0.jsonl"), results);
    for _ in 0..2 {
        workspace
            .run_command("report --html page part-0.jsonl part-1.jsonl")
            .assert_exit_code(0);
    }
}

#[test]
fn the_isolation_mode_is_recorded_with_each_result_and_with_the_run() {
    let workspace = BatchWorkspace::with_default_rows();
    workspace
        .run_grade("--isolation shared --out out")
        .assert_exit_code(0);
    assert_eq!(
        workspace.read_rows("out")[0]["graded_with"]["isolation"],
        "shared"
    );
    workspace
        .run_grade("--out out")
        .assert_exit_code(2)
        .assert_stderr_contains("isolation shared");
}

#[test]
fn unsupported_fails_and_raises_the_upper_bound() {
    let samples = [CORRECT, INCORRECT, INCORRECT, CRASH].map(|source| create_sample("a", source));
    let workspace = BatchWorkspace::new(&[create_problem("a")], &samples);
    workspace.run_grade("--out out").assert_exit_code(0);
    workspace.write_file(
        "out",
        workspace
            .read_file("out")
            .replace("runtime_error", "unsupported"),
    );
    let summary = workspace
        .run_grade("--out out --json")
        .assert_exit_code(0)
        .parse_json();
    assert_near(&summary["pass_at_k"]["1"], 0.25);
    assert_near(&summary["pass_at_k_upper_bound"]["1"], 0.5);
}

#[test]
fn tasks_without_samples_and_samples_without_a_task_are_reported() {
    let samples = [
        create_sample("nowhere", CORRECT),
        create_sample("a", CORRECT),
    ];
    let workspace = BatchWorkspace::new(&["a", "b"].map(create_problem), &samples);
    let output = workspace
        .run_grade("--json --out out")
        .assert_exit_code(0)
        .assert_stderr_contains("samples:1");
    assert_eq!(output.parse_json()["tasks_without_samples"], json!(["b"]));
    assert_eq!(output.parse_json()["samples_without_task"], 1);
    assert_near(&output.parse_json()["pass_at_k"]["1"], 1.0);
    assert_eq!(workspace.read_rows("out")[0]["sample"], 1);
}

#[test]
fn scores_are_given_by_difficulty() {
    let workspace = BatchWorkspace::with_default_rows();
    let mut problems = workspace.read_rows("problems");
    for (problem, difficulty) in problems.iter_mut().zip(["easy", "easy", "hard"]) {
        problem["difficulty"] = difficulty.into();
    }
    workspace.write_rows("problems", &problems);
    let levels = &workspace.run_grade("--json").parse_json()["by_difficulty"];
    assert_eq!(levels["easy"]["tasks"], 2);
    assert_near(&levels["easy"]["pass_at_k"]["1"], 0.5);
    assert_near(&levels["hard"]["pass_at_k"]["1"], 0.0);
}

#[test]
fn without_samples_the_problems_own_solutions_are_graded() {
    let mut own = create_problem("a");
    own["solutions"] = json!([CORRECT, INCORRECT]);
    let output = BatchWorkspace::new(&[own], &[])
        .run_command("grade problems --json")
        .assert_exit_code(0);
    assert_near(&output.parse_json()["pass_at_k"]["1"], 0.5);
}

#[test]
fn bad_input_is_refused_before_anything_is_written() {
    let workspace = BatchWorkspace::with_default_rows();
    workspace.run_grade("--k 0").assert_exit_code(2);
    workspace
        .run_grade("--shard 2/2")
        .assert_exit_code(2)
        .assert_stderr_contains("not a shard");
    workspace.write_file("samples", workspace.read_file("samples") + "{broken\n");
    workspace
        .run_grade("--out out")
        .assert_exit_code(2)
        .assert_stderr_contains("samples:10");
    assert!(!workspace.has_file("out"));
}

#[test]
fn a_result_names_the_limits_and_the_rule_that_applied() {
    let tests = json!({"inputs": ["1 2\n"], "outputs": ["3\n"]}).to_string();
    let apps = json!({"problem_id": 7, "question": "Add.", "input_output": tests});
    let workspace = BatchWorkspace::new(&[apps], &[create_sample("7", CORRECT)]);
    let output = workspace.run_grade("--compare published --memory-limit 1MiB --out out");
    output
        .assert_exit_code(0)
        .assert_stdout_contains("compared by published");
    let applied = json!({"time_limit": 4.0, "memory_limit": 1 << 20, "compare": "published"});
    assert_eq!(workspace.read_rows("out")[0]["graded_with"], applied);
}
